//! The search for a good minimum: the best of some starts, then breathing.

use super::breathing::better_start;
use super::init::Seeder;
use super::lloyd::{Lloyd, Stop};
use super::one_column::optimum;
use super::options::Valid;
use super::problem::Problem;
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
    if options.accelerate {
        problem.project(context, options.clusters)?;
    }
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
    if options.refine
        && let Some(start) = better_start(context, problem, &best, options, random)?
    {
        best = best.better(descend(start)?);
    }
    Ok(best)
}
