//! One row's distances turned into probabilities of a given perplexity.

use crate::Result;
use crate::runtime::buffer;
use crate::simd::{Isa, Lanes, MOST_LANES, add_scaled};

const TOLERANCE: f32 = 1e-5;
const MOST_STEPS: usize = 100;
/// Exponents are capped at this, where the weight is zero anyway, so that none is infinite.
const FAR: f32 = 1e3;

/// Buffers for rows of one length.
pub struct Calibrator {
    squares: Vec<f32>,
    weights: Vec<f32>,
    pub probabilities: Vec<f32>,
}

impl Calibrator {
    pub fn new(count: usize) -> Result<Self> {
        let zeros = || buffer::zeros(count.next_multiple_of(MOST_LANES));
        Ok(Self { squares: zeros()?, weights: zeros()?, probabilities: zeros()? })
    }

    /// Sets `probabilities` to the mean of the Gaussians with these perplexities. The distances
    /// ascend, and infinite ones get nothing.
    #[inline(always)]
    pub fn calibrate<S: Isa>(&mut self, simd: S, distances: &[f32], perplexities: &[f32]) {
        let distances = &distances[..distances.partition_point(|distance| distance.is_finite())];
        self.probabilities.fill(0.0);
        for &perplexity in perplexities {
            // Subtracting the least square and dividing by a typical one keeps the precision near
            // one.
            let excess =
                |distance: f32| f64::from(distance).powi(2) - f64::from(distances[0]).powi(2);
            let typical = excess(distances[(perplexity as usize).min(distances.len() - 1)]);
            let inverse = typical.max(1e-200).recip();
            self.squares.fill(f32::INFINITY);
            self.squares.iter_mut().zip(distances).for_each(|(square, &distance)| {
                *square = (excess(distance) * inverse).min(1e30) as f32
            });
            let share = self.search(simd, perplexity.ln()).recip() / perplexities.len() as f32;
            add_scaled(&mut self.probabilities, &self.weights, share);
        }
    }

    /// Newton's method on the logarithm of the precision, kept inside a bracket. Leaves the
    /// Gaussian in `weights`, and returns its sum.
    #[inline(always)]
    fn search<S: Isa>(&mut self, simd: S, entropy: f32) -> f32 {
        let (lanes, zero) = (Lanes::<S>::COUNT, Lanes::splat(simd, 0.0));
        let (mut low, mut high, mut guess, mut total) = (-75f32, 75f32, 1f32, 1.0);
        for _ in 0..MOST_STEPS {
            let (precision, mut sums) = (guess.exp(), [zero; 3]);
            let outs = self.weights.chunks_exact_mut(lanes);
            for (squares, out) in self.squares.chunks_exact(lanes).zip(outs) {
                let power = (Lanes::load(simd, squares) * precision).min(zero.constant(FAR));
                let weight = (power * -std::f32::consts::LOG2_E).exp2();
                let weight = power.if_below(zero.constant(60.0), weight, zero);
                weight.store(out);
                sums[0] += weight;
                sums[1] = weight.mul_add(power, sums[1]);
                sums[2] = (weight * power).mul_add(power, sums[2]);
            }
            total = sums[0].sum();
            let mean = sums[1].sum() / total;
            let excess = total.ln() + mean - entropy;
            let variance = sums[2].sum() / total - mean * mean;
            (low, high) = if excess > 0.0 { (guess, high) } else { (low, guess) };
            if excess.abs() < TOLERANCE || high - low < TOLERANCE {
                break;
            }
            let next = guess + (excess / variance).clamp(-3.0, 3.0);
            guess = if low < next && next < high { next } else { low.midpoint(high) };
        }
        total
    }
}
