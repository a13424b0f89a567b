//! Matrix products: faer for each piece, and our own fixed split across threads.

use faer::{Accum, Par};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, aview1, s};

use super::faer_calls::{to_faer, to_faer_mut};
use super::partials::{add_partials, parts};
use super::skinny::{Mixture, add_inner_products};
use crate::runtime::{buffer, split};
use crate::{Context, Real, Result};

/// Multiply-adds in one piece of a parallel product.
const PIECE_WORK: usize = 1 << 21;
/// A product with fewer pieces than this has smaller ones, down to this much work.
const ENOUGH_PIECES: usize = 32;
const LEAST_PIECE_WORK: usize = 1 << 17;
/// Up to this many rows, packing the other side for a product with them does not pay.
const SKINNY_ROWS: usize = 32;

/// `out = a b` or `out += a b`, on the calling thread.
pub fn multiply_into<P: Real>(
    out: ArrayViewMut2<P>,
    mode: Accum,
    a: ArrayView2<P>,
    b: ArrayView2<P>,
) {
    let one = bytemuck::cast::<P, P::Faer>(P::one());
    faer::linalg::matmul::matmul(to_faer_mut(out), mode, to_faer(a), to_faer(b), one, Par::Seq);
}

/// `a b`, split along its longest side.
pub fn multiply(context: &Context, a: ArrayView2<f64>, b: ArrayView2<f64>) -> Result<Array2<f64>> {
    let (rows, inner, columns) = (a.nrows(), a.ncols(), b.ncols());
    let mut out = buffer::matrix(rows, columns)?;
    if inner > 4 * rows.max(columns) {
        let size = piece_size(inner, rows * columns);
        let is_skinny = rows <= SKINNY_ROWS && a.strides()[1] == 1 && b.strides()[0] == 1;
        let partials = context.map(parts(inner, size, rows * columns), |part| {
            let mut partial = buffer::matrix(rows, columns)?;
            for span in split(part, 8 * size) {
                context.check()?;
                let (a, b) = (a.slice(s![.., span.clone()]), b.slice(s![span, ..]));
                match is_skinny {
                    true => add_inner_products(partial.view_mut(), a, b.t()),
                    false => multiply_into(partial.view_mut(), Accum::Add, a, b),
                }
            }
            Ok(partial.into_raw_vec_and_offset().0)
        })?;
        add_partials(context, buffer::flat_mut(&mut out), &partials)?;
    } else {
        let (mut a, mut b, mut out) = (a, b, out.view_mut());
        if rows < columns {
            (a, b, out) = (b.reversed_axes(), a.reversed_axes(), out.reversed_axes());
        }
        let size = piece_size(a.nrows(), inner * b.ncols());
        let pieces = out.axis_chunks_iter_mut(Axis(0), size).zip(a.axis_chunks_iter(Axis(0), size));
        context.for_each(pieces, |(out, a)| {
            multiply_into(out, Accum::Replace, a, b);
            Ok(())
        })?;
    }
    Ok(out)
}

/// `out -= a b`, where `a` is small and the others are wide and row-major.
pub fn subtract_product(
    context: &Context,
    mut out: ArrayViewMut2<f64>,
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
) -> Result<()> {
    let (negated, size) = (Mixture::new(a, -1.0), piece_size(b.ncols(), a.len()));
    let pieces = out.axis_chunks_iter_mut(Axis(1), size).zip(b.axis_chunks_iter(Axis(1), size));
    context.for_each(pieces, |(out, b)| {
        negated.add_to(out, b);
        Ok(())
    })
}

/// `matrix += weighted(v) vᵀ`, where `weighted` multiplies an entry by some constant.
pub fn add_outer_product(matrix: &mut Array2<f64>, v: &[f64], weighted: impl Fn(f64) -> f64) {
    for (mut row, &entry) in matrix.rows_mut().into_iter().zip(v) {
        row.scaled_add(weighted(entry), &aview1(v));
    }
}

/// Writes `a wide` over the first rows of `wide`. `a` is small, and no taller than it is wide.
pub fn multiply_in_place(
    context: &Context,
    a: ArrayView2<f64>,
    mut wide: ArrayViewMut2<f64>,
) -> Result<()> {
    let (rows, size) =
        (a.nrows(), piece_size(wide.ncols(), a.len().min(1 << 13)).min(wide.ncols()));
    let scratch = || buffer::matrix(rows, size);
    context.map_with(wide.axis_chunks_iter_mut(Axis(1), size), scratch, |product, mut piece| {
        let mut product = product.slice_mut(s![.., ..piece.ncols()]);
        multiply_into(product.view_mut(), Accum::Replace, a, piece.view());
        piece.slice_mut(s![..rows, ..]).assign(&product);
        Ok(())
    })?;
    Ok(())
}

/// The length of a piece along one side, given that side's length and the product of the other two.
fn piece_size(length: usize, across: usize) -> usize {
    let usual = (PIECE_WORK / across.max(1)).next_multiple_of(48).max(96);
    let finer = length.div_ceil(ENOUGH_PIECES).max(LEAST_PIECE_WORK / across.max(1));
    usual.min(finer.max(1).next_multiple_of(48))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap};

    #[test]
    fn products_match_ndarray_in_every_shape() {
        let context = Context::new(Some(3)).unwrap();
        for (rows, inner, columns) in [(900, 70, 60), (5, 9000, 300), (20, 30, 7000), (1, 1, 1)] {
            let (a, b) = (cloud(rows, inner, 1), cloud(inner, columns, 1));
            let product = multiply(&context, a.view(), b.view()).unwrap();
            assert!(largest_gap(&product, &a.dot(&b)) < 1e-8);
        }
    }
}
