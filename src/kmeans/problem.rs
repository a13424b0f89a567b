//! The rows being clustered, with their weights and the frame in which distances are measured.

use std::ops::Deref;

use ndarray::{Array2, ArrayView2};

use super::options::Metric;
use crate::data::{Frame, unit_of};
use crate::error::ensure;
use crate::runtime::buffer;
use crate::search::{Centres, FEW_ROWS, Goal, Search, Source};
use crate::simd::{sum_pairs, with_simd};
use crate::{Context, Error, Result, Table, Weights};

const PIECE_VALUES: usize = 1 << 14;

/// It dereferences to its [`Source`], which has the context, the table and the frame.
pub struct Problem<'a> {
    pub source: Source<'a>,
    pub weights: Weights<'a>,
    pub metric: Metric,
    /// The weight taken off rows of zeros under cosine. Each unit of it costs one.
    pub undirected: f64,
}

impl<'a> Deref for Problem<'a> {
    type Target = Source<'a>;

    fn deref(&self) -> &Source<'a> {
        &self.source
    }
}

impl Metric {
    /// Turns a squared distance in units of `scale` into the Euclidean one, or one minus the cosine.
    #[inline(always)]
    pub(super) fn distance(self, squared: f64, scale: f64) -> f64 {
        match self {
            Self::Euclidean => squared.sqrt() / scale,
            Self::Cosine => 0.5 * squared * scale.recip() * scale.recip(),
        }
    }

    /// The table as this metric reads it: under cosine, with its rows at length one.
    pub(super) fn reading<'a>(self, context: &Context, table: &Table<'a>) -> Result<Table<'a>> {
        match self {
            Self::Euclidean => Ok(table.clone()),
            Self::Cosine => table.normalised(context),
        }
    }
}

impl<'a> Problem<'a> {
    /// `table` comes from [`Metric::reading`].
    pub fn new(
        context: &'a Context,
        table: Table<'a>,
        weights: Weights<'a>,
        metric: Metric,
    ) -> Result<Self> {
        let frame = Frame::sampled(context, &table, weights)?;
        Ok(Self { source: Source::new(context, table, frame), weights, metric, undirected: 0.0 })
    }

    /// As [`new`](Self::new), for rows that a model labels. The frame comes from the model's
    /// centres, so no row affects another.
    pub fn for_centres(
        context: &'a Context,
        table: Table<'a>,
        weights: Weights<'a>,
        metric: Metric,
        centres: ArrayView2<f64>,
    ) -> Result<Self> {
        let size = checked_size(centres)?;
        let frame = if table.is_sparse() || table.rows() <= FEW_ROWS {
            Frame::uniform(buffer::zeros(table.columns())?, unit_of(size))?
        } else {
            Frame::around(context, centres, table.precision())?
        };
        Ok(Self { source: Source::new(context, table, frame), weights, metric, undirected: 0.0 })
    }

    #[cfg(test)]
    pub fn plain(context: &'a Context, table: impl Into<Table<'a>>) -> Self {
        Self::new(context, table.into(), Weights::default(), Metric::Euclidean).unwrap()
    }

    /// Other rows or weights, in the same frame.
    pub fn with_rows(&self, table: Table<'a>, weights: Weights<'a>) -> Self {
        let source = Source::new(self.context, table, self.frame.clone());
        Self { source, weights, metric: self.metric, undirected: 0.0 }
    }

    pub fn reweighted(&self, weights: Weights<'a>) -> Self {
        self.with_rows(self.table.clone(), weights)
    }

    /// The rows of positive weight.
    pub fn counted_rows(&self) -> Result<Vec<u32>> {
        self.weights.positive(0..self.rows())
    }

    pub fn total_weight(&self) -> f64 {
        self.weights.total(self.rows())
    }

    /// Each row's nearest centre.
    pub fn labels(&self, centres: &Centres) -> Result<Vec<u32>> {
        Search::new(self, centres, Goal::Nearest, 1)?.labels(&(0..self.rows()))
    }

