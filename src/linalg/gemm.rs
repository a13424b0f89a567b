//! Matrix products: faer for each piece, and our own fixed split across threads.

use std::ops::Range;

use faer::{Accum, Par};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::faer_calls::{to_faer, to_faer_mut};
use crate::runtime::{buffer, spans};
use crate::{Context, Real, Result};

/// Multiply-adds in one piece of a parallel product.
const PIECE_WORK: usize = 1 << 21;
/// Values that all the partial results of one reduction may hold.
const PARTIAL_VALUES: usize = 6 << 20;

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
        let parts =
            context.map(parts(inner, piece_size(rows * columns), rows * columns), |span| {
                let mut part = buffer::matrix(rows, columns)?;
                for span in spans(span.len(), 8 * piece_size(rows * columns))
                    .map(|sub| span.start + sub.start..span.start + sub.end)
                {
                    context.check()?;
                    multiply_into(
                        part.view_mut(),
                        Accum::Add,
                        a.slice(s![.., span.clone()]),
                        b.slice(s![span, ..]),
                    );
                }
                Ok(part)
            })?;
        parts.iter().for_each(|part| out += part);
    } else {
        let (a, b, mut out) = if rows >= columns {
            (a, b, out.view_mut())
        } else {
            (b.t(), a.t(), out.view_mut().reversed_axes())
        };
        let size = piece_size(inner * b.ncols());
        context.for_each(
            out.axis_chunks_iter_mut(Axis(0), size).zip(a.axis_chunks_iter(Axis(0), size)),
            |(out, a)| {
                multiply_into(out, Accum::Replace, a, b);
                Ok(())
            },
        )?;
    }
    Ok(out)
}

/// `out -= a b`, where `a` is small and the others are wide.
pub fn subtract_product(
    context: &Context,
    mut out: ArrayViewMut2<f64>,
    a: ArrayView2<f64>,
    b: ArrayView2<f64>,
) -> Result<()> {
    let (negated, size) = (-&a, piece_size(a.len()));
    context.for_each(
        out.axis_chunks_iter_mut(Axis(1), size).zip(b.axis_chunks_iter(Axis(1), size)),
        |(out, b)| {
            multiply_into(out, Accum::Add, negated.view(), b);
            Ok(())
        },
    )
}

/// Writes `a wide` over the first rows of `wide`. `a` is small, and no taller than it is wide.
pub fn multiply_in_place(
    context: &Context,
    a: ArrayView2<f64>,
    mut wide: ArrayViewMut2<f64>,
) -> Result<()> {
    let (rows, size) = (a.nrows(), piece_size(8 * a.len()).min(wide.ncols()));
    let scratch = || buffer::matrix(rows, size);
    context.map_with(wide.axis_chunks_iter_mut(Axis(1), size), scratch, |product, mut piece| {
        let mut product = product.slice_mut(s![.., ..piece.ncols()]);
        multiply_into(product.view_mut(), Accum::Replace, a, piece.view());
        piece.slice_mut(s![..rows, ..]).assign(&product);
        Ok(())
    })?;
    Ok(())
}

/// How much of one side makes a piece, given the product of the other two.
fn piece_size(across: usize) -> usize {
    (PIECE_WORK / across.max(1)).next_multiple_of(48).max(96)
}

/// Cuts `0..count` into a few ranges, of `least` or more, that each build a result of `values`
/// values.
pub fn parts(
    count: usize,
    least: usize,
    values: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let most = (PARTIAL_VALUES / values.max(1)).clamp(2, 64).min(count / least.max(1)).max(1);
    spans(count, count.div_ceil(1 << most.ilog2()))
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
            assert!(
                largest_gap(&multiply(&context, a.view(), b.view()).unwrap(), &a.dot(&b)) < 1e-8
            );
        }
    }
}
