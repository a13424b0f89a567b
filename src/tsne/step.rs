//! One step of gradient descent, with momentum and a gain for each coordinate.

use super::gradient::Gradient;
use super::map::Point;
use super::options::Phase;
use super::state::State;
use crate::runtime::spans;
use crate::simd::with_simd;
use crate::{Context, Result};

const LEAST_GAIN: f32 = 0.01;
/// A gain times its row's stiffness. Two rows on one edge are stable up to one plus the momentum.
const BOLDNESS: f32 = 1.9;
/// Stands for the repulsion's stiffness, and keeps a row that has lost its neighbours from bolting.
const LEAST_STIFFNESS: f32 = 0.04;
/// The momentum of a map that has overshot, and is climbing.
const BRAKING: f32 = 0.7;
const LONGEST_STEP: f32 = 5.0;
const PIECE_ROWS: usize = 1024;

pub fn step<const D: usize>(
    context: &Context,
    state: &mut State<D>,
    gradient: &Gradient<D>,
    phase: Phase,
) -> Result<()> {
    let (Phase { exaggeration, rate, by_stiffness, .. }, rows) = (phase, state.positions.len());
    let brakes = by_stiffness && set_gains(context, state, gradient, phase)? > 0.0;
    let momentum = if brakes { BRAKING } else { phase.momentum };
    let moving =
        state.positions.chunks_mut(PIECE_ROWS).zip(state.velocities.chunks_mut(PIECE_ROWS));
    let pieces = spans(rows, PIECE_ROWS).zip(moving.zip(state.gains.chunks_mut(PIECE_ROWS)));
    context.for_each(pieces, |(span, ((positions, velocities), gains))| {
        with_simd!(|_| {
            let coordinates =
                velocities.as_flattened_mut().iter_mut().zip(gains.as_flattened_mut());
            for ((velocity, gain), slope) in coordinates.zip(gradient.slopes(span, exaggeration)) {
                let steady = (*velocity < 0.0) != (slope < 0.0);
                let adapted = if steady { *gain + 0.2 } else { *gain * 0.8 + LEAST_GAIN };
                *gain = if by_stiffness { *gain } else { adapted };
                *velocity = momentum * *velocity - rate * *gain * slope;
            }
            for (position, velocity) in positions.iter_mut().zip(velocities) {
                let length = velocity.iter().map(|value| value * value).sum::<f32>().sqrt();
                let shortening = if length > LONGEST_STEP { LONGEST_STEP / length } else { 1.0 };
                for axis in 0..D {
                    velocity[axis] *= shortening;
                    position[axis] += velocity[axis];
                }
            }
        });
        Ok(())
    })?;
    state.steps += 1;
    Ok(())
}

/// Sets each gain from its row's stiffness, as Jacobi's method does. Returns the slope along the
/// last step and the next together, in which a row that only swings to and fro cancels out.
fn set_gains<const D: usize>(
    context: &Context,
    state: &mut State<D>,
    gradient: &Gradient<D>,
    phase: Phase,
) -> Result<f64> {
    let (rows, velocities) = (state.positions.len(), &state.velocities);
    let pieces = spans(rows, PIECE_ROWS).zip(state.gains.chunks_mut(PIECE_ROWS));
    let climbs = context.map(pieces, |(span, gains)| {
        for (gain, stiffness) in gains.iter_mut().zip(&gradient.stiffness[span.clone()]) {
            *gain = [BOLDNESS / (stiffness * rows as f32 + LEAST_STIFFNESS); D];
        }
        let coordinates = velocities[span.clone()].as_flattened().iter().zip(gains.as_flattened());
        let climbs = coordinates
            .zip(gradient.slopes(span, phase.exaggeration))
            .map(|((velocity, gain), slope)| slope * (2.0 * velocity - phase.rate * gain * slope));
        Ok(climbs.map(f64::from).sum::<f64>())
    })?;
    Ok(climbs.iter().sum())
}

/// Keeps the median of a few rows at zero. A map that shrinks about any other point runs out of
/// float32 digits, and the mean would follow a far outlier.
pub fn recentre<const D: usize>(context: &Context, positions: &mut [Point<D>]) -> Result<()> {
    let centre: Point<D> = std::array::from_fn(|axis| {
        let mut values: Vec<f32> = positions
            .iter()
            .step_by(positions.len().div_ceil(127))
            .map(|point| point[axis])
            .collect();
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f32::total_cmp).1
    });
    context.for_each(positions.chunks_mut(8 * PIECE_ROWS), |points| {
        with_simd!(|_| for point in points {
            (0..D).for_each(|axis| point[axis] -= centre[axis]);
        });
        Ok(())
    })
}
