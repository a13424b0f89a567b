//! The search for a good minimum: the best of some starts, then refining.

use super::init::{second_start, start};
use super::lloyd::Descent;
use super::one_column::optimum;
use super::options::Valid;
use super::problem::Problem;
use super::refine::refined;
use super::solution::{Attempt, Solution};
use crate::Result;
use crate::runtime::Random;

/// If the problem is a sample, `left_out` counts the other rows, which are labelled afterwards.
pub fn solve(
    problem: &Problem,
    options: Valid,
    left_out: usize,
    random: &mut Random,
) -> Result<Solution> {
    let descend = |start| Descent::of(options).solve(problem, start);
    if options.refine
        && let Some(optimum) = optimum(problem, options.clusters)?
    {
        return descend(optimum);
    }
    let passes = options.seeding_passes(&problem.context.tuning);
    let mut best = Solution::best_of(options.restarts, |restart| {
        descend(start(problem, options, restart, passes, random)?)
    })?;
    if !options.refine {
        return Ok(best);
    }
    if let Some(start) = second_start(problem, options, &best.partition, random)? {
        best = best.better(descend(start)?);
    }
    refined(problem, best, options, left_out, random)
}
