//! The float32 kernel for rows in lanes, and the centres as it reads them.

use super::block::Block;
use super::rounding::Rounding;
use super::shorts::{ShortPoints, ShortRows, Standing};
use crate::Result;
use crate::runtime::buffer;
use crate::simd::{IntegerKernel, Isa, Lanes};

/// Centres measured at once.
pub const QUAD: usize = 4;
/// How far past the winner to look, so that the label is then safe for some steps.
pub const LEAD: f32 = 1.1;

pub struct LaneCentres {
    pub staged: Block<f32>,
    /// Each centre times minus two, then its squared length. A last centre, at infinity, pads
    /// lists.
    terms: Vec<f32>,
    pub everyone: Vec<u32>,
    pub columns: usize,
    pub shorts: Option<ShortPoints>,
}

impl LaneCentres {
    pub fn new(staged: Block<f32>, columns: usize, rows: Option<&ShortRows>) -> Result<Self> {
        let shorts = rows
            .zip(IntegerKernel::quickest())
            .map(|(rows, kernel)| ShortPoints::new(&staged, rows, kernel))
            .transpose()?
            .flatten();
        let count = staged.rows();
        let mut terms = buffer::zeros((count + 1) * (columns + 1))?;
        for (label, terms) in terms.chunks_exact_mut(columns + 1).enumerate() {
            if label < count {
                terms
                    .iter_mut()
                    .zip(staged.row(label))
                    .for_each(|(term, value)| *term = -2.0 * value);
            }
            terms[columns] = staged.norms.get(label).copied().unwrap_or(f32::INFINITY);
        }
        let everyone =
            (0..count.next_multiple_of(QUAD)).map(|label| label.min(count) as u32).collect();
        Ok(Self { staged, terms, everyone, columns, shorts })
    }
}

/// The best scores so far of one vector of rows. Scores omit the row's own squared length.
#[derive(Clone, Copy)]
struct Ranking<S: Isa> {
    /// As integers.
    label: Lanes<S>,
    first: Lanes<S>,
    second: Lanes<S>,
}

/// The centres around one: itself first, and a lower bound on the distance to each and all after.
pub type Around<'a> = (&'a [u32], &'a [f32]);

/// Writes the staged rows' standing from position `at` on. Returns the centres that could win, and
/// a bit for each row whose label is proven.
#[inline(always)]
pub fn rank<'a, S: Isa>(
    simd: S,
    centres: &'a LaneCentres,
    staged: &[f32],
    around: Option<Around<'a>>,
    out: &mut Standing,
    at: usize,
) -> (&'a [u32], u32) {
    let (lanes, rounding) = (Lanes::<S>::COUNT, Rounding::of(centres.columns));
    let (zero, infinity) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, f32::INFINITY));
    let norms = row_norms(simd, staged);
    let unranked = [Ranking { label: zero, first: infinity, second: infinity }; 2];
    let (mut rankings, mut rivals, mut beyond) = (unranked, &centres.everyone[..], [infinity; 2]);
    let mut pending = rivals;
    if let Some((labels, gaps)) = around {
        let own = offer(simd, centres, staged, &labels[..QUAD], &mut rankings);
        let (mut to_own, mut reach) = ([zero; 2], zero);
        for half in 0..2 {
            to_own[half] = upper_bound(own[half], norms[half], rounding);
            let needed =
                to_own[half] + upper_bound(rankings[half].first, norms[half], rounding) * LEAD;
            reach = reach.max(norms[half].if_below(
                zero.constant(Rounding::LARGEST_NORM),
                needed,
                infinity,
            ));
        }
        let reach = -(zero - reach).least();
        match (QUAD..=labels.len()).step_by(QUAD).find(|&count| gaps[count] > reach) {
            Some(count) => {
                let gap = zero.constant(gaps[count]);
                (rivals, pending, beyond) =
                    (&labels[..count], &labels[QUAD..count], [gap - to_own[0], gap - to_own[1]]);
            }
            None => rankings = unranked,
        }
    }
    for quad in pending.chunks_exact(QUAD) {
        offer(simd, centres, staged, quad, &mut rankings);
    }
    let mut proven = 0;
    for half in 0..2 {
        let (Ranking { label, first, second }, norm) = (rankings[half], norms[half]);
        let lower = rounding.low(second + norm, norm).max(zero).sqrt().min(beyond[half]);
        let (upper, lower) = (
            upper_bound(first, norm, rounding),
            norm.if_below(zero.constant(Rounding::LARGEST_NORM), lower, zero),
        );
        let at = at + half * lanes;
        label.store(bytemuck::cast_slice_mut(&mut out.labels[at..]));
        upper.store(&mut out.uppers[at..]);
        lower.store(&mut out.lowers[at..]);
        proven |= upper.below(lower) << (half * lanes);
    }
    (rivals, proven)
}

#[inline(always)]
fn upper_bound<S: Isa>(score: Lanes<S>, norm: Lanes<S>, rounding: Rounding) -> Lanes<S> {
    rounding.high(score + norm, norm).sqrt()
}

/// Ranks four more centres, and returns the scores of the first.
#[inline(always)]
fn offer<S: Isa>(
    simd: S,
    centres: &LaneCentres,
    staged: &[f32],
    quad: &[u32],
    rankings: &mut [Ranking<S>; 2],
) -> [Lanes<S>; 2] {
    let scores = quad_scores(simd, centres, staged, quad);
    for slot in 0..QUAD {
        let label = Lanes::splat(simd, f32::from_bits(quad[slot]));
        for half in 0..2 {
            let (ranking, score) = (&mut rankings[half], scores[slot][half]);
            ranking.label = score.if_below(ranking.first, label, ranking.label);
            ranking.second = ranking.second.min(score.max(ranking.first));
            ranking.first = ranking.first.min(score);
        }
    }
    scores[0]
}

/// The staged rows' squared lengths.
#[inline(always)]
pub fn row_norms<S: Isa>(simd: S, staged: &[f32]) -> [Lanes<S>; 2] {
    let (lanes, zero) = (Lanes::<S>::COUNT, Lanes::splat(simd, 0.0));
    let mut norms = [zero; 2];
    for column in staged.chunks_exact(2 * lanes) {
        for half in 0..2 {
            let values = Lanes::load(simd, &column[half * lanes..]);
            norms[half] = values.mul_add(values, norms[half]);
        }
    }
    norms
}

/// The staged rows' squared distances to four centres, less their own squared lengths.
#[inline(always)]
pub fn quad_scores<S: Isa>(
    simd: S,
    centres: &LaneCentres,
    staged: &[f32],
    quad: &[u32],
) -> [[Lanes<S>; 2]; QUAD] {
    let (lanes, columns) = (Lanes::<S>::COUNT, centres.columns);
    let (mut terms, mut scores) = ([&[][..]; QUAD], [[Lanes::splat(simd, 0.0); 2]; QUAD]);
    for slot in 0..QUAD {
        let all = &centres.terms[quad[slot] as usize * (columns + 1)..][..columns + 1];
        (terms[slot], scores[slot]) = (&all[..columns], [Lanes::splat(simd, all[columns]); 2]);
    }
    for (column, pair) in (0..columns).zip(staged[..columns * 2 * lanes].chunks_exact(2 * lanes)) {
        let (left, right) = (Lanes::load(simd, pair), Lanes::load(simd, &pair[lanes..]));
        for slot in 0..QUAD {
            let term = Lanes::splat(simd, terms[slot][column]);
            scores[slot] =
                [left.mul_add(term, scores[slot][0]), right.mul_add(term, scores[slot][1])];
        }
    }
    scores
}
