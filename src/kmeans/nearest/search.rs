//! Finds each listed row's nearest centre, exactly, among all the centres.

use super::centres::{Centres, Layout, Wide};
use super::judge::{Contender, Judge, Nearest};
use super::narrow::{Queue, Ranker};
use super::space::Space;
use crate::linalg::buffer::Aligned;
use crate::linalg::simd::{Isa, set_bits};
use crate::linalg::tile::{Block, Packed, Rounding, SquaredByProduct, sweep};
use crate::linalg::{Lanes, vector};
use crate::{Context, Real, Result};

/// A distance taken on its own costs about as much as this many in the tile.
pub const SINGLE_COST: usize = 3;
const MOST_SCORES: usize = 1 << 17;

/// Receives each row, its nearest centre and, for wide rows, lower bounds on its squared
/// distances to the others.
pub trait Found: FnMut(usize, Nearest, &[f32]) {}
impl<F: FnMut(usize, Nearest, &[f32])> Found for F {}

/// One thread's buffers for searching.
pub struct Search<'a, T> {
    pub judge: Judge<'a, T>,
    block: Block<f32>,
    block_rows: usize,
    short: Block<f32>,
    scores: Aligned<f32>,
    pub ranker: Ranker,
}

impl<'a, T: Real> Search<'a, T> {
    pub fn new(space: &'a Space<'a, T>, centres: &'a Centres) -> Result<Self> {
        let (columns, stride) = (space.table.columns(), Centres::padded(centres.count()));
        let (block_rows, narrow_columns) = match centres.layout {
            Layout::Wide(_) => (
                Block::<f32>::cached_rows(columns)
                    .min(MOST_SCORES.div_ceil(6 * stride) * 6)
                    .min(space.table.rows()),
                0,
            ),
            Layout::Narrow(_) => (0, columns),
            _ => (0, 0),
        };
        Ok(Self {
            judge: Judge { space, centres },
            block: Block::new(block_rows, columns)?,
            block_rows,
            short: Block::new(
                block_rows,
                space.projection.as_ref().map_or(0, |projection| projection.width),
            )?,
            scores: Aligned::zeros(block_rows.max(1) * stride)?,
            ranker: Ranker::new(narrow_columns)?,
        })
    }

    #[inline(always)]
    pub fn run<S: Isa>(&mut self, simd: S, rows: &[u32], mut found: impl Found) -> Result<()> {
        match &self.judge.centres.layout {
            Layout::Narrow(centres) => {
                self.ranker.run(simd, &self.judge, centres, &Queue::Unlabelled(rows), found)?;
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
                        self.judge.unscreened(row as usize, 0..self.judge.centres.count())?,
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
        let (judge, lanes) = (&self.judge, Lanes::<S>::COUNT);
        let (space, count) = (judge.space, judge.centres.count());
        self.block.stage(&space.table, rows, &space.frame);
        let (block, points, rounding) = match space.projection.as_ref().zip(projected) {
            Some((projection, points)) => {
                self.short.clear();
                for (&row, &norm) in rows.iter().zip(&self.block.norms) {
                    self.short.push(projection.row(row as usize), norm);
                }
                (&self.short, points, projection.rounding)
            }
            None => (&self.block, wide.packed()?, Rounding::of(space.table.columns())),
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
                found(row as usize, judge.unscreened(row as usize, 0..count)?, &[]);
                continue;
            }
            let (label, low, mut others) = vector::least_two(simd, scores);
            let mut champion = match projected {
                Some(_) => judge.measure(simd, wide, staged, norm, label),
                None => Contender { label, low, high: rounding.above(low, norm) },
            };
            scores[label] = f32::INFINITY;
            if others <= champion.high {
                if projected.is_some()
                    && SINGLE_COST * vector::count_at_most(simd, scores, champion.high) > count
                {
                    crowded.push(row);
                    continue;
                }
                let mut first_loss = f32::INFINITY;
                for start in (0..stride).step_by(lanes) {
                    for lane in set_bits(
                        Lanes::load(simd, &scores[start..])
                            .at_most(Lanes::splat(simd, champion.high)),
                    ) {
                        scores[start + lane] = f32::INFINITY;
                        let loser = judge.duel(
                            row as usize,
                            &mut champion,
                            judge.measure(simd, wide, staged, norm, start + lane),
                        );
                        *(if loser.label == label {
                            &mut first_loss
                        } else {
                            &mut scores[loser.label]
                        }) = loser.low;
                    }
                }
                scores[label] = first_loss;
                others = vector::least(simd, scores);
            }
            let nearest = Nearest {
                label: champion.label as u32,
                upper: champion.high.sqrt(),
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
        let (space, scores, count) =
            (self.judge.space, &mut self.scores[..norms.len()], self.judge.centres.count());
        let (mut norm, mut terms) = (0.0, 0);
        space.table.visit(
            &(index..index + 1),
            #[inline(always)]
            |_, row| {
                let factor = row.factor * space.frame.scale();
                norm = vector::sum_pairs(row.stored(), row.stored(), |value, _| {
                    (value.wide() * factor).powi(2)
                }) as f32;
                terms = row.stored().len();
                row.times(simd, values, space.frame.scale(), scores);
            },
        );
        if !(norm < Rounding::LARGEST_NORM) {
            return self.judge.unscreened(index, 0..count);
        }
        scores
            .iter_mut()
            .zip(norms)
            .for_each(|(score, length)| *score = norm + length - 2.0 * *score);
        let ((label, first, second), rounding) =
            (vector::least_two(simd, scores), Rounding::of(terms));
        let (high, low) = (rounding.interval(first, norm).1, rounding.interval(second, norm).0);
        if high < low {
            return Ok(Nearest { label: label as u32, upper: high.sqrt(), lower: low.sqrt() });
        }
        self.judge.unscreened(
            index,
            (0..count).filter(|&label| rounding.interval(scores[label], norm).0 <= high),
        )
    }
}

/// Rows in one piece of a search: about a millisecond's work, and never more than a fraction of a
/// second's. The size changes no result.
pub fn piece_rows<T: Real>(context: &Context, space: &Space<T>, centres: &Centres) -> usize {
    let work = (space.table.row_size() + 8) * (centres.count() + 16);
    let ideal = match centres.layout {
        // Enough rows of each label to fill the lanes.
        Layout::Narrow(_) => (192 * centres.count()).max(8192),
        _ => ((1 << 24) / work).clamp(192, 4096),
    };
    let (rows, threads) = (space.table.rows(), context.threads());
    let pieces = rows.div_ceil(ideal.min((1 << 32) / work).max(1)).next_multiple_of(threads);
    rows.div_ceil(pieces).max(rows.min(192).min((1 << 32) / work)).max(1)
}
