//! Block Lanczos on the scatter matrix, which is applied to vectors and never formed.

use faer::Accum;
use ndarray::{Array2, ArrayView2, s};

use super::filtered;
use super::model::Found;
use super::options::{Solver, Valid};
use super::sparse_scatter::SparseScatter;
use super::standard::Standard;
use crate::data::Frame;
use crate::linalg::{Lanczos, Streamed, WIDTH, add_partials, for_each_block, multiply_into, parts};
use crate::runtime::buffer;
use crate::stats::Centred;
use crate::{Context, Real, Result, Table, Weights};

const BLOCK_ROWS: usize = 48;

pub fn solve<P: Real>(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: Valid,
) -> Result<Found> {
    let standard = Standard::of(context, table, weights, options)?;
    let lanczos = Lanczos {
        size: table.columns(),
        wanted: options.components.max(1),
        block: if table.is_sparse() { WIDTH } else { 16 },
        tolerance: options.tolerance.unwrap_or(if table.is_single() { 1e-5 } else { 1e-8 }),
        cost: 2 * table.rows() * table.row_size() * if table.is_sparse() { 8 } else { 1 },
        least_basis: 2 * options.components,
        seed: options.seed,
    };
    let spectrum = if table.is_sparse() {
        match filtered::solve(context, table, weights, &standard, lanczos)? {
            Some(spectrum) => spectrum,
            None => {
                let scatter = SparseScatter::new(table, weights, &standard);
                lanczos.solve(context, &|vectors| scatter.apply(context, vectors))?
            }
        }
    } else {
        let frame: Frame = standard.frame(0..table.columns());
        let centred = Centred { table, weights, frame: &frame, with_ones: false };
        lanczos.solve(context, &|vectors| apply_dense::<P>(context, &centred, vectors))?
    };
    Ok(Found { standard, spectrum, solver: Solver::Iterative })
}

/// Both products use a block while it is in the cache, so the table is read once.
fn apply_dense<P: Real>(
    context: &Context,
    matrix: &dyn Streamed<P>,
    vectors: ArrayView2<f64>,
) -> Result<Array2<f64>> {
    let ((rows, columns), count) = (matrix.shape(), vectors.nrows());
    let mut narrowed = buffer::matrix::<P>(columns, count)?;
    narrowed.zip_mut_with(&vectors.t(), |out, &value| *out = P::of(value));
    let partials = context.map(parts(rows, 8 * BLOCK_ROWS, 2 * count * columns), |part| {
        let (mut images, mut scores) =
            (buffer::matrix::<P>(count, columns)?, buffer::matrix::<P>(BLOCK_ROWS, count)?);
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
