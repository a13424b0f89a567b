//! The float32 kernel for rows in lanes, and the centres as it reads them.
//!
//! It squares differences. That is one more instruction than a product, and its error follows the
//! distance rather than the row's length, so neither clumps nor a dominant column defeat it.

use super::block::Block;
use super::found::Found;
use super::rounding::Rounding;
use super::shorts::{ShortPoints, ShortRows};
use crate::Result;
use crate::runtime::buffer;
use crate::simd::{IntegerKernel, Isa, Lanes};

/// Centres measured at once.
pub const QUAD: usize = 4;
/// Exponion looks this many times as far as the winner, so that a label holds for some steps.
pub const LEAD: f32 = 1.1;

pub struct LaneCentres {
    pub staged: Block<f32>,
    /// The centres without padding. A last one, at infinity, fills up lists.
    values: Vec<f32>,
    everyone: Vec<u32>,
    pub shorts: Option<ShortPoints>,
}

impl LaneCentres {
    /// With `rows`, they are packed in sixteen bits too, if those can hold them.
    pub fn new(staged: Block<f32>, rows: Option<&ShortRows>) -> Result<Self> {
        let shorts = match rows.zip(IntegerKernel::quickest()) {
            Some((rows, kernel)) => ShortPoints::new(&staged, rows, kernel)?,
            None => None,
        };
        let (count, columns) = (staged.rows(), staged.columns);
        let mut values = buffer::filled((count + 1) * columns, f32::INFINITY)?;
        for (label, values) in values.chunks_exact_mut(columns).take(count).enumerate() {
            values.copy_from_slice(&staged.row(label)[..columns]);
        }
        let labels = (0..count.next_multiple_of(QUAD)).map(|label| label.min(count) as u32);
        Ok(Self { staged, values, everyone: buffer::collect(labels)?, shorts })
    }
}

/// The least squared distances so far of one vector of rows.
#[derive(Clone, Copy)]
struct Ranking<S: Isa> {
    /// The bits of each lane are an integer.
    label: Lanes<S>,
    first: Lanes<S>,
    second: Lanes<S>,
}

/// The centres around one: itself first, and a lower bound on the distance to each and all after.
pub type Around<'a> = (&'a [u32], &'a [f32]);

/// Writes the staged rows' nearest centres from position `at` on. Returns the centres that could
/// win, and a bit for each row whose label is proven.
#[inline(always)]
pub fn rank<'a, S: Isa>(
    simd: S,
    centres: &'a LaneCentres,
    staged: &[f32],
    around: Option<Around<'a>>,
    out: &mut Found,
    at: usize,
) -> (&'a [u32], u32) {
    let (lanes, relative) = (Lanes::<S>::COUNT, Rounding::of(centres.staged.columns).relative());
    let (zero, infinity) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, f32::INFINITY));
    let shifts = shifts(simd, staged);
    let unranked = [Ranking { label: zero, first: infinity, second: infinity }; 2];
    let (mut rankings, mut rivals, mut beyond) = (unranked, &centres.everyone[..], [infinity; 2]);
    let mut pending = rivals;
    if let Some((labels, gaps)) = around {
        let own = offer(simd, centres, staged, &labels[..QUAD], &mut rankings);
        let (mut to_own, mut reach) = ([zero; 2], zero);
        for half in 0..2 {
            to_own[half] = own[half].sqrt() * (1.0 + relative) + shifts[half];
            let needed = to_own[half] + (rankings[half].first.sqrt() + shifts[half]) * LEAD;
            reach = reach.max(shifts[half].if_below(infinity, needed, infinity));
        }
        let reach = -(zero - reach).least();
        match (QUAD..=labels.len()).step_by(QUAD).find(|&count| gaps[count] > reach) {
            Some(count) => {
                let gap = zero.constant(gaps[count]);
                (rivals, pending) = (&labels[..count], &labels[QUAD..count]);
                beyond = [gap - to_own[0], gap - to_own[1]];
            }
            None => rankings = unranked,
        }
    }
    for quad in pending.chunks_exact(QUAD) {
        offer(simd, centres, staged, quad, &mut rankings);
    }
    let mut proven = 0;
    for half in 0..2 {
        let (Ranking { label, first, second }, shift) = (rankings[half], shifts[half]);
        let upper = first.sqrt() * (1.0 + relative) + shift;
        let lower = (second.sqrt() * (1.0 - relative) - shift).max(zero).min(beyond[half]);
        let (lower, at) = (shift.if_below(infinity, lower, zero), at + half * lanes);
        label.store(bytemuck::cast_slice_mut(&mut out.labels[at..]));
        upper.store(&mut out.uppers[at..]);
        lower.store(&mut out.lowers[at..]);
        proven |= upper.below(lower) << (half * lanes);
    }
    (rivals, proven)
}

