//! The exact nearest rows of a sparse table, by walking its inverted index.

use super::graph::{Neighbours, counter};
use super::measure::Rescore;
use super::postings::Terms;
use super::queries::Queries;
use super::shortlist::{Errors, Shortlist};
use super::sparse::{CANCELLED, InvertedIndex};
use crate::runtime::{Aligned, buffer, spans};
use crate::simd::{covering, for_each_at_most, with_simd};
use crate::{Context, Result};

const PIECE_ROWS: usize = 16;
const PRUNE_EVERY: usize = 512;
/// Rows that share no column with the query are ruled out so many at a time.
const RUNS: [usize; 2] = [256, 16];

/// One thread's buffers.
struct Walk<'a> {
    index: &'a InvertedIndex<'a>,
    queries: Queries<'a>,
    scores: Aligned<f64>,
    /// The rows that share a column with the query, as a list and as marks.
    met: Vec<u32>,
    is_met: Vec<bool>,
    list: Shortlist,
}

pub fn walk(context: &Context, index: &InvertedIndex, queries: Queries) -> Result<Neighbours> {
    let (rows, known) = (queries.table.rows(), index.table.rows());
    let mut neighbours = Neighbours::zeros(rows, queries.count)?;
    let finished = counter(context, rows);
    let mut outputs = neighbours.outputs()?;
    let new_walk = || {
        let (scores, is_met) = (Aligned::zeros(known)?, buffer::filled(known, false)?);
        Ok(Walk { index, queries, scores, met: Vec::new(), is_met, list: Shortlist::default() })
    };
    let pieces = buffer::pieces(&mut outputs, PIECE_ROWS);
    context.map_with(pieces, new_walk, |walk, (span, outputs)| {
        for (query, output) in span.clone().zip(outputs) {
            context.check()?;
            let terms = index.terms(queries.table, query);
            walk.list.reset(queries.count, Errors::default(), queries.tie_order(query));
            if (terms.work as f64) < context.tuning.listed_share * known as f64 {
                walk.through_met_rows(query, &terms);
                walk.through_other_rows(query, &terms)?;
            } else {
                walk.through_all_rows(query, &terms);
            }
            walk.list.finish(recorded(&walk.scores), index.postings.metric, output);
        }
        finished(span.len());
        Ok(())
    })?;
    Ok(neighbours)
}

fn recorded(scores: &[f64]) -> impl Rescore {
    move |rows: &[u32], each: &mut dyn FnMut(usize, f64)| {
        (0..).zip(rows).for_each(|(at, &row)| each(at, scores[row as usize]))
    }
}

#[inline(always)]
fn offer(list: &mut Shortlist, score: f64, row: u32, own: u32) {
    let score = (score as f32).min(f32::MAX);
    if score <= list.limit && row != own {
        list.push_exact(score, row);
    }
}

impl Walk<'_> {
    fn through_all_rows(&mut self, query: usize, terms: &Terms) {
        let Self { index, queries, scores, list, .. } = self;
        let (own, floor) = (queries.own(query as u32), CANCELLED * terms.own);
        index.postings.fill(terms, scores);
        let enough = with_simd!(|simd| covering(simd, scores, queries.count + 1, &mut Vec::new()));
        let enough = enough.max(2.0 * floor);
        list.limit = (enough as f32).min(f32::MAX);
        for span in spans(scores.len(), PRUNE_EVERY) {
            let (run, limit, mut cancelled) = (&scores[span.clone()], list.limit, Vec::new());
            let mut consider = |at: usize| match (span.start + at) as u32 {
                row if run[at] < floor => cancelled.push(row),
                row => offer(list, run[at], row, own),
            };
            let limit = if limit == f32::MAX { f64::INFINITY } else { limit.next_up().into() };
            with_simd!(|simd| for_each_at_most(simd, run, floor.max(limit), &mut consider));
            index.mend(queries.table, query, &cancelled, scores);
            cancelled.into_iter().for_each(|row| offer(list, scores[row as usize], row, own));
            list.prune(recorded(scores));
        }
    }

    fn through_met_rows(&mut self, query: usize, terms: &Terms) {
        let Self { index, queries, scores, met, is_met, list } = self;
        met.drain(..).for_each(|row| is_met[row as usize] = false);
        index.postings.for_each_met(terms, |row, change| {
            if !std::mem::replace(&mut is_met[row], true) {
                scores[row] = terms.own + index.postings.lengths[row];
                met.push(row as u32);
            }
            scores[row] += change;
        });
        let is_cancelled = |&row: &u32| scores[row as usize] < CANCELLED * terms.own;
        let cancelled = Vec::from_iter(met.iter().copied().filter(is_cancelled));
        let own = queries.own(query as u32);
        index.mend(queries.table, query, &cancelled, scores);
        for run in met.chunks(PRUNE_EVERY) {
            run.iter().for_each(|&row| offer(list, scores[row as usize], row, own));
            list.prune(recorded(scores));
        }
    }

    /// Their scores rise with their lengths, so the walk ends at the first that is too far.
    fn through_other_rows(&mut self, query: usize, terms: &Terms) -> Result<()> {
        let Self { index, queries, scores, is_met, list, .. } = self;
        let score = |row: u32| terms.own + index.postings.lengths[row as usize];
        for run in index.postings.by_length()?.chunks(RUNS[0]) {
            let least = (score(run[0]) as f32).min(f32::MAX);
            if least > list.limit {
                break;
            }
            if with_simd!(|_| list.may_take(least, run)) {
                with_simd!(|_| for run in run.chunks(RUNS[1]) {
                    if list.may_take(least, run) {
                        for &row in run.iter().filter(|&&row| !is_met[row as usize]) {
                            scores[row as usize] = score(row);
                            offer(list, score(row), row, queries.own(query as u32));
                        }
                    }
                });
                list.prune(recorded(scores));
            }
        }
        Ok(())
    }
}
