//! A clustering, as the searches compare it and as callers get it.

use ndarray::Array2;

use super::problem::Problem;
use crate::search::{Centres, labels_in};
use crate::{Context, Result};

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

/// A clustering whose error is still in the units of its problem's frame.
pub struct Solution {
    pub centres: Array2<f64>,
    pub labels: Vec<u32>,
    pub distances: Vec<f64>,
    pub error: f64,
    pub iterations: usize,
}

/// Whether an error is lower by more than rounding. The same clusters in another order must not
/// win, or the data's origin and unit would decide the labels.
pub fn is_lower(error: f64, than: f64) -> bool {
    error < than * (1.0 - 1e-7)
}

impl Solution {
    pub fn new(
        context: &Context,
        problem: &Problem,
        centres: Centres,
        labels: Vec<u32>,
        iterations: usize,
    ) -> Result<Self> {
        let distances = centres.distances(context, &problem.table, Some(&labels))?;
        let error = problem.total(&distances);
        Ok(Self { centres: centres.exact, labels, distances, error, iterations })
    }

    /// Labels the rows by centres that stay where they are.
    pub fn around(
        context: &Context,
        problem: &Problem,
        centres: Centres,
        iterations: usize,
    ) -> Result<Self> {
        let labels = labels_in(context, problem, &centres)?;
        Self::new(context, problem, centres, labels, iterations)
    }

    /// The weight of each cluster's rows.
    pub fn sizes(&self, problem: &Problem) -> Vec<f64> {
        let mut sizes = vec![0.0; self.centres.nrows()];
        for (row, &label) in self.labels.iter().enumerate() {
            sizes[label as usize] += problem.weights.of(row);
        }
        sizes
    }

    pub fn better(self, other: Self) -> Self {
        if is_lower(other.error, self.error) { other } else { self }
    }

    pub fn into_fit(self, problem: &Problem) -> Result<Fit> {
        let inertia = problem.inertia(self.distances)?;
        Ok(Fit { centres: self.centres, labels: self.labels, inertia, iterations: self.iterations })
    }
}
