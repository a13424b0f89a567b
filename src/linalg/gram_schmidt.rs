//! Orthonormal bases, by Gram-Schmidt with reorthogonalisation.

use std::ops::Range;

use ndarray::{Array2, Axis, s};

use super::gemm::multiply;
use crate::runtime::Random;
use crate::simd::{add_scaled, sum_pairs, with_simd};
use crate::{Context, Result};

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
    for start in rows.clone().step_by(GROUP) {
        let (done, mut group) =
            vectors.slice_mut(s![..rows.end.min(start + GROUP), ..]).split_at(Axis(0), start);
        // A sweep that removes most of a row leaves rounding behind, so sweep until none does.
        loop {
            let before: Vec<f64> =
                group.rows().into_iter().map(|row| row.dot(&row).sqrt()).collect();
            let overlaps = multiply(context, group.view(), done.t())?;
            group -= &multiply(context, overlaps.view(), done.view())?;
            let values = group.as_slice_mut().expect("row-major");
            if with_simd!(|_| gram_schmidt(values, length, &before, random)) {
                break;
            }
        }
    }
    Ok(())
}

/// One sweep over a few rows. Returns whether every row kept most of its length from `before`.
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
