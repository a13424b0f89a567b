//! What a row pays in each cluster.

use crate::data::unit_of;
use crate::kmeans::problem::Problem;
use crate::search::Centres;

/// The share of the mean weight that a row of no weight has here, so that it still prefers a near
/// centre.
const LEAST_WEIGHT: f64 = 1e-14;

#[derive(Clone, Copy)]
pub struct Market<'a> {
    pub problem: &'a Problem<'a>,
    pub centres: &'a Centres,
    /// From [`weight_unit`].
    pub unit: f64,
}

impl Market<'_> {
    #[inline(always)]
    pub fn weight(&self, row: u32) -> f64 {
        (self.problem.weights.of(row as usize) * self.unit).max(LEAST_WEIGHT)
    }
}

/// The factor that scales the mean weight to about one.
pub fn weight_unit(problem: &Problem) -> f64 {
    unit_of(problem.weights.total(problem.table.rows()) / problem.table.rows() as f64)
}
