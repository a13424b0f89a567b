//! Finds each listed row's nearest centre, exactly, among all the centres.

use super::centres::{Centres, Layout, Wide};
use super::narrow::{self, BATCH};
use super::space::Space;
use crate::linalg::buffer::Aligned;
use crate::linalg::simd::{Isa, set_bits, with_simd};
use crate::linalg::tile::{Block, Packed, Rounding, SquaredByProduct, sweep};
use crate::linalg::{Lanes, vector};
use crate::{Error, Real, Result};

/// A distance taken on its own costs about as much as this many in the tile.
pub const SINGLE_COST: usize = 3;
const MOST_SCORES: usize = 1 << 17;

/// A row's nearest centre, with bounds on the distances to it and to every other.
#[derive(Clone, Copy)]
pub struct Nearest {
    pub label: u32,
    pub upper: f32,
    pub lower: f32,
}

/// A centre, and an interval that holds its squared distance to the row at hand.
#[derive(Clone, Copy)]
pub struct Contender {
    pub label: usize,
    pub low: f32,
    pub high: f32,
}

/// Receives each row, its nearest centre and, for wide rows, lower bounds on its squared
/// distances to the others.
pub trait Found: FnMut(usize, Nearest, &[f32]) {}
impl<F: FnMut(usize, Nearest, &[f32])> Found for F {}

/// Compares centres for single rows.
pub struct Judge<'a, T> {
    pub space: &'a Space<'a, T>,
    pub centres: &'a Centres,
}

impl<T: Real> Judge<'_, T> {
    #[inline(always)]
    pub fn measure<S: Isa>(
        &self,
        simd: S,
        wide: &Wide,
        staged: &[f32],
        norm: f32,
        label: usize,
    ) -> Contender {
        let squared = vector::squared_distance(simd, staged, wide.rows.row(label));
        let (low, high) = Rounding::of(staged.len()).interval(squared, norm);
        Contender { label, low, high }
    }

    /// Puts the nearer of the two in `champion`, and returns the other.
    #[inline(always)]
    pub fn duel(&self, row: usize, champion: &mut Contender, challenger: Contender) -> Contender {
        let wins = challenger.high < champion.low
            || (challenger.low <= champion.high
                && self.settle(row, [champion.label, challenger.label].into_iter()).0
                    == challenger.label);
        if wins { std::mem::replace(champion, challenger) } else { challenger }
    }

    /// The nearest of some centres by float64 differences, and its squared distance.
    /// The lowest label wins a tie.
    #[cold]
    fn settle(&self, row: usize, labels: impl Iterator<Item = usize> + Clone) -> (usize, f64) {
        let mut best = (usize::MAX, f64::INFINITY);
        with_simd!(|_| self.space.table.visit(
            &(row..row + 1),
            #[inline(always)]
            |_, row| {
                for label in labels.clone() {
                    let distance = self.centres.distance(row, label);
                    if (distance, label) < (best.1, best.0) {
                        best = (label, distance);
                    }
                }
            }
        ));
        best
    }

    /// For a row that float32 cannot screen. It is here that NaN and infinity come to light.
    #[cold]
    fn unscreened(
        &self,
        row: usize,
        labels: impl Iterator<Item = usize> + Clone,
    ) -> Result<Nearest> {
        let (label, distance) = self.settle(row, labels);
        if !distance.is_finite() {
            self.space.table.check_rows(&(row..row + 1))?;
            return Err(Error::Overflow("the distances"));
        }
        Ok(Nearest { label: label as u32, upper: f32::INFINITY, lower: 0.0 })
    }
}

/// One thread's buffers for searching.
pub struct Search<'a, T> {
    pub judge: Judge<'a, T>,
    pub block: Block<f32>,
    pub block_rows: usize,
    short: Block<f32>,
    scores: Aligned<f32>,
    columns: Vec<[f32; BATCH]>,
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
            columns: vec![[0.0; BATCH]; narrow_columns],
        })
    }

    #[inline(always)]
    pub fn run<S: Isa>(&mut self, simd: S, rows: &[u32], mut found: impl Found) -> Result<()> {
        match &self.judge.centres.layout {
            Layout::Narrow(quads) => {
                for rows in rows.chunks(BATCH) {
                    self.narrow(simd, quads, rows, &mut found)?;
                }
            }
            Layout::Wide(wide) => {
                let (mut crowded, mut projected) = (Vec::new(), wide.projected.as_ref());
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

    #[inline(always)]
    fn narrow<S: Isa>(
        &mut self,
        simd: S,
        quads: &[narrow::Quad],
        rows: &[u32],
        found: &mut impl Found,
    ) -> Result<()> {
        let (space, lanes) = (self.judge.space, Lanes::<S>::COUNT);
        let rounding = Rounding::of(self.columns.len());
        space.table.stage_columns(rows, &space.frame, &mut self.columns);
        let (mut labels, mut uppers, mut lowers) = ([0.0; BATCH], [0.0; BATCH], [0.0; BATCH]);
        for start in (0..rows.len()).step_by(2 * lanes) {
            for (half, ranking) in
                narrow::rank(simd, &self.columns, start, quads).into_iter().enumerate()
            {
                let (at, zero) = (start + half * lanes, ranking.norm.constant(0.0));
                let absolute = ranking.norm * rounding.per_norm() + Rounding::FLOOR;
                let upper = (ranking.first * (1.0 + rounding.relative()) + absolute).sqrt();
                let lower =
                    (ranking.second * (1.0 - rounding.relative()) - absolute).max(zero).sqrt();
                ranking.label.store(&mut labels[at..]);
                upper.store(&mut uppers[at..]);
                ranking
                    .norm
                    .if_below(zero.constant(Rounding::LARGEST_NORM), lower, zero)
                    .store(&mut lowers[at..]);
            }
        }
        for (((&row, label), upper), lower) in rows.iter().zip(labels).zip(uppers).zip(lowers) {
            let nearest = match upper < lower {
                true => Nearest { label: label as u32, upper, lower },
                false => self.judge.unscreened(row as usize, 0..self.judge.centres.count())?,
            };
            found(row as usize, nearest, &[]);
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

/// Rows in one piece of a search: about a millisecond's work.
pub fn piece_rows<T: Real>(space: &Space<T>, clusters: usize) -> usize {
    let work = (space.table.row_size() + 8) * (clusters + 16);
    ((1 << 24) / work)
        .clamp(192, 4096)
        .min((1 << 31) / work)
        .min(space.table.rows().div_ceil(4).max(192))
        .max(1)
}
