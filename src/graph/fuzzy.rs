//! UMAP's weights on a row's neighbours (McInnes, Healy and Melville 2018).
//!
//! A neighbour at distance `d` gets `exp(-max(0, d - rho) / sigma)`. `rho` is the distance to the
//! nearest that is no copy, and `sigma` makes the weights of `k - 1` neighbours add up to `log2(k)`.

use ndarray::{Array2, ArrayView2};

use crate::runtime::buffer;
use crate::{Context, Result};

/// `sigma` is at least this share of the row's mean distance.
const LEAST_SIGMA: f64 = 1e-3;
const TOLERANCE: f64 = 1e-6;
const MOST_STEPS: usize = 64;
const PIECE_ROWS: usize = 1024;

/// Each row's distances ascend, and infinite ones get no weight. `connectivity` says which
/// neighbour's distance `rho` is, and may lie between two.
pub fn memberships(
    context: &Context,
    distances: ArrayView2<f32>,
    connectivity: f64,
) -> Result<Array2<f32>> {
    let mut weights = buffer::copy(distances)?;
    context.for_each(buffer::bands(&mut weights, PIECE_ROWS), |(_, band)| {
        band.chunks_exact_mut(distances.ncols()).for_each(|row| weigh(row, connectivity));
        Ok(())
    })?;
    Ok(weights)
}

/// Replaces the distances by their weights.
fn weigh(row: &mut [f32], connectivity: f64) {
    let target = (row.len() as f64 + 1.0).log2();
    let (row, missing) = row.split_at_mut(row.partition_point(|distance| distance.is_finite()));
    missing.fill(0.0);
    let rho = reach(&row[row.partition_point(|&distance| distance == 0.0)..], connectivity);
    let mean =
        row.iter().map(|&distance| f64::from(distance)).sum::<f64>() / (row.len() + 1) as f64;
    let (within, beyond) = row.split_at_mut(row.partition_point(|&at| f64::from(at) <= rho));
    let (target, steepest) = (target - within.len() as f64, (LEAST_SIGMA * mean).recip());
    let weight = |distance: f32, slope: f64| (((rho - f64::from(distance)) * slope) as f32).exp();
    // Newton's method on the logarithm of the sum, which is convex in `1 / sigma`, so no step
    // overshoots.
    let mut slope = if target > 0.0 { 0.0 } else { steepest };
    for _ in 0..MOST_STEPS {
        let (mut sum, mut moment) = (0.0, 0.0);
        for &distance in &*beyond {
            let weight = f64::from(weight(distance, slope));
            (sum, moment) = (sum + weight, moment + weight * (f64::from(distance) - rho));
        }
        if slope == steepest || sum <= target * (1.0 + TOLERANCE) {
            break;
        }
        slope = (slope + (sum / target).ln() * sum / moment).min(steepest);
    }
    within.fill(1.0);
    beyond.iter_mut().for_each(|distance| *distance = weight(*distance, slope));
}

/// The distance of neighbour number `rank`, counting from one.
fn reach(distances: &[f32], rank: f64) -> f64 {
    let at = |rank: usize| match rank.min(distances.len()) {
        0 => 0.0,
        rank => f64::from(distances[rank - 1]),
    };
    let (below, above) = (at(rank as usize), at((rank as usize).saturating_add(1)));
    below + rank.fract() * (above - below)
}