    /// Rounds a centre to the table's type, after scaling it to length one under cosine. Returns
    /// `false`, and leaves it alone, if it is zero under cosine.
    #[inline(always)]
    pub fn constrain(&self, centre: &mut [f64]) -> bool {
        if self.metric == Metric::Cosine {
            let unit = unit_of(centre.iter().fold(0.0, |most, value| value.abs().max(most)));
            let length = centre.iter().map(|value| (value * unit).powi(2)).sum::<f64>().sqrt();
            if length == 0.0 {
                return false;
            }
            centre.iter_mut().for_each(|value| *value = *value * unit / length);
        }
        let precision = self.table.precision();
        centre.iter_mut().for_each(|value| *value = precision.round(*value));
        true
    }

    /// The points as centres, each [constrained](Self::constrain).
    pub fn centres(&self, mut points: Array2<f64>) -> Result<Centres> {
        if !points.is_standard_layout() {
            points = buffer::copy(points.view())?;
        }
        let columns = points.ncols();
        let pieces = buffer::bands(&mut points, PIECE_VALUES.div_ceil(columns));
        self.context.for_each(pieces, |(_, band)| {
            band.chunks_exact_mut(columns).for_each(|centre| _ = self.constrain(centre));
            Ok(())
        })?;
        Centres::new(self, points)
    }

    /// A row's share of the error. A row of no weight has none, however far it is.
    #[inline(always)]
    fn weighted(&self, row: usize, squared: f64) -> f64 {
        let weight = self.weights.of(row);
        if weight == 0.0 { 0.0 } else { weight * squared }
    }

    /// Each cluster's error, from its rows' squared distances.
    pub fn errors(&self, labels: &[u32], distances: &[f64], clusters: usize) -> Result<Vec<f64>> {
        let mut errors = buffer::zeros(clusters)?;
        for (row, (&label, &squared)) in labels.iter().zip(distances).enumerate() {
            errors[label as usize] += self.weighted(row, squared);
        }
        Ok(errors)
    }

    /// The weighted sum of the rows' values, with eight accumulators for speed.
    pub fn total(&self, values: &[f64]) -> f64 {
        let mut chains = [0.0; 8];
        for (first, run) in (0..).step_by(chains.len()).zip(values.chunks(chains.len())) {
            for (row, (chain, &value)) in (first..).zip(chains.iter_mut().zip(run)) {
                *chain += self.weighted(row, value);
            }
        }
        chains.iter().sum()
    }

    /// Turns a row's squared distance in the frame into its cost in the user's units.
    #[inline(always)]
    pub fn cost(&self, squared: f64) -> f64 {
        let inverse = self.frame.scale().recip();
        squared * inverse * inverse * if self.metric == Metric::Cosine { 0.5 } else { 1.0 }
    }

    pub fn in_own_units(&self, mut distances: Vec<f64>) -> Vec<f64> {
        distances.iter_mut().for_each(|distance| *distance = self.cost(*distance));
        distances
    }

    pub fn inertia(&self, distances: Vec<f64>) -> Result<f64> {
        let inertia = self.total(&self.in_own_units(distances)) + self.undirected;
        if inertia.is_finite() { Ok(inertia) } else { Err(Error::Overflow("the inertia")) }
    }
}

/// The mean of the absolute values of centres, which must be finite.
fn checked_size(centres: ArrayView2<f64>) -> Result<f64> {
    let (standard, share) = (centres.as_standard_layout(), (centres.len() as f64).recip());
    let values = standard.as_slice().unwrap_or_default();
    let size = with_simd!(|_| sum_pairs(values, values, |value, _| value.abs() * share));
    ensure!(size.is_finite(), "the centres contain NaN or infinity");
    Ok(size)
}

/// Under cosine a row of zeros costs the same wherever the centres are, so its weight becomes zero.
/// Returns `None` if the weights can stay as they are.
pub fn directed_weights(
    table: &Table,
    weights: Weights,
    metric: Metric,
) -> Result<Option<Vec<f64>>> {
    if metric == Metric::Euclidean || (0..table.rows()).all(|row| table.factor(row) != 0.0) {
        return Ok(None);
    }
    let directed = |row| if table.factor(row) == 0.0 { 0.0 } else { weights.of(row) };
    buffer::collect((0..table.rows()).map(directed)).map(Some)
}
