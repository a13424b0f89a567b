//! The rows being clustered, with their weights and the frame in which distances are measured.

use ndarray::{Array2, ArrayView2};

use super::Metric;
use super::centres::{FEW_ROWS, checked_size, squared_lengths};
use super::projection::Projection;
use crate::linalg::{Frame, Gathered, buffer, unit_of};
use crate::runtime::Random;
use crate::{Context, Error, Real, Result, Table, Weights};

pub struct Space<'a, T> {
    pub table: Table<'a, T>,
    pub weights: Weights<'a>,
    pub frame: Frame,
    pub metric: Metric,
    pub projection: Option<Projection>,
}

impl<'a, T: Real> Space<'a, T> {
    pub fn new(
        context: &Context,
        table: &Table<'a, T>,
        weights: Weights<'a>,
        metric: Metric,
    ) -> Result<Self> {
        let table = Self::measured(context, table, metric)?;
        Ok(Self {
            frame: Frame::sampled(&table, weights)?,
            table,
            weights,
            metric,
            projection: None,
        })
    }

    /// A space for new rows. Its frame comes from the centres, so no row affects another.
    pub fn around(
        context: &Context,
        table: &Table<'a, T>,
        weights: Weights<'a>,
        metric: Metric,
        centres: ArrayView2<f64>,
    ) -> Result<Self> {
        let size = checked_size(centres, table)?;
        let frame = if table.sparse().is_some() || table.rows() <= FEW_ROWS {
            Frame::uniform(buffer::zeros(table.columns())?, unit_of(size))
        } else {
            Frame::around::<T>(centres)
        };
        Ok(Self {
            table: Self::measured(context, table, metric)?,
            weights,
            frame,
            metric,
            projection: None,
        })
    }

    fn measured(context: &Context, table: &Table<'a, T>, metric: Metric) -> Result<Table<'a, T>> {
        match metric {
            Metric::Euclidean => Ok(table.clone()),
            Metric::Cosine => table.normalised(context),
        }
    }

    /// Adds a projection if it would pay with so many centres.
    pub fn project(&mut self, context: &Context, clusters: usize) -> Result<()> {
        self.projection = Projection::if_worthwhile(context, &self.table, &self.frame, clusters)?;
        Ok(())
    }

    /// Makes a point a centre that can be returned: of the table's type and, for cosine, of length
    /// one.
    pub fn admit(&self, centre: &mut [f64]) {
        if self.metric == Metric::Cosine {
            let unit = unit_of(centre.iter().fold(0.0, |most, value| value.abs().max(most)));
            let length = centre.iter().map(|value| (value * unit).powi(2)).sum::<f64>().sqrt();
            centre
                .iter_mut()
                .filter(|_| length > 0.0)
                .for_each(|value| *value = *value * unit / length);
        }
        centre.iter_mut().for_each(|value| *value = T::of(*value).wide());
    }

    pub fn admit_all(&self, centres: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut centres = buffer::copy(centres)?;
        buffer::flat_mut(&mut centres)
            .chunks_exact_mut(self.table.columns())
            .for_each(|centre| self.admit(centre));
        Ok(centres)
    }

    /// Each row's exact squared distance to the centre that `label_of` names, in the frame's units.
    pub fn distances(
        &self,
        context: &Context,
        centres: &Array2<f64>,
        label_of: impl Fn(usize) -> usize + Sync,
    ) -> Result<Vec<f64>> {
        let (columns, scale, values) =
            (self.table.columns(), self.frame.scale(), buffer::flat(centres));
        let lengths = squared_lengths(self, centres);
        self.table.measure_rows(
            context,
            #[inline(always)]
            |index, row| {
                let label = label_of(index);
                row.squared_distance(&values[label * columns..][..columns], lengths[label], scale)
            },
        )
    }

    /// Each row's share of `values`, counting it as often as its weight says.
    pub fn weighted(&self, values: &[f64]) -> impl Iterator<Item = f64> {
        values.iter().enumerate().map(|(row, value)| match self.weights.of(row) {
            0.0 => 0.0,
            weight => weight * value,
        })
    }

    /// Turns a row's squared distance in the frame into its cost in the user's units.
    #[inline(always)]
    pub fn cost(&self, row: usize, squared: f64) -> f64 {
        let inverse = self.frame.scale().recip();
        match self.metric {
            Metric::Euclidean => squared * inverse * inverse,
            Metric::Cosine if self.table.factor(row) == 0.0 => 1.0,
            Metric::Cosine => 0.5 * squared * inverse * inverse,
        }
    }

    pub fn costs(&self, mut distances: Vec<f64>) -> Vec<f64> {
        distances
            .iter_mut()
            .enumerate()
            .for_each(|(row, distance)| *distance = self.cost(row, *distance));
        distances
    }

    pub fn inertia(&self, distances: Vec<f64>) -> Result<f64> {
        let inertia: f64 = self.weighted(&self.costs(distances)).sum();
        if inertia.is_finite() { Ok(inertia) } else { Err(Error::Overflow("the inertia")) }
    }

    /// `size` of the rows of positive weight, each as likely as any other.
    pub fn uniform_sample(
        &self,
        context: &Context,
        size: usize,
        random: &mut Random,
    ) -> Result<Sample<T>> {
        let counted = self.weights.positive(0..self.table.rows())?;
        let rows: Vec<u32> =
            random.subset(counted.len(), size).iter().map(|&pick| counted[pick as usize]).collect();
        self.sample(context, &rows, rows.iter().map(|&row| self.weights.of(row as usize)).collect())
    }

    /// About `size` rows, weighted to stand for all. A third are drawn evenly, a third by `share`,
    /// and a third by their weighted `distances`, so that small, far clusters are not missed.
    pub fn importance_sample(
        &self,
        context: &Context,
        size: usize,
        distances: &[f64],
        share: impl Fn(usize) -> f64,
        random: &mut Random,
    ) -> Result<Sample<T>> {
        let error = self.weighted(distances).sum::<f64>();
        if !error.is_finite() {
            return Err(self.table.blame(context, "the distances"));
        }
        let counted = self.weights.positive(0..self.table.rows())?;
        let (even, per_error) = (1.0 / counted.len() as f64, 1.0 / error.max(f64::MIN_POSITIVE));
        let (mut rows, mut weights) = (Vec::new(), Vec::new());
        for &row in &counted {
            let weight = self.weights.of(row as usize);
            let chance = size as f64 / 3.0
                * (even + share(row as usize) + weight * distances[row as usize] * per_error);
            if random.uniform() < chance {
                rows.push(row);
                weights.push(weight / chance.min(1.0));
            }
        }
        self.sample(context, &rows, weights)
    }

    pub fn sample(&self, context: &Context, rows: &[u32], weights: Vec<f64>) -> Result<Sample<T>> {
        let gathered = self.table.gather(rows)?;
        // An error must name the row of the whole table, not of the sample.
        match gathered.table().check_finite(context) {
            Err(Error::NotFinite { .. }) => Err(self.table.blame(context, "the distances")),
            outcome => outcome.map(|()| Sample { gathered, weights }),
        }
    }
}

/// Weighted rows copied out of a [`Space`].
pub struct Sample<T> {
    gathered: Gathered<T>,
    weights: Vec<f64>,
}

impl<T: Real> Sample<T> {
    pub fn space(&self, whole: &Space<T>) -> Space<'_, T> {
        let weights = Weights::trusted(&self.weights);
        Space {
            table: self.gathered.table(),
            weights,
            frame: whole.frame.clone(),
            metric: whole.metric,
            projection: None,
        }
    }
}
