//! Data for the unit tests.

use ndarray::Array2;

use crate::data::CsrBuffers;
use crate::runtime::Random;
use crate::tuning::Tuning;
use crate::{Context, Table};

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

/// The same matrix with its small values dropped: dense and sparse.
pub struct Thinned {
    pub dense: Array2<f64>,
    stored: CsrBuffers<f64>,
}

impl Thinned {
    pub fn new(matrix: &Array2<f64>, least: f64) -> Self {
        let dense = matrix.mapv(|value| if value < least { 0.0 } else { value });
        let mut stored = CsrBuffers::with_capacity(dense.nrows(), dense.ncols(), 0).unwrap();
        for row in dense.rows() {
            for (column, &value) in (0..).zip(row).filter(|entry| *entry.1 != 0.0) {
                stored.push(column, value);
            }
            stored.end_row();
        }
        Self { dense, stored }
    }

    pub fn sparse(&self) -> Table<'_> {
        self.stored.view().into()
    }
}

/// Clustered rows with one of eight traits that break careless arithmetic, by `kind`.
pub fn hostile(rows: usize, columns: usize, kind: usize) -> Array2<f64> {
    let (mut data, mut random) = (cloud(rows, columns, 7), Random::new(kind as u64));
    for (index, mut row) in data.rows_mut().into_iter().enumerate() {
        match kind % 8 {
            0 => row += 1e9,
            1 => row[0] *= 1e5,
            2 if index % 17 == 3 => row *= 1e8,
            // Near ties, then exact ties and copies.
            3 => row.mapv_inplace(|value| value.round() + 1e-7 * random.uniform()),
            4 => row.mapv_inplace(|value| (value / 2.0).round()),
            5 => row *= 1e-30f64.powf(random.uniform()),
            // Two tight groups, far apart.
            6 => row += 1e4 * (index % 2) as f64,
            _ => {}
        }
    }
    data
}
