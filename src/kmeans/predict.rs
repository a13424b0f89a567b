//! Rows against centres that stay where they are.

use ndarray::Array2;

use super::options::{MOST_CLUSTERS, Metric};
use super::problem::{Problem, directed_weights};
use super::solution::Solution;
use super::sums::Sums;
use super::used_columns::UsedColumns;
use crate::error::ensure;
use crate::runtime::{buffer, spans};
use crate::search::{
    Block, Centres, FEW_ROWS, FewRows, Packed, SquaredByProduct, fill, has_length_one, labels_in,
};
use crate::simd::with_simd;
use crate::{Context, Error, Real, Result, Table, Weights};

/// The centres as they are, or under cosine at length one.
fn as_compared<'a>(context: &Context, centres: &Table<'a>, metric: Metric) -> Result<Table<'a>> {
    let mut as_they_are = true;
    if metric == Metric::Cosine {
        with_simd!(|_| centres.visit(
            &(0..centres.rows()),
            #[inline(always)]
            |_, centre| as_they_are &= has_length_one(centre, centres.precision())
        ));
    }
    if as_they_are {
        return Ok(centres.clone());
    }
    let invalid = |_| Error::Invalid("the centres contain NaN or infinity".into());
    centres.check_rows(&(0..centres.rows())).map_err(invalid)?;
    centres.normalised(context)
}

pub(super) fn check_centres(table: &Table, centres: &Table) -> Result<()> {
    table.check_shape()?;
    let (columns, expected) = (centres.columns(), table.columns());
    ensure!(!centres.is_sparse(), "the centres must be a dense array");
    ensure!(columns == expected, "X has {expected} columns, but the centres have {columns}");
    ensure!(
        (1..=MOST_CLUSTERS).contains(&centres.rows()),
        "there must be between 1 and {MOST_CLUSTERS} centres"
    );
    Ok(())
}

/// Calls `job` on the rows and the centres, in the columns that the rows use.
pub(super) fn with_centres<O>(
    context: &Context,
    (table, weights): (&Table, Weights),
    (centres, metric): (&Table, Metric),
    job: impl FnOnce(&mut Problem, Centres, &UsedColumns) -> Result<O>,
) -> Result<O> {
    check_centres(table, centres)?;
    let used = UsedColumns::new(table, &[])?;
    let centres = &as_compared(context, centres, metric)?;
    let exact = used.narrowed(context, centres)?;
    let run = || {
        let mut problem = Problem::around(
            context,
            metric.reading(context, &used.table())?,
            weights,
            metric,
            exact.view(),
        )?;
        let mut exact = Centres::new(&problem, exact);
        if problem.table.columns() < table.columns() {
            // Taken over all the columns, so that their last bits do not depend on the batch.
            let scale = problem.frame.scale();
            exact.lengths = centres.measure_rows(context, |_, centre| {
                let mut length = 0.0;
                centre.for_each_stored(|_, value| length += (value * scale).powi(2));
                length
            })?;
        }
        job(&mut problem, exact, &used)
    };
    run().map_err(|error| used.explain(context, error))
}

pub(super) fn few_rows<'a>(
    context: &Context,
    table: &Table<'a>,
    centres: &'a Table<'a>,
    metric: Metric,
) -> Result<Option<FewRows<'a>>> {
    if table.rows() > context.tuning.streamed_rows || table.is_sparse() {
        return Ok(None);
    }
    FewRows::of(context, metric.reading(context, table)?, centres)
}

/// Each row's nearest centre. The lowest label wins a tie.
pub fn labels(
    context: &Context,
    table: &Table,
    centres: &Table,
    metric: Metric,
) -> Result<Vec<u32>> {
    check_centres(table, centres)?;
    if let Some(few) = few_rows(context, table, centres, metric)?
        && let Some(labels) =
            (0..table.rows()).map(|row| few.label(context, row)).collect::<Result<_>>()?
    {
        return Ok(labels);
    }
    with_centres(context, (table, Weights::default()), (centres, metric), |problem, centres, _| {
        labels_in(context, problem, &centres)
    })
}

/// Each row's nearest centre and its cost there: the squared distance, or one minus the cosine.
pub fn costs(
    context: &Context,
    table: &Table,
    centres: &Table,
    metric: Metric,
) -> Result<(Vec<u32>, Vec<f64>)> {
    with_centres(context, (table, Weights::default()), (centres, metric), |problem, centres, _| {
        let found = Solution::around(context, problem, centres, 0)?;
        Ok((found.labels, problem.in_own_units(found.distances)))
    })
}

/// What one block of rows contributes to a step of Lloyd's iteration.
pub struct Totals {
    /// The mean of the rows nearest each centre, or the centre itself if there are none.
    pub means: Array2<f64>,
    pub weights: Vec<f64>,
    pub inertia: f64,
}

