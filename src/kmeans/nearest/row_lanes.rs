//! The nearest centre of short rows, with one row in each lane, so that no step branches on a row.

use super::exponion::CentreNeighbours;
use super::search::Found;
use super::tie_break::{Nearest, TieBreaker};
use crate::Result;
use crate::distance::{Block, Rounding};
use crate::runtime::{Aligned, buffer};
use crate::simd::{Isa, Lanes, MOST_LANES};

/// Centres measured at once.
pub const QUAD: usize = 4;
/// How far past the winner to look, so that the label is then safe for some steps.
pub const LEAD: f32 = 1.1;

/// Whether this route beats the one with a bound for each centre.
pub fn suits(columns: usize, clusters: usize) -> bool {
    columns <= 32 || (columns <= 128 && columns * clusters <= 16_000)
}

pub struct Narrow {
    pub staged: Block<f32>,
    /// Each centre times minus two, then its squared length. A last centre, at infinity, pads
    /// lists.
    terms: Vec<f32>,
    everyone: Vec<u32>,
    pub columns: usize,
}

impl Narrow {
    pub fn new(staged: Block<f32>, columns: usize) -> Result<Self> {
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
        Ok(Self { staged, terms, everyone, columns })
    }
}

/// The standing of one vector of rows. Scores lack the row's own squared length.
#[derive(Clone, Copy)]
struct Ranking<S: Isa> {
    label: Lanes<S>,
    first: Lanes<S>,
    second: Lanes<S>,
}

/// One thread's buffer for two vectors of rows, column by column.
pub struct Ranker(Aligned<f32>);

