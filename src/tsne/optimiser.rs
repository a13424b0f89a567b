//! Gradient descent with momentum and a gain for each coordinate.

use super::attraction::{divergence, pulls};
use super::kernel::Kernel;
use super::{Affinities, Options, Point, Repulsion, check_map};
use crate::error::ensure;
use crate::linalg::buffer;
use crate::linalg::simd::with_simd;
use crate::{Context, Result};

/// Steps with early exaggeration.
pub const EARLY_STEPS: usize = 250;
const EARLY_MOMENTUM: f32 = 0.8;
const MOMENTUM: f32 = 0.9;
const LEAST_GAIN: f32 = 0.01;
const LONGEST_STEP: f32 = 5.0;
const STEPS_BETWEEN_CHECKS: usize = 50;
/// The repulsion's accuracy for a divergence that is reported.
const REPORTING_ANGLE: f32 = 0.15;
const PIECE_ROWS: usize = 8192;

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
        let (velocities, gains) =
            (buffer::zeros(positions.len())?, buffer::filled(positions.len(), [1.0; D])?);
        Ok(Self {
            positions,
            velocities,
            gains,
            steps: 0,
            least_divergence: f64::MAX,
            best_step: 0,
        })
    }

    fn reordered(&self, order: &[u32]) -> Result<Self> {
        let [positions, velocities, gains] =
            [&self.positions, &self.velocities, &self.gains].map(|points| reordered(points, order));
        Ok(Self { positions: positions?, velocities: velocities?, gains: gains?, ..*self })
    }
}

fn reordered<const D: usize>(points: &[Point<D>], order: &[u32]) -> Result<Vec<Point<D>>> {
    ensure!(
        points.len() == order.len(),
        "the map has {} rows, but the affinities have {}",
        points.len(),
        order.len()
    );
    buffer::collect(order.iter().map(|&row| points[row as usize]))
}

pub struct Optimiser {
    affinities: Affinities,
    options: Options,
    repulsion: Repulsion,
}

impl Optimiser {
    pub fn new(affinities: Affinities, options: Options) -> Self {
        Self { affinities, options, repulsion: Repulsion::new(options.dof, options.angle) }
    }

    /// Moves on to step `until`, or returns `true` earlier on convergence. Stopping on the way
    /// changes no bit of the result. On an error the state is left as it was.
    pub fn advance<const D: usize>(
        &mut self,
        context: &Context,
        state: &mut State<D>,
        until: usize,
    ) -> Result<bool> {
        let (rows, kernel) = (self.affinities.rows(), Kernel::new(self.options.dof));
        let mut local = state.reordered(&self.affinities.order)?;
        let (mut attraction, mut repulsion, mut converged) =
            (buffer::zeros(rows)?, buffer::zeros(rows)?, false);
        while local.steps < until && !converged {
            context.report("t-SNE", local.steps, until);
            // Side by side, so that the pulls fill the time that the mesh spends on one thread.
            let (normaliser, ()) = context.join(
                || self.repulsion.pushes(context, &local.positions, &mut repulsion),
                || pulls(context, kernel, &self.affinities, &local.positions, &mut attraction),
            )?;
            let checked =
                local.steps > EARLY_STEPS && local.steps.is_multiple_of(STEPS_BETWEEN_CHECKS);
            if checked {
                let divergence =
                    divergence(context, kernel, &self.affinities, &local.positions, normaliser)?;
                if divergence < local.least_divergence {
                    (local.least_divergence, local.best_step) = (divergence, local.steps);
                }
                converged = local.steps.saturating_sub(local.best_step) > self.options.patience;
            }
            let gradient_norm =
                self.step(context, &mut local, &attraction, &repulsion, normaliser)?;
            converged |= checked && gradient_norm <= self.options.min_grad_norm;
        }
        check_map(&local.positions)?;
        let mut original = buffer::zeros(rows)?;
        self.affinities
            .order
            .iter()
            .zip(0..)
            .for_each(|(&row, position)| original[row as usize] = position);
        *state = local.reordered(&original)?;
        Ok(converged)
    }

