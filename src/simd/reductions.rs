//! Reductions of slices. Unless one says otherwise, it needs a whole number of vectors.

use super::isa::{Isa, set_bits};
use super::lanes::Lanes;
use super::real::Real;

/// Sums `term(a, b, total)` over two slices, on four chains so that no step waits for the last.
#[inline(always)]
fn accumulate<S: Isa, P: Real>(
    simd: S,
    a: &[P],
    b: &[P],
    term: impl Fn(Lanes<S, P>, Lanes<S, P>, Lanes<S, P>) -> Lanes<S, P>,
) -> P {
    let lanes = Lanes::<S, P>::COUNT;
    let mut totals = [Lanes::splat(simd, P::zero()); 4];
    let (a, b) = (a.chunks_exact(4 * lanes), b[..a.len()].chunks_exact(4 * lanes));
    for (a, b) in a.remainder().chunks_exact(lanes).zip(b.remainder().chunks_exact(lanes)) {
        totals[0] = term(Lanes::load(simd, a), Lanes::load(simd, b), totals[0]);
    }
    for (a, b) in a.zip(b) {
        for (chain, total) in totals.iter_mut().enumerate() {
            let at = chain * lanes;
            *total = term(Lanes::load(simd, &a[at..]), Lanes::load(simd, &b[at..]), *total);
        }
    }
    ((totals[0] + totals[1]) + (totals[2] + totals[3])).sum()
}

#[inline(always)]
pub fn dot<S: Isa, P: Real>(simd: S, a: &[P], b: &[P]) -> P {
    accumulate(
        simd,
        a,
        b,
        #[inline(always)]
        |a, b, total| a.mul_add(b, total),
    )
}

#[inline(always)]
pub fn squared_distance<S: Isa, P: Real>(simd: S, a: &[P], b: &[P]) -> P {
    accumulate(
        simd,
        a,
        b,
        #[inline(always)]
        |a, b, total| (a - b).mul_add(a - b, total),
    )
}

#[inline(always)]
pub fn least<S: Isa, P: Real>(simd: S, values: &[P]) -> P {
    let mut least = Lanes::splat(simd, P::infinity());
    for chunk in values.chunks_exact(Lanes::<S, P>::COUNT) {
        least = least.min(Lanes::load(simd, chunk));
    }
    least.least()
}

#[inline(always)]
pub fn count_at_most<S: Isa, P: Real>(simd: S, values: &[P], limit: P) -> usize {
    let mut count = 0;
    for chunk in values.chunks_exact(Lanes::<S, P>::COUNT) {
        count += Lanes::load(simd, chunk).at_most(Lanes::splat(simd, limit)).count_ones() as usize;
    }
    count
}

/// Calls `each` with the position of every value that is at most the limit. The slice may have any
/// length.
#[inline(always)]
pub fn for_each_at_most<S: Isa, P: Real>(
    simd: S,
    values: &[P],
    limit: P,
    mut each: impl FnMut(usize),
) {
    let (lanes, limits) = (Lanes::<S, P>::COUNT, Lanes::splat(simd, limit));
    let (vectors, mut runs) = ((32 / lanes).min(4), 0);
    for run in values.chunks_exact(vectors * lanes) {
        let mut bits = 0;
        for vector in 0..vectors {
            bits |= Lanes::load(simd, &run[vector * lanes..]).at_most(limits) << (vector * lanes);
        }
        for lane in set_bits(bits) {
            each(runs * vectors * lanes + lane);
        }
        runs += 1;
    }
    for position in runs * vectors * lanes..values.len() {
        if values[position] <= limit {
            each(position);
        }
    }
}

