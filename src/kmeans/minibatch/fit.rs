//! Batches drawn from a whole table, or given one at a time.

use super::start::first_state;
use super::state::State;
use crate::error::{check_range, ensure};
use crate::kmeans::fit::with_problem;
use crate::kmeans::lloyd::Descent;
use crate::kmeans::options::{Options, Valid};
use crate::kmeans::problem::{Problem, directed_weights};
use crate::kmeans::solution::{Fit, Solution};
use crate::runtime::{Random, buffer};
use crate::{Context, Result, Table, Weights};

const DEFAULT_RATIO: f64 = 0.01;
/// Lloyd steps that may be spent on clusters that end up empty.
const MOST_REFILLS: usize = 30;

/// How batches are drawn, and when they stop.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Schedule {
    pub batch_size: usize,
    /// Rows on which the start is chosen.
    pub init_size: usize,
    /// Stops after this many batches without a fall in the smoothed error.
    pub max_no_improvement: Option<usize>,
    /// A centre that has won less than this share of the most that any has is moved to a random
    /// row. By default 0.01, but a start that [`fit`] has trained keeps its small clusters.
    pub reassignment_ratio: Option<f64>,
    pub compute_labels: bool,
}

impl Schedule {
    fn check(&self) -> Result<()> {
        ensure!(self.batch_size > 0, "batch_size must be at least 1");
        check_range("reassignment_ratio", self.reassignment_ratio.unwrap_or(0.0), 0.0..=f64::MAX)
    }
}

/// Fits on random batches. Without `compute_labels`, the fit has no labels and its inertia is the
/// batches' smoothed estimate. Its `iterations` counts batches.
pub fn fit(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
    schedule: &Schedule,
) -> Result<(Fit, State)> {
    schedule.check()?;
    with_problem(context, table, weights, options, |problem, options, used| {
        let (fit, state) = run(problem, options, schedule)?;
        let fit = Fit { centres: used.widen_rows(&fit.centres)?, ..fit };
        Ok((fit, State { centres: used.widen_rows(&state.centres)?, ..state }))
    })
}

fn run(problem: &Problem, options: Valid, schedule: &Schedule) -> Result<(Fit, State)> {
    let random = &mut Random::new(options.seed);
    let (mut state, mean_error) = first_state(problem, options, schedule.init_size, random)?;
    let trained = options.seeding.given().is_empty();
    let ratio = schedule.reassignment_ratio.unwrap_or(if trained { 0.0 } else { DEFAULT_RATIO });
    let counted = problem.counted_rows()?;
    let size = schedule.batch_size.min(counted.len());
    let most_steps = (options.max_iter.saturating_mul(counted.len()) / size).max(1);
    let smoothing = (2.0 * size as f64 / (counted.len() + 1) as f64).min(1.0);
    let (mut smoothed, mut least, mut stale, mut steps) =
        (mean_error.unwrap_or(0.0), f64::INFINITY, 0, 0);
    while steps < most_steps && schedule.max_no_improvement.is_none_or(|most| stale < most.max(1)) {
        problem.context.report("batches", steps, most_steps);
        let rows = buffer::collect((0..size).map(|_| counted[random.below(counted.len())]))?;
        let batch = problem.sample(rows)?;
        let step = state.step(&batch.problem(problem), ratio, random)?;
        steps += 1;
        // The first batch's error is that of the start, so the smoothing begins at the second.
        let rate = if steps <= 2 && mean_error.is_none() { 1.0 } else { smoothing };
        smoothed += (step.mean_error - smoothed) * rate;
        if steps > 1 {
            (least, stale) = if smoothed < least { (smoothed, 0) } else { (least, stale + 1) };
            let tolerance = options.tolerance;
            if tolerance > 0.0 && step.shift <= tolerance * step.sums.mean_variance() {
                break;
            }
        }
    }
    let centres = problem.centres(buffer::copy(state.centres.view())?)?;
    if !schedule.compute_labels {
        problem.table.check_finite(problem.context)?;
        let inertia = problem.cost(smoothed) * problem.total_weight() + problem.undirected;
        let fit = Fit { centres: centres.exact, labels: Vec::new(), inertia, iterations: steps };
        return Ok((fit, state));
    }
    let mut found = Solution::labelled(problem, centres, steps)?;
    if found.partition.weights.contains(&0.0) {
        let refills =
            Descent { max_iter: MOST_REFILLS, tolerance: f64::MAX, ..Descent::of(options) };
        found = refills.solve(problem, found.partition.centres)?;
        (state.centres, found.iterations) = (buffer::copy(found.partition.centres.view())?, steps);
    }
    Ok((found.into_fit(problem)?, state))
}

/// Takes one step on all the rows given, from `state` or from a start chosen among them.
pub fn partial_fit(
    context: &Context,
    table: &Table,
    weights: Weights,
    state: Option<State>,
    options: &Options,
    schedule: &Schedule,
) -> Result<State> {
    schedule.check()?;
    let random = &mut Random::new(options.seed);
    table.check_shape()?;
    let table = &options.metric.reading(context, table)?;
    let directed = directed_weights(table, weights, options.metric)?;
    let has_weight = directed.as_ref().is_none_or(|all| all.iter().any(|&weight| weight > 0.0));
    let weights = directed.as_deref().filter(|_| has_weight).map_or(weights, Weights::trusted);
    let mut state = match state {
        Some(state) => state,
        None => {
            let options = options.check(table)?;
            let problem = Problem::new(context, table.clone(), weights, options.metric)?;
            let (state, _) = first_state(&problem, options, schedule.init_size, random)?;
            // These rows are about to be counted as the first batch.
            State { counts: buffer::zeros(options.clusters)?, ..state }
        }
    };
    ensure!(state.counts.len() == state.centres.nrows(), "there must be one count for each centre");
    if !has_weight {
        return Ok(state);
    }
    let problem = Problem::for_centres(
        context,
        table.clone(),
        weights,
        options.metric,
        state.centres.view(),
    )?;
    state.step(&problem, schedule.reassignment_ratio.unwrap_or(DEFAULT_RATIO), random)?;
    Ok(state)
}
