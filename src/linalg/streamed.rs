//! A matrix that is made a few rows at a time and never held whole.

use std::ops::Range;

use ndarray::ArrayView2;

use crate::runtime::{Aligned, split};
use crate::{Context, Real, Result};

pub trait Streamed<P>: Sync {
    fn shape(&self) -> (usize, usize);
    /// Writes `rows` to `out`, one after another.
    fn fill(&self, rows: Range<usize>, out: &mut [P]);
}

type TakeBlock<'a, P> = &'a mut dyn FnMut(Range<usize>, ArrayView2<P>) -> Result<()>;

/// Calls `each` on consecutive blocks of at most `size` of the rows.
pub fn for_each_block<P: Real>(
    context: &Context,
    matrix: &dyn Streamed<P>,
    rows: Range<usize>,
    size: usize,
    each: TakeBlock<P>,
) -> Result<()> {
    let columns = matrix.shape().1;
    let mut values = Aligned::zeros(size.min(rows.len()) * columns)?;
    for block in split(rows, size) {
        context.check()?;
        let values = &mut values[..block.len() * columns];
        matrix.fill(block.clone(), values);
        let view = ArrayView2::from_shape((block.len(), columns), values).expect("sized above");
        each(block, view)?;
    }
    Ok(())
}

#[cfg(test)]
impl<P: Real> Streamed<P> for ndarray::Array2<f64> {
    fn shape(&self) -> (usize, usize) {
        self.dim()
    }

    fn fill(&self, rows: Range<usize>, out: &mut [P]) {
        let values = self.slice(ndarray::s![rows, ..]);
        out.iter_mut().zip(values).for_each(|(out, &value)| *out = P::of(value));
    }
}
