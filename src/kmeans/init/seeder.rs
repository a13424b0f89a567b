//! What every way of starting provides.

use ndarray::Array2;

use crate::kmeans::problem::Problem;
use crate::runtime::Random;
use crate::{Context, Result};

pub trait Seeder {
    /// The centres, one a row, from which attempt number `restart` starts.
    fn start(
        &self,
        context: &Context,
        problem: &Problem,
        clusters: usize,
        restart: usize,
        random: &mut Random,
    ) -> Result<Array2<f64>>;

    /// What to try as well, where [noise may hide the clusters](super::noise_may_hide_clusters)
    /// from this seeder.
    fn fallback(&self) -> Option<&dyn Seeder> {
        None
    }
}
