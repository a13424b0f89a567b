//! What to try past Lloyd's first minimum, within a budget in proportion to the steps it took.

use ndarray::Array2;

use super::breathing::{Budget, breathe};
use super::e_means::anneal;
use super::options::Valid;
use super::problem::Problem;
use super::solution::Solution;
use crate::runtime::{Random, buffer};
use crate::tuning::Tuning;
use crate::{Context, Result, Table};

/// Passes of e-means, and what each costs in Lloyd steps, which have bounds to help them.
const ANNEALING_PASSES: usize = 5;
const PASS_COST: f64 = 3.0;
/// About what one breath costs, in steps.
const BREATH: f64 = 16.0;

/// Centres from which Lloyd should reach less error than `found` has, if the search meets any.
/// The step that will label the rows `left_out` of a sample counts towards the budget.
pub fn better_start(
    context: &Context,
    (problem, left_out): (&Problem, usize),
    found: &Solution,
    options: Valid,
    random: &mut Random,
) -> Result<Option<Array2<f64>>> {
    let (clusters, tuning) = (options.clusters, &context.tuning);
    let weights = found.sizes(problem);
    // A run that came to rest with an empty cluster has a centre on every distinct row.
    if clusters < 2
        || found.error == 0.0
        || (weights.contains(&0.0) && found.iterations < options.max_iter)
    {
        return Ok(None);
    }
    let (rows, size) = (
        problem.table.rows(),
        (tuning.breathing_rows_per_centre * clusters).max(tuning.breathing_least_rows),
    );
    let row_steps = tuning.refining_share * (found.iterations * rows + left_out) as f64;
    if rows <= 2 * size {
        return search(context, problem, &found.centres, options, row_steps, random);
    }
    let share = |row: usize| {
        problem.weights.of(row) / weights[found.labels[row] as usize] / clusters as f64
    };
    let coreset = problem.coreset(context, size, &found.distances, share, random)?;
    let mut coreset = coreset.problem(context, problem);
    coreset.plan(context, clusters, options.expected_passes())?;
    search(context, &coreset, &found.centres, options, row_steps, random)
}

fn search(
    context: &Context,
    problem: &Problem,
    start: &Array2<f64>,
    options: Valid,
    row_steps: f64,
    random: &mut Random,
) -> Result<Option<Array2<f64>>> {
    let (table, clusters, tuning) = (&problem.table, options.clusters, &context.tuning);
    let step_work = table.rows() as f64 * (table.row_size() + 8) as f64 * clusters as f64;
    let spare = tuning.spare_work / step_work;
    let mut steps = row_steps / table.rows() as f64 + spare.min(options.max_iter as f64 * BREATH);
    let mut better = None;
    if anneals(tuning, table, clusters) {
        better = Some(
            anneal(context, problem, buffer::copy(start.view())?, ANNEALING_PASSES, random)?
                .centres,
        );
        steps -= PASS_COST * ANNEALING_PASSES as f64;
    } else {
        // Lloyd converges quickly on well separated clusters even if the start missed some, so the
        // budget also grows with their number.
        steps += clusters.min(options.max_iter) as f64;
    }
    if better.is_none() || steps >= 2.0 * BREATH {
        let budget = Budget { steps, spare_failures: (spare / (3.0 * BREATH)) as usize };
        let lloyd = (options.max_iter, options.accelerate);
        let (best, improved) =
            breathe(context, problem, better.as_ref().unwrap_or(start), lloyd, budget, random)?;
        better = (improved || better.is_some()).then_some(best.centres);
    }
    Ok(better)
}

/// Whether e-means suits: its moving averages need a few rows a centre, and dense ones.
pub fn anneals(tuning: &Tuning, table: &Table, clusters: usize) -> bool {
    !table.is_sparse()
        && clusters * table.columns() >= tuning.annealing_least_values
        && table.rows() >= 4 * clusters
}
