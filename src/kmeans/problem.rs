//! The rows being clustered, with their weights and the frame in which distances are measured.

use ndarray::{Array2, ArrayView2};

use super::nearest::Projection;
use super::options::{MOST_CLUSTERS, Metric};
use crate::data::{Frame, unit_of};
use crate::error::ensure;
use crate::runtime::buffer;
use crate::simd::{sum_pairs, with_simd};
use crate::{Context, Error, Result, Table, Weights};

/// Up to this many rows, laying the centres out would take longer than measuring them all.
pub const FEW_ROWS: usize = 2;

pub struct Problem<'a> {
    pub table: Table<'a>,
    pub weights: Weights<'a>,
    pub frame: Frame,
    pub metric: Metric,
    pub projection: Option<Projection>,
}

impl<'a> Problem<'a> {
    pub fn new(
        context: &Context,
        table: &Table<'a>,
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

    /// A problem for new rows. Its frame comes from the centres, so no row affects another.
    pub fn around(
        context: &Context,
        table: &Table<'a>,
        weights: Weights<'a>,
        metric: Metric,
        centres: ArrayView2<f64>,
    ) -> Result<Self> {
        let size = checked_size(centres, table)?;
        let frame = if table.is_sparse() || table.rows() <= FEW_ROWS {
            Frame::uniform(buffer::zeros(table.columns())?, unit_of(size))
        } else {
            Frame::around(centres, table.precision())
        };
        Ok(Self {
            table: Self::measured(context, table, metric)?,
            weights,
            frame,
            metric,
            projection: None,
        })
    }

    fn measured(context: &Context, table: &Table<'a>, metric: Metric) -> Result<Table<'a>> {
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
        centre.iter_mut().for_each(|value| *value = self.table.precision().round(*value));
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
}

/// Checks centres against a table, and returns the mean of their absolute values.
pub fn checked_size(centres: ArrayView2<f64>, table: &Table) -> Result<f64> {
    table.check_shape()?;
    let ((count, columns), expected) = (centres.dim(), table.columns());
    ensure!(columns == expected, "X has {expected} columns, but the centres have {columns}");
    ensure!(
        (1..=MOST_CLUSTERS).contains(&count),
        "there must be between 1 and {MOST_CLUSTERS} centres"
    );
    let (standard, share) = (centres.as_standard_layout(), (centres.len() as f64).recip());
    let values = standard.as_slice().unwrap_or_default();
    let size = with_simd!(|_| sum_pairs(values, values, |value, _| value.abs() * share));
    ensure!(size.is_finite(), "the centres contain NaN or infinity");
    Ok(size)
}

/// What [`Row::squared_distance`] needs to know of each centre. Dense rows need nothing.
pub fn squared_lengths(problem: &Problem, centres: &Array2<f64>) -> Vec<f64> {
    let (scale, sparse) = (problem.frame.scale(), problem.table.is_sparse());
    let length = |centre| {
        if sparse {
            sum_pairs(centre, centre, |value: f64, _| (value * scale).powi(2))
        } else {
            0.0
        }
    };
    buffer::flat(centres).chunks_exact(centres.ncols()).map(length).collect()
}
