//! Where the batches start: the caller's centres, or ones trained on a sample.

use super::state::State;
use crate::Result;
use crate::kmeans::init::{second_start, start};
use crate::kmeans::lloyd::Descent;
use crate::kmeans::options::Valid;
use crate::kmeans::problem::Problem;
use crate::kmeans::refine::{anneal, breathe, suits_e_means};
use crate::kmeans::solution::{Attempt, Partition, Solution, is_lower};
use crate::runtime::Random;

/// Lloyd steps on the sample: far cheaper than the batches that they save.
const WARM_UP: usize = 30;
/// Passes of e-means in their place, and the work of the seeding before them, also in passes.
const PASSES: usize = 5;
const SEEDING_PASSES: f64 = 0.15;

/// The state after training on `size` rows. If those are all the rows, it also returns a row's usual
/// error, in the frame's units.
pub fn first_state(
    problem: &Problem,
    options: Valid,
    size: usize,
    random: &mut Random,
) -> Result<(State, Option<f64>)> {
    let (size, rows) = (size.max(options.clusters), problem.rows());
    if size < rows {
        let sample = problem.uniform_sample(size, random)?;
        return Ok((best_start(&sample.problem(problem), options, random)?.0, None));
    }
    problem.table.check_finite(problem.context)?;
    let (state, error) = best_start(problem, options, random)?;
    let trained = options.seeding.given().is_empty();
    Ok((state, trained.then(|| error / problem.total_weight())))
}

/// The best of the restarts, and its error.
fn best_start(problem: &Problem, options: Valid, random: &mut Random) -> Result<(State, f64)> {
    let given = !options.seeding.given().is_empty();
    let annealing =
        !given && suits_e_means(&problem.context.tuning, &problem.table, options.clusters);
    let warm_up = |start, random: &mut Random| -> Result<Partition> {
        let descent = Descent { max_iter: WARM_UP, ..Descent::of(options) };
        Ok(breathe(problem, &start, descent, WARM_UP as f64, random)?.0)
    };
    let mut best = Partition::best_of(options.restarts, |restart| {
        let passes = if annealing { SEEDING_PASSES } else { f64::INFINITY };
        let start = start(problem, options, restart, passes, random)?;
        if given {
            Ok(Solution::labelled(problem, problem.centres(start)?, 0)?.partition)
        } else if annealing {
            anneal(problem, start, PASSES, random)
        } else {
            warm_up(start, random)
        }
    })?;
    // Rows that shaped the start count as won, or the first batch would overwrite it.
    let mut wins = if annealing { PASSES as f64 } else { f64::from(!given) };
    if let Some(start) = second_start(problem, options, &best, random)? {
        // e-means would forget this start in its first batches, and keep only their noise.
        let second = warm_up(start, random)?;
        if is_lower(second.error(), best.error()) {
            (best, wins) = (second, 1.0);
        }
    }
    best.weights.iter_mut().for_each(|weight| *weight *= wins);
    let error = best.error();
    Ok((State { centres: best.centres, counts: best.weights, rows_since_reassignment: 0 }, error))
}
