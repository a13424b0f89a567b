//! The leading eigenpairs of a positive semi-definite operator, by restarted block Lanczos.

use ndarray::{Array2, ArrayView2, ArrayViewMut2, s};

use super::eigh::{Spectrum, eigh};
use super::gemm::{multiply, multiply_in_place, subtract_product};
use super::gram_schmidt::orthonormalise;
use crate::runtime::{Random, buffer};
use crate::{Context, Error, Result};

const BLOCK: usize = 16;
const MOST_STEPS: usize = 5000;
/// Residuals below this share of the largest eigenvalue are rounding.
const FLOOR: f64 = 1e-15;

/// Applies the operator to each row.
pub type Operator<'a> = &'a dyn Fn(ArrayView2<f64>) -> Result<Array2<f64>>;

#[derive(Clone, Copy)]
pub struct Lanczos {
    pub size: usize,
    pub wanted: usize,
    /// A pair has converged when its residual is at most this share of its eigenvalue.
    pub tolerance: f64,
    /// Multiply-adds in one application to one vector: sets how often convergence is worth testing.
    pub cost: usize,
    /// Convergence is not tested on fewer vectors than this.
    pub least_basis: usize,
    pub seed: u64,
}

impl Lanczos {
    pub fn solve(&self, context: &Context, operator: Operator) -> Result<Spectrum> {
        let found = self.solve_in_blocks(context, operator, BLOCK)?;
        // A block finds no more copies of one eigenvalue than it has vectors.
        let repeats = |run: &[f64]| {
            run[BLOCK - 1] > FLOOR * found.values[0]
                && run[0] <= run[BLOCK - 1] * (1.0 + 100.0 * self.tolerance)
        };
        if self.wanted > BLOCK && found.values.windows(BLOCK).any(repeats) {
            return self.solve_in_blocks(context, operator, self.wanted);
        }
        Ok(found)
    }

    fn solve_in_blocks(
        &self,
        context: &Context,
        operator: Operator,
        block: usize,
    ) -> Result<Spectrum> {
        let (size, wanted, mut random) = (self.size, self.wanted, Random::new(self.seed));
        let capacity = (5 * wanted + 12 * block).min(size);
        let mut basis = buffer::matrix::<f64>((capacity + 2 * block).min(size), size)?;
        let mut projected = buffer::matrix::<f64>(basis.nrows(), basis.nrows())?;
        let mut newest = 0..block.min(size);
        touch(context, basis.slice_mut(s![..self.least_basis.min(capacity), ..]))?;
        orthonormalise(context, &mut basis, newest.clone(), &mut random)?;
        // The first vector that images overlap: the previous block's, except after a restart.
        // `orthonormalise` removes the rounding that lies along earlier ones.
        let mut coupled = 0;
        let mut unchecked_work = 0;
        for step in 0..MOST_STEPS {
            let end = newest.end;
            let mut images = operator(basis.slice(s![newest.clone(), ..]))?;
            let recent = basis.slice(s![coupled..end, ..]);
            let overlaps = multiply(context, images.view(), recent.t())?;
            if overlaps.iter().any(|value| !value.is_finite()) {
                return Err(Error::Overflow("the variances"));
            }
            projected.slice_mut(s![newest.clone(), coupled..end]).assign(&overlaps);
            projected.slice_mut(s![coupled..end, newest.clone()]).assign(&overlaps.t());
            subtract_product(context, images.view_mut(), overlaps.view(), recent)?;
            coupled = newest.start;

            let mut next = end..size.min(end + block);
            basis.slice_mut(s![next.clone(), ..]).assign(&images.slice(s![..next.len(), ..]));
            orthonormalise(context, &mut basis, next.clone(), &mut random)?;

            unchecked_work += block * (self.cost + 4 * size * end);
            let (complete, full) = (next.is_empty(), end >= capacity);
            let due = end >= wanted.max(self.least_basis) && unchecked_work >= 16 * end.pow(3);
            if complete || full || due {
                unchecked_work = 0;
                let ritz = eigh(context, buffer::copy(projected.slice(s![..end, ..end]))?)?;
                let coupling =
                    multiply(context, images.view(), basis.slice(s![next.clone(), ..]).t())?;
                let residuals = multiply(
                    context,
                    ritz.vectors.slice(s![..wanted, newest.clone()]),
                    coupling.view(),
                )?;
                let converged = (residuals.rows().into_iter().zip(&ritz.values))
                    .filter(|(residual, value)| {
                        residual.dot(residual).sqrt()
                            <= (self.tolerance * **value).max(FLOOR * ritz.values[0])
                    })
                    .count();
                context.report("components", converged, wanted);
                let combine = |count, basis: &mut Array2<f64>| {
                    let mixture = ritz.vectors.slice(s![..count, ..]);
                    multiply_in_place(context, mixture, basis.slice_mut(s![..end, ..]))
                };
                if complete || (converged == wanted && step > 0) {
                    combine(wanted, &mut basis)?;
                    let values = ritz.values[..wanted].to_vec();
                    return Ok(Spectrum { vectors: first_rows(basis, wanted), values });
                }
                if full && basis.nrows() < size {
                    // Restart from the best vectors so far, followed by the block that was next.
                    let kept = 2 * wanted + block;
                    combine(kept, &mut basis)?;
                    let following = next.start * size..next.end * size;
                    buffer::flat_mut(&mut basis).copy_within(following, kept * size);
                    next = kept..kept + next.len();
                    coupled = 0;
                    projected.fill(0.0);
                    (0..kept).for_each(|index| projected[(index, index)] = ritz.values[index]);
                }
            }
            newest = next;
        }
        Err(Error::NoConvergence("the iterative solver"))
    }
}

