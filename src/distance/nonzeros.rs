//! Inner products of dense rows that are largely zeros, such as pixels, counts and indicators.
//!
//! The tile shares each load among six rows, so it can skip nothing. Here one row meets a panel of
//! twelve vectors, and a bit mask leads it from one nonzero to the next.

use std::ops::Range;
use std::slice::ChunksMut;

use super::block::Block;
use super::tile::Packed;
use crate::Real;
use crate::runtime::{buffer, spans};
use crate::simd::{Isa, Lanes, with_simd};

/// Vectors in a panel. Their sums fill twelve of AVX2's sixteen registers.
pub const PANEL_VECTORS: usize = 12;
/// A panel is taken in segments of at most this size, which stay in the first-level cache.
const SEGMENT_BYTES: usize = 24 << 10;
/// How much of the next segment each row starts loading.
const AHEAD_BYTES: usize = 512;

/// As [`fill`](super::fill) with [`Product`](super::Product), for points in panels of
/// [`PANEL_VECTORS`]. The places of the padding may be left as they were.
pub fn fill_by_nonzeros<P: Real>(block: &Block<P>, points: &Packed<P>, out: &mut [P]) {
    with_simd!(|simd| multiply(simd, block, points, out));
}

#[inline(always)]
fn multiply<S: Isa, P: Real>(simd: S, block: &Block<P>, points: &Packed<P>, out: &mut [P]) {
    let (lanes, rows, columns) = (Lanes::<S, P>::COUNT, block.rows(), block.columns);
    let width = PANEL_VECTORS * lanes;
    let depth = (SEGMENT_BYTES / (width * size_of::<P>())).min(u64::BITS as usize);
    assert!(points.width == width && points.columns == columns);
    let mut masks = vec![0; columns.div_ceil(depth) * rows];
    for row in 0..rows {
        for (segment, values) in block.row(row).chunks(depth).enumerate() {
            masks[segment * rows + row] = nonzero_bits(simd, values);
        }
    }
    for panel in spans(points.count, width) {
        for (columns, masks) in spans(columns, depth).zip(masks.chunks_exact(rows)) {
            let lines = &points.values[panel.start * block.columns + columns.start * width..];
            let segment = Segment { block, columns, masks, lines };
            let out = out[panel.start..].chunks_mut(points.padded());
            match panel.len().div_ceil(lanes) {
                ..=4 => segment.add_to::<S, 4>(simd, out),
                5..=8 => segment.add_to::<S, 8>(simd, out),
                _ => segment.add_to::<S, PANEL_VECTORS>(simd, out),
            }
        }
    }
}

/// NaN counts as nonzero, so that it reaches the products.
#[inline(always)]
fn nonzero_bits<S: Isa, P: Real>(simd: S, values: &[P]) -> u64 {
    let (lanes, zero, mut bits) = (Lanes::<S, P>::COUNT, Lanes::splat(simd, P::zero()), 0);
    for (index, vector) in values.chunks_exact(lanes).enumerate() {
        let zeros = u64::from(Lanes::load(simd, vector).abs().at_most(zero));
        bits |= (zeros ^ ((1 << lanes) - 1)) << (index * lanes);
    }
    bits
}

/// Some of a block's columns, and one panel's line for each.
struct Segment<'a, P> {
    block: &'a Block<P>,
    columns: Range<usize>,
    masks: &'a [u64],
    /// These run on into the next segment's.
    lines: &'a [P],
}

impl<P: Real> Segment<'_, P> {
    #[inline(always)]
    fn add_to<S: Isa, const VECTORS: usize>(self, simd: S, out: ChunksMut<P>) {
        let (lanes, width) = (Lanes::<S, P>::COUNT, PANEL_VECTORS * Lanes::<S, P>::COUNT);
        let (lines, coming) = self.lines.split_at(self.columns.len() * width);
        let mut coming =
            coming.chunks_exact(AHEAD_BYTES / size_of::<P>()).take(SEGMENT_BYTES / AHEAD_BYTES);
        let within = u64::MAX >> (u64::BITS as usize - self.columns.len());
        for (row, (mask, out)) in self.masks.iter().zip(out).enumerate() {
            if let Some(coming) = coming.next() {
                buffer::prefetch(coming);
            }
            let (values, out) =
                (&self.block.row(row)[self.columns.clone()], &mut out[..VECTORS * lanes]);
            let (mut mask, mut totals) = (mask & within, [Lanes::splat(simd, P::zero()); VECTORS]);
            if self.columns.start > 0 {
                for (vector, total) in totals.iter_mut().enumerate() {
                    *total = Lanes::load(simd, &out[vector * lanes..]);
                }
            }
            while mask != 0 {
                let column = mask.trailing_zeros() as usize;
                mask &= mask - 1;
                let line = column * width..(column + 1) * width;
                // SAFETY: `within` leaves only bits for the columns, to which both were cut.
                let (value, line) =
                    unsafe { (*values.get_unchecked(column), lines.get_unchecked(line)) };
                let value = Lanes::splat(simd, value);
                for (vector, total) in totals.iter_mut().enumerate() {
                    *total = value.mul_add(Lanes::load(simd, &line[vector * lanes..]), *total);
                }
            }
            for (vector, total) in totals.into_iter().enumerate() {
                total.store(&mut out[vector * lanes..]);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Frame;
    use crate::simd::lane_count;
    use crate::testing::{Thinned, cloud};
    use ndarray::Array2;

    fn products<P: Real>(rows: &Array2<f64>, points: &Array2<f64>) -> Array2<f64> {
        let frame = Frame::uniform(vec![0.0; rows.ncols()], 1.0);
        let block = Block::<P>::of(&rows.view().into(), &(0..rows.nrows()), &frame).unwrap();
        let all: Vec<u32> = (0..points.nrows() as u32).collect();
        let packed = Packed::in_panels(&points.view().into(), &all, &frame, PANEL_VECTORS).unwrap();
        let mut out = Array2::from_elem((rows.nrows(), packed.padded()), P::infinity());
        fill_by_nonzeros(&block, &packed, buffer::flat_mut(&mut out));
        out.slice(ndarray::s![.., ..points.nrows()]).mapv(Real::wide)
    }

    fn check<P: Real>(tolerance: f64) {
        for (rows, columns, vectors) in [(1, 1, 1), (7, 64, 5), (13, 65, 12), (30, 203, 33)] {
            let count = vectors * lane_count::<P>() - usize::from(vectors > 1);
            let mut data = Thinned::new(&cloud(rows, columns, 3), 2.0).dense;
            data.row_mut(rows / 2).fill(-0.0);
            data.row_mut(0).fill(1.5);
            let points = cloud(count, columns, 2);
            let gaps = (products::<P>(&data, &points) - data.dot(&points.t())).abs();
            let sizes = data.abs().dot(&points.abs().t());
            assert!(gaps.iter().zip(&sizes).all(|(gap, size)| *gap <= tolerance * size));
            data[(rows - 1, columns - 1)] = f64::NAN;
            assert!(products::<P>(&data, &points).row(rows - 1).iter().all(|x| x.is_nan()));
        }
    }

    #[test]
    fn products_match_ndarray_and_carry_nan() {
        check::<f32>(1e-6);
        check::<f64>(1e-14);
    }
}
