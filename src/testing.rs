//! Data for the unit tests.

use ndarray::Array2;

use crate::runtime::Random;
use crate::tuning::Tuning;
use crate::{Context, Csr, Table};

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

/// A context whose thresholds `change` has set.
pub fn tuned(threads: usize, change: impl FnOnce(&mut Tuning)) -> Context {
    let mut context = Context::new(Some(threads)).unwrap();
    change(&mut context.tuning);
    context
}

/// The same matrix with its small values dropped: dense, and as the arrays of a [`Csr`].
pub struct Thinned {
    pub dense: Array2<f64>,
    starts: Vec<u64>,
    indices: Vec<u32>,
    values: Vec<f64>,
}

impl Thinned {
    pub fn new(matrix: &Array2<f64>, least: f64) -> Self {
        let dense = matrix.mapv(|value| if value < least { 0.0 } else { value });
        let (mut starts, mut indices, mut values) = (vec![0], Vec::new(), Vec::new());
        for row in dense.rows() {
            for (column, &value) in (0..).zip(row).filter(|entry| *entry.1 != 0.0) {
                indices.push(column);
                values.push(value);
            }
            starts.push(values.len() as u64);
        }
        Self { dense, starts, indices, values }
    }

    pub fn sparse(&self) -> Table<'_> {
        Csr::new(&self.starts, &self.indices, &self.values, self.dense.ncols()).unwrap().into()
    }
}
