//! The tile's inner products for points that fit one panel, from rows that are read where they lie.
//!
//! Each value is then used once, so staging it would cost as much as the product, and the wait for
//! memory would overlap neither.

use super::block::TILE_ROWS;
use super::tile::Packed;
use crate::Real;
use crate::runtime::buffer;
use crate::simd::{Isa, Lanes, with_simd};

/// How far ahead rows are asked for, at least.
const AHEAD_BYTES: usize = 4096;

/// Writes the products of each row less `origin` to `out`, [`Packed::padded`] for each. `values`
/// holds the rows end to end.
pub fn fill_in_place<P: Real>(values: &[P], origin: &[P], points: &Packed<P>, out: &mut [P]) {
    with_simd!(|simd| multiply(simd, values, origin, points, out));
}

#[inline(always)]
fn multiply<S: Isa, P: Real>(
    simd: S,
    values: &[P],
    origin: &[P],
    points: &Packed<P>,
    out: &mut [P],
) {
    let (lanes, columns) = (Lanes::<S, P>::COUNT, origin.len());
    assert!(points.padded() == 2 * lanes && points.columns == columns);
    let (count, tile) = (values.len() / columns, TILE_ROWS * columns);
    let ahead = tile.max(AHEAD_BYTES / size_of::<P>());
    for (index, out) in out[..count * 2 * lanes].chunks_mut(TILE_ROWS * 2 * lanes).enumerate() {
        // A short last tile repeats its final row.
        let mut rows = [&[][..]; TILE_ROWS];
        for (offset, row) in rows.iter_mut().enumerate() {
            *row = &values[(index * TILE_ROWS + offset).min(count - 1) * columns..][..columns];
        }
        let coming = values.as_ptr().wrapping_add(index * tile + ahead);
        let mut totals = [[Lanes::splat(simd, P::zero()); 2]; TILE_ROWS];
        for (column, pair) in (0..columns).zip(points.values.chunks_exact(2 * lanes)) {
            buffer::prefetch_at(coming.wrapping_add(column * TILE_ROWS));
            let (left, right) = (Lanes::load(simd, pair), Lanes::load(simd, &pair[lanes..]));
            let origin = Lanes::splat(simd, origin[column]);
            for (row, totals) in rows.iter().zip(&mut totals) {
                // SAFETY: each row was cut to `columns` values above.
                let value = Lanes::splat(simd, unsafe { *row.get_unchecked(column) }) - origin;
                *totals = [value.mul_add(left, totals[0]), value.mul_add(right, totals[1])];
            }
        }
        for (row, totals) in totals.into_iter().enumerate() {
            if let Some(out) = out.get_mut(2 * row * lanes..2 * (row + 1) * lanes) {
                totals[0].store(out);
                totals[1].store(&mut out[lanes..]);
            }
        }
    }
}
