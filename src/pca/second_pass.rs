//! A solver's error is relative to the first component, and can swamp small ones. They are found
//! again with the large ones deflated, so a huge column, such as a Unix time, does not spoil the
//! rest.

use ndarray::{Array2, ArrayView2};

use super::iterative::{self, DOUBLE_TOLERANCE, resolution, with_scatter};
use super::model::Found;
use super::options::{Problem, Solver};
use crate::linalg::{Deflation, Lanczos, multiply, square_root};
use crate::{Context, Result};

/// Reads the table again, if some component needs it.
pub fn on_table(problem: Problem, found: &mut Found) -> Result<()> {
    let Problem { context, table, options, .. } = problem;
    let (usual, wanted) = (iterative::lanczos(problem), found.expected().len());
    // The SVD's error is relative to the first deviation, and the others' to the first variance.
    let power = if found.solver == Solver::Full { 2 } else { 1 };
    let clear = found.count_above(usual.resolution.powi(power));
    // The covariance solver has run `on_scatter`, which is enough if the covariance is accurate.
    let is_covariance = found.solver == Solver::Covariance;
    if clear == wanted || (is_covariance && found.stands_out(usual.resolution)?) {
        return Ok(());
    }
    let Found { standard, spectrum, .. } = found;
    let mut squares = standard.diagonal()?;
    if table.is_sparse() {
        // A sparse table is centred after the product, so the rounding also grows with the means.
        for (column, factor) in standard.sparse_factors()?.into_iter().enumerate() {
            squares[column] += standard.weight * (standard.origin(column) * factor).powi(2);
        }
    }
    let noise = &noise(squares, table.rows());
    let tolerance = options.tolerance.unwrap_or(DOUBLE_TOLERANCE);
    let lanczos = Lanczos { wanted, tolerance, least_basis: 0, ..usual };
    with_scatter::<f64, _>(problem, standard, |operator| {
        Deflation { context, operator, noise, lanczos }.mend(spectrum, clear)
    })
}

/// Works from a Cholesky factor of the scatter matrix instead of the rows. Each entry of that
/// matrix is accurate relative to its own two columns, so only nearly collinear columns lose
/// precision.
pub fn on_scatter(context: &Context, scatter: Array2<f64>, found: &mut Found) -> Result<()> {
    let (size, resolution) = (scatter.nrows(), resolution(false));
    let clear = found.count_above(resolution);
    if clear == found.expected().len() {
        return Ok(());
    }
    let root = square_root(context, scatter, 4.0 * f64::EPSILON * size.max(100) as f64)?;
    let operator = &|vectors: ArrayView2<f64>| {
        multiply(context, multiply(context, vectors, root.t())?.view(), root.view())
    };
    let wanted = found.expected().len().min(root.nrows()).max(clear);
    let lanczos =
        Lanczos { resolution, ..Lanczos::new(size, wanted, 16, DOUBLE_TOLERANCE, 2 * root.len()) };
    let noise = &noise(found.standard.diagonal()?, root.nrows());
    Deflation { context, operator, noise, lanczos }.mend(&mut found.spectrum, clear)
}

/// What the rounding of the products may add to each column's sum of squares.
fn noise(mut squares: Vec<f64>, rows: usize) -> Vec<f64> {
    let share = (16.0 * f64::EPSILON).powi(2) * squares.len().max(rows.isqrt()) as f64;
    squares.iter_mut().for_each(|square| *square *= share);
    squares
}
