//! Rows against centres that stay where they are.

use ndarray::Array2;

use super::fixed::Fixed;
use super::problem::{Problem, directed_weights};
use super::solution::Solution;
use super::sums::Sums;
use crate::data::each_row;
use crate::runtime::buffer;
use crate::search::{Block, Centres, FEW_ROWS, Packed, SquaredByProduct, fill};
use crate::{Context, Real, Result, Table, Weights};

/// Each row's nearest centre. The lowest label wins a tie.
pub fn labels(context: &Context, table: &Table, fixed: Fixed) -> Result<Vec<u32>> {
    if let Some(few) = fixed.few_rows(context, table)?
        && let Some(labels) =
            (0..table.rows()).map(|row| few.label(context, row)).collect::<Result<_>>()?
    {
        return Ok(labels);
    }
    fixed.with(context, table, Weights::default(), |problem, centres, _| {
        problem.labels(context, &centres)
    })
}

/// Each row's nearest centre and its cost there: the squared distance, or one minus the cosine.
pub fn costs(context: &Context, table: &Table, fixed: Fixed) -> Result<(Vec<u32>, Vec<f64>)> {
    fixed.with(context, table, Weights::default(), |problem, centres, _| {
        let found = Solution::around(context, problem, centres, 0)?;
        Ok((found.settled.labels, problem.in_own_units(found.distances)))
    })
}

/// What one block of rows contributes to a step of Lloyd's iteration.
pub struct Totals {
    /// The mean of the rows nearest each centre, or the centre itself if there are none.
    pub means: Array2<f64>,
    pub weights: Vec<f64>,
    pub inertia: f64,
}

pub fn totals(context: &Context, table: &Table, weights: Weights, fixed: Fixed) -> Result<Totals> {
    fixed.with(context, table, weights, |problem, centres, used| {
        let Solution { mut settled, distances, .. } =
            Solution::around(context, problem, centres, 0)?;
        let directed = directed_weights(&problem.table, weights, fixed.metric)?;
        let counted =
            problem.reweighted(context, directed.as_deref().map_or(weights, Weights::trusted));
        let sums = Sums::of(context, &counted, &settled.labels, fixed.centres.rows())?;
        sums.write_means(problem, &mut settled.centres);
        let mut means = used.widen_rows(&settled.centres)?;
        for label in (0..means.nrows()).filter(|&label| sums.tallies[label].rows == 0) {
            means.row_mut(label).assign(&fixed.centres.read(&[label as u32])?.row(0));
        }
        Ok(Totals { means, weights: sums.weights()?, inertia: problem.inertia(distances)? })
    })
}

/// Every row's distance to every centre: Euclidean, or one minus the cosine.
pub fn distances<T: Real>(context: &Context, table: &Table, fixed: Fixed) -> Result<Array2<T>> {
    fixed.with(context, table, Weights::default(), |problem, centres, _| {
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
    let pack = || Packed::<f64>::from_rows(&exact.table(), &(0..count), &problem.frame);
    let packed = tiled.then(pack).transpose()?;
    let stride = packed.as_ref().map_or(count, Packed::padded);
    // Below this share of a row's squared length, the product form has lost digits that `T` holds.
    let cancelled = if T::IS_SINGLE { 1e-6 } else { 1e-2 };
    let size = Block::<f64>::cached_rows(columns).min(table.rows());
    let mut out = buffer::matrix::<T>(table.rows(), count)?;
    let scratch =
        || Ok((Block::new(if tiled { size } else { 0 }, columns)?, buffer::zeros(size * stride)?));
    context.map_with(buffer::bands(&mut out, size), scratch, |(block, squares), (rows, out)| {
        if let Some(packed) = &packed {
            block.stage(table, &rows, &problem.frame);
            fill(SquaredByProduct, block, packed, squares);
        }
        each_row!(table, &rows, |position, row| {
            let norm = block.norms.get(position).filter(|_| row.factor != 0.0);
            let least = norm.map_or(f64::INFINITY, |norm| cancelled * norm);
            let outs = out[position * count..][..count].iter_mut();
            for (label, (out, &squared)) in outs.zip(&squares[position * stride..]).enumerate() {
                let squared = if squared > least { squared } else { exact.distance(row, label) };
                *out = T::of(problem.metric.distance(squared, problem.frame.scale()));
            }
        });
        table.check_result(context, out, "the distances")
    })?;
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kmeans::Metric;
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
                labels(&context, &rows.into(), Fixed { centres: &centres.view().into(), metric })
                    .unwrap()
            });
            assert_eq!(streamed, batched);
        }
    }
}
