//! Batches of rows against packed rows, on the distance tile.

use super::graph::Output;
use super::measure::{Measure, Metric};
use super::queries::Queries;
use super::shortlist::Shortlist;
use crate::distance::{Block, Form, Manhattan, Packed, Rounding, SquaredByProduct, sweep};
use crate::simd::{Isa, set_bits, with_simd};
use crate::{Context, Result};

/// Shortlists are pruned after each pack.
const PACK_ROWS: usize = 384;

/// Some of the indexed rows, laid out for the tile.
pub struct Pack {
    rows: Vec<u32>,
    points: Packed<f32>,
}

pub fn packs(context: &Context, measure: &Measure, rows: &[u32]) -> Result<Vec<Pack>> {
    let size =
        rows.len().div_ceil(rows.len().div_ceil(PACK_ROWS).max(1)).next_multiple_of(32).max(32);
    context.map(rows.chunks(size), |rows| {
        Ok(Pack { rows: rows.to_vec(), points: measure.pack(rows)? })
    })
}

/// Some queries and their shortlists.
pub struct Batch<'a> {
    measure: &'a Measure<'a>,
    queries: &'a Queries<'a>,
    rows: Vec<u32>,
    pub staged: Block<f32>,
    chosen: Block<f32>,
    lists: Vec<Shortlist>,
}

impl<'a> Batch<'a> {
    pub fn new(
        measure: &'a Measure<'a>,
        queries: &'a Queries<'a>,
        capacity: usize,
    ) -> Result<Self> {
        let columns = measure.table.columns();
        let (staged, chosen) = (
            Block::new(capacity, columns)?,
            Block::new(Block::<f32>::cached_rows(columns), columns)?,
        );
        Ok(Self {
            measure,
            queries,
            rows: Vec::new(),
            staged,
            chosen,
            lists: vec![Shortlist::default(); capacity],
        })
    }

    pub fn begin(&mut self, rows: &[u32]) {
        let columns = self.measure.table.columns();
        let rounding = Rounding::of(columns);
        self.rows = rows.to_vec();
        self.staged.stage(self.queries.table, rows, &self.measure.frame);
        for ((list, &norm), &row) in self.lists.iter_mut().zip(&self.staged.norms).zip(rows) {
            let absolute = match self.measure.metric {
                Metric::Manhattan => {
                    2.0 * f32::EPSILON * (columns as f32).sqrt() * norm.sqrt() + Rounding::FLOOR
                }
                _ => rounding.absolute(norm),
            };
            list.reset(
                self.queries.count,
                rounding.relative(),
                if norm < Rounding::LARGEST_NORM { absolute } else { f32::INFINITY },
                self.queries.tie_order(row as usize),
            );
        }
    }

    /// Offers a pack's rows to the queries at these positions of the batch.
    pub fn scan(&mut self, positions: &[u32], pack: &Pack) {
        for positions in positions.chunks(Block::<f32>::cached_rows(self.measure.table.columns())) {
            self.chosen.clear();
            let mut limits = Vec::with_capacity(positions.len());
            for position in positions.iter().map(|&position| position as usize) {
                let (norm, list) = (self.staged.norms[position], &mut self.lists[position]);
                self.chosen.push(self.staged.row(position), norm);
                limits.push(if norm < Rounding::LARGEST_NORM { list.limit } else { f32::NAN });
                if !(norm < Rounding::LARGEST_NORM) {
                    // Too far out for float32: every row stays in until it is scored exactly.
                    pack.rows.iter().for_each(|&row| list.push(0.0, row));
                }
            }
            with_simd!(|simd| match self.measure.metric {
                Metric::Manhattan => self.offer(Manhattan, simd, positions, &limits, pack),
                _ => self.offer(SquaredByProduct, simd, positions, &limits, pack),
            });
            for &position in positions {
                self.lists[position as usize]
                    .prune(self.queries.rescore(self.measure, self.rows[position as usize]));
            }
        }
    }

    #[inline(always)]
    fn offer<S: Isa>(
        &mut self,
        form: impl Form,
        simd: S,
        positions: &[u32],
        limits: &[f32],
        pack: &Pack,
    ) {
        sweep(
            form,
            simd,
            &self.chosen,
            &pack.points,
            #[inline(always)]
            |row, first, scores| {
                let near = scores.at_most(scores.constant(limits[row]));
                if near != 0 {
                    let position = positions[row] as usize;
                    let own = if self.queries.skip_self { self.rows[position] } else { u32::MAX };
                    for lane in set_bits(near).filter(|lane| pack.rows[first + lane] != own) {
                        self.lists[position].push(scores.values()[lane], pack.rows[first + lane]);
                    }
                }
            },
        );
    }

    pub fn finish(&mut self, outputs: &mut [Output]) {
        for ((list, &row), output) in self.lists.iter_mut().zip(&self.rows).zip(outputs) {
            list.finish(
                self.queries.rescore(self.measure, row),
                |score| self.measure.metric.distance(score),
                output,
            );
        }
    }
}
