//! Block Lanczos on the scatter matrix, which is applied to vectors and never formed.

use faer::Accum;
use ndarray::{Array2, ArrayView2, s};

use super::filtered;
use super::model::Found;
use super::options::{Problem, Solver};
use super::sparse_scatter::SparseScatter;
use super::standard::Standard;
use crate::linalg::{Lanczos, Operator, Streamed, WIDTH, add_partials, for_each_block};
use crate::linalg::{multiply_into, parts};
use crate::runtime::buffer;
use crate::stats::Centred;
use crate::{Context, Real, Result};

const BLOCK_ROWS: usize = 48;

/// The relative residuals at which the axes are about as accurate as float32, and float64, allow.
const SINGLE_TOLERANCE: f64 = 1e-5;
pub const DOUBLE_TOLERANCE: f64 = 1e-13;

/// The least ratio of a variance to the first at which float64 products still give it nine digits,
/// or the seven that a float32 result can hold.
pub fn resolution(is_single: bool) -> f64 {
    if is_single { 1e-9 } else { 1e-7 }
}

pub fn solve<P: Real>(problem: Problem) -> Result<Found> {
    let (standard, lanczos) = (Standard::of(problem)?, lanczos(problem));
    let spectrum = if problem.table.is_sparse()
        && let Some(spectrum) = filtered::solve(problem, &standard, lanczos)?
    {
        spectrum
    } else {
        with_scatter::<P, _>(problem, &standard, |scatter| lanczos.solve(problem.context, scatter))?
    };
    Ok(Found { standard, spectrum, solver: Solver::Iterative })
}

/// The settings of Lanczos on this table's scatter matrix.
pub fn lanczos(Problem { table, options, .. }: Problem) -> Lanczos {
    let (block, slowness) = if table.is_sparse() { (WIDTH, 8) } else { (16, 1) };
    let usual_tolerance = if table.is_single() { SINGLE_TOLERANCE } else { DOUBLE_TOLERANCE };
    let tolerance = options.tolerance.unwrap_or(usual_tolerance);
    let cost = 2 * table.rows() * table.row_size() * slowness;
    let usual = Lanczos::new(table.columns(), options.components.max(1), block, tolerance, cost);
    let resolution = resolution(table.is_single());
    Lanczos { resolution, least_basis: 2 * options.components, seed: options.seed, ..usual }
}

/// Hands `job` the scatter matrix of the standardised table, as an operator. A dense table's
/// products are taken in `P`.
pub fn with_scatter<P: Real, O>(
    problem: Problem,
    standard: &Standard,
    job: impl FnOnce(Operator) -> Result<O>,
) -> Result<O> {
    let Problem { context, table, weights, .. } = problem;
    if table.is_sparse() {
        let scatter = SparseScatter::new(problem, standard)?;
        return job(&|vectors| scatter.apply(vectors));
    }
    let frame = &standard.frame(0..table.columns())?;
    let centred = Centred { table, weights, frame, with_ones: false };
    job(&|vectors| apply_dense::<P>(context, &centred, vectors))
}

/// `Xᵀ (X v)` for each vector. Both products use a block while it is in the cache, so the table is
/// read once.
fn apply_dense<P: Real>(
    context: &Context,
    matrix: &dyn Streamed<P>,
    vectors: ArrayView2<f64>,
) -> Result<Array2<f64>> {
    let ((rows, columns), count) = (matrix.shape(), vectors.nrows());
    let mut narrowed = buffer::matrix::<P>(columns, count)?;
    narrowed.zip_mut_with(&vectors.t(), |out, &value| *out = P::of(value));
    let partials = context.map(parts(rows, 8 * BLOCK_ROWS, 2 * count * columns), |part| {
        let mut images = buffer::matrix::<P>(count, columns)?;
        let mut scores = buffer::matrix::<P>(BLOCK_ROWS, count)?;
        for_each_block(context, matrix, part, BLOCK_ROWS, &mut |_, block| {
            let mut scores = scores.slice_mut(s![..block.nrows(), ..]);
            multiply_into(scores.view_mut(), Accum::Replace, block, narrowed.view());
            multiply_into(images.view_mut(), Accum::Add, scores.t(), block);
            Ok(())
        })?;
        Ok(images.into_raw_vec_and_offset().0)
    })?;
    let mut images = buffer::matrix::<f64>(count, columns)?;
    add_partials(context, buffer::flat_mut(&mut images), &partials)?;
    Ok(images)
}