/// The `rivals` that may be within the upper bound of some `open` lane, each with a bit for every
/// such lane.
#[inline(always)]
pub fn within<S: Isa>(
    simd: S,
    centres: &LaneCentres,
    staged: &[f32],
    rivals: &[u32],
    uppers: &[f32],
    open: u32,
) -> Vec<(usize, u32)> {
    let (lanes, relative) = (Lanes::<S>::COUNT, Rounding::of(centres.staged.columns).relative());
    let (mut limits, mut close) = (shifts(simd, staged), Vec::new());
    for half in 0..2 {
        let reach = (Lanes::load(simd, &uppers[half * lanes..]) + limits[half]) * (1.0 + relative);
        limits[half] = reach * reach;
    }
    for quad in rivals.chunks_exact(QUAD) {
        for (&label, [left, right]) in quad.iter().zip(squares(simd, centres, staged, quad)) {
            let within = open & !(limits[0].below(left) | limits[1].below(right) << lanes);
            if within != 0 && (label as usize) < centres.staged.rows() {
                close.push((label as usize, within));
            }
        }
    }
    close
}

/// Ranks four more centres, and returns the squared distances to the first.
#[inline(always)]
fn offer<S: Isa>(
    simd: S,
    centres: &LaneCentres,
    staged: &[f32],
    quad: &[u32],
    rankings: &mut [Ranking<S>; 2],
) -> [Lanes<S>; 2] {
    let squares = squares(simd, centres, staged, quad);
    for slot in 0..QUAD {
        let label = Lanes::splat(simd, f32::from_bits(quad[slot]));
        for half in 0..2 {
            let (ranking, square) = (&mut rankings[half], squares[slot][half]);
            ranking.label = square.if_below(ranking.first, label, ranking.label);
            ranking.second = ranking.second.min(square.max(ranking.first));
            ranking.first = ranking.first.min(square);
        }
    }
    squares[0]
}

/// The [shift](Rounding::shift) of each staged row, or infinity for one that float32 cannot hold.
#[inline(always)]
fn shifts<S: Isa>(simd: S, staged: &[f32]) -> [Lanes<S>; 2] {
    let (lanes, zero) = (Lanes::<S>::COUNT, Lanes::splat(simd, 0.0));
    let mut norms = [zero; 2];
    for column in staged.chunks_exact(2 * lanes) {
        for half in 0..2 {
            let values = Lanes::load(simd, &column[half * lanes..]);
            norms[half] = values.mul_add(values, norms[half]);
        }
    }
    let (largest, infinity) = (zero.constant(Rounding::LARGEST_NORM), zero.constant(f32::INFINITY));
    for norm in &mut norms {
        let shift = norm.root_below() * Rounding::SHIFT + Rounding::LEAST_SHIFT;
        *norm = norm.if_below(largest, shift, infinity);
    }
    norms
}

/// The staged rows' squared distances to four centres.
#[inline(always)]
fn squares<S: Isa>(
    simd: S,
    centres: &LaneCentres,
    staged: &[f32],
    quad: &[u32],
) -> [[Lanes<S>; 2]; QUAD] {
    let (lanes, columns) = (Lanes::<S>::COUNT, centres.staged.columns);
    let (mut values, mut squares) = ([&[][..]; QUAD], [[Lanes::splat(simd, 0.0); 2]; QUAD]);
    for slot in 0..QUAD {
        values[slot] = &centres.values[quad[slot] as usize * columns..][..columns];
    }
    for (column, pair) in (0..columns).zip(staged[..columns * 2 * lanes].chunks_exact(2 * lanes)) {
        let rows = [Lanes::load(simd, pair), Lanes::load(simd, &pair[lanes..])];
        for slot in 0..QUAD {
            for half in 0..2 {
                let gap = rows[half] - values[slot][column];
                squares[slot][half] = gap.mul_add(gap, squares[slot][half]);
            }
        }
    }
    squares
}
