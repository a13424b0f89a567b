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

/// Some rows and a model's centres, which have been checked against each other.
#[derive(Clone, Copy)]
pub struct Predictor<'a> {
    pub(super) context: &'a Context,
    pub(super) table: &'a Table<'a>,
    pub(super) centres: &'a Table<'a>,
    pub(super) metric: Metric,
}

impl<'a> Predictor<'a> {
    pub fn new(
        context: &'a Context,
        table: &'a Table,
        centres: &'a Table,
        metric: Metric,
    ) -> Result<Self> {
        table.check_shape()?;
        let (columns, expected) = (centres.columns(), table.columns());
        ensure!(!centres.is_sparse(), "the centres must be a dense array");
        ensure!(columns == expected, "X has {expected} columns, but the centres have {columns}");
        let is_countable = (1..=MOST_CLUSTERS).contains(&centres.rows());
        ensure!(is_countable, "there must be between 1 and {MOST_CLUSTERS} centres");
        Ok(Self { context, table, centres, metric })
    }

    /// The search that packs nothing, if the rows are few enough for it.
    pub(super) fn few_rows(self) -> Result<Option<FewRows<'a>>> {
        let Self { context, table, centres, metric } = self;
        if table.rows() > context.tuning.streamed_rows || table.is_sparse() {
            return Ok(None);
        }
        FewRows::of(context, metric.reading(context, table)?, centres)
    }

    /// Calls `job` on the rows and the centres, in the columns that the rows use.
    pub(super) fn with_problem<O>(
        self,
        weights: Weights,
        job: impl FnOnce(&Problem, Centres, &UsedColumns) -> Result<O>,
    ) -> Result<O> {
        let Self { context, table, metric, .. } = self;
        let (used, centres) = (UsedColumns::of(table, |_| false)?, self.as_compared()?);
        used.run(context, |table| {
            let exact = narrowed(context, &centres, &used)?;
            let table = metric.reading(context, table)?;
            let problem = Problem::for_centres(context, table, weights, metric, exact.view())?;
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
    fn as_compared(self) -> Result<Table<'a>> {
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
        centres.normalised(self.context)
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
