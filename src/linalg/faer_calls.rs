//! Hands ndarray's views to faer, and runs its decompositions on one thread.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::{ColMut, MatMut, MatRef};
use ndarray::{ArrayView2, ArrayViewMut2};

use crate::runtime::buffer;
use crate::{Context, Real, Result};

/// A decomposition of fewer multiply-adds ends quickly enough that an interrupt can wait for it.
const PROMPT_WORK: usize = 1 << 28;

pub fn to_faer<'a, P: Real>(view: ArrayView2<'a, P>) -> MatRef<'a, P::Faer> {
    let ((rows, columns), strides) = (view.dim(), view.strides());
    // SAFETY: `Real` is sealed, so `P::Faer` is `P`, and the shape and strides are those of a view
    // that lives for `'a`.
    unsafe { MatRef::from_raw_parts(view.as_ptr().cast(), rows, columns, strides[0], strides[1]) }
}

pub fn to_faer_mut<'a, P: Real>(mut view: ArrayViewMut2<'a, P>) -> MatMut<'a, P::Faer> {
    let ((rows, columns), down, across) = (view.dim(), view.strides()[0], view.strides()[1]);
    // SAFETY: as in `to_faer`; the view is consumed, so nothing else reaches its values.
    unsafe { MatMut::from_raw_parts_mut(view.as_mut_ptr().cast(), rows, columns, down, across) }
}

/// Runs a decomposition of a matrix of this shape, on a thread that an interrupt can abandon if
/// it is long.
pub fn decompose<O: Send + 'static>(
    context: &Context,
    (rows, columns): (usize, usize),
    scratch: StackReq,
    job: impl FnOnce(&mut MemStack) -> Result<O> + Send + 'static,
) -> Result<O> {
    let job = move || {
        let mut memory =
            MemBuffer::try_new(scratch).map_err(|_| buffer::refusal::<u8>(scratch.size_bytes()))?;
        job(MemStack::new(&mut memory))
    };
    let work = rows.saturating_mul(columns * columns);
    if work < PROMPT_WORK { job() } else { context.abandonable(job) }
}

pub fn diagonal(values: &mut [f64]) -> DiagMut<'_, f64> {
    ColMut::from_slice_mut(values).as_diagonal_mut()
}
