//! Rows against centres that stay where they are.

use ndarray::{Array2, ArrayView2};

use super::centres::{Centres, FEW_ROWS};
use super::judge::Nearest;
use super::search::{Search, piece_rows};
use super::space::Space;
use super::sums::Sums;
use super::{Metric, Solution};
use crate::linalg::buffer;
use crate::linalg::simd::with_simd;
use crate::linalg::tile::{Block, Packed, SquaredByProduct, fill};
use crate::runtime::spans;
use crate::{Context, Real, Result, Table, Weights};

/// `pick` of each row's nearest centre.
pub(super) fn nearest<T: Real, O: bytemuck::Pod + Send>(
    context: &Context,
    space: &Space<T>,
    centres: &Centres,
    pick: impl Fn(Nearest) -> O + Sync,
) -> Result<Vec<O>> {
    let (mut outputs, size) =
        (buffer::zeros(space.table.rows())?, piece_rows(context, space, centres));
    context.map_with(
        outputs.chunks_mut(size).enumerate(),
        || Search::new(space, centres),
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

pub(super) fn labels_in<T: Real>(
    context: &Context,
    space: &Space<T>,
    centres: &Centres,
) -> Result<Vec<u32>> {
    nearest(context, space, centres, |nearest| nearest.label)
}

impl Solution {
    pub(super) fn new<T: Real>(
        context: &Context,
        space: &Space<T>,
        centres: Array2<f64>,
        labels: Vec<u32>,
        iterations: usize,
    ) -> Result<Self> {
        let distances = space.distances(
            context,
            &centres,
            #[inline(always)]
            |row| labels[row] as usize,
        )?;
        let error = space.weighted(&distances).sum();
        Ok(Self { centres, labels, distances, error, iterations })
    }
}

pub(super) fn solution<T: Real>(
    context: &Context,
    space: &Space<T>,
    centres: Array2<f64>,
    iterations: usize,
) -> Result<Solution> {
    let centres = Centres::new(space, centres)?;
    let labels = labels_in(context, space, &centres)?;
    Solution::new(context, space, centres.exact, labels, iterations)
}

fn prepared<'a, T: Real>(
    context: &Context,
    table: &Table<'a, T>,
    weights: Weights<'a>,
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<Space<'a, T>> {
    let mut space = Space::around(context, table, weights, metric, centres)?;
    space.project(context, centres.nrows())?;
    Ok(space)
}

/// Each row's nearest centre. The lowest label wins a tie.
pub fn labels<T: Real>(
    context: &Context,
    table: &Table<T>,
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<Vec<u32>> {
    let space = prepared(context, table, Weights::default(), centres, metric)?;
    labels_in(context, &space, &Centres::new(&space, buffer::copy(centres)?)?)
}

/// Each row's nearest centre and its cost there: the squared distance, or one minus the cosine.
pub fn costs<T: Real>(
    context: &Context,
    table: &Table<T>,
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<(Vec<u32>, Vec<f64>)> {
    let space = prepared(context, table, Weights::default(), centres, metric)?;
    let found = solution(context, &space, buffer::copy(centres)?, 0)?;
    Ok((found.labels, space.costs(found.distances)))
}

/// What one block of rows contributes to a step of Lloyd's iteration.
pub struct Totals {
    /// The mean of the rows nearest each centre, or the centre itself if there are none.
    pub means: Array2<f64>,
    pub weights: Vec<f64>,
    pub inertia: f64,
}

pub fn totals<T: Real>(
    context: &Context,
    table: &Table<T>,
    weights: Weights,
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<Totals> {
    let space = prepared(context, table, weights, centres, metric)?;
    let Solution { centres: mut means, labels, distances, .. } =
        solution(context, &space, buffer::copy(centres)?, 0)?;
    let sums = Sums::of(context, &space, &labels, centres.nrows())?;
    for (label, mean) in buffer::flat_mut(&mut means).chunks_exact_mut(table.columns()).enumerate()
    {
        sums.mean(&space, label, mean);
    }
    Ok(Totals {
        means,
        weights: sums.tallies.iter().map(|tally| tally.weight).collect(),
        inertia: space.inertia(distances)?,
    })
}

/// Every row's distance to every centre: Euclidean, or one minus the cosine.
pub fn distances<T: Real>(
    context: &Context,
    table: &Table<T>,
    centres: ArrayView2<f64>,
    metric: Metric,
) -> Result<Array2<T>> {
    let space = Space::around(context, table, Weights::default(), metric, centres)?;
    let (count, columns) = centres.dim();
    let exact = Centres::new(&space, buffer::copy(centres)?)?;
    let packed = match table.sparse() {
        None if table.rows() > FEW_ROWS => Some(Packed::from_block(&Block::<f64>::of(
            &centres.into(),
            &(0..count),
            &space.frame,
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
            block.stage(&space.table, &rows, &space.frame);
            fill(SquaredByProduct, block, packed, squares);
        }
        with_simd!(|_| space.table.visit(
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
                        Metric::Euclidean => squared.sqrt() / space.frame.scale(),
                        Metric::Cosine => space.cost(rows.start + position, squared),
                    });
                }
            }
        ));
        if out.iter().all(|value| value.is_finite()) {
            Ok(())
        } else {
            Err(table.blame(context, "the distances"))
        }
    })?;
    Ok(out)
}