    /// Returns the norm of the gradient, with scikit-learn's constant factor.
    fn step<const D: usize>(
        &self,
        context: &Context,
        state: &mut State<D>,
        pulls: &[Point<D>],
        pushes: &[Point<D>],
        normaliser: f64,
    ) -> Result<f64> {
        let (options, rows) = (&self.options, pulls.len());
        let (exaggeration, momentum) = match state.steps < EARLY_STEPS {
            true => (options.early_exaggeration, EARLY_MOMENTUM),
            false => (options.exaggeration, MOMENTUM),
        };
        let factor = 2.0 * (options.dof + 1.0) / options.dof;
        let rate = options.learning_rate.map_or(rows as f32 / exaggeration, |rate| rate * factor);
        let per_push = normaliser.recip() as f32;
        let moving = state
            .positions
            .chunks_mut(PIECE_ROWS)
            .zip(state.velocities.chunks_mut(PIECE_ROWS))
            .zip(state.gains.chunks_mut(PIECE_ROWS));
        let pieces = moving.zip(pulls.chunks(PIECE_ROWS).zip(pushes.chunks(PIECE_ROWS)));
        let squares =
            context.map(pieces, |(((positions, velocities), gains), (pulls, pushes))| {
                with_simd!(|_| {
                    let (pulls, pushes) = (pulls.as_flattened(), pushes.as_flattened());
                    for (((velocity, gain), pull), push) in velocities
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(gains.as_flattened_mut())
                        .zip(pulls)
                        .zip(pushes)
                    {
                        let gradient = exaggeration * pull - per_push * push;
                        let steady = (*velocity < 0.0) != (gradient < 0.0);
                        *gain = if steady { *gain + 0.2 } else { *gain * 0.8 + LEAST_GAIN };
                        *velocity = momentum * *velocity - rate * *gain * gradient;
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
                    Ok(crate::linalg::vector::sum_pairs(pulls, pushes, |pull, push| {
                        f64::from(exaggeration * pull - per_push * push).powi(2)
                    }))
                })
            })?;
        recentre(&mut state.positions);
        state.steps += 1;
        Ok(f64::from(factor) * squares.iter().sum::<f64>().sqrt())
    }

    /// The Kullback-Leibler divergence of a map from the affinities.
    pub fn divergence<const D: usize>(
        &self,
        context: &Context,
        positions: &[Point<D>],
    ) -> Result<f64> {
        let map = reordered(positions, &self.affinities.order)?;
        let mut repulsion =
            Repulsion::new(self.options.dof, self.options.angle.min(REPORTING_ANGLE));
        let normaliser = repulsion.pushes(context, &map, &mut buffer::zeros(map.len())?)?;
        divergence(context, Kernel::new(self.options.dof), &self.affinities, &map, normaliser)
    }
}

/// Keeps the median of a few rows at zero. A map that shrinks about any other point runs out of
/// float32 digits, and the mean would follow a far outlier.
fn recentre<const D: usize>(positions: &mut [Point<D>]) {
    let centre: Point<D> = std::array::from_fn(|axis| {
        let mut values: Vec<f32> = positions
            .iter()
            .step_by(positions.len().div_ceil(127))
            .map(|point| point[axis])
            .collect();
        let middle = values.len() / 2;
        *values.select_nth_unstable_by(middle, f32::total_cmp).1
    });
    positions.iter_mut().for_each(|point| (0..D).for_each(|axis| point[axis] -= centre[axis]));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neighbors::{Metric, graph};
    use crate::testing::cloud;

    #[test]
    fn neither_threads_nor_pauses_change_a_bit() {
        let data = cloud(2500, 5, 6);
        let run = |threads, stops: &[usize]| {
            let context = Context::new(Some(threads)).unwrap();
            let found =
                graph(&context, &data.view().into(), 20, Metric::Euclidean, false, 0).unwrap();
            let (indices, distances) =
                (found.neighbours.indices.view(), found.neighbours.distances.view());
            let mut state = State::new(
                data.rows()
                    .into_iter()
                    .map(|row| [row[0] as f32 * 1e-4, row[1] as f32 * 1e-4])
                    .collect(),
            )
            .unwrap();
            for &stop in stops {
                let affinities =
                    Affinities::new(&context, indices, distances, &found.order, &[7.0]).unwrap();
                Optimiser::new(affinities, Options::default())
                    .advance(&context, &mut state, stop)
                    .unwrap();
            }
            state
        };
        assert_eq!(run(1, &[310]), run(3, &[1, 77, 300, 310]));
    }
}
