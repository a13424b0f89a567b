//! Batches of rows against packed rows, on the distance tile.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::shortlist::{Rescore, Shortlist};
use super::{Measure, Metric, Neighbours, Output};
use crate::linalg::simd::{Isa, set_bits, with_simd};
use crate::linalg::tile::{Block, Form, Manhattan, Packed, Rounding, SquaredByProduct, sweep};
use crate::{Context, Real, Result, Table};

/// Shortlists are pruned after each pack.
const PACK_ROWS: usize = 384;
const BATCH_ROWS: usize = 96;

pub struct Pack<'a> {
    rows: &'a [u32],
    points: Packed<f32>,
}

pub fn packs<'a, T: Real>(
    context: &Context,
    measure: &Measure<T>,
    rows: &'a [u32],
) -> Result<Vec<Pack<'a>>> {
    let size =
        rows.len().div_ceil(rows.len().div_ceil(PACK_ROWS).max(1)).next_multiple_of(32).max(32);
    context.map(rows.chunks(size), |rows| Ok(Pack { rows, points: measure.pack(rows)? }))
}

pub struct Queries<'a, Q> {
    pub table: &'a Table<'a, Q>,
    /// The queries are the rows searched, and none is its own neighbour.
    pub skip_self: bool,
    pub count: usize,
}

impl<Q: Real> Queries<'_, Q> {
    pub fn rescore<T: Real>(&self, measure: &Measure<T>, query: u32) -> impl Rescore {
        move |rows: &[u32], each: &mut dyn FnMut(usize, f64)| {
            let (mut point, query) = (vec![0.0; self.table.columns()], query as usize);
            self.table.visit(&(query..query + 1), |_, row| {
                row.for_each_stored(|column, value| point[column] = value)
            });
            measure.exact_scores(&point, rows, each);
        }
    }
}

/// Some queries and their shortlists.
pub struct Batch<'a, T, Q> {
    measure: &'a Measure<'a, T>,
    queries: &'a Queries<'a, Q>,
    rows: Vec<u32>,
    pub staged: Block<f32>,
    chosen: Block<f32>,
    lists: Vec<Shortlist>,
}

impl<'a, T: Real, Q: Real> Batch<'a, T, Q> {
    pub fn new(
        measure: &'a Measure<'a, T>,
        queries: &'a Queries<'a, Q>,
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
        for (list, &norm) in self.lists.iter_mut().zip(&self.staged.norms) {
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
                |score| self.measure.distance(score),
                output,
            );
        }
    }
}

/// Reports rows as threads finish them.
pub fn counter(context: &Context, total: usize) -> impl Fn(usize) + Sync {
    let done = AtomicUsize::new(0);
    move |rows| context.report("neighbours", done.fetch_add(rows, Ordering::Relaxed) + rows, total)
}

/// The neighbours of the listed queries among all the packs.
pub fn search<'a, T: Real, Q: Real>(
    context: &Context,
    measure: &Measure<T>,
    packs: impl Iterator<Item = &'a Pack<'a>> + Clone + Sync,
    queries: &Queries<Q>,
    rows: &[u32],
) -> Result<Neighbours> {
    let (mut neighbours, finished) =
        (Neighbours::zeros(rows.len(), queries.count)?, counter(context, rows.len()));
    let mut outputs = neighbours.outputs()?;
    let pieces = rows.chunks(BATCH_ROWS).zip(outputs.chunks_mut(BATCH_ROWS));
    context.map_with(
        pieces,
        || Batch::new(measure, queries, BATCH_ROWS),
        |batch, (rows, outputs)| {
            let everyone: Vec<u32> = (0..rows.len() as u32).collect();
            batch.begin(rows);
            for pack in packs.clone() {
                context.check()?;
                batch.scan(&everyone, pack);
            }
            batch.finish(outputs);
            finished(rows.len());
            Ok(())
        },
    )?;
    Ok(neighbours)
}
