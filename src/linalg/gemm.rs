//! Matrix products: faer for each piece, and our own fixed split across threads.

use std::ops::Range;

use faer::{Accum, MatMut, MatRef, Par};
use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis, s};

use super::Real;
use super::buffer::{self, Aligned};
use crate::runtime::spans;
use crate::{Context, Result};

/// Multiply-adds in one piece of a parallel product.
const PIECE_WORK: usize = 1 << 21;
/// Values that all the partial results of one reduction may hold.
const PARTIAL_VALUES: usize = 6 << 20;

pub(super) fn to_faer<'a, P: Real>(view: ArrayView2<'a, P>) -> MatRef<'a, P::Faer> {
    let ((rows, columns), strides) = (view.dim(), view.strides());
    // SAFETY: `P::Faer` is `P`, and the shape and strides are those of a view that lives for `'a`.
    unsafe { MatRef::from_raw_parts(view.as_ptr().cast(), rows, columns, strides[0], strides[1]) }
}

pub(super) fn to_faer_mut<'a, P: Real>(mut view: ArrayViewMut2<'a, P>) -> MatMut<'a, P::Faer> {
    let ((rows, columns), strides) = (view.dim(), [view.strides()[0], view.strides()[1]]);
    // SAFETY: as in `to_faer`; the view is consumed, so nothing else reaches its values.
    unsafe {
        MatMut::from_raw_parts_mut(view.as_mut_ptr().cast(), rows, columns, strides[0], strides[1])
    }
}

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
    let size = |across: usize| (PIECE_WORK / across.max(1)).next_multiple_of(48).max(96);
    if inner > 4 * rows.max(columns) {
        let parts = context.map(parts(inner, size(rows * columns), rows * columns), |span| {
            let mut part = buffer::matrix(rows, columns)?;
            for span in spans(span.len(), 8 * size(rows * columns))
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
        let size = size(inner * b.ncols());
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

/// A matrix that is made a few rows at a time and never held whole.
pub trait Streamed<P>: Sync {
    fn shape(&self) -> (usize, usize);
    /// Writes `rows` to `out`, one after another.
    fn fill(&self, rows: Range<usize>, out: &mut [P]);

    /// Calls `each` on consecutive blocks of at most `size` of the rows.
    fn for_each_block(
        &self,
        context: &Context,
        rows: Range<usize>,
        size: usize,
        mut each: impl FnMut(Range<usize>, ArrayView2<P>) -> Result<()>,
    ) -> Result<()>
    where
        P: Real,
    {
        let columns = self.shape().1;
        let mut values = Aligned::zeros(size.min(rows.len()) * columns)?;
        for start in rows.clone().step_by(size) {
            context.check()?;
            let block = start..rows.end.min(start + size);
            let values = &mut values[..block.len() * columns];
            self.fill(block.clone(), values);
            each(
                block.clone(),
                ArrayView2::from_shape((block.len(), columns), values).expect("sized above"),
            )?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap};

    impl<P: Real> Streamed<P> for Array2<f64> {
        fn shape(&self) -> (usize, usize) {
            self.dim()
        }

        fn fill(&self, rows: Range<usize>, out: &mut [P]) {
            out.iter_mut()
                .zip(self.slice(s![rows, ..]))
                .for_each(|(out, &value)| *out = P::of(value));
        }
    }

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
