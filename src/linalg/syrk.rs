//! SYRK: the triangular product `AᵀA` of a matrix that streams by in blocks.
//!
//! A block is packed as it is made, and each tile's sums move to float64 as they leave the
//! registers. A general product would do neither.

use std::ops::Range;

use ndarray::Array2;

use super::partials::{add_partials, parts};
use super::streamed::Streamed;
use crate::runtime::{Aligned, buffer, spans, split};
use crate::search::TILE_ROWS;
use crate::simd::{Isa, Lanes, MOST_LANES, lane_count, with_simd};
use crate::{Context, Real, Result};

/// Rows in a block: two vectors of each stay in the first-level cache.
const DEPTH: usize = 256;
/// Rows of the result whose part of a block stays in the second-level cache.
const BAND: usize = 16 * TILE_ROWS;
/// Rows made at once, on their way to being packed.
const FILL_ROWS: usize = 32;
const STRIP: usize = 4 * BAND;
const BLOCK: usize = 32;

/// `AᵀA`, with each block's products in `P` and their sum in float64.
pub fn syrk<P: Real>(context: &Context, matrix: &dyn Streamed<P>) -> Result<Array2<f64>> {
    let ((rows, columns), width) = (matrix.shape(), 2 * lane_count::<P>());
    let mut total = buffer::matrix::<f64>(columns, columns)?;
    let (widest, row_parts): (_, Vec<_>) = match columns <= context.tuning.syrk_shared_columns {
        true => (columns, parts(rows, DEPTH, columns * columns / 2).collect()),
        false => (STRIP, spans(rows, rows).collect()),
    };
    // Each strip reads all the rows again, so there are only as many strips as the threads need.
    let strip = match context.width().div_ceil(row_parts.len()) {
        1 => widest,
        threads => columns.div_ceil(2 * threads).next_multiple_of(BAND).min(widest),
    };
    let strips: Vec<_> = buffer::bands(&mut total, strip).collect();
    // The widest strips go first, so that the threads finish together.
    context.for_each(strips.into_iter().rev(), |(strip, total)| {
        let corners = corners(strip.clone(), width);
        // Few, large buffers get huge pages; page faults would otherwise cost a tenth of the time.
        let size = corners.len() * TILE_ROWS * width;
        let mut partials = Aligned::zeros(row_parts.len() * size)?;
        let parts = row_parts.iter().zip(partials.chunks_mut(size));
        let scratch = || Packing::new(context, matrix, strip.clone());
        context.map_with(parts, scratch, |packing, (part, sums)| {
            packing.accumulate(part.clone(), &corners, sums)
        })?;
        let (sums, others) = partials.split_at_mut(size);
        add_partials(context, sums, &others.chunks(size).collect::<Vec<_>>())?;
        context.for_each(total.chunks_mut(BAND * columns).enumerate(), |(band, total)| {
            let tiles = corners.iter().zip(sums.chunks_exact(TILE_ROWS * width));
            for (&(top, left), tile) in tiles.filter(|((top, _), _)| top / BAND == band) {
                let rows = total[top % BAND * columns..].chunks_mut(columns);
                for (total, sums) in rows.zip(tile.chunks_exact(width)) {
                    total[left..].iter_mut().zip(sums).for_each(|(total, &sum)| *total = sum);
                }
            }
            Ok(())
        })
    })?;
    // The upper triangle is copied a block at a time, so that neither side leaves the cache.
    for rows in spans(columns, BLOCK) {
        for left in spans(rows.end, BLOCK) {
            for row in rows.clone() {
                (left.start..left.end.min(row)).for_each(|at| total[(at, row)] = total[(row, at)]);
            }
        }
    }
    Ok(total)
}

/// A tile's first row within its strip, and its first column.
type Corner = (usize, usize);

/// The tiles that cover a strip of rows up to the diagonal, in the order that suits the caches.
fn corners(strip: Range<usize>, width: usize) -> Vec<Corner> {
    let mut corners = Vec::new();
    for band in spans(strip.len(), BAND) {
        for left in (0..strip.start + band.end).step_by(width) {
            let tops =
                band.clone().step_by(TILE_ROWS).filter(|top| strip.start + top + TILE_ROWS > left);
            corners.extend(tops.map(|top| (top, left)));
        }
    }
    corners
}

/// One thread's copies of a block: as it is made, and packed for either side of the product.
struct Packing<'a, P> {
    matrix: &'a dyn Streamed<P>,
    strip: Range<usize>,
    context: &'a Context,
    made: Aligned<P>,
    down: Aligned<P>,
    across: Aligned<P>,
}

