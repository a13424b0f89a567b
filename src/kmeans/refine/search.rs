//! What to try past Lloyd's first minimum, within a budget in proportion to the steps it took.

use ndarray::Array2;

use super::breathing::breathe;
use super::e_means::anneal;
use super::strays::with_strays;
use super::swaps::{swap_budget, swap_search};
use crate::kmeans::lloyd::Descent;
use crate::kmeans::options::Valid;
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::{Attempt, Partition, Solution};
use crate::runtime::{Random, buffer};
use crate::tuning::Tuning;
use crate::{Result, Table};

/// Passes of e-means, and what each costs in Lloyd steps, which have bounds to help them.
const ANNEALING_PASSES: usize = 5;
const PASS_COST: f64 = 3.0;
/// About what one breath costs, in steps.
const BREATH: f64 = 16.0;

/// The better of what Lloyd has `found` and the best that the local search meets. If the problem is
/// a sample, the pass that will label the `left_out` rows also counts towards the budget.
pub fn refined(
    problem: &Problem,
    found: Solution,
    options: Valid,
    left_out: usize,
    random: &mut Random,
) -> Result<Solution> {
    let (clusters, tuning, rows) = (options.clusters, &problem.context.tuning, problem.rows());
    let Partition { centres, weights, .. } = &found.partition;
    let was_stopped = found.iterations == options.max_iter;
    // A run that came to rest with an empty cluster has a centre on every distinct row.
    if clusters < 2 || found.error() == 0.0 || (weights.contains(&0.0) && !was_stopped) {
        return Ok(found);
    }
    let size = (tuning.breathing_rows_per_centre * clusters).max(tuning.breathing_least_rows);
    let row_steps = tuning.refining_share * (found.iterations * rows + left_out) as f64;
    let mended = with_strays(problem, &found)?;
    let centres = mended.as_ref().unwrap_or(centres);
    let start = if rows <= 2 * size {
        search(problem, centres, options, row_steps, random)?
    } else {
        let coreset = found.coreset(problem, size, random)?;
        search(&coreset.problem(problem), centres, options, row_steps, random)?
    };
    // If `max_iter` stopped the first run, the caller wants a quick fit. This start is nearly
    // converged, so it gets a quarter of the steps, and there are no swaps.
    let max_iter = options.max_iter.div_ceil(if was_stopped { 4 } else { 1 });
    let settle = |found: Solution, start: Option<Array2<f64>>| match start {
        Some(start) => {
            Ok(found.better(Descent { max_iter, ..Descent::of(options) }.solve(problem, start)?))
        }
        None => Result::Ok(found),
    };
    let found = settle(found, start.or(mended))?;
    let Some(budget) = swap_budget(problem, options).filter(|_| !was_stopped) else {
        return Ok(found);
    };
    let start = swap_search(problem, &found.partition.labels, clusters, budget, random)?;
    settle(found, start)
}

/// Looks for centres from which Lloyd should end lower than from `start`. `row_steps` is the
/// budget, in Lloyd steps times rows.
fn search(
    problem: &Problem,
    start: &Array2<f64>,
    options: Valid,
    row_steps: f64,
    random: &mut Random,
) -> Result<Option<Array2<f64>>> {
    let (table, clusters, tuning) = (&problem.table, options.clusters, &problem.context.tuning);
    let mut steps = row_steps / table.rows() as f64;
    let mut better = None;
    if suits_e_means(tuning, table, clusters) {
        let start = buffer::copy(start.view())?;
        better = Some(anneal(problem, start, ANNEALING_PASSES, random)?.centres);
        steps -= PASS_COST * ANNEALING_PASSES as f64;
    } else {
        // Lloyd converges quickly on well separated clusters even if the start missed some, so the
        // budget also grows with their number.
        steps += clusters.min(options.max_iter) as f64;
    }
    if better.is_none() || steps >= 2.0 * BREATH {
        let (start, descent) = (better.as_ref().unwrap_or(start), Descent::of(options));
        let (best, improved) = breathe(problem, start, descent, steps, random)?;
        better = (improved || better.is_some()).then_some(best.centres);
    }
    Ok(better)
}

/// Whether e-means suits: its moving averages need a few rows a centre, and dense ones.
pub fn suits_e_means(tuning: &Tuning, table: &Table, clusters: usize) -> bool {
    !table.is_sparse()
        && clusters * table.columns() >= tuning.annealing_least_values
        && table.rows() >= 4 * clusters
}
