//! What a row pays in each cluster.

use crate::kmeans::problem::Problem;
use crate::search::Centres;

/// The share of the mean weight that a row of no weight has here, so that it still prefers a near
/// centre.
const LEAST_WEIGHT: f64 = 1e-14;

/// A row pays its weight times its squared distance, plus the cluster's price.
pub struct Market<'a> {
    pub problem: &'a Problem<'a>,
    pub centres: &'a Centres,
    /// One for each cluster, and then the sink's.
    pub prices: &'a mut [f64],
    /// The factor that scales the mean weight to about one.
    pub unit: f64,
}

impl Market<'_> {
    #[inline(always)]
    pub fn weight(&self, row: u32) -> f64 {
        (self.problem.weights.of(row as usize) * self.unit).max(LEAST_WEIGHT)
    }

    /// What the row pays in a cluster, but for the price.
    pub fn cost(&self, row: u32, label: usize) -> f64 {
        let squared =
            self.problem.table.with_row(row as usize, |row| self.centres.distance(row, label));
        self.weight(row) * squared
    }
}
