//! A clustering, as the searches compare it and as callers get it.

use ndarray::Array2;

use super::coreset::Coreset;
use super::problem::Problem;
use crate::Result;
use crate::runtime::{Random, buffer};
use crate::search::Centres;

/// A clustering. The labels and the inertia are those of exactly these centres.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit<P = f64> {
    /// One centre a row, rounded to the table's type.
    pub centres: Array2<P>,
    pub labels: Vec<u32>,
    /// The weighted sum of the rows' costs.
    pub inertia: f64,
    /// Steps of the run that gave these centres.
    pub iterations: usize,
}

/// Centres, labels and each cluster's totals: enough to compare or improve a clustering.
pub struct Partition {
    pub centres: Array2<f64>,
    pub labels: Vec<u32>,
    /// Each cluster's weight, and its weighted squared distances in the frame's units.
    pub weights: Vec<f64>,
    pub errors: Vec<f64>,
}

/// A [`Partition`] with each row's exact squared distance to its centre.
pub struct Solution {
    pub partition: Partition,
    pub distances: Vec<f64>,
    pub iterations: usize,
}

/// Whether an error is lower by more than rounding. The same clusters in another order must not
/// win, or the data's origin and unit would decide the labels.
pub fn is_lower(error: f64, than: f64) -> bool {
    error < than * (1.0 - 1e-7)
}

/// What merging two clusters of these weights adds to the error (Ward 1963).
#[inline(always)]
pub fn merging_cost(squared_gap: f64, first: f64, second: f64) -> f64 {
    squared_gap / (first.recip() + second.recip())
}

/// Something with an error, of which a search keeps the lowest.
pub trait Attempt: Sized {
    fn error(&self) -> f64;

    fn better(self, other: Self) -> Self {
        if is_lower(other.error(), self.error()) { other } else { self }
    }

    /// The best of `attempt(0)` to `attempt(count - 1)`.
    fn best_of(count: usize, mut attempt: impl FnMut(usize) -> Result<Self>) -> Result<Self> {
        (1..count).try_fold(attempt(0)?, |best, number| Ok(best.better(attempt(number)?)))
    }
}

impl Attempt for Partition {
    fn error(&self) -> f64 {
        self.errors.iter().sum()
    }
}

impl Attempt for Solution {
    fn error(&self) -> f64 {
        self.partition.error()
    }
}

impl Solution {
    pub fn new(
        problem: &Problem,
        centres: Centres,
        labels: Vec<u32>,
        iterations: usize,
    ) -> Result<Self> {
        let distances = centres.distances(problem, Some(&labels))?;
        let mut weights = buffer::zeros(centres.count())?;
        for (row, &label) in labels.iter().enumerate() {
            weights[label as usize] += problem.weights.of(row);
        }
        let errors = problem.errors(&labels, &distances, centres.count())?;
        let partition = Partition { centres: centres.exact, labels, weights, errors };
        Ok(Self { partition, distances, iterations })
    }

    /// Labels the rows by centres that stay where they are.
    pub fn labelled(problem: &Problem, centres: Centres, iterations: usize) -> Result<Self> {
        let labels = problem.labels(&centres)?;
        Self::new(problem, centres, labels, iterations)
    }

    /// About `size` rows that stand for all, drawn from every cluster and from the far rows.
    pub fn coreset(&self, problem: &Problem, size: usize, random: &mut Random) -> Result<Coreset> {
        let Partition { labels, weights, .. } = &self.partition;
        let share =
            |row| problem.weights.of(row) / weights[labels[row] as usize] / weights.len() as f64;
        problem.coreset(size, &self.distances, share, random)
    }

    pub fn into_fit(self, problem: &Problem) -> Result<Fit> {
        let Self { partition: Partition { centres, labels, .. }, distances, iterations } = self;
        Ok(Fit { centres, labels, inertia: problem.inertia(distances)?, iterations })
    }
}
