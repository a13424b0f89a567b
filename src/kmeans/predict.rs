//! Rows against centres that stay where they are.

use ndarray::{Array2, ArrayView2};

use super::nearest::{Centres, Nearest, Search, piece_rows};
use super::options::Metric;
use super::problem::{FEW_ROWS, Problem};
use super::solution::Solution;
use super::sums::Sums;
use crate::distance::{Block, Packed, SquaredByProduct, fill};
use crate::runtime::{buffer, spans};
use crate::simd::with_simd;
use crate::{Context, Real, Result, Table, Weights};

/// `pick` of each row's nearest centre.
pub fn nearest<O: bytemuck::Pod + Send>(
    context: &Context,
    problem: &Problem,
    centres: &Centres,
    pick: impl Fn(Nearest) -> O + Sync,
) -> Result<Vec<O>> {
    let (mut outputs, size) =
        (buffer::zeros(problem.table.rows())?, piece_rows(context, problem, centres));
    context.map_with(
        outputs.chunks_mut(size).enumerate(),
        || Search::new(problem, centres),
        |search, (index, outputs)| {
            let rows: Vec<u32> = ((index * size) as u32..).take(outputs.len()).collect();
            with_simd!(|simd| search.run(
                simd,
                &rows,
                #[inline(always)]
                |row, nearest, _: &[f32]| outputs[row - index * size] = pick(nearest)
            ))
        },
    )?;
    Ok(outputs)
}

pub fn labels_in(context: &Context, problem: &Problem, centres: &Centres) -> Result<Vec<u32>> {
    nearest(context, problem, centres, |nearest| nearest.label)
}

pub fn solution_for(
    context: &Context,
    problem: &Problem,
    centres: Array2<f64>,
    iterations: usize,
) -> Result<Solution> {
    let centres = Centres::new(problem, centres)?;
    let labels = labels_in(context, problem, &centres)?;
    Solution::new(context, problem, centres.exact, labels, iterations)
}

fn prepared<'a>(
    context: &Context,
    table: &Table<'a>,
    weights: Weights<'a>,
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<Problem<'a>> {
    let mut problem = Problem::around(context, table, weights, metric, centres)?;
    problem.project(context, centres.nrows())?;
    Ok(problem)
}

/// Each row's nearest centre. The lowest label wins a tie.
pub fn labels(
    context: &Context,
    table: &Table,
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<Vec<u32>> {
    let problem = prepared(context, table, Weights::default(), centres, metric)?;
    labels_in(context, &problem, &Centres::new(&problem, buffer::copy(centres)?)?)
}

/// Each row's nearest centre and its cost there: the squared distance, or one minus the cosine.
pub fn costs(
    context: &Context,
    table: &Table,
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<(Vec<u32>, Vec<f64>)> {
    let problem = prepared(context, table, Weights::default(), centres, metric)?;
    let found = solution_for(context, &problem, buffer::copy(centres)?, 0)?;
    Ok((found.labels, problem.costs(found.distances)))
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
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<Totals> {
    let problem = prepared(context, table, weights, centres, metric)?;
    let Solution { centres: mut means, labels, distances, .. } =
        solution_for(context, &problem, buffer::copy(centres)?, 0)?;
    let sums = Sums::of(context, &problem, &labels, centres.nrows())?;
    for (label, mean) in buffer::flat_mut(&mut means).chunks_exact_mut(table.columns()).enumerate()
    {
        sums.mean(&problem, label, mean);
    }
    Ok(Totals {
        means,
        weights: sums.tallies.iter().map(|tally| tally.weight).collect(),
        inertia: problem.inertia(distances)?,
    })
}

/// Every row's distance to every centre: Euclidean, or one minus the cosine.
pub fn distances<T: Real>(
    context: &Context,
    table: &Table,
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<Array2<T>> {
    let problem = Problem::around(context, table, Weights::default(), metric, centres)?;
    let (count, columns) = centres.dim();
    let exact = Centres::new(&problem, buffer::copy(centres)?)?;
    let packed = match table.is_sparse() {
        false if table.rows() > FEW_ROWS => Some(Packed::from_block(&Block::<f64>::of(
            &centres.into(),
            &(0..count),
            &problem.frame,
        )?)?),
        _ => None,
    };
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
                let least =
                    block.norms.get(position).map_or(f64::INFINITY, |norm| cancelled * norm);
                for (label, (out, &squared)) in out[position * count..][..count]
                    .iter_mut()
                    .zip(&squares[position * stride..])
                    .enumerate()
                {
                    let squared =
                        if squared > least { squared } else { exact.distance(row, label) };
                    *out = T::of(match metric {
                        Metric::Euclidean => squared.sqrt() / problem.frame.scale(),
                        Metric::Cosine => problem.cost(rows.start + position, squared),
                    });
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
