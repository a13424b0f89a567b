//! Batches drawn from a whole table, or given one at a time.

use super::schedule::Schedule;
use super::start::Start;
use super::state::State;
use crate::error::ensure;
use crate::kmeans::lloyd::{Lloyd, Stop};
use crate::kmeans::options::Options;
use crate::kmeans::problem::{Problem, directed_weights};
use crate::kmeans::solution::{Fit, Solution};
use crate::kmeans::used_columns::UsedColumns;
use crate::runtime::{Random, buffer};
use crate::search::Centres;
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
    let options = options.check(table)?;
    let used = UsedColumns::new(table, options.seeding.given())?;
    let fitted = fit_all_columns(
        context,
        &used.table(),
        weights,
        &used.options(context, options)?,
        schedule,
    );
    let (fit, state) = fitted.map_err(|error| used.explain(context, error))?;
    Ok((
        Fit { centres: used.widened(&fit.centres)?, ..fit },
        State { centres: used.widened(&state.centres)?, ..state },
    ))
}

fn fit_all_columns(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
    schedule: &Schedule,
) -> Result<(Fit, State)> {
    let options = options.check(table)?;
    schedule.check()?;
    let mut random = Random::new(options.seed);
    let (table, given_weights) = (&options.metric.reading(context, table)?, weights);
    let directed = directed_weights(table, weights, options.metric)?
        .filter(|all| all.iter().any(|&weight| weight > 0.0));
    let weights = directed.as_deref().map_or(weights, Weights::trusted);
    let mut problem = Problem::new(context, table.clone(), weights, options.metric)?;
    let Start { mut state, mean_error } =
        Start::new(context, &mut problem, options, schedule.init_size, &mut random)?;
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
        let drawn_weights = buffer::collect(rows.iter().map(|&row| weights.of(row as usize)))?;
        let sample = problem.sample(context, rows, drawn_weights)?;
        let mut batch = sample.problem(context, &problem);
        batch.plan(context, options.clusters, 1)?;
        let step = state.step(context, &batch, ratio, &mut random)?;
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
    let centres = problem.admit_all(context, state.centres.view())?;
    if !schedule.compute_labels {
        table.check_finite(context)?;
        let (directed, all) = (weights.total(table.rows()), given_weights.total(table.rows()));
        // A row with no direction costs one.
        let inertia = problem.cost(smoothed) * directed + (all - directed);
        return Ok((Fit { centres, labels: Vec::new(), inertia, iterations: steps }, state));
    }
    if mean_error.is_none() {
        problem.plan(context, options.clusters, 1)?;
    }
    let mut solution = Solution::around(context, &problem, Centres::new(&problem, centres), steps)?;
    if has_empty_cluster(&solution, problem.weights) {
        let stop = Stop { max_iter: MOST_REFILLS, tolerance: f64::MAX, least_gain: None };
        solution =
            Lloyd::descend(context, &problem, solution.centres, true, stop)?.solution(context)?;
        (state.centres, solution.iterations) = (solution.centres.clone(), steps);
    }
    Ok((solution.into_fit(&Problem { weights: given_weights, ..problem })?, state))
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
    let mut random = Random::new(options.seed);
    table.check_shape()?;
    let table = &options.metric.reading(context, table)?;
    let directed = directed_weights(table, weights, options.metric)?;
    let counts = directed.as_ref().is_none_or(|all| all.iter().any(|&weight| weight > 0.0));
    let weights = directed.as_deref().filter(|_| counts).map_or(weights, Weights::trusted);
    let mut state = match state {
        Some(state) => state,
        None => {
            let options = options.check(table)?;
            let mut problem = Problem::new(context, table.clone(), weights, options.metric)?;
            // These rows are about to be counted as the first batch.
            let start =
                Start::new(context, &mut problem, options, schedule.init_size, &mut random)?;
            State { counts: vec![0.0; options.clusters], ..start.state }
        }
    };
    ensure!(state.counts.len() == state.centres.nrows(), "there must be one count for each centre");
    if !counts {
        return Ok(state);
    }
    let problem =
        Problem::around(context, table.clone(), weights, options.metric, state.centres.view())?;
    state.step(
        context,
        &problem,
        schedule.reassignment_ratio.unwrap_or(DEFAULT_RATIO),
        &mut random,
    )?;
    Ok(state)
}

fn has_empty_cluster(solution: &Solution, weights: Weights) -> bool {
    let mut used = vec![false; solution.centres.nrows()];
    for (row, &label) in solution.labels.iter().enumerate() {
        used[label as usize] |= weights.of(row) > 0.0;
    }
    used.contains(&false)
}
