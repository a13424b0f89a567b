//! The components that are too small beside the first for a solver's rounding, found again with
//! the large ones taken out. So one huge column, such as a Unix time, costs the others no digits.

use ndarray::{Array2, ArrayView2};

use super::iterative::{self, DOUBLE_TOLERANCE, resolution, with_scatter};
use super::model::Found;
use super::options::{Solver, Valid};
use crate::linalg::{Deflation, Lanczos, multiply, square_root};
use crate::{Context, Result, Table, Weights};

/// Reads the table again, if some component needs it.
pub fn on_table(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: Valid,
    found: &mut Found,
) -> Result<()> {
    let (usual, wanted) = (iterative::lanczos(table, options), found.expected().len());
    // The SVD squares nothing, so it errs by a share of the first deviation.
    let clear =
        found.count_above(usual.resolution.powi(if found.solver == Solver::Full { 2 } else { 1 }));
    // The covariance solver has had its own second pass, which is as good as the covariance is.
    if clear == wanted
        || (found.solver == Solver::Covariance && found.stands_out(usual.resolution)?)
    {
        return Ok(());
    }
    let Found { standard, spectrum, .. } = found;
    let mut squares = standard.diagonal()?;
    if table.is_sparse() {
        // A sparse table is centred after the product, whose rounding so includes the means.
        for (column, (square, factor)) in
            squares.iter_mut().zip(standard.sparse_factors()?).enumerate()
        {
            *square += standard.weight * (standard.origin(column) * factor).powi(2);
        }
    }
    let noise = &noise(squares, table.rows());
    let tolerance = options.tolerance.unwrap_or(DOUBLE_TOLERANCE);
    let lanczos = Lanczos { wanted, tolerance, least_basis: 0, ..usual };
    with_scatter::<f64, _>(context, table, weights, standard, |operator| {
        Deflation { operator, noise, lanczos }.mend(context, spectrum, clear)
    })
}

/// Needs no rows: a square root of their scatter matrix stands in for them. That matrix holds each
/// entry to a share of its own two columns, and so blurs only columns that nearly coincide.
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
    Deflation { operator, noise, lanczos }.mend(context, &mut found.spectrum, clear)
}

/// What the rounding of the products may add to each column's sum of squares.
fn noise(mut squares: Vec<f64>, rows: usize) -> Vec<f64> {
    let share = (16.0 * f64::EPSILON).powi(2) * squares.len().max(rows.isqrt()) as f64;
    squares.iter_mut().for_each(|square| *square *= share);
    squares
}
