//! One row's distances turned into probabilities of a given perplexity.

use crate::simd::{Isa, Lanes, MOST_LANES};

const TOLERANCE: f32 = 1e-5;
const MOST_STEPS: usize = 100;
/// An exponent that leaves nothing.
const FAR: f32 = 1e3;

/// Buffers for rows of one length.
pub struct Calibrator {
    squares: Vec<f32>,
    weights: Vec<f32>,
    pub probabilities: Vec<f32>,
}

impl Calibrator {
    pub fn new(count: usize) -> Self {
        let zeros = vec![0.0; count.next_multiple_of(MOST_LANES)];
        Self { squares: zeros.clone(), weights: zeros.clone(), probabilities: zeros }
    }

    /// Sets `probabilities` to the mean of the Gaussians with these perplexities. The distances
    /// ascend, and infinite ones get nothing.
    #[inline(always)]
    pub fn calibrate<S: Isa>(&mut self, simd: S, distances: &[f32], perplexities: &[f32]) {
        let distances = &distances[..distances.partition_point(|distance| distance.is_finite())];
        self.probabilities.fill(0.0);
        for &perplexity in perplexities {
            // Measuring from the nearest, in units of a typical one, puts every scale near one.
            let excess =
                |distance: f32| f64::from(distance).powi(2) - f64::from(distances[0]).powi(2);
            let typical = excess(distances[(perplexity as usize).min(distances.len() - 1)]);
            let inverse = typical.max(1e-200).recip();
            self.squares.fill(f32::INFINITY);
            self.squares.iter_mut().zip(distances).for_each(|(square, &distance)| {
                *square = (excess(distance) * inverse).min(1e30) as f32
            });
            let share = self.search(simd, perplexity.ln()).recip() / perplexities.len() as f32;
            self.probabilities
                .iter_mut()
                .zip(&self.weights)
                .for_each(|(total, weight)| *total += weight * share);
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
            for (squares, weights) in
                self.squares.chunks_exact(lanes).zip(self.weights.chunks_exact_mut(lanes))
            {
                let power = (Lanes::load(simd, squares) * precision).min(zero.constant(FAR));
                let weight = power.if_below(
                    zero.constant(60.0),
                    (power * -std::f32::consts::LOG2_E).exp2(),
                    zero,
                );
                weight.store(weights);
                sums = [
                    sums[0] + weight,
                    weight.mul_add(power, sums[1]),
                    (weight * power).mul_add(power, sums[2]),
                ];
            }
            total = sums[0].sum();
            let mean = sums[1].sum() / total;
            let (excess, variance) =
                (total.ln() + mean - entropy, sums[2].sum() / total - mean * mean);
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
