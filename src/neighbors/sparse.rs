//! Scores against a sparse table, from the columns that two rows share.

use super::graph::{Neighbours, counter};
use super::measure::{HEADROOM, MOST_RATIO, Metric, handicap};
use super::origin::{SparseOrigin, for_each_gap};
use super::queries::Queries;
use super::shortlist::Shortlist;
use crate::data::{Compacted, OwnedTable};
use crate::runtime::{buffer, spans};
use crate::simd::select;
use crate::{Context, Csr, Result, Table};

const PIECE_ROWS: usize = 16;
const PRUNE_EVERY: usize = 256;
/// Below this share of the query's own length, a score from products has lost too many digits.
pub const CANCELLED: f64 = 1e-3;

/// For each column in use, the rows that are off the origin in it.
pub struct InvertedIndex<'a> {
    /// With rows of length one, for cosine.
    pub table: Table<'a>,
    pub metric: Metric,
    origin: SparseOrigin,
    scale: f64,
    /// The original number of each row of `postings`.
    columns: Vec<u32>,
    postings: OwnedTable,
    /// Each row's score against the origin.
    lengths: Vec<f64>,
}

impl<'a> InvertedIndex<'a> {
    pub fn build(context: &Context, table: &Table<'a>, metric: Metric) -> Result<Self> {
        let table = match metric {
            Metric::Cosine => table.normalised(context)?,
            _ => table.check_finite(context).map(|()| table.clone())?,
        };
        let origin = SparseOrigin::of(&table)?;
        let extent = origin.extent(context, &table)?.within(MOST_RATIO)?;
        Self::in_frame(context, table, metric, origin, extent.enclosing(HEADROOM).scale())
    }

    /// Takes the rows as they are read, and multiplies their differences by `scale`. Every query
    /// pays for the columns of `origin`.
    pub fn in_frame(
        context: &Context,
        table: Table<'a>,
        metric: Metric,
        origin: SparseOrigin,
        scale: f64,
    ) -> Result<Self> {
        let rows = table.rows();
        let counts = table.measure_rows(context, |_, row| {
            let mut count = 0.0;
            origin.offsets(row, |_, _| count += 1.0);
            count
        })?;
        let stored = counts.iter().sum::<f64>() as usize;
        let (mut starts, mut lengths) = (buffer::zeros(rows + 1)?, buffer::zeros::<f64>(rows)?);
        let (mut indices, mut values) =
            (buffer::with_capacity(stored)?, buffer::with_capacity(stored)?);
        for span in spans(rows, table.piece_rows()) {
            context.check()?;
            table.visit(&span, |position, row| {
                let index = span.start + position;
                lengths[index] = handicap(row.factor, scale);
                origin.offsets(row, |column, offset| {
                    indices.push(column);
                    values.push(offset * scale);
                    lengths[index] += term(metric, offset * scale);
                });
                starts[index + 1] = values.len() as u64;
            });
        }
        let offsets = Csr::new(&starts, &indices, &values, table.columns())?.into();
        let compacted = Compacted::new(&offsets, &[])?;
        let postings = compacted.table().inverted(context)?;
        Ok(Self { table, metric, origin, scale, columns: compacted.columns, postings, lengths })
    }

    /// Writes the score of one of the `queries` against every row, to twelve digits or so.
    pub fn scores(&self, queries: &Table, query: usize, scores: &mut [f64]) {
        let cancelled = self.rough_scores(queries, query, scores);
        let mut point = Vec::new();
        queries.visit(&(query..query + 1), |_, query| {
            for_each_gap(query, &[], |column, value| point.push((column, value)))
        });
        self.table.visit(&cancelled[..], |position, row| {
            let mut score = handicap(row.factor, self.scale);
            for_each_gap(row, &point, |_, gap| score += term(self.metric, gap * self.scale));
            scores[cancelled[position] as usize] = score;
        });
    }

    /// Writes the scores that products give, and returns the rows for which they will not do.
    pub fn rough_scores(&self, queries: &Table, query: usize, scores: &mut [f64]) -> Vec<u32> {
        let (metric, scale, postings) = (self.metric, self.scale, self.postings.table());
        let mut own = 0.0;
        queries.visit(&(query..query + 1), |_, query| {
            self.origin.offsets(query, |_, offset| own += term(metric, offset * scale));
            scores.iter_mut().zip(&self.lengths).for_each(|(score, length)| *score = own + length);
            self.origin.offsets(query, |column, offset| {
                let (Ok(list), a) = (self.columns.binary_search(&column), offset * scale) else {
                    return;
                };
                postings.visit(&(list..list + 1), |_, rows| {
                    rows.for_each_stored(|row, b| {
                        scores[row] += match metric {
                            Metric::Manhattan => (a - b).abs() - a.abs() - b.abs(),
                            _ => -2.0 * a * b,
                        }
                    })
                });
            });
        });
        let limit = CANCELLED * own;
        select(scores.len(), |row| scores[row] < limit, |row| row as u32)
    }

    pub(super) fn search(&self, context: &Context, queries: &Queries) -> Result<Neighbours> {
        let rows = queries.table.rows();
        let (mut neighbours, finished) =
            (Neighbours::zeros(rows, queries.count)?, counter(context, rows));
        let mut outputs = neighbours.outputs()?;
        context.map_with(
            spans(rows, PIECE_ROWS).zip(outputs.chunks_mut(PIECE_ROWS)),
            || Ok((buffer::zeros(self.lengths.len())?, Shortlist::default())),
            |(scores, list), (span, outputs)| {
                for (query, output) in span.clone().zip(outputs) {
                    context.check()?;
                    self.scores(queries.table, query, scores);
                    let rescore = |rows: &[u32], each: &mut dyn FnMut(usize, f64)| {
                        (0..).zip(rows).for_each(|(at, &row)| each(at, scores[row as usize]))
                    };
                    list.reset(queries.count, 0.0, 0.0, queries.tie_order(query));
                    for (row, &score) in scores.iter().enumerate() {
                        let score = (score as f32).min(f32::MAX);
                        if score <= list.limit && !(queries.skip_self && row == query) {
                            list.push_exact(score, row as u32);
                        }
                        if row % PRUNE_EVERY == 0 {
                            list.prune(rescore);
                        }
                    }
                    list.finish(rescore, |score| self.metric.distance(score), output);
                }
                finished(span.len());
                Ok(())
            },
        )?;
        Ok(neighbours)
    }
}

/// What one column adds to a score.
#[inline(always)]
fn term(metric: Metric, gap: f64) -> f64 {
    if metric == Metric::Manhattan { gap.abs() } else { gap * gap }
}
