//! Scores against a sparse table, from the columns that two rows share.

use super::graph::{Neighbours, counter};
use super::measure::{Measure, Metric};
use super::queries::Queries;
use super::shortlist::Shortlist;
use crate::data::{OwnedTable, Row, typed};
use crate::runtime::buffer;
use crate::{Context, Real, Result};

const PIECE_ROWS: usize = 16;
const PRUNE_EVERY: usize = 256;

/// For each column, the rows that have it.
pub struct InvertedIndex {
    columns: OwnedTable,
    /// Each row's score against zero.
    lengths: Vec<f64>,
}

impl InvertedIndex {
    pub fn build(context: &Context, measure: &Measure) -> Result<Self> {
        let lengths = measure
            .table
            .measure_rows(context, |_, row| length(measure, row) + measure.handicap(row.factor))?;
        Ok(Self { columns: measure.table.inverted(context)?, lengths })
    }

    /// Writes the query's score against every row, and returns its score against zero.
    pub fn scores(&self, measure: &Measure, query: Row, scores: &mut [f64]) -> f64 {
        let (table, scale, own) = (&measure.table, measure.frame.scale(), length(measure, query));
        scores.iter_mut().zip(&self.lengths).for_each(|(score, length)| *score = own + length);
        let columns = self.columns.table();
        query.for_each_stored(|column, value| {
            let a = value * scale;
            columns.visit(&(column..column + usize::from(a != 0.0)), |_, postings| {
                postings.for_each_stored(|row, entry| {
                    let b = entry * table.factor(row) * scale;
                    scores[row] += if measure.metric == Metric::Manhattan {
                        (a - b).abs() - a.abs() - b.abs()
                    } else {
                        -2.0 * a * b
                    };
                });
            });
        });
        own
    }

    pub(super) fn search(
        &self,
        context: &Context,
        measure: &Measure,
        queries: &Queries,
    ) -> Result<Neighbours> {
        let (mut neighbours, finished) = (
            Neighbours::zeros(queries.table.rows(), queries.count)?,
            counter(context, queries.table.rows()),
        );
        let mut outputs = neighbours.outputs()?;
        let scratch = || Ok((buffer::zeros(self.lengths.len())?, Shortlist::default()));
        context.map_with(
            outputs.chunks_mut(PIECE_ROWS).enumerate(),
            scratch,
            |(scores, list), (index, outputs)| {
                queries.table.visit(
                    &(index * PIECE_ROWS..index * PIECE_ROWS + outputs.len()),
                    |position, query| {
                        let (own, length) =
                            (index * PIECE_ROWS + position, self.scores(measure, query, scores));
                        let rescore = queries.rescore(measure, own as u32);
                        let error = 16.0 * f64::EPSILON * (query.stored() + 4) as f64 * length;
                        list.reset(queries.count, f32::EPSILON, error as f32 + f32::MIN_POSITIVE);
                        for (row, &score) in scores.iter().enumerate() {
                            let score = (score as f32).min(f32::MAX);
                            if score <= list.limit && !(queries.skip_self && row == own) {
                                list.push(score, row as u32);
                            }
                            if row % PRUNE_EVERY == 0 {
                                list.prune(&rescore);
                            }
                        }
                        list.finish(
                            &rescore,
                            |score| measure.distance(score),
                            &mut outputs[position],
                        );
                    },
                );
                finished(outputs.len());
                Ok(())
            },
        )?;
        Ok(neighbours)
    }
}

fn length(measure: &Measure, row: Row) -> f64 {
    typed!(row.values, |values| {
        let sizes =
            values.iter().map(|value| (value.wide() * row.factor * measure.frame.scale()).abs());
        sizes.map(|size| if measure.metric == Metric::Manhattan { size } else { size * size }).sum()
    })
}
