//! Finds each listed row's nearest centre, exactly, among all the centres.

use super::centres::{Centres, Layout, Wide};
use super::row_lanes::{Queue, Ranker};
use super::tie_break::{Candidate, Nearest, TieBreaker};
use crate::data::typed;
use crate::distance::{Block, Packed, Rounding, SquaredByProduct, sweep};
use crate::kmeans::problem::Problem;
use crate::runtime::Aligned;
use crate::simd::{Isa, Lanes, count_at_most, least, least_two, set_bits, sum_pairs};
use crate::{Context, Real, Result};

/// A distance taken on its own costs about as much as this many in the tile.
pub const SINGLE_COST: usize = 3;
const MOST_SCORES: usize = 1 << 17;

/// Receives each row, its nearest centre and, for wide rows, lower bounds on its squared
/// distances to the others.
pub trait Found: FnMut(usize, Nearest, &[f32]) {}
impl<F: FnMut(usize, Nearest, &[f32])> Found for F {}

/// One thread's buffers for searching.
pub struct Search<'a> {
    pub tie_breaker: TieBreaker<'a>,
    block: Block<f32>,
    block_rows: usize,
    short: Block<f32>,
    scores: Aligned<f32>,
    pub ranker: Ranker,
}

impl<'a> Search<'a> {
    pub fn new(problem: &'a Problem<'a>, centres: &'a Centres) -> Result<Self> {
        let (columns, stride) = (problem.table.columns(), Centres::padded(centres.count()));
        let (block_rows, narrow_columns) = match centres.layout {
            Layout::Wide(_) => (
                Block::<f32>::cached_rows(columns)
                    .min(MOST_SCORES.div_ceil(6 * stride) * 6)
                    .min(problem.table.rows()),
                0,
            ),
            Layout::Narrow(_) => (0, columns),
            _ => (0, 0),
        };
        Ok(Self {
            tie_breaker: TieBreaker { problem, centres },
            block: Block::new(block_rows, columns)?,
            block_rows,
            short: Block::new(
                block_rows,
                problem.projection.as_ref().map_or(0, |projection| projection.width),
            )?,
            scores: Aligned::zeros(block_rows.max(1) * stride)?,
            ranker: Ranker::new(narrow_columns)?,
        })
    }

    #[inline(always)]
    pub fn run<S: Isa>(&mut self, simd: S, rows: &[u32], mut found: impl Found) -> Result<()> {
        match &self.tie_breaker.centres.layout {
            Layout::Narrow(centres) => {
                self.ranker.run(
                    simd,
                    &self.tie_breaker,
                    centres,
                    &Queue::Unlabelled(rows),
                    found,
                )?;
            }
            Layout::Wide(wide) => {
                let (mut crowded, mut projected) =
                    (Vec::new(), wide.projected.as_ref().map(|short| &short.packed));
                let mut pending = rows.to_vec();
                while !pending.is_empty() {
                    for rows in pending.chunks(self.block_rows) {
                        self.wide(simd, wide, projected, rows, &mut crowded, &mut found)?;
                    }
                    (pending, projected) = (std::mem::take(&mut crowded), None);
                }
            }
            Layout::ByColumn { values, norms } => {
                for &row in rows {
                    found(row as usize, self.sparse(simd, values, norms, row as usize)?, &[]);
                }
            }
            Layout::Unscreened => {
                for &row in rows {
                    found(
                        row as usize,
                        self.tie_breaker
                            .unscreened(row as usize, 0..self.tie_breaker.centres.count())?,
                        &[],
                    );
                }
            }
        }
        Ok(())
    }