/// Rows in the order in which [`Ranker::run`] takes them.
pub enum Queue<'a> {
    Unlabelled(&'a [u32]),
    Labelled { rows: Vec<u32>, ends: Vec<usize>, neighbours: &'a CentreNeighbours },
}

impl<'a> Queue<'a> {
    /// `hint` gives each row's last label, and about how far from that centre it is.
    #[inline(always)]
    pub fn labelled(
        rows: &[u32],
        neighbours: &'a CentreNeighbours,
        hint: impl Fn(u32) -> (usize, f32),
    ) -> Result<Self> {
        let (rows, ends) = neighbours.sort(rows, hint)?;
        Ok(Self::Labelled { rows, ends, neighbours })
    }
}

impl Ranker {
    pub fn new(columns: usize) -> Result<Self> {
        Ok(Self(Aligned::zeros(columns * 2 * MOST_LANES)?))
    }

    #[inline(always)]
    pub fn run<S: Isa>(
        &mut self,
        simd: S,
        tie_breaker: &TieBreaker,
        centres: &Narrow,
        queue: &Queue,
        mut found: impl Found,
    ) -> Result<()> {
        let (problem, width) = (tie_breaker.problem, 2 * Lanes::<S>::COUNT);
        let (rows, ends, neighbours) = match queue {
            Queue::Unlabelled(rows) => (*rows, &[rows.len()][..], None),
            Queue::Labelled { rows, ends, neighbours } => (&rows[..], &ends[..], Some(neighbours)),
        };
        let (staged, mut start) = (&mut self.0[..width * centres.columns], 0);
        for (label, &end) in ends.iter().enumerate() {
            while start < end {
                let batch = &rows[start..end.min(start + width)];
                start += batch.len();
                problem.table.prefetch(&rows[start..rows.len().min(start + width)]);
                problem.table.stage_columns(batch, &problem.frame, width, staged);
                let (verdicts, rivals) = rank(
                    simd,
                    centres,
                    staged,
                    neighbours.map(|neighbours| neighbours.around(label)),
                );
                for (position, &row) in batch.iter().enumerate() {
                    let (label, upper, lower) = (
                        verdicts[0][position] as i32 as u32,
                        verdicts[1][position],
                        verdicts[2][position],
                    );
                    let nearest = if upper < lower {
                        Nearest { label, upper, lower }
                    } else {
                        settle(tie_breaker, row, rivals)?
                    };
                    found(row as usize, nearest, &[]);
                }
            }
        }
        Ok(())
    }
}

#[cold]
fn settle(tie_breaker: &TieBreaker, row: u32, rivals: &[u32]) -> Result<Nearest> {
    tie_breaker.unscreened(
        row as usize,
        rivals
            .iter()
            .map(|&label| label as usize)
            .filter(|&label| label < tie_breaker.centres.count()),
    )
}

/// Each staged row's best label, its upper and its lower bound; and the centres that could win.
#[inline(always)]
fn rank<'a, S: Isa>(
    simd: S,
    centres: &'a Narrow,
    staged: &[f32],
    around: Option<(&'a [u32], &[f32])>,
) -> ([[f32; 2 * MOST_LANES]; 3], &'a [u32]) {
    let (lanes, rounding) = (Lanes::<S>::COUNT, Rounding::of(centres.columns));
    let (zero, infinity) = (Lanes::splat(simd, 0.0), Lanes::splat(simd, f32::INFINITY));
    let mut norms = [zero; 2];
    for column in staged.chunks_exact(2 * lanes) {
        for half in 0..2 {
            let values = Lanes::load(simd, &column[half * lanes..]);
            norms[half] = values.mul_add(values, norms[half]);
        }
    }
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
    let mut verdicts = [[0.0; 2 * MOST_LANES]; 3];
    for half in 0..2 {
        let (Ranking { label, first, second }, norm) = (rankings[half], norms[half]);
        let low = (second + norm) * (1.0 - rounding.relative())
            - (norm * rounding.per_norm() + Rounding::FLOOR);
        let lower = low.max(zero).sqrt().min(beyond[half]);
        label.store(&mut verdicts[0][half * lanes..]);
        upper_bound(first, norm, rounding).store(&mut verdicts[1][half * lanes..]);
        norm.if_below(zero.constant(Rounding::LARGEST_NORM), lower, zero)
            .store(&mut verdicts[2][half * lanes..]);
    }
    (verdicts, rivals)
}

#[inline(always)]
fn upper_bound<S: Isa>(score: Lanes<S>, norm: Lanes<S>, rounding: Rounding) -> Lanes<S> {
    ((score + norm) * (1.0 + rounding.relative()) + (norm * rounding.per_norm() + Rounding::FLOOR))
        .sqrt()
}

/// Ranks four more centres, and returns the scores of the first.
#[inline(always)]
fn offer<S: Isa>(
    simd: S,
    centres: &Narrow,
    staged: &[f32],
    quad: &[u32],
    rankings: &mut [Ranking<S>; 2],
) -> [Lanes<S>; 2] {
    let (lanes, columns) = (Lanes::<S>::COUNT, centres.columns);
    let (mut terms, mut scores) = ([&[][..]; QUAD], [[rankings[0].label; 2]; QUAD]);
    for slot in 0..QUAD {
        let all = &centres.terms[quad[slot] as usize * (columns + 1)..][..columns + 1];
        (terms[slot], scores[slot]) = (&all[..columns], [Lanes::splat(simd, all[columns]); 2]);
    }
    let mut rest = staged;
    for column in 0..columns {
        let pair;
        (pair, rest) = rest.split_at(2 * lanes);
        let (left, right) = (Lanes::load(simd, pair), Lanes::load(simd, &pair[lanes..]));
        for slot in 0..QUAD {
            let term = Lanes::splat(simd, terms[slot][column]);
            scores[slot] =
                [left.mul_add(term, scores[slot][0]), right.mul_add(term, scores[slot][1])];
        }
    }
    for slot in 0..QUAD {
        let label = Lanes::splat(simd, quad[slot] as i32 as f32);
        for half in 0..2 {
            let (ranking, score) = (&mut rankings[half], scores[slot][half]);
            ranking.label = score.if_below(ranking.first, label, ranking.label);
            ranking.second = ranking.second.min(score.max(ranking.first));
            ranking.first = ranking.first.min(score);
        }
    }
    scores[0]
}
