//! Batches drawn from a whole table, or given one at a time.

use super::schedule::Schedule;
use super::start::first_state;
use super::state::State;
use crate::error::ensure;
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
        let (fit, state) = run(context, problem, options, schedule)?;
        let fit = Fit { centres: used.widen_rows(&fit.centres)?, ..fit };
        Ok((fit, State { centres: used.widen_rows(&state.centres)?, ..state }))
    })
}

fn run(
    context: &Context,
    problem: &Problem,
    options: Valid,
    schedule: &Schedule,
) -> Result<(Fit, State)> {
    let (table, weights, random) =
        (&problem.table, problem.weights, &mut Random::new(options.seed));
    let (mut state, mean_error) =
        first_state(context, problem, options, schedule.init_size, random)?;
    let trained = options.seeding.given().is_empty();
    let ratio = schedule.reassignment_ratio.unwrap_or(if trained { 0.0 } else { DEFAULT_RATIO });
    let counted = weights.positive(0..table.rows())?;
    let size = schedule.batch_size.min(counted.len());
    let most_steps = (options.max_iter.saturating_mul(counted.len()) / size).max(1);
    let smoothing = (2.0 * size as f64 / (counted.len() + 1) as f64).min(1.0);
    let (mut smoothed, mut least, mut stale, mut steps) =
        (mean_error.unwrap_or(0.0), f64::INFINITY, 0, 0);
    while steps < most_steps && schedule.max_no_improvement.is_none_or(|most| stale < most.max(1)) {
        context.report("batches", steps, most_steps);
        let rows = buffer::collect((0..size).map(|_| counted[random.below(counted.len())]))?;
        let batch = problem.sample(context, rows)?;
        let step = state.step(context, &batch.problem(context, problem), ratio, random)?;
        steps += 1;
        // The first batch's error is that of the start, so the smoothing begins at the second.
        smoothed += (step.mean_error - smoothed)
            * if steps <= 2 && mean_error.is_none() { 1.0 } else { smoothing };
        if steps > 1 {
            (least, stale) = if smoothed < least { (smoothed, 0) } else { (least, stale + 1) };
            if options.tolerance > 0.0
                && step.shift <= options.tolerance * step.sums.mean_variance()
            {
                break;
            }
        }
    }
    let centres = problem.centres(context, buffer::copy(state.centres.view())?)?;
    if !schedule.compute_labels {
        table.check_finite(context)?;
        let inertia = problem.cost(smoothed) * weights.total(table.rows()) + problem.undirected;
        return Ok((
            Fit { centres: centres.exact, labels: Vec::new(), inertia, iterations: steps },
            state,
        ));
    }
    let mut found = Solution::around(context, problem, centres, steps)?;
    if found.settled.weights.contains(&0.0) {
        let refills =
            Descent { max_iter: MOST_REFILLS, tolerance: f64::MAX, ..Descent::of(options) };
        found = refills.solve(context, problem, found.settled.centres)?;
        (state.centres, found.iterations) = (buffer::copy(found.settled.centres.view())?, steps);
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
    let counts = directed.as_ref().is_none_or(|all| all.iter().any(|&weight| weight > 0.0));
    let weights = directed.as_deref().filter(|_| counts).map_or(weights, Weights::trusted);
    let mut state = match state {
        Some(state) => state,
        None => {
            let options = options.check(table)?;
            let problem = Problem::new(context, table.clone(), weights, options.metric)?;
            let (state, _) = first_state(context, &problem, options, schedule.init_size, random)?;
            // These rows are about to be counted as the first batch.
            State { counts: buffer::zeros(options.clusters)?, ..state }
        }
    };
    ensure!(state.counts.len() == state.centres.nrows(), "there must be one count for each centre");
    if !counts {
        return Ok(state);
    }
    let problem =
        Problem::around(context, table.clone(), weights, options.metric, state.centres.view())?;
    state.step(context, &problem, schedule.reassignment_ratio.unwrap_or(DEFAULT_RATIO), random)?;
    Ok(state)
}
