//! The search for a good minimum: the best of some starts, then refining.

use super::init::{Seeder, noise_may_hide_clusters};
use super::lloyd::{Lloyd, Stop};
use super::one_column::optimum;
use super::options::Valid;
use super::problem::Problem;
use super::refine::better_start;
use super::solution::Solution;
use crate::runtime::Random;
use crate::{Context, Result};

pub fn solve(
    context: &Context,
    problem: &mut Problem,
    options: Valid,
    seeder: &dyn Seeder,
    random: &mut Random,
) -> Result<Solution> {
    solve_sample(context, (problem, 0), options, seeder, random)
}

/// The same for a sample that has `left_out` some rows, which will be labelled afterwards.
pub fn solve_sample(
    context: &Context,
    (problem, left_out): (&mut Problem, usize),
    options: Valid,
    seeder: &dyn Seeder,
    random: &mut Random,
) -> Result<Solution> {
    problem.plan(context, options.clusters, options.expected_passes())?;
    let stop = Stop { max_iter: options.max_iter, tolerance: options.tolerance, least_gain: None };
    let descend = |start| {
        Lloyd::descend(context, problem, start, options.accelerate, stop)?.solution(context)
    };
    if options.refine
        && let Some(optimum) = optimum(context, problem, options.clusters)?
    {
        return descend(optimum);
    }
    let mut attempt =
        |restart| descend(seeder.start(context, problem, options.clusters, restart, random)?);
    let mut best = attempt(0)?;
    for restart in 1..options.restarts {
        best = best.better(attempt(restart)?);
    }
    if let Some(fallback) = seeder.fallback().filter(|_| options.refine)
        && noise_may_hide_clusters(
            context,
            problem,
            (&best.centres, &best.sizes(problem)),
            best.error,
        )?
    {
        best =
            best.better(descend(fallback.start(context, problem, options.clusters, 0, random)?)?);
    }
    if options.refine
        && let Some(start) = better_start(context, (problem, left_out), &best, options, random)?
    {
        // If `max_iter` stopped the first run, the caller wants a quick fit. This start is nearly
        // converged, so it gets a quarter of the steps.
        let hurried = Stop { max_iter: options.max_iter.div_ceil(4), ..stop };
        let stop = if best.iterations == options.max_iter { hurried } else { stop };
        best = best.better(
            Lloyd::descend(context, problem, start, options.accelerate, stop)?.solution(context)?,
        );
    }
    Ok(best)
}