impl<'a, P: Real> Packing<'a, P> {
    fn new(context: &'a Context, matrix: &'a dyn Streamed<P>, strip: Range<usize>) -> Result<Self> {
        let made = Aligned::zeros(FILL_ROWS * matrix.shape().1 + 2 * MOST_LANES)?;
        let down = Aligned::zeros(strip.len().next_multiple_of(TILE_ROWS) * DEPTH)?;
        let across = Aligned::zeros(strip.end.next_multiple_of(2 * lane_count::<P>()) * DEPTH)?;
        Ok(Self { matrix, strip, context, made, down, across })
    }

    fn pack_block(&mut self, block: Range<usize>) {
        let (matrix, columns, first) = (self.matrix, self.matrix.shape().1, block.start);
        let (made, down, across) = (&mut self.made[..], &mut self.down[..], &mut self.across[..]);
        for span in spans(block.len(), FILL_ROWS) {
            matrix.fill(first + span.start..first + span.end, &mut made[..span.len() * columns]);
            with_simd!(|simd| {
                // A panel's width, as a constant.
                let pair = 2 * Lanes::splat(simd, P::zero()).values().len();
                pack(&made[self.strip.start..], columns, span.clone(), TILE_ROWS, down);
                pack(made, columns, span, pair, across);
            });
        }
    }

    /// Adds some rows' products to each tile's sums.
    fn accumulate(&mut self, rows: Range<usize>, tiles: &[Corner], sums: &mut [f64]) -> Result<()> {
        let width = 2 * lane_count::<P>();
        for block in split(rows, DEPTH) {
            self.context.check()?;
            let depth = block.len();
            self.pack_block(block);
            let (down, across) = (&self.down[..], &self.across[..]);
            let tiles = tiles.iter().zip(sums.chunks_exact_mut(TILE_ROWS * width));
            with_simd!(|simd| for (&(top, left), sums) in tiles {
                let down = &down[top * DEPTH..][..depth * TILE_ROWS];
                add_tile(simd, down, &across[left * DEPTH..][..depth * width], sums);
            });
        }
        Ok(())
    }
}

/// Copies rows into panels of `width` columns. The last panel's spare places take whatever follows
/// the row; their products are never read.
#[inline(always)]
fn pack<P: Real>(made: &[P], columns: usize, rows: Range<usize>, width: usize, packed: &mut [P]) {
    for (index, panel) in packed.chunks_exact_mut(DEPTH * width).enumerate() {
        let lines = panel[rows.start * width..rows.end * width].chunks_exact_mut(width);
        for (position, out) in lines.enumerate() {
            out.copy_from_slice(&made[position * columns + index * width..][..width]);
        }
    }
}

#[inline(always)]
fn add_tile<S: Isa, P: Real>(simd: S, down: &[P], across: &[P], sums: &mut [f64]) {
    let lanes = Lanes::<S, P>::COUNT;
    buffer::prefetch(sums);
    let mut totals = [[Lanes::splat(simd, P::zero()); 2]; TILE_ROWS];
    for (down, across) in down.chunks_exact(TILE_ROWS).zip(across.chunks_exact(2 * lanes)) {
        let pair = [Lanes::load(simd, across), Lanes::load(simd, &across[lanes..])];
        for (&value, totals) in down.iter().zip(&mut totals) {
            let value = Lanes::splat(simd, value);
            *totals = [value.mul_add(pair[0], totals[0]), value.mul_add(pair[1], totals[1])];
        }
    }
    let sums = &mut sums[..2 * TILE_ROWS * lanes];
    for (row, totals) in totals.into_iter().enumerate() {
        for (half, total) in totals.into_iter().enumerate() {
            let sums = &mut sums[(2 * row + half) * lanes..][..lanes];
            for (sum, value) in sums.iter_mut().zip(total.values()) {
                *sum += value.wide();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap, tuned};

    #[test]
    fn the_strips_of_many_threads_change_no_bit() {
        let a = cloud(700, 250, 2);
        let [one, many] = [1, 40].map(|threads| syrk::<f32>(&tuned(threads, |_| ()), &a).unwrap());
        assert_eq!(one, many);
    }

    #[test]
    fn matches_ndarray_by_parts_and_by_strips() {
        let context = tuned(3, |tuning| tuning.syrk_shared_columns = 100);
        for (rows, columns) in [(1, 1), (3000, 7), (500, 61), (300, STRIP + 40)] {
            let a = cloud(rows, columns, 2);
            let expected = a.t().dot(&a);
            assert!(largest_gap(&syrk::<f64>(&context, &a).unwrap(), &expected) < 1e-9);
            let single = syrk::<f32>(&context, &a).unwrap();
            assert!(largest_gap(&single, &expected) < 2e-5 * rows as f64);
        }
    }
}