/// Has all threads fault in zeros that one would otherwise wait for, a block at a time.
fn touch(context: &Context, zeros: ArrayViewMut2<f64>) -> Result<()> {
    const PAGE: usize = 4096 / size_of::<f64>();
    context.for_each(zeros.into_slice().expect("row-major").chunks_mut(1024 * PAGE), |piece| {
        piece.iter_mut().step_by(PAGE).for_each(|value| *value = 0.0);
        Ok(())
    })
}

/// Gives back the memory of the other rows.
fn first_rows(matrix: Array2<f64>, count: usize) -> Array2<f64> {
    let (columns, (mut values, _)) = (matrix.ncols(), matrix.into_raw_vec_and_offset());
    values.truncate(count * columns);
    values.shrink_to_fit();
    Array2::from_shape_vec((count, columns), values).expect("the length is the product")
}

/// The `wanted` leading eigenpairs of a positive semi-definite matrix, to rounding.
pub fn leading_eigh(context: &Context, matrix: Array2<f64>, wanted: usize) -> Result<Spectrum> {
    let size = matrix.nrows();
    if size < context.tuning.lanczos_least_size
        || context.tuning.lanczos_size_per_pair * wanted > size
    {
        return eigh(context, matrix)?.leading(wanted);
    }
    let lanczos =
        Lanczos { size, wanted, tolerance: 1e-12, cost: size * size, least_basis: 0, seed: 0 };
    lanczos.solve(context, &|vectors| multiply(context, vectors, matrix.view()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap, tuned};

    fn leading_of_diagonal(diagonal: &[f64], wanted: usize) -> Vec<f64> {
        let lanczos = Lanczos {
            size: diagonal.len(),
            wanted,
            tolerance: 1e-9,
            cost: 1 << 30,
            least_basis: 0,
            seed: 1,
        };
        let operator = |vectors: ArrayView2<f64>| Ok(&vectors * &ndarray::aview1(diagonal));
        lanczos.solve(&Context::serial(), &operator).unwrap().values
    }

    #[test]
    fn leading_pairs_match_the_whole_decomposition() {
        let data = cloud(90, 60, 9);
        let [iterated, whole] = [0, usize::MAX].map(|size| {
            let context = tuned(2, |tuning| tuning.lanczos_least_size = size);
            leading_eigh(&context, data.t().dot(&data), 4).unwrap()
        });
        let overlaps = iterated.vectors.dot(&whole.vectors.t()).abs();
        assert!(largest_gap(&overlaps, &Array2::eye(4)) < 1e-9);
    }

    #[test]
    fn finds_crowded_repeated_and_zero_eigenvalues() {
        let crowded: Vec<f64> = (0..900).map(|i| 2.0 - f64::from(i) / 900.0).collect();
        let repeated: Vec<f64> =
            (0..500).map(|i| if i < 40 { 3.0 } else { 1.0 / f64::from(i) }).collect();
        let low_rank: Vec<f64> = (0..300).map(|i| f64::from(3 - i).max(0.0)).collect();
        for (diagonal, wanted) in
            [(&crowded[..], 5), (&repeated, 45), (&low_rank, 20), (&crowded[..21], 21)]
        {
            for (found, expected) in leading_of_diagonal(diagonal, wanted).iter().zip(diagonal) {
                assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
            }
        }
    }
}
