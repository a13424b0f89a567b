//! The search for a good minimum: the best of some starts, then refining.

use super::init::{second_start, start};
use super::lloyd::Descent;
use super::one_column::optimum;
use super::options::Valid;
use super::problem::Problem;
use super::refine::refined;
use super::solution::{Attempt, Solution};
use crate::runtime::Random;
use crate::{Context, Result};

/// If the problem is a sample, it has `left_out` some rows, which will be labelled afterwards.
pub fn solve(
    context: &Context,
    problem: &Problem,
    options: Valid,
    left_out: usize,
    random: &mut Random,
) -> Result<Solution> {
    let descend = |start| Descent::of(options).solve(context, problem, start);
    if options.refine
        && let Some(optimum) = optimum(context, problem, options.clusters)?
    {
        return descend(optimum);
    }
    let passes = options.seeding_passes(&context.tuning);
    let mut best = Solution::best_of(options.restarts, |restart| {
        descend(start(context, problem, options, restart, passes, random)?)
    })?;
    if !options.refine {
        return Ok(best);
    }
    if let Some(start) = second_start(context, problem, options, &best.settled, random)? {
        best = best.better(descend(start)?);
    }
    refined(context, problem, best, options, left_out, random)
}
