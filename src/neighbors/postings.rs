//! A sparse table column by column: for each column in use, the rows that are off the origin in it.

use std::sync::OnceLock;

use super::measure::{Metric, handicap};
use super::origin::SparseOrigin;
use crate::data::{CsrBuffers, OwnedTable, Row, UsedColumns};
use crate::runtime::{Aligned, buffer, spans};
use crate::simd::with_simd;
use crate::{Context, Error, Result, Table};

/// A column that this share of the rows use is also kept dense, which vectors add more quickly.
const DENSE_SHARE: f64 = 0.2;
/// Scores that stay in the first-level cache while those columns are added.
const RUN: usize = 512;

pub struct Postings {
    pub metric: Metric,
    pub scale: f64,
    origin: SparseOrigin,
    /// The original number of each row of `lists`.
    columns: Vec<u32>,
    lists: OwnedTable,
    /// The fullest lists, by number.
    dense: Vec<(usize, Aligned<f64>)>,
    /// Each row's score against the origin.
    pub lengths: Aligned<f64>,
    by_length: OnceLock<Result<Vec<u32>>>,
}

/// A query as the postings read it.
#[derive(Default)]
pub struct Terms {
    /// Its score against the origin.
    pub own: f64,
    /// The lists that it meets, each with its offset there.
    met: Vec<(usize, f64)>,
    /// The entries of those lists.
    pub work: usize,
}

impl Postings {
    /// Differences from `origin` are multiplied by `scale`. Every query pays for the origin's
    /// columns.
    pub fn new(
        context: &Context,
        table: &Table,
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
        let mut offsets = CsrBuffers::with_capacity(rows, table.columns(), stored)?;
        let mut lengths = Aligned::<f64>::zeros(rows)?;
        for span in spans(rows, table.piece_rows()) {
            context.check()?;
            table.visit(&span, |position, row| {
                let index = span.start + position;
                lengths[index] = handicap(row.factor, scale);
                origin.offsets(row, |column, offset| {
                    offsets.push(column, offset * scale);
                    lengths[index] += term(metric, offset * scale);
                });
                offsets.end_row();
            });
        }
        let used = UsedColumns::only(&offsets.view().into())?;
        let lists = used.table().inverted(context)?;
        let (table, mut dense) = (lists.table(), Vec::new());
        for list in 0..table.rows() {
            if table.with_row(list, |entries| entries.stored()) as f64 >= DENSE_SHARE * rows as f64
            {
                context.check()?;
                let mut column = Aligned::zeros(rows)?;
                table.with_row(list, |entries| entries.write_to(&mut column));
                dense.push((list, column));
            }
        }
        let (columns, by_length) = (used.kept.unwrap_or_default(), OnceLock::new());
        Ok(Self { metric, scale, origin, columns, lists, dense, lengths, by_length })
    }

    /// The rows, from the shortest to the longest.
    pub fn by_length(&self) -> Result<&[u32]> {
        let sort = || {
            let mut rows = buffer::collect(0..self.lengths.len() as u32)?;
            rows.sort_unstable_by_key(|&row| (self.lengths[row as usize].to_bits(), row));
            Ok(rows)
        };
        self.by_length.get_or_init(sort).as_deref().map_err(Error::clone)
    }

    pub fn terms(&self, query: Row) -> Terms {
        let (mut terms, lists) = (Terms::default(), self.lists.table());
        self.origin.offsets(query, |column, offset| {
            terms.own += term(self.metric, offset * self.scale);
            if let Ok(list) = self.columns.binary_search(&column) {
                terms.met.push((list, offset * self.scale));
                terms.work += lists.with_row(list, |entries| entries.stored());
            }
        });
        terms
    }

    /// Calls `each` with every entry that the query meets: its row, and what it adds to the score.
    #[inline(always)]
    pub fn for_each_met(&self, terms: &Terms, mut each: impl FnMut(usize, f64)) {
        terms.met.iter().for_each(|&met| self.for_each_in(met, &mut each));
    }

    #[inline(always)]
    fn for_each_in(&self, (list, a): (usize, f64), mut each: impl FnMut(usize, f64)) {
        self.lists.table().visit(&(list..list + 1), |_, rows| match self.metric {
            Metric::Manhattan => rows.for_each_stored(|row, b| each(row, overlap(a, b))),
            _ => rows.for_each_stored(|row, b| each(row, -2.0 * a * b)),
        });
    }

    /// Writes the score that products give for every row.
    pub fn fill(&self, terms: &Terms, scores: &mut [f64]) {
        let find = |list: usize| self.dense.binary_search_by_key(&list, |dense| dense.0).ok();
        let as_dense = |&(list, a): &(usize, f64)| Some((&self.dense[find(list)?].1[..], a));
        let dense: Vec<(&[f64], f64)> = terms.met.iter().filter_map(as_dense).collect();
        with_simd!(|_| for (span, scores) in buffer::pieces(scores, RUN) {
            for (score, length) in scores.iter_mut().zip(&self.lengths[span.clone()]) {
                *score = terms.own + length;
            }
            for &(column, a) in &dense {
                let pairs = scores.iter_mut().zip(&column[span.clone()]);
                match self.metric {
                    Metric::Manhattan => pairs.for_each(|(score, &b)| *score += overlap(a, b)),
                    _ => pairs.for_each(|(score, b)| *score += -2.0 * a * b),
                }
            }
        });
        for &met in terms.met.iter().filter(|met| find(met.0).is_none()) {
            self.for_each_in(met, |row, change| scores[row] += change);
        }
    }
}

/// What sharing a column changes in a Manhattan distance.
#[inline(always)]
fn overlap(a: f64, b: f64) -> f64 {
    (a - b).abs() - a.abs() - b.abs()
}

/// What one column adds to a score.
#[inline(always)]
pub fn term(metric: Metric, gap: f64) -> f64 {
    if metric == Metric::Manhattan { gap.abs() } else { gap * gap }
}
