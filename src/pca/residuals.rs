//! Each row's squared distance from the subspace of the components.

use ndarray::{Array2, ArrayView2, ArrayViewMut2};

use super::project::PIECE_WORK;
use crate::data::{Frame, Row, UsedColumns, each_row};
use crate::linalg::{Mixture, add_inner_products};
use crate::runtime::buffer;
use crate::simd::{add_scaled, sum_pairs, with_simd};
use crate::{Context, Result, Table};

/// A difference below this share of its terms has lost too many digits.
const CANCELLED: f64 = 1e-3;
/// A block of rows shares one pass over the axes. It has at most so many rows, and so many values.
const BLOCK_ROWS: usize = 16;
const BLOCK_VALUES: usize = 400_000;
/// With fewer axes or columns, one row at a time is quicker.
const LEAST_TILED_AXES: usize = 4;
const LEAST_TILED_COLUMNS: usize = 32;

/// The squared distance of each row of `(X - means) / scales` from the span of the orthonormal
/// `axes`. A small one is measured on the residual vector, since `|x|² - |scores|²` would cancel.
pub fn squared_residuals(
    context: &Context,
    table: &Table,
    means: &[f64],
    scales: &[f64],
    axes: ArrayView2<f64>,
) -> Result<Vec<f64>> {
    table.check_columns([axes.ncols(), means.len(), scales.len()])?;
    let is_needed = |at: usize| means[at] != 0.0 || axes.column(at).iter().any(|&x| x != 0.0);
    let (used, shortcut) = (UsedColumns::of(table, is_needed)?, table.is_wide_and_sparse());
    let (origin, scales) = (used.pick(means, 0.0)?, used.pick(scales, 1.0)?);
    let scales = buffer::collect(scales.iter().map(|scale| scale.recip()))?;
    let frame = Frame::new(buffer::to_vec(&origin)?, scales)?;
    let mut axes = used.pick_columns(axes)?;
    if !axes.is_standard_layout() {
        axes = buffer::copy(axes.view())?.into();
    }
    used.run(context, |table| measure(context, table, &frame, axes.view(), shortcut))
}

fn flat<'a>(axes: ArrayView2<'a, f64>) -> &'a [f64] {
    axes.to_slice().expect("row-major")
}

fn measure(
    context: &Context,
    table: &Table,
    frame: &Frame,
    axes: ArrayView2<f64>,
    shortcut: bool,
) -> Result<Vec<f64>> {
    let columns = table.columns();
    let empty = shortcut.then(|| EmptyRow::new(frame, axes)).transpose()?;
    let most = PIECE_WORK.div_ceil(columns * (axes.nrows() + 4));
    let tiled = axes.nrows() >= LEAST_TILED_AXES && columns >= LEAST_TILED_COLUMNS;
    let block_rows =
        if tiled { (BLOCK_VALUES / columns).clamp(1, BLOCK_ROWS).min(table.rows()) } else { 1 };
    let size = context.share(table.rows(), most.div_ceil(16)..=most).next_multiple_of(block_rows);
    let mut lengths = buffer::zeros::<f64>(table.rows())?;
    let scratch = || buffer::zeros::<f64>(block_rows * columns);
    context.map_with(buffer::pieces(&mut lengths, size), scratch, |block, (rows, lengths)| {
        let mut waiting = Vec::new();
        each_row!(table, &rows, |position, row| {
            if let Some(length) = empty.as_ref().and_then(|it| it.residual_of(row, frame, axes)) {
                lengths[position] = length;
                return;
            }
            let residual = &mut block[waiting.len() * columns..][..columns];
            row.stage(frame, residual);
            if !tiled {
                let whole = sum_pairs(residual, residual, |a, b| a * b);
                lengths[position] = take_off(residual, axes, whole);
                return;
            }
            waiting.push(position);
            if waiting.len() == block_rows {
                measure_block(block, axes, &mut waiting, lengths);
            }
        });
        if !waiting.is_empty() {
            measure_block(block, axes, &mut waiting, lengths);
        }
        Ok(())
    })?;
    table.check_result(context, &lengths, "the residuals").map(|()| lengths)
}

/// Projects the axes out of a row of this squared length, and returns the residual's. If nearly all
/// of the row goes, as with one huge column, rounding is left along the axes, so it projects again.
#[inline(always)]
fn take_off(row: &mut [f64], axes: ArrayView2<f64>, mut length: f64) -> f64 {
    loop {
        for axis in flat(axes).chunks_exact(row.len()) {
            let score = sum_pairs(row, axis, |a, b| a * b);
            add_scaled(row, axis, -score);
        }
        let before = std::mem::replace(&mut length, sum_pairs(row, row, |a, b| a * b));
        if !(length < f64::EPSILON * before) {
            return length;
        }
    }
}

/// Projects the axes out of the staged rows, and writes their squared lengths at their positions.
#[inline(never)]
fn measure_block(
    block: &mut [f64],
    axes: ArrayView2<f64>,
    positions: &mut Vec<usize>,
    lengths: &mut [f64],
) {
    let mut rows = ArrayViewMut2::from_shape((positions.len(), axes.ncols()), &mut *block)
        .expect("the block holds them");
    let mut scores = Array2::zeros((rows.nrows(), axes.nrows()));
    add_inner_products(scores.view_mut(), rows.view(), axes);
    Mixture::new(scores.view(), -1.0).add_to(rows.view_mut(), axes);
    let rests = block.chunks_exact_mut(axes.ncols()).zip(scores.rows());
    with_simd!(|_| for (position, (rest, scores)) in positions.drain(..).zip(rests) {
        let length = sum_pairs(rest, rest, |a, b| a * b);
        let is_rough = length < f64::EPSILON * scores.dot(&scores);
        lengths[position] = if is_rough { take_off(rest, axes, length) } else { length };
    });
}

/// A row of zeros once it is centred and scaled. A sparse row differs from it in a few columns.
struct EmptyRow {
    values: Vec<f64>,
    squared_length: f64,
    scores: Vec<f64>,
}

impl EmptyRow {
    fn new(frame: &Frame, axes: ArrayView2<f64>) -> Result<Self> {
        let values = frame.origin().iter().zip(frame.scales()).map(|(mean, by)| -mean * by);
        let values = buffer::collect(values)?;
        let product = |other: &[f64]| sum_pairs(&values, other, |a, b| a * b);
        let scores = buffer::collect(flat(axes).chunks_exact(values.len()).map(product))?;
        Ok(Self { squared_length: product(&values), scores, values })
    }

    /// By Pythagoras, from the row's stored values alone; `None` if that cancels.
    fn residual_of(&self, row: Row, frame: &Frame, axes: ArrayView2<f64>) -> Option<f64> {
        let (mut left, mut terms) = (self.squared_length, self.squared_length);
        row.for_each_stored(|column, value| {
            let step = value * frame.scales()[column];
            left += step * (step + 2.0 * self.values[column]);
            terms += step * step;
        });
        for (axis, mut score) in axes.rows().into_iter().zip(self.scores.iter().copied()) {
            row.for_each_stored(|column, value| {
                score += value * frame.scales()[column] * axis[column]
            });
            left -= score * score;
        }
        (left > CANCELLED * terms).then_some(left)
    }
}
