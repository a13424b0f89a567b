//! Gradient descent with momentum and a gain for each coordinate.

use super::affinities::Affinities;
use super::attraction::{attract, divergence};
use super::kernel::Kernel;
use super::map::{Point, check_map};
use super::options::{EARLY_STEPS, Phase, Valid};
use super::repulsion::Repulsion;
use crate::error::ensure;
use crate::runtime::buffer;
use crate::simd::{sum_pairs, with_simd};
use crate::{Context, Result};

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
    options: Valid,
    repulsion: Repulsion,
}

impl Optimiser {
    pub fn new(affinities: Affinities, options: Valid) -> Self {
        Self {
            affinities,
            options,
            repulsion: Repulsion::new(options.dof as f32, options.angle as f32),
        }
    }

    /// The learning rate after the early steps, in scikit-learn's units.
    pub fn final_rate(&self) -> f64 {
        self.options.final_rate(self.affinities.rows())
    }

    /// Moves on to step `until`, or returns `true` earlier on convergence. Stopping on the way
    /// changes no bit of the result. On an error the state is left as it was.
    pub fn advance<const D: usize>(
        &mut self,
        context: &Context,
        state: &mut State<D>,
        until: usize,
    ) -> Result<bool> {
        let (rows, kernel) = (self.affinities.rows(), Kernel::new(self.options.dof as f32));
        let mut local = state.reordered(&self.affinities.order)?;
        let (mut attraction, mut repulsion, mut converged) =
            (buffer::zeros(rows)?, buffer::zeros(rows)?, false);
        while local.steps < until && !converged {
            context.report("t-SNE", local.steps, until);
            // Side by side, so that the attraction fills the time that the mesh spends on one thread.
            let (normaliser, ()) = context.join(
                || self.repulsion.repel(context, &local.positions, &mut repulsion),
                || attract(context, kernel, &self.affinities, &local.positions, &mut attraction),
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
        attractions: &[Point<D>],
        repulsions: &[Point<D>],
        normaliser: f64,
    ) -> Result<f64> {
        let Phase { exaggeration, momentum, rate } =
            self.options.phase(state.steps, attractions.len());
        let per_weight = normaliser.recip() as f32;
        let moving = state
            .positions
            .chunks_mut(PIECE_ROWS)
            .zip(state.velocities.chunks_mut(PIECE_ROWS))
            .zip(state.gains.chunks_mut(PIECE_ROWS));
        let pieces = moving.zip(attractions.chunks(PIECE_ROWS).zip(repulsions.chunks(PIECE_ROWS)));
        let squares = context.map(
            pieces,
            |(((positions, velocities), gains), (attractions, repulsions))| {
                with_simd!(|_| {
                    let (attractions, repulsions) =
                        (attractions.as_flattened(), repulsions.as_flattened());
                    for (((velocity, gain), attraction), repulsion) in velocities
                        .as_flattened_mut()
                        .iter_mut()
                        .zip(gains.as_flattened_mut())
                        .zip(attractions)
                        .zip(repulsions)
                    {
                        let gradient = exaggeration * attraction - per_weight * repulsion;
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
                    Ok(sum_pairs(attractions, repulsions, |attraction, repulsion| {
                        f64::from(exaggeration * attraction - per_weight * repulsion).powi(2)
                    }))
                })
            },
        )?;
        recentre(&mut state.positions);
        state.steps += 1;
        Ok(f64::from(self.options.gradient_factor()) * squares.iter().sum::<f64>().sqrt())
    }

    /// The Kullback-Leibler divergence of a map from the affinities.
    pub fn divergence<const D: usize>(
        &self,
        context: &Context,
        positions: &[Point<D>],
    ) -> Result<f64> {
        let map = reordered(positions, &self.affinities.order)?;
        let mut repulsion = Repulsion::new(
            self.options.dof as f32,
            (self.options.angle as f32).min(REPORTING_ANGLE),
        );
        let normaliser = repulsion.repel(context, &map, &mut buffer::zeros(map.len())?)?;
        divergence(
            context,
            Kernel::new(self.options.dof as f32),
            &self.affinities,
            &map,
            normaliser,
        )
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
    use crate::neighbors::{Index, Metric, Search};
    use crate::testing::cloud;
    use crate::tsne::options::Options;

    #[test]
    fn neither_threads_nor_pauses_change_a_bit() {
        let data = cloud(2500, 5, 6);
        let run = |threads, stops: &[usize]| {
            let context = Context::new(Some(threads)).unwrap();
            let index =
                Index::build(&context, &data.view().into(), Metric::Euclidean, Search::Exact);
            let found = index.unwrap().graph(&context, 20).unwrap();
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
                Optimiser::new(affinities, Options::default().check().unwrap())
                    .advance(&context, &mut state, stop)
                    .unwrap();
            }
            state
        };
        assert_eq!(run(1, &[310]), run(3, &[1, 77, 300, 310]));
    }
}