    /// Rows for which the `projected` centres rule out too little go to `crowded`.
    #[inline(always)]
    fn wide<S: Isa>(
        &mut self,
        simd: S,
        wide: &Wide,
        projected: Option<&Packed<f32>>,
        rows: &[u32],
        crowded: &mut Vec<u32>,
        found: &mut impl Found,
    ) -> Result<()> {
        let (tie_breaker, lanes) = (&self.tie_breaker, Lanes::<S>::COUNT);
        let (problem, count) = (tie_breaker.problem, tie_breaker.centres.count());
        self.block.stage(&problem.table, rows, &problem.frame);
        let (block, points, rounding) = match problem.projection.as_ref().zip(projected) {
            Some((projection, points)) => {
                self.short.clear();
                for (&row, &norm) in rows.iter().zip(&self.block.norms) {
                    self.short.push(projection.row(row as usize), norm);
                }
                (&self.short, points, projection.rounding)
            }
            None => (&self.block, wide.packed()?, Rounding::of(problem.table.columns())),
        };
        let (stride, scores) = (points.padded(), &mut self.scores[..]);
        sweep(
            SquaredByProduct,
            simd,
            block,
            points,
            #[inline(always)]
            |row, first, squared| {
                let low =
                    squared * (1.0 - rounding.relative()) - rounding.absolute(block.norms[row]);
                low.store(&mut scores[row * stride + first..]);
            },
        );
        for (position, (&row, scores)) in
            rows.iter().zip(scores.chunks_exact_mut(stride)).enumerate()
        {
            let (staged, norm) = (self.block.row(position), self.block.norms[position]);
            if !(norm < Rounding::LARGEST_NORM) {
                found(row as usize, tie_breaker.unscreened(row as usize, 0..count)?, &[]);
                continue;
            }
            let (label, low, mut others) = least_two(simd, scores);
            let mut best = match projected {
                Some(_) => tie_breaker.measure(simd, wide, staged, norm, label),
                None => Candidate { label, low, high: rounding.above(low, norm) },
            };
            scores[label] = f32::INFINITY;
            if others <= best.high {
                if projected.is_some()
                    && SINGLE_COST * count_at_most(simd, scores, best.high) > count
                {
                    crowded.push(row);
                    continue;
                }
                let mut first_loss = f32::INFINITY;
                for start in (0..stride).step_by(lanes) {
                    for lane in set_bits(
                        Lanes::load(simd, &scores[start..]).at_most(Lanes::splat(simd, best.high)),
                    ) {
                        scores[start + lane] = f32::INFINITY;
                        let loser = tie_breaker.keep_nearer(
                            row as usize,
                            &mut best,
                            tie_breaker.measure(simd, wide, staged, norm, start + lane),
                        );
                        *(if loser.label == label {
                            &mut first_loss
                        } else {
                            &mut scores[loser.label]
                        }) = loser.low;
                    }
                }
                scores[label] = first_loss;
                others = least(simd, scores);
            }
            let nearest = Nearest {
                label: best.label as u32,
                upper: best.high.sqrt(),
                lower: others.max(0.0).sqrt(),
            };
            found(row as usize, nearest, scores);
        }
        Ok(())
    }

    #[inline(always)]
    fn sparse<S: Isa>(
        &mut self,
        simd: S,
        values: &[f32],
        norms: &[f32],
        index: usize,
    ) -> Result<Nearest> {
        let (problem, scores, count) = (
            self.tie_breaker.problem,
            &mut self.scores[..norms.len()],
            self.tie_breaker.centres.count(),
        );
        let (mut norm, mut terms) = (0.0, 0);
        problem.table.visit(
            &(index..index + 1),
            #[inline(always)]
            |_, row| {
                let factor = row.factor * problem.frame.scale();
                norm = typed!(row.values, |values| sum_pairs(values, values, |value, _| (value
                    .wide()
                    * factor)
                    .powi(2))) as f32;
                terms = row.stored();
                row.times(simd, values, problem.frame.scale(), scores);
            },
        );
        if !(norm < Rounding::LARGEST_NORM) {
            return self.tie_breaker.unscreened(index, 0..count);
        }
        scores
            .iter_mut()
            .zip(norms)
            .for_each(|(score, length)| *score = norm + length - 2.0 * *score);
        let ((label, first, second), rounding) = (least_two(simd, scores), Rounding::of(terms));
        let (high, low) = (rounding.interval(first, norm).1, rounding.interval(second, norm).0);
        if high < low {
            return Ok(Nearest { label: label as u32, upper: high.sqrt(), lower: low.sqrt() });
        }
        self.tie_breaker.unscreened(
            index,
            (0..count).filter(|&label| rounding.interval(scores[label], norm).0 <= high),
        )
    }
}

/// Rows in one piece of a search: about a millisecond's work, and never more than a fraction of a
/// second's. The size changes no result.
pub fn piece_rows(context: &Context, problem: &Problem, centres: &Centres) -> usize {
    let work = (problem.table.row_size() + 8) * (centres.count() + 16);
    let ideal = match centres.layout {
        // Enough rows of each label to fill the lanes.
        Layout::Narrow(_) => (192 * centres.count()).max(8192),
        _ => ((1 << 24) / work).clamp(192, 4096),
    };
    let (rows, threads) = (problem.table.rows(), context.threads());
    let pieces = rows.div_ceil(ideal.min((1 << 32) / work).max(1)).next_multiple_of(threads);
    rows.div_ceil(pieces).max(rows.min(192).min((1 << 32) / work)).max(1)
}