pub fn totals(
    context: &Context,
    table: &Table,
    weights: Weights,
    centres: &Table,
    metric: Metric,
) -> Result<Totals> {
    with_centres(context, (table, weights), (centres, metric), |problem, exact, used| {
        let Solution { centres: mut means, labels, distances, .. } =
            Solution::around(context, problem, exact, 0)?;
        let directed = directed_weights(&problem.table, weights, metric)?;
        let weights = directed.as_deref().map_or(weights, Weights::trusted);
        let counted = Problem::in_frame(
            context,
            problem.table.clone(),
            weights,
            metric,
            problem.frame.clone(),
        );
        let sums = Sums::of(context, &counted, &labels, centres.rows())?;
        for (label, mean) in
            buffer::flat_mut(&mut means).chunks_exact_mut(problem.table.columns()).enumerate()
        {
            sums.mean(problem, label, mean);
        }
        let mut means = used.widened(&means)?;
        for label in (0..centres.rows()).filter(|&label| sums.tallies[label].rows == 0) {
            means.row_mut(label).assign(&centres.read(&[label as u32])?.row(0));
        }
        let weights = sums.tallies.iter().map(|tally| tally.weight).collect();
        Ok(Totals { means, weights, inertia: problem.inertia(distances)? })
    })
}

/// Every row's distance to every centre: Euclidean, or one minus the cosine.
pub fn distances<T: Real>(
    context: &Context,
    table: &Table,
    centres: &Table,
    metric: Metric,
) -> Result<Array2<T>> {
    with_centres(context, (table, Weights::default()), (centres, metric), |problem, centres, _| {
        all_distances(context, problem, &centres)
    })
}

fn all_distances<T: Real>(
    context: &Context,
    problem: &Problem,
    exact: &Centres,
) -> Result<Array2<T>> {
    let (table, (count, columns)) = (&problem.table, exact.exact.dim());
    let tiled = !table.is_sparse() && table.rows() > FEW_ROWS && exact.undirected.is_empty();
    let pack = || {
        Packed::from_block(&Block::<f64>::of(
            &exact.exact.view().into(),
            &(0..count),
            &problem.frame,
        )?)
    };
    let packed = tiled.then(pack).transpose()?;
    let stride = packed.as_ref().map_or(count, Packed::padded);
    // Below this share of a row's squared length, the product form has lost digits that `T` holds.
    let cancelled = if T::IS_SINGLE { 1e-6 } else { 1e-2 };
    let (mut out, size) = (
        buffer::matrix::<T>(table.rows(), count)?,
        Block::<f64>::cached_rows(columns).min(table.rows()),
    );
    let pieces = spans(table.rows(), size).zip(buffer::flat_mut(&mut out).chunks_mut(size * count));
    let scratch = || {
        Ok((
            Block::<f64>::new(if packed.is_some() { size } else { 0 }, columns)?,
            buffer::zeros(size * stride)?,
        ))
    };
    context.map_with(pieces, scratch, |(block, squares), (rows, out)| {
        if let Some(packed) = &packed {
            block.stage(&problem.table, &rows, &problem.frame);
            fill(SquaredByProduct, block, packed, squares);
        }
        with_simd!(|_| problem.table.visit(
            &rows,
            #[inline(always)]
            |position, row| {
                let least = block
                    .norms
                    .get(position)
                    .filter(|_| row.factor != 0.0)
                    .map_or(f64::INFINITY, |norm| cancelled * norm);
                for (label, (out, &squared)) in out[position * count..][..count]
                    .iter_mut()
                    .zip(&squares[position * stride..])
                    .enumerate()
                {
                    let squared =
                        if squared > least { squared } else { exact.distance(row, label) };
                    *out = T::of(problem.metric.distance(squared, problem.frame.scale()));
                }
            }
        ));
        if out.iter().all(|value| value.is_finite()) {
            Ok(())
        } else {
            Err(table.offending_row(context, "the distances"))
        }
    })?;
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{hostile, tuned};
    use ndarray::s;

    #[test]
    fn a_few_rows_get_the_labels_that_they_get_in_a_batch() {
        for (kind, metric) in
            (0..8).flat_map(|kind| [(kind, Metric::Euclidean), (kind, Metric::Cosine)])
        {
            let mut data = hostile(130, 21, kind);
            data.row_mut(100).fill(0.0);
            let (rows, mut centres) =
                (data.slice(s![60.., ..]), data.slice(s![..70, ..]).to_owned());
            for mut centre in centres.rows_mut().into_iter().filter(|_| metric == Metric::Cosine) {
                centre /= centre.dot(&centre).sqrt();
            }
            let [streamed, batched] = [70, 0].map(|most| {
                let context = tuned(2, |tuning| tuning.streamed_rows = most);
                labels(&context, &rows.into(), &centres.view().into(), metric).unwrap()
            });
            assert_eq!(streamed, batched);
        }
    }
}
