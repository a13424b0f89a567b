//! Scores against a sparse table, from the columns that two rows share.

use super::exact::{Queries, counter};
use super::shortlist::Shortlist;
use super::{Measure, Metric, Neighbours};
use crate::linalg::{CsrBuffers, Row, buffer};
use crate::{Context, Real, Result};

const PIECE_ROWS: usize = 16;
const PRUNE_EVERY: usize = 256;

/// For each column, the rows that have it.
pub struct Inverted<'a, T> {
    measure: &'a Measure<'a, T>,
    columns: CsrBuffers<T>,
    /// Each row's score against zero.
    lengths: Vec<f64>,
}

impl<'a, T: Real> Inverted<'a, T> {
    /// Returns `None` for a dense table.
    pub fn of(context: &Context, measure: &'a Measure<'a, T>) -> Result<Option<Self>> {
        let Some(matrix) = measure.table.sparse() else { return Ok(None) };
        let lengths = measure
            .table
            .measure_rows(context, |_, row| length(measure, row) + measure.handicap(row.factor))?;
        Ok(Some(Self { measure, columns: matrix.transposed(context)?, lengths }))
    }

    /// Writes the query's score against every row, and returns its score against zero.
    pub fn scores<Q: Real>(&self, query: Row<Q>, scores: &mut [f64]) -> f64 {
        let (table, scale, own) =
            (&self.measure.table, self.measure.frame.scale(), length(self.measure, query));
        scores.iter_mut().zip(&self.lengths).for_each(|(score, length)| *score = own + length);
        query.for_each_stored(|column, value| {
            let ((rows, entries), a) = (self.columns.view().row(column), value * scale);
            for (&row, entry) in
                rows.iter().zip(entries).take(if a == 0.0 { 0 } else { usize::MAX })
            {
                let b = entry.wide() * table.factor(row as usize) * scale;
                scores[row as usize] += if self.measure.metric == Metric::Manhattan {
                    (a - b).abs() - a.abs() - b.abs()
                } else {
                    -2.0 * a * b
                };
            }
        });
        own
    }

    pub(super) fn search<Q: Real>(
        &self,
        context: &Context,
        queries: &Queries<Q>,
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
                            (index * PIECE_ROWS + position, self.scores(query, scores));
                        let rescore = queries.rescore(self.measure, own as u32);
                        let error =
                            16.0 * f64::EPSILON * (query.stored().len() + 4) as f64 * length;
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
                            |score| self.measure.distance(score),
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

fn length<T: Real, Q: Real>(measure: &Measure<T>, row: Row<Q>) -> f64 {
    let sizes =
        row.stored().iter().map(|value| (value.wide() * row.factor * measure.frame.scale()).abs());
    sizes.map(|size| if measure.metric == Metric::Manhattan { size } else { size * size }).sum()
}
