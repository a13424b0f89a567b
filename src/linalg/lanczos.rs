//! The leading eigenpairs of a positive semi-definite operator, by restarted block Lanczos.

use ndarray::{Array2, ArrayView2, s};

use super::eigh::{Spectrum, eigh};
use super::gemm::{multiply, multiply_in_place, subtract_product};
use super::gram_schmidt::orthonormalise;
use crate::runtime::{Random, buffer};
use crate::{Context, Error, Real, Result};

const MOST_STEPS: usize = 5000;
/// Residuals below this share of the largest eigenvalue are rounding.
const FLOOR: f64 = 1e-15;

/// Applies the operator to each row.
pub type Operator<'a> = &'a dyn Fn(ArrayView2<f64>) -> Result<Array2<f64>>;

#[derive(Clone, Copy)]
pub struct Lanczos {
    pub size: usize,
    pub wanted: usize,
    /// Vectors in a step. Fewer make a shorter basis, and read the operator's values more often.
    pub block: usize,
    /// A pair has converged when its residual is at most this share of its eigenvalue.
    pub tolerance: f64,
    /// A pair under this share of the largest eigenvalue need not converge: the caller finds it
    /// again.
    pub resolution: f64,
    /// Multiply-adds in one application to one vector: sets how often convergence is worth testing.
    pub cost: usize,
    /// Convergence is not tested on fewer vectors than this, nor than those wanted.
    pub least_basis: usize,
    pub seed: u64,
}

impl Lanczos {
    pub fn new(size: usize, wanted: usize, block: usize, tolerance: f64, cost: usize) -> Self {
        Self { size, wanted, block, tolerance, resolution: 0.0, cost, least_basis: 0, seed: 0 }
    }

    pub fn solve(&self, context: &Context, operator: Operator) -> Result<Spectrum> {
        let found = self.iterate(context, operator)?;
        // A block finds no more copies of one eigenvalue than it has vectors.
        let repeats = |run: &[f64]| {
            run[self.block - 1] > self.resolution.max(FLOOR) * found.values[0]
                && run[0] <= run[self.block - 1] * (1.0 + 100.0 * self.tolerance)
        };
        if self.wanted > self.block && found.values.windows(self.block).any(repeats) {
            return Self { block: self.wanted, ..*self }.iterate(context, operator);
        }
        Ok(found)
    }

