//! Sums that threads share: each part of the work builds a whole result, and those are added up.

use std::ops::{Deref, Range};

use crate::runtime::spans;
use crate::simd::with_simd;
use crate::{Context, Real, Result};

/// Values that all the partial results of one sum may hold.
const PARTIAL_VALUES: usize = 6 << 20;
/// Additions that are worth handing to another thread.
const LEAST_PIECE: usize = 1 << 14;

/// Cuts `0..count` into a few ranges of at least `least`. Each will build a partial result of
/// `values` values, so there are fewer ranges if that is large.
pub fn parts(
    count: usize,
    least: usize,
    values: usize,
) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let most = (PARTIAL_VALUES / values.max(1)).clamp(2, 64).min(count / least.max(1)).max(1);
    spans(count, count.div_ceil(1 << most.ilog2()))
}

/// Adds each of the partial results, in order, to `total`.
pub fn add_partials<P: Real>(
    context: &Context,
    total: &mut [f64],
    partials: &[impl Deref<Target = [P]> + Sync],
) -> Result<()> {
    let least = LEAST_PIECE.div_ceil(partials.len().max(1));
    let size = context.share(total.len(), least..=LEAST_PIECE).next_multiple_of(8);
    context.for_each((0..).step_by(size).zip(total.chunks_mut(size)), |(first, total)| {
        with_simd!(|_| for partial in partials {
            for (total, value) in total.iter_mut().zip(&partial[first..]) {
                *total += value.wide();
            }
        });
        Ok(())
    })
}
