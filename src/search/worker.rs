//! One thread's share of a search, by whichever route the centres are packed for.

use super::kernels::Found;
use super::layout::Layout;
use super::row_lanes::LaneScorer;
use super::several::{Close, Several, Written};
use super::sparse::SparseScorer;
use super::split::Split;
use super::tie_break::TieBreaker;
use super::tiled::TileScorer;
use crate::Result;
use crate::runtime::{buffer, spans};

/// Lower bounds in a block, unless that would leave it under twelve rows.
const BLOCK_VALUES: usize = 1 << 15;

pub struct Worker<'a> {
    tie_breaker: TieBreaker<'a>,
    pub scorer: Scorer<'a>,
    lows: Vec<f32>,
}

/// A route's own buffers.
pub enum Scorer<'a> {
    RowLanes(LaneScorer<'a>),
    Tiled(Box<TileScorer<'a>>),
    Sparse(SparseScorer<'a>),
    /// Centres split into clumps, with a worker for each part.
    Split(&'a Split<'a, Layout<'a>>, Vec<Worker<'a>>),
    Unscreened,
}

impl<'a> Worker<'a> {
    /// It will be given no more than `rows` at once.
    pub(super) fn new(
        tie_breaker: TieBreaker<'a>,
        layout: &'a Layout,
        rows: usize,
    ) -> Result<Self> {
        let scorer = match layout {
            Layout::RowLanes(lanes) => Scorer::RowLanes(LaneScorer::new(tie_breaker, lanes)?),
            Layout::Tiled(tiles) => {
                let capacity = tiles.block_rows(1.0).min(rows);
                Scorer::Tiled(TileScorer::new(tie_breaker, tiles, capacity)?.into())
            }
            Layout::Sparse(by_column) => Scorer::Sparse(SparseScorer::new(tie_breaker, by_column)?),
            Layout::Split(split) => {
                let workers = split.parts.iter().map(|part| {
                    let source = part.source.as_ref().unwrap_or(tie_breaker.source);
                    Self::new(TieBreaker { source, centres: &part.centres }, &part.layout, rows)
                });
                Scorer::Split(split, workers.collect::<Result<_>>()?)
            }
            Layout::Unscreened => Scorer::Unscreened,
        };
        Ok(Self { tie_breaker, scorer, lows: Vec::new() })
    }

    /// The nearest centre of each of the rows, which must ascend.
    pub fn nearest(&mut self, rows: &[u32]) -> Result<Found> {
        let (tie_breaker, mut found) = (self.tie_breaker, Found::with_room(rows.len())?);
        match &mut self.scorer {
            Scorer::RowLanes(lanes) => lanes.nearest(rows, &mut found)?,
            Scorer::Tiled(tiled) => tiled.nearest(rows, &mut found)?,
            Scorer::Sparse(sparse) => sparse.nearest(rows, &mut found)?,
            Scorer::Split(split, workers) => {
                let search = |part: usize, rows: &[u32]| workers[part].nearest(rows);
                split.nearest(tie_breaker, rows, &mut found, search)?
            }
            Scorer::Unscreened => {
                for (at, &row) in rows.iter().enumerate() {
                    found.set(at, tie_breaker.among_all(row)?);
                }
            }
        }
        Ok(found)
    }

    /// Each row's `count` nearest centres, among those within its limit, a squared distance. They
    /// come row by row, nearest first, and the lowest label wins a tie.
    pub fn several(&mut self, rows: &[u32], count: usize, limits: &[f64]) -> Result<Vec<Close>> {
        let TieBreaker { source, centres } = self.tie_breaker;
        if let Scorer::Split(split, workers) = &mut self.scorer {
            return split.several(source, rows, count, limits, |part, rows, limits| {
                workers[part].several(rows, count, limits)
            });
        }
        let mut several = Several { source, centres, count, found: Vec::new() };
        let size = match &self.scorer {
            Scorer::Tiled(tiled) => tiled.capacity(),
            _ => self.block_rows(),
        };
        for block in spans(rows.len(), size) {
            let (rows, limits) = (&rows[block.clone()], &limits[block.clone()]);
            if let Scorer::Tiled(tiled) = &mut self.scorer {
                tiled.score(rows);
                several.add(block.start, rows, &mut **tiled, limits)?;
            } else {
                let mut lows = Written { lows: self.lows(rows)?, centres: centres.count() };
                several.add(block.start, rows, &mut lows, limits)?;
            }
        }
        Ok(several.found)
    }

    /// The most rows that [`lows`](Self::lows) takes.
    pub fn block_rows(&self) -> usize {
        (BLOCK_VALUES / self.tie_breaker.centres.count()).clamp(12, 192)
    }

    /// A lower bound on each row's squared distance to every centre, one row after another.
    pub fn lows(&mut self, rows: &[u32]) -> Result<&[f32]> {
        let length = rows.len() * self.tie_breaker.centres.count();
        if self.lows.len() < length {
            self.lows = buffer::zeros(length)?;
        }
        let out = &mut self.lows[..length];
        match &mut self.scorer {
            Scorer::Tiled(tiled) => tiled.lows(rows, out),
            Scorer::Sparse(sparse) => sparse.lows(rows, out),
            _ => out.fill(0.0),
        }
        Ok(out)
    }
}