    fn iterate(&self, context: &Context, operator: Operator) -> Result<Spectrum> {
        let (Self { size, wanted, block, .. }, mut random) = (*self, Random::new(self.seed));
        let capacity = (5 * wanted + 12 * block).min(size);
        let mut basis = buffer::matrix::<f64>((capacity + 2 * block).min(size), size)?;
        let mut projected = buffer::matrix::<f64>(basis.nrows(), basis.nrows())?;
        let mut newest = 0..block.min(size);
        let least_basis = self.least_basis.max(wanted).min(capacity);
        buffer::flat_mut(&mut basis)[..newest.end * size].fill_with(|| random.uniform() - 0.5);
        orthonormalise(context, &mut basis, newest.clone(), &mut random)?;
        // The newest block's images overlap the vectors from this one on: the previous block, or
        // all after a restart. `orthonormalise` removes the rounding that lies along earlier ones.
        let mut coupled = 0;
        let mut unchecked_work = 0;
        let mut forecast = Forecast::new(3 * wanted / 2 / block, self.tolerance);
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
            let room = &mut buffer::flat_mut(&mut basis)[next.start * size..next.end * size];
            copy(context, buffer::flat(&images), room)?;
            orthonormalise(context, &mut basis, next.clone(), &mut random)?;

            unchecked_work += block * (self.cost + 4 * size * end);
            let (complete, full) = (next.is_empty(), end >= capacity);
            let due =
                end >= least_basis && forecast.is_due(step, unchecked_work >= 256 * end.pow(3));
            if complete || full || due {
                unchecked_work = 0;
                let (restarts, kept) = (full && basis.nrows() < size, 2 * wanted + block);
                let ritz = eigh(context, buffer::copy(projected.slice(s![..end, ..end]))?)?;
                let following = basis.slice(s![next.clone(), ..]);
                let coupling = multiply(context, images.view(), following.t())?;
                let lasts = ritz.vectors.slice(s![..wanted, newest.clone()]);
                let residuals = multiply(context, lasts, coupling.view())?;
                let pairs = residuals.rows().into_iter().zip(&ritz.values);
                let excesses = pairs.map(|(row, value)| {
                    let allowed = (self.tolerance * value).max(FLOOR * ritz.values[0]);
                    let residual = row.dot(&row).sqrt();
                    let is_faint = *value < self.resolution * ritz.values[0];
                    if residual <= allowed || is_faint { 1.0 } else { residual / allowed }
                });
                let converged = excesses.clone().filter(|&excess| excess == 1.0).count();
                forecast.learn(step, excesses.fold(1.0, f64::max).ln());
                context.report("components", converged, wanted);
                let combine = |count, basis: &mut Array2<f64>| {
                    let mixture = ritz.vectors.slice(s![..count, ..]);
                    multiply_in_place(context, mixture, basis.slice_mut(s![..end, ..]))
                };
                if complete || (converged == wanted && step > 0) {
                    combine(wanted, &mut basis)?;
                    let values = buffer::to_vec(&ritz.values[..wanted])?;
                    return Ok(Spectrum { vectors: first_rows(basis, wanted), values });
                }
                if restarts {
                    // Restart from the best vectors so far, followed by the block that was next.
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

/// Predicts when to test for convergence, by extrapolating the residuals. A test runs on one thread
/// while a step runs on all, so needless tests are costly.
struct Forecast {
    /// The next step at which to test if that is cheap beside the steps since the last, and if not.
    early: usize,
    late: usize,
    /// The last test's step, and the logarithm of how far its worst residual was over its limit.
    last: (usize, f64),
}

impl Forecast {
    /// Supposes that the worst residual is as large as its value until this many steps are done.
    fn new(steps: usize, tolerance: f64) -> Self {
        Self { early: 0, late: 0, last: (steps.saturating_sub(1), -tolerance.max(FLOOR).ln()) }
    }

    fn is_due(&self, step: usize, is_cheap: bool) -> bool {
        step >= if is_cheap { self.early } else { self.late }
    }

    fn learn(&mut self, step: usize, excess: f64) {
        let left =
            excess * step.saturating_sub(self.last.0) as f64 / (self.last.1 - excess).max(0.0);
        // Lanczos converges superlinearly, so a long linear extrapolation is too long.
        let early = step + ((0.85 * left) as usize).min(step / 3);
        let late = step + (left.ceil() as usize).min(step / 2);
        *self = Self { early, late, last: (step, excess) };
    }
}

fn copy(context: &Context, from: &[f64], to: &mut [f64]) -> Result<()> {
    const PIECE_VALUES: usize = 1 << 14;
    context.for_each(to.chunks_mut(PIECE_VALUES).zip(from.chunks(PIECE_VALUES)), |(to, from)| {
        to.copy_from_slice(&from[..to.len()]);
        Ok(())
    })
}

/// Keeps the first rows, and frees the memory of the others.
fn first_rows(matrix: Array2<f64>, count: usize) -> Array2<f64> {
    let (columns, (mut values, _)) = (matrix.ncols(), matrix.into_raw_vec_and_offset());
    values.truncate(count * columns);
    values.shrink_to_fit();
    Array2::from_shape_vec((count, columns), values).expect("the length is the product")
}

/// The `wanted` leading eigenpairs of a positive semi-definite matrix, to well within the rounding
/// of the products in `P` that it was made of.
pub fn leading_eigh<P: Real>(
    context: &Context,
    matrix: ArrayView2<f64>,
    wanted: usize,
) -> Result<Spectrum> {
    let (size, tuning) = (matrix.nrows(), &context.tuning);
    if size < tuning.lanczos_least_size || tuning.lanczos_size_per_pair * wanted > size {
        return eigh(context, buffer::copy(matrix)?)?.leading(wanted);
    }
    let tolerance = if P::IS_SINGLE { 1e-9 } else { 1e-12 };
    let usual = Lanczos::new(size, wanted, 8, tolerance, size * size);
    let lanczos = Lanczos { least_basis: 2 * wanted, ..usual };
    lanczos.solve(context, &|vectors| multiply(context, vectors, matrix))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap, tuned};

    fn leading_of_diagonal(diagonal: &[f64], wanted: usize) -> Vec<f64> {
        let lanczos = Lanczos::new(diagonal.len(), wanted, 16, 1e-9, 1 << 30);
        let operator = |vectors: ArrayView2<f64>| Ok(&vectors * &ndarray::aview1(diagonal));
        lanczos.solve(&Context::serial(), &operator).unwrap().values
    }

    #[test]
    fn leading_pairs_match_the_whole_decomposition() {
        let data = cloud(90, 60, 9);
        let [iterated, whole] = [0, usize::MAX].map(|size| {
            let context = tuned(2, |tuning| tuning.lanczos_least_size = size);
            leading_eigh::<f64>(&context, data.t().dot(&data).view(), 4).unwrap()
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
        for (diagonal, wanted) in [
            (&crowded[..], 5),
            (&repeated, 45),
            (&low_rank, 20),
            (&crowded[..21], 21),
            (&crowded[..12], 2),
        ] {
            for (found, expected) in leading_of_diagonal(diagonal, wanted).iter().zip(diagonal) {
                assert!((found - expected).abs() < 1e-12, "{found} is not {expected}");
            }
        }
    }
}
