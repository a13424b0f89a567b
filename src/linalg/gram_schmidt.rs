//! Orthonormal bases, by block Gram-Schmidt with reorthogonalisation.

use std::ops::Range;

use ndarray::{Array2, ArrayView2, Axis, aview1, s};

use super::gemm::{multiply, multiply_in_place, subtract_product};
use crate::runtime::{Random, split};
use crate::simd::{add_scaled, sum_pairs, with_simd};
use crate::{Context, Result};

/// A sweep magnifies rounding by about its [`Sweep::gain`]. Up to this gain, one sweep is enough.
const SETTLED_GAIN: f64 = 100.0;
/// Beyond this gain, the rows are too nearly dependent for Cholesky QR.
const MOST_GAIN: f64 = 1e10;
const PIECE_VALUES: usize = 1 << 14;

/// Makes some rows orthonormal, given that those before are. A row that depends on
/// earlier ones is replaced by a random direction.
pub fn orthonormalise(
    context: &Context,
    vectors: &mut Array2<f64>,
    rows: Range<usize>,
    random: &mut Random,
) -> Result<()> {
    const GROUP: usize = 32;
    let length = vectors.ncols();
    for Range { start, end } in split(rows, GROUP) {
        let (done, mut group) = vectors.slice_mut(s![..end, ..]).split_at(Axis(0), start);
        // A sweep that removes most of a row leaves rounding behind, so sweep until none does.
        loop {
            let bands = group.axis_chunks_iter(Axis(0), PIECE_VALUES.div_ceil(length));
            let lengths = |band: ArrayView2<f64>| {
                Ok(band.rows().into_iter().map(|row| row.dot(&row).sqrt()).collect::<Vec<_>>())
            };
            let before = context.map(bands, lengths)?.concat();
            let overlaps = multiply(context, group.view(), done.t())?;
            subtract_product(context, group.view_mut(), overlaps.view(), done.view())?;
            let settled = match Sweep::of(&multiply(context, group.view(), group.t())?, &before) {
                Some(sweep) => {
                    multiply_in_place(context, sweep.mixture.view(), group.view_mut())?;
                    sweep.gain <= SETTLED_GAIN
                }
                None => {
                    let values = group.as_slice_mut().expect("row-major");
                    with_simd!(|_| gram_schmidt(values, length, &before, random))
                }
            };
            if settled {
                break;
            }
        }
    }
    Ok(())
}

/// A sweep by Cholesky QR. It is one matrix product, which threads can share.
struct Sweep {
    /// The inverse Cholesky factor: each new row as a combination of the old ones.
    mixture: Array2<f64>,
    /// The largest squared norm of a row of `mixture`, with each column scaled by the length that
    /// its old row had `before`.
    gain: f64,
}

impl Sweep {
    /// From the rows' inner products, unless they are nearly dependent.
    fn of(products: &Array2<f64>, before: &[f64]) -> Option<Self> {
        let (mut mixture, mut gain) = (Array2::<f64>::eye(before.len()), 0.0);
        for index in 0..before.len() {
            let (earlier, mut rest) = mixture.view_mut().split_at(Axis(0), index);
            let (mut row, mut square) = (rest.row_mut(0), products[(index, index)]);
            for other in earlier.rows() {
                let overlap = other.dot(&products.row(index));
                row.scaled_add(-overlap, &other);
                square -= overlap * overlap;
            }
            row /= square.sqrt();
            let parts = (&row * &aview1(before)).pow2().sum();
            if !(parts <= MOST_GAIN) {
                return None;
            }
            gain = parts.max(gain);
        }
        Some(Self { mixture, gain })
    }
}

/// One sweep, row by row. Returns whether every row kept most of its length from `before`.
#[inline(always)]
fn gram_schmidt(values: &mut [f64], length: usize, before: &[f64], random: &mut Random) -> bool {
    let mut settled = true;
    for (index, &before) in before.iter().enumerate() {
        let (earlier, rest) = values.split_at_mut(index * length);
        let row = &mut rest[..length];
        for other in earlier.chunks_exact(length) {
            add_scaled(row, other, -sum_pairs(row, other, |a, b| a * b));
        }
        let mut after = sum_pairs(row, row, |a, b| a * b).sqrt();
        settled &= after > 0.1 * before;
        if !(after > 1e-14 * before) {
            row.fill_with(|| random.uniform() - 0.5);
            after = sum_pairs(row, row, |a, b| a * b).sqrt();
        }
        row.iter_mut().for_each(|value| *value /= after);
    }
    settled
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap};

    #[test]
    fn dependent_rows_become_an_orthonormal_basis() {
        let mut vectors = cloud(70, 3, 1).dot(&cloud(3, 70, 1));
        orthonormalise(&Context::serial(), &mut vectors, 0..70, &mut Random::new(0)).unwrap();
        assert!(largest_gap(&vectors.dot(&vectors.t()), &Array2::eye(70)) < 1e-13);
    }
}
