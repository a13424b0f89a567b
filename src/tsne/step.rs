//! The state of the descent, and one step of it, with momentum and a gain for each coordinate.

use super::gradient::Gradient;
use super::map::Point;
use super::options::Phase;
use crate::error::ensure;
use crate::runtime::buffer;
use crate::simd::with_simd;
use crate::{Context, Result};

const LEAST_GAIN: f32 = 0.01;
/// A row's gain is this over its stiffness. Two rows on one edge are stable up to `1 + momentum`.
const BOLDNESS: f32 = 1.9;
/// Added to a row's stiffness. It stands in for the repulsion's, and bounds the gain of a row that
/// is far from all its neighbours.
const LEAST_STIFFNESS: f32 = 0.04;
/// The momentum while the map has overshot and the divergence is rising.
const BRAKING: f32 = 0.7;
const LONGEST_STEP: f32 = 5.0;
const PIECE_ROWS: usize = 1024;

/// Everything that one step hands to the next, in the rows' original order.
#[derive(Debug, Clone, PartialEq)]
pub struct State<const D: usize> {
    pub positions: Vec<Point<D>>,
    pub velocities: Vec<Point<D>>,
    pub gains: Vec<Point<D>>,
    pub steps: usize,
    pub least_divergence: f64,
    pub best_step: usize,
}

impl<const D: usize> State<D> {
    pub fn new(positions: Vec<Point<D>>) -> Result<Self> {
        let (rows, least_divergence) = (positions.len(), f64::MAX);
        let (velocities, gains) = (buffer::zeros(rows)?, buffer::filled(rows, [1.0; D])?);
        Ok(Self { positions, velocities, gains, steps: 0, least_divergence, best_step: 0 })
    }

    pub(super) fn reordered(&self, order: &[u32]) -> Result<Self> {
        let [positions, velocities, gains] =
            [&self.positions, &self.velocities, &self.gains].map(|points| reordered(points, order));
        Ok(Self { positions: positions?, velocities: velocities?, gains: gains?, ..*self })
    }

    pub fn step(&mut self, context: &Context, by: &Gradient<D>, phase: Phase) -> Result<()> {
        let Phase { exaggeration, rate, by_stiffness, .. } = phase;
        let brakes = by_stiffness && self.set_gains(context, by, phase)? > 0.0;
        let momentum = if brakes { BRAKING } else { phase.momentum };
        let moving =
            self.positions.chunks_mut(PIECE_ROWS).zip(self.velocities.chunks_mut(PIECE_ROWS));
        let pieces = buffer::pieces(&mut self.gains, PIECE_ROWS).zip(moving);
        context.for_each(pieces, |((span, gains), (positions, velocities))| {
            with_simd!(|_| {
                let coordinates =
                    velocities.as_flattened_mut().iter_mut().zip(gains.as_flattened_mut());
                for ((velocity, gain), slope) in coordinates.zip(by.slopes(span, exaggeration)) {
                    let steady = (*velocity < 0.0) != (slope < 0.0);
                    let adapted = if steady { *gain + 0.2 } else { *gain * 0.8 + LEAST_GAIN };
                    *gain = if by_stiffness { *gain } else { adapted };
                    *velocity = momentum * *velocity - rate * *gain * slope;
                }
                for (position, velocity) in positions.iter_mut().zip(velocities) {
                    let length = velocity.iter().map(|value| value * value).sum::<f32>().sqrt();
                    let shortening =
                        if length > LONGEST_STEP { LONGEST_STEP / length } else { 1.0 };
                    for axis in 0..D {
                        velocity[axis] *= shortening;
                        position[axis] += velocity[axis];
                    }
                }
            });
            Ok(())
        })?;
        self.steps += 1;
        Ok(())
    }

    /// Sets each gain from its row's stiffness: a Jacobi preconditioner. Returns the divergence's
    /// slope along the sum of the last step and the next, in which a row that only oscillates
    /// cancels out.
    fn set_gains(&mut self, context: &Context, by: &Gradient<D>, phase: Phase) -> Result<f64> {
        let (rows, velocities) = (self.positions.len(), &self.velocities);
        let climbs =
            context.map(buffer::pieces(&mut self.gains, PIECE_ROWS), |(span, gains)| {
                for (gain, stiffness) in gains.iter_mut().zip(&by.stiffness[span.clone()]) {
                    *gain = [BOLDNESS / (stiffness * rows as f32 + LEAST_STIFFNESS); D];
                }
                let coordinates =
                    velocities[span.clone()].as_flattened().iter().zip(gains.as_flattened());
                let climbs = coordinates.zip(by.slopes(span, phase.exaggeration)).map(
                    |((velocity, gain), slope)| {
                        slope * (2.0 * velocity - phase.rate * gain * slope)
                    },
                );
                Ok(climbs.map(f64::from).sum::<f64>())
            })?;
        Ok(climbs.iter().sum())
    }
}

pub fn reordered<const D: usize>(points: &[Point<D>], order: &[u32]) -> Result<Vec<Point<D>>> {
    let (rows, expected) = (points.len(), order.len());
    ensure!(rows == expected, "the map has {rows} rows, but the affinities have {expected}");
    buffer::collect(order.iter().map(|&row| points[row as usize]))
}

/// Moves the median of a few rows to zero. A map that shrinks about any other point would run out
/// of float32 precision, and the mean would follow a far outlier.
pub fn recentre<const D: usize>(context: &Context, positions: &mut [Point<D>]) -> Result<()> {
    let centre: Point<D> = std::array::from_fn(|axis| {
        let sample = positions.iter().step_by(positions.len().div_ceil(127));
        let mut values: Vec<f32> = sample.map(|point| point[axis]).collect();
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