/// A limit that at least `count` of the values are within, and seldom many more. It is the
/// `count`-th least of the minima of about three times as many groups, which go to `minima`.
#[inline(always)]
pub fn covering<S: Isa, P: Real>(simd: S, values: &[P], count: usize, minima: &mut Vec<P>) -> P {
    let lanes = Lanes::<S, P>::COUNT;
    let (vectors, groups) = (values.len() / lanes, count.saturating_mul(3).div_ceil(lanes));
    if vectors * lanes < count {
        return P::infinity();
    }
    minima.clear();
    for group in values[..vectors * lanes].chunks((vectors / groups).max(1) * lanes) {
        let mut low = Lanes::splat(simd, P::infinity());
        for vector in group.chunks_exact(lanes) {
            low = low.min(Lanes::load(simd, vector));
        }
        minima.extend_from_slice(low.values());
    }
    *minima.select_nth_unstable_by(count - 1, |a, b| a.wide().total_cmp(&b.wide())).1
}

/// The first position of the least value, that value, and the second least. Positions are counted
/// in `f32`, so there may be 2^24 values at most.
#[inline(always)]
pub fn least_two<S: Isa>(simd: S, values: &[f32]) -> (usize, f32, f32) {
    let infinity = Lanes::splat(simd, f32::INFINITY);
    let mut here = Lanes::steps(simd);
    let (mut first, mut second, mut position) = (infinity, infinity, here);
    for chunk in values.chunks_exact(Lanes::<S>::COUNT) {
        let value = Lanes::load(simd, chunk);
        position = value.if_below(first, here, position);
        second = second.min(value.max(first));
        first = first.min(value);
        here = here + Lanes::<S>::COUNT as f32;
    }
    let least = first.least();
    let winner = first.constant(least).if_below(first, infinity, position).least();
    let others = (position - winner).abs().if_below(first.constant(0.5), second, first);
    (winner as usize, least, others.least())
}

/// Calls `each` with the positions in `0..count` that are `wanted`, in order.
///
/// It tests 64 positions into a bit mask first, so that no test waits on a branch or a store.
#[inline(always)]
pub fn for_each_wanted(
    count: usize,
    mut wanted: impl FnMut(usize) -> bool,
    mut each: impl FnMut(usize),
) {
    for first in (0..count).step_by(64) {
        let mut bits = 0u64;
        for position in (first..count.min(first + 64)).rev() {
            bits = bits << 1 | u64::from(wanted(position));
        }
        while bits != 0 {
            each(first + bits.trailing_zeros() as usize);
            bits &= bits - 1;
        }
    }
}

/// The rows, of those that `row_at` gives for `0..count`, whose positions are `wanted`.
#[inline(always)]
pub fn select(
    count: usize,
    wanted: impl FnMut(usize) -> bool,
    row_at: impl Fn(usize) -> u32,
) -> Vec<u32> {
    let (mut rows, mut kept) = (vec![0; count], 0);
    let slots = &mut rows[..];
    for_each_wanted(
        count,
        wanted,
        #[inline(always)]
        |position| (slots[kept], kept) = (row_at(position), kept + 1),
    );
    rows.truncate(kept);
    rows
}

/// Sums `term` over pairs in float64, in an order that is the same at every SIMD level.
/// The slices may have any length.
#[inline(always)]
pub fn sum_pairs<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    const CHAINS: usize = 16;
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<CHAINS>(), b[..a.len()].as_chunks::<CHAINS>());
    let mut total = 0.0;
    if !a.is_empty() {
        let mut chains = [0.0; CHAINS];
        for (a, b) in a.iter().zip(b) {
            for chain in 0..CHAINS {
                chains[chain] += term(a[chain], b[chain]);
            }
        }
        total = chains.iter().sum();
    }
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        total += term(a, b);
    }
    total
}

/// The squared distance between two points after both are multiplied by `scale`.
#[inline(always)]
pub fn scaled_gap(a: &[f64], b: &[f64], scale: f64) -> f64 {
    sum_pairs(a, b, |a, b| ((a - b) * scale).powi(2))
}

#[inline(always)]
pub fn add_scaled<P: Real>(total: &mut [P], values: &[P], factor: P) {
    for (total, &value) in total.iter_mut().zip(values) {
        *total += factor * value;
    }
}
