//! Scores against a sparse table, from the columns that two rows share.

use std::sync::Arc;

use super::measure::{HEADROOM, MOST_RATIO, Metric, handicap};
use super::origin::{SparseOrigin, for_each_gap};
use super::postings::{Postings, Terms, term};
use crate::data::{Row, Witness};
use crate::simd::{for_each_at_most, with_simd};
use crate::{Context, Result, Table};

/// Below this share of the query's own length, a score from products has lost too many digits.
pub const CANCELLED: f64 = 1e-3;
const SLOTS: usize = 256;

pub struct InvertedIndex<'a> {
    /// With rows of length one, for cosine.
    pub table: Table<'a>,
    pub(super) postings: Arc<Postings>,
    /// Checks the fingerprint of each row that is read, if the table may have changed since it was
    /// indexed.
    pub(super) witness: Option<&'a Witness<'a>>,
}

impl<'a> InvertedIndex<'a> {
    pub fn build(context: &Context, table: &Table<'a>, metric: Metric) -> Result<Self> {
        let table = metric.reading(context, table)?;
        let origin = SparseOrigin::of(&table)?;
        let scale = origin.extent(context, &table)?.within(MOST_RATIO)?.unit() * HEADROOM;
        let postings = Postings::new(context, &table, metric, origin, scale)?;
        Ok(Self::new(&table, &postings.into(), None))
    }

    /// The postings must be those of this table.
    pub fn new(table: &Table<'a>, postings: &Arc<Postings>, witness: Option<&'a Witness>) -> Self {
        Self { table: table.clone(), postings: postings.clone(), witness }
    }

    pub(super) fn terms(&self, queries: &Table, query: usize) -> Terms {
        queries.with_row(query, |query| self.postings.terms(query))
    }

    /// Writes the score of one of the `queries` against every row, to twelve digits or so.
    pub fn scores(&self, queries: &Table, query: usize, scores: &mut [f64]) {
        let cancelled = self.rough_scores(queries, query, scores);
        self.mend(queries, query, &cancelled, scores);
    }

    /// Writes the scores that products give, and returns the rows whose scores lost too many
    /// digits.
    pub fn rough_scores(&self, queries: &Table, query: usize, scores: &mut [f64]) -> Vec<u32> {
        let (terms, mut cancelled) = (self.terms(queries, query), Vec::new());
        self.postings.fill(&terms, scores);
        let limit = (CANCELLED * terms.own).next_down();
        with_simd!(|simd| for_each_at_most(simd, scores, limit, |row| cancelled.push(row as u32)));
        cancelled
    }

    /// Scores the listed rows again, from differences.
    pub(super) fn mend(&self, queries: &Table, query: usize, rows: &[u32], scores: &mut [f64]) {
        if !rows.is_empty() {
            let point = point_of(queries, query);
            self.witness.inspect(|witness| witness.see(&self.table, rows));
            self.table.visit(rows, |at, row| {
                scores[rows[at] as usize] = self.by_differences(row, &point)
            });
        }
    }

    /// As [`scores`](Self::scores), for the listed rows alone.
    pub(super) fn scores_of(&self, queries: &Table, query: usize, rows: &[u32], out: &mut [f64]) {
        let (Postings { metric, scale, .. }, point) = (&*self.postings, point_of(queries, query));
        let own: f64 = point.iter().map(|entry| term(*metric, entry.1 * scale)).sum();
        // The last entry of the point in each slot, which nearly always is the only one.
        let mut slots = [(0, 0.0); SLOTS];
        let mut is_crowded = [false; SLOTS];
        for &entry in &point {
            let slot = entry.0 as usize % SLOTS;
            is_crowded[slot] = std::mem::replace(&mut slots[slot], entry).1 != 0.0;
        }
        let search = |column| point.binary_search_by_key(&column, |entry| entry.0);
        let at = |column: usize| match slots[column % SLOTS] {
            _ if is_crowded[column % SLOTS] => search(column as u32).map_or(0.0, |at| point[at].1),
            (found, value) => value * f64::from(found == column as u32),
        };
        self.witness.inspect(|witness| witness.see(&self.table, rows));
        self.table.visit(rows, |position, row| {
            let mut score = own + handicap(row.factor, *scale);
            row.for_each_stored(|column, value| {
                let at = at(column);
                score += term(*metric, (value - at) * scale) - term(*metric, at * scale);
            });
            let is_accurate = score >= CANCELLED * own;
            out[position] = if is_accurate { score } else { self.by_differences(row, &point) };
        });
    }

    fn by_differences(&self, row: Row, point: &[(u32, f64)]) -> f64 {
        let Postings { metric, scale, .. } = &*self.postings;
        let mut score = handicap(row.factor, *scale);
        for_each_gap(row, point, |_, gap| score += term(*metric, gap * scale));
        score
    }
}

/// A query's values that are not zero.
fn point_of(queries: &Table, query: usize) -> Vec<(u32, f64)> {
    let mut point = Vec::new();
    queries.with_row(query, |query| for_each_gap(query, &[], |at, value| point.push((at, value))));
    point
}
