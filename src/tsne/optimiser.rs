//! The descent: its steps, and when it has converged.

use super::affinities::Affinities;
use super::attraction::divergence;
use super::conditional::Conditional;
use super::gradient::Gradient;
use super::map::{Point, check_map};
use super::options::{EARLY_STEPS, Valid};
use super::repulsion::Repulsion;
use super::step::{State, recentre, reordered};
use crate::graph::inverse;
use crate::runtime::{buffer, spans};
use crate::{Context, Result};

const STEPS_BETWEEN_CHECKS: usize = 50;
const PIECE_ROWS: usize = 4096;
/// The repulsion's accuracy for a divergence that is reported.
const REPORTING_ANGLE: f32 = 0.15;

pub struct Optimiser {
    affinities: Affinities,
    options: Valid,
    repulsion: Repulsion,
    brisk: bool,
}

impl Optimiser {
    pub fn new(context: &Context, forward: Conditional, options: Valid) -> Result<Self> {
        let brisk = options.is_brisk(&context.tuning, forward.rows());
        let affinities = Affinities::new(context, forward, brisk)?;
        let repulsion = Repulsion::new(options.dof as f32, options.angle as f32);
        Ok(Self { affinities, options, repulsion, brisk })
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
        let rows = self.affinities.rows();
        let mut local = state.reordered(&self.affinities.order)?;
        let (mut gradient, mut converged) = (Gradient::new(rows)?, false);
        while local.steps < until && !converged {
            context.report("t-SNE", local.steps, until);
            gradient.refresh(context, &self.affinities, &mut self.repulsion, &local.positions)?;
            if local.steps > EARLY_STEPS && local.steps.is_multiple_of(STEPS_BETWEEN_CHECKS) {
                converged = self.has_converged(context, &mut local, &gradient)?;
            }
            let phase = self.options.phase(local.steps, rows, self.brisk);
            local.step(context, &gradient, phase)?;
            recentre(context, &mut local.positions)?;
        }
        check_map(&local.positions)?;
        *state = local.reordered(&inverse(&self.affinities.order, rows)?)?;
        Ok(converged)
    }

    fn has_converged<const D: usize>(
        &self,
        context: &Context,
        state: &mut State<D>,
        gradient: &Gradient<D>,
    ) -> Result<bool> {
        let (kernel, map) = (self.repulsion.kernel, &state.positions);
        let divergence = divergence(context, kernel, &self.affinities, map, gradient.normaliser)?;
        if divergence < state.least_divergence {
            (state.least_divergence, state.best_step) = (divergence, state.steps);
        }
        let squares = context.map(spans(map.len(), PIECE_ROWS), |rows| {
            let slopes = gradient.slopes(rows, self.options.exaggeration as f32);
            Ok(slopes.map(|slope| f64::from(slope).powi(2)).sum::<f64>())
        })?;
        let norm = f64::from(self.options.gradient_factor()) * squares.iter().sum::<f64>().sqrt();
        let stalled = state.steps.saturating_sub(state.best_step);
        Ok(stalled > self.options.patience || norm <= self.options.min_grad_norm)
    }

    /// The Kullback-Leibler divergence of a map from the affinities.
    pub fn divergence<const D: usize>(&self, context: &Context, map: &[Point<D>]) -> Result<f64> {
        let map = reordered(map, &self.affinities.order)?;
        let angle = (self.options.angle as f32).min(REPORTING_ANGLE);
        let mut repulsion = Repulsion::new(self.options.dof as f32, angle);
        let normaliser = repulsion.repel(context, &map, &mut buffer::zeros(map.len())?)?;
        divergence(context, repulsion.kernel, &self.affinities, &map, normaliser)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neighbors::{Index, Metric};
    use crate::testing::{cloud, tuned};
    use crate::tsne::Options;

    /// The state after the last of the stops, and its divergence.
    fn run(threads: usize, shortcuts: bool, stops: &[usize]) -> (State<2>, f64) {
        let context = tuned(threads, |tuning| tuning.brisk_least_rows = 0);
        let data = cloud(2500, 5, 6);
        let start = data.rows().into_iter().map(|row| [0, 1].map(|at| row[at] as f32 * 1e-4));
        let (mut state, mut divergence) = (State::new(start.collect()).unwrap(), 0.0);
        let (table, options) = (&data.view().into(), Options { shortcuts, ..Options::default() });
        let index = Index::build(&context, table, Metric::Euclidean, None);
        for &stop in stops {
            let mut found = index.as_ref().unwrap().graph(&context, table, 45).unwrap();
            let indices = found.neighbours.indices.view_mut();
            let distances = found.neighbours.distances.view_mut();
            let forward =
                Conditional::of_neighbours(&context, indices, distances, &found.order, &[15.0]);
            let mut optimiser =
                Optimiser::new(&context, forward.unwrap(), options.check().unwrap()).unwrap();
            optimiser.advance(&context, &mut state, stop).unwrap();
            divergence = optimiser.divergence(&context, &state.positions).unwrap();
        }
        (state, divergence)
    }

    #[test]
    fn neither_threads_nor_pauses_change_a_bit() {
        for shortcuts in [false, true] {
            assert_eq!(run(1, shortcuts, &[312]), run(3, shortcuts, &[1, 77, 78, 300, 312]));
        }
    }

    #[test]
    fn packed_edges_give_the_divergence_of_whole_ones() {
        let [whole, packed] = [false, true].map(|shortcuts| run(2, shortcuts, &[0]).1);
        assert!((packed / whole - 1.0).abs() < 1e-4, "{packed} {whole}");
    }

    #[test]
    fn a_brisk_map_gets_as_low_in_fewer_steps() {
        let (even, brisk) = (run(2, false, &[600]).1, run(2, true, &[360]).1);
        assert!(brisk < 1.01 * even, "{brisk} {even}");
    }
}
