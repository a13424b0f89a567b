//! The caller's own centres.

use ndarray::Array2;

use super::seeder::Seeder;
use crate::kmeans::problem::Problem;
use crate::runtime::{Random, buffer};
use crate::{Context, Result};

/// Starts, taken in turn.
pub struct Given<'a>(pub &'a [Array2<f64>]);

impl Seeder for Given<'_> {
    fn start(
        &self,
        _: &Context,
        _: &Problem,
        _: usize,
        restart: usize,
        _: &mut Random,
    ) -> Result<Array2<f64>> {
        buffer::copy(self.0[restart % self.0.len()].view())
    }
}
