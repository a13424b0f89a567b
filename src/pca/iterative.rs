//! Block Lanczos on the scatter matrix, which is applied to vectors and never formed.

use faer::Accum;
use ndarray::{Array1, Array2, ArrayView2, s};

use super::filtered;
use super::model::Found;
use super::options::{Solver, Valid};
use super::standard::Standard;
use crate::data::Frame;
use crate::linalg::{Lanczos, Streamed, for_each_block, multiply_into, parts};
use crate::runtime::{Aligned, buffer};
use crate::simd::{add_scaled, lane_count, with_simd};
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
        tolerance: options.tolerance.unwrap_or(if table.is_single() { 1e-5 } else { 1e-8 }),
        cost: 2 * table.rows() * table.row_size() * if table.is_sparse() { 8 } else { 1 },
        least_basis: 0,
        seed: options.seed,
    };
    let spectrum = if table.is_sparse() {
        match filtered::solve(context, table, weights, &standard, lanczos)? {
            Some(spectrum) => spectrum,
            None => lanczos.solve(context, &|vectors| {
                apply_sparse(context, table, weights, &standard, vectors)
            })?,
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
    let partials = context.map(parts(rows, 16 * BLOCK_ROWS, 4 * count * columns), |part| {
        let (mut images, mut scores) =
            (buffer::matrix::<P>(count, columns)?, buffer::matrix::<P>(BLOCK_ROWS, count)?);
        for_each_block(context, matrix, part, BLOCK_ROWS, &mut |_, block| {
            let mut scores = scores.slice_mut(s![..block.nrows(), ..]);
            multiply_into(scores.view_mut(), Accum::Replace, block, narrowed.view());
            multiply_into(images.view_mut(), Accum::Add, scores.t(), block);
            Ok(())
        })?;
        Ok(images)
    })?;
    let mut images = buffer::matrix::<f64>(count, columns)?;
    partials
        .iter()
        .for_each(|partial| images.zip_mut_with(partial, |total, value| *total += value.wide()));
    Ok(images)
}

/// Centres implicitly: the means' share is taken off each row's scores, and again off the result.
fn apply_sparse(
    context: &Context,
    table: &Table,
    weights: Weights,
    standard: &Standard,
    vectors: ArrayView2<f64>,
) -> Result<Array2<f64>> {
    let (count, columns) = vectors.dim();
    let width = count.next_multiple_of(2 * lane_count::<f64>());
    let (mut scaled, mut offsets) = (Aligned::<f64>::zeros(columns * width)?, vec![0.0; width]);
    for (column, out) in scaled.chunks_exact_mut(width).enumerate() {
        out.iter_mut()
            .zip(vectors.column(column))
            .for_each(|(out, value)| *out = value * standard.factors[column]);
        add_scaled(&mut offsets, out, standard.origin(column));
    }
    let partials =
        context.map(parts(table.rows(), table.piece_rows(), 8 * columns * width), |part| {
            let (mut images, mut totals, mut scores) =
                (Aligned::<f64>::zeros(columns * width)?, vec![0.0; width], vec![0.0; width]);
            let images_out = &mut images[..];
            for start in part.clone().step_by(table.piece_rows()) {
                context.check()?;
                with_simd!(|simd| table.visit(
                    &(start..part.end.min(start + table.piece_rows())),
                    #[inline(always)]
                    |position, row| {
                        row.times(simd, &scaled, 1.0, &mut scores);
                        let weight = weights.of(start + position);
                        scores
                            .iter_mut()
                            .zip(&offsets)
                            .for_each(|(score, offset)| *score = (*score - offset) * weight);
                        add_scaled(&mut totals, &scores, 1.0);
                        row.add_outer(simd, &scores, images_out);
                    }
                ));
            }
            Ok((images, totals))
        })?;
    let mut images = buffer::matrix::<f64>(count, columns)?;
    let mut sum = Array1::zeros(width);
    for (column, mut out) in images.columns_mut().into_iter().enumerate() {
        sum.fill(0.0);
        for (images, totals) in &partials {
            let terms = images[column * width..][..width].iter().zip(totals);
            sum.iter_mut()
                .zip(terms)
                .for_each(|(sum, (image, total))| *sum += image - standard.origin(column) * total);
        }
        out.zip_mut_with(&sum.slice(s![..count]), |out, sum| *out = sum * standard.factors[column]);
    }
    Ok(images)
}
