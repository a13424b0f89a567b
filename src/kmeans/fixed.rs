//! New rows, and centres that stay where they are, readied for a search.

use ndarray::Array2;

use super::options::{MOST_CLUSTERS, Metric};
use super::problem::Problem;
use crate::data::{UsedColumns, each_row};
use crate::error::ensure;
use crate::runtime::buffer;
use crate::search::{Centres, FewRows, has_length_one};
use crate::{Context, Error, Result, Table, Weights};

const PIECE_VALUES: usize = 1 << 17;

/// A model's centres, and how rows are compared with them.
#[derive(Clone, Copy)]
pub struct Fixed<'a> {
    pub centres: &'a Table<'a>,
    pub metric: Metric,
}

impl<'a> Fixed<'a> {
    fn check(self, table: &Table) -> Result<()> {
        table.check_shape()?;
        let (columns, expected) = (self.centres.columns(), table.columns());
        ensure!(!self.centres.is_sparse(), "the centres must be a dense array");
        ensure!(columns == expected, "X has {expected} columns, but the centres have {columns}");
        ensure!(
            (1..=MOST_CLUSTERS).contains(&self.centres.rows()),
            "there must be between 1 and {MOST_CLUSTERS} centres"
        );
        Ok(())
    }

    /// The search that packs nothing, if the rows are few enough for it.
    pub(super) fn few_rows(
        self,
        context: &Context,
        table: &Table<'a>,
    ) -> Result<Option<FewRows<'a>>> {
        self.check(table)?;
        if table.rows() > context.tuning.streamed_rows || table.is_sparse() {
            return Ok(None);
        }
        FewRows::of(context, self.metric.reading(context, table)?, self.centres)
    }

    /// Calls `job` on the rows and the centres, in the columns that the rows use.
    pub(super) fn with<O>(
        self,
        context: &Context,
        table: &Table,
        weights: Weights,
        job: impl FnOnce(&Problem, Centres, &UsedColumns) -> Result<O>,
    ) -> Result<O> {
        self.check(table)?;
        let (used, centres) = (UsedColumns::of(table, |_| false)?, self.as_compared(context)?);
        used.run(context, |table| {
            let (exact, table) =
                (narrowed(context, &centres, &used)?, self.metric.reading(context, table)?);
            let problem = Problem::around(context, table, weights, self.metric, exact.view())?;
            let (mut exact, scale) = (Centres::new(&problem, exact)?, problem.frame.scale());
            if used.kept.is_some() {
                // Taken over all the columns, so that their last bits do not depend on the batch.
                exact.lengths = centres.measure_rows(context, |_, centre| {
                    let mut length = 0.0;
                    centre.for_each_stored(|_, value| length += (value * scale).powi(2));
                    length
                })?;
            }
            job(&problem, exact, &used)
        })
    }

    /// The centres as they are, or under cosine at length one.
    fn as_compared(self, context: &Context) -> Result<Table<'a>> {
        let (centres, all, mut as_they_are) = (self.centres, 0..self.centres.rows(), true);
        if self.metric == Metric::Cosine {
            each_row!(centres, &all, |_, row| as_they_are &=
                has_length_one(row, centres.precision()));
        }
        if as_they_are {
            return Ok(centres.clone());
        }
        let invalid = |_| Error::Invalid("the centres contain NaN or infinity".into());
        centres.check_rows(&all).map_err(invalid)?;
        centres.normalised(context)
    }
}

/// The centres in float64, in the used columns. The last of those holds each centre's length in
/// all the others.
fn narrowed(context: &Context, centres: &Table, used: &UsedColumns) -> Result<Array2<f64>> {
    let Some(kept) = &used.kept else {
        return centres.read_on(context, &(0..centres.rows()));
    };
    let mut narrowed = buffer::matrix::<f64>(centres.rows(), kept.len() + 1)?;
    let size = PIECE_VALUES.div_ceil(centres.columns());
    context.for_each(buffer::bands(&mut narrowed, size), |(span, out)| {
        centres.visit(&span, |position, centre| {
            let (out, mut next) = (&mut out[position * (kept.len() + 1)..], 0);
            centre.for_each_stored(|column, value| {
                if kept.get(next) == Some(&(column as u32)) {
                    (out[next], next) = (value, next + 1);
                } else if value != 0.0 {
                    out[kept.len()] = out[kept.len()].hypot(value);
                }
            });
        });
        Ok(())
    })?;
    Ok(narrowed)
}
