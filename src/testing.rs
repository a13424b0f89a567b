//! Data for the unit tests.

use ndarray::Array2;

use crate::runtime::Random;

/// Rows scattered about `clusters` random centres.
pub fn cloud(rows: usize, columns: usize, clusters: usize) -> Array2<f64> {
    let mut random = Random::new((rows * columns) as u64);
    let centres = Array2::from_shape_simple_fn((clusters, columns), || 4.0 * random.uniform());
    Array2::from_shape_fn((rows, columns), |(row, column)| {
        centres[(row % clusters, column)] + random.uniform() - random.uniform()
    })
}

pub fn largest_gap(a: &Array2<f64>, b: &Array2<f64>) -> f64 {
    (a - b).fold(0.0, |most, gap| gap.abs().max(most))
}
