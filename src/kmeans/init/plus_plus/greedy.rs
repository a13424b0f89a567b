//! Chooses k-means++'s effort: how many rows and trials, and one centre or many in each pass.

use ndarray::{Array2, Axis};

use super::batched::pick_in_batches;
use super::one_by_one::pick_one_by_one;
use super::pool::Pool;
use crate::Result;
use crate::data::Extent;
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::{Attempt, Solution};
use crate::runtime::{Random, buffer};
use crate::search::Centres;
use crate::tuning::Tuning;

/// Candidates tried for each centre.
pub const TRIALS: usize = 6;
/// A coreset has missed the rows whose squared distance to the picks is this many times that of any
/// of its own. If those hold this share of the error, it is drawn again, so many times at most.
const BEYOND: f64 = 2.0;
const MISSED_SHARE: f64 = 0.02;
const REDRAWS: usize = 3;
/// Checking takes a pass, so it needs a budget of this many.
const LEAST_PASSES: f64 = 2.0;

#[derive(Clone, Copy)]
pub struct Effort {
    /// The size of the coreset, on a table that is over twice as large.
    pub rows: usize,
    pub trials: usize,
    pub redraws: usize,
}

impl Effort {
    pub fn full(tuning: &Tuning, clusters: usize) -> Self {
        let rows = (tuning.seeding_rows_per_centre * clusters).max(tuning.seeding_least_rows);
        Self { rows, trials: TRIALS, redraws: REDRAWS }
    }
}

/// `count` centres, for at most the work of `passes` passes of all the rows over all the centres.
pub fn plus_plus(
    problem: &Problem,
    count: usize,
    passes: f64,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let (full, rows) = (Effort::full(&problem.context.tuning, count), problem.rows());
    let allowed =
        (passes * rows as f64).max((TRIALS * problem.context.tuning.seeding_least_rows) as f64);
    let shortfall = (allowed / (full.rows.min(rows) * TRIALS) as f64).min(1.0);
    let trials = ((TRIALS as f64 * shortfall.sqrt()) as usize).max(2);
    let redraws = if passes < LEAST_PASSES { 0 } else { REDRAWS };
    let effort =
        Effort { rows: full.rows.min(allowed as usize / trials).max(4 * count), trials, redraws };
    problem.table.read(&plus_plus_rows(problem, count, effort, random)?)
}

/// The rows that k-means++ picks.
pub fn plus_plus_rows(
    problem: &Problem,
    count: usize,
    effort: Effort,
    random: &mut Random,
) -> Result<Vec<u32>> {
    if problem.rows() <= 2 * effort.rows {
        // A problem of its own, so that any copy of the rows in integers is freed afterwards.
        let own = problem.reweighted(problem.weights);
        return greedy(&own, count, effort.trials, random);
    }
    let origin = buffer::copy(ndarray::aview1(problem.frame.origin()).insert_axis(Axis(0)))?;
    let distances = Centres::new(problem, origin)?.distances(problem, None)?;
    let total = problem.total_weight();
    let share = |row| problem.weights.of(row) / total;
    let (mut coreset, mut left) =
        (problem.coreset(effort.rows, &distances, share, random)?, effort.redraws);
    loop {
        let picks = greedy(&coreset.problem(problem), count, effort.trials, random)?;
        let picks = buffer::collect(picks.iter().map(|&pick| coreset.rows[pick as usize]))?;
        if left == 0 {
            return Ok(picks);
        }
        let found =
            Solution::labelled(problem, Centres::new(problem, problem.table.read(&picks)?)?, 0)?;
        let drawn = coreset.rows.iter().map(|&row| found.distances[row as usize]);
        let reach = BEYOND * drawn.fold(0.0, f64::max);
        let beyond =
            found.distances.iter().map(|&squared| if squared > reach { squared } else { 0.0 });
        if !(problem.total(&buffer::collect(beyond)?) > MISSED_SHARE * found.error()) {
            return Ok(picks);
        }
        (coreset, left) = (found.coreset(problem, effort.rows, random)?, left - 1);
    }
}

fn greedy(problem: &Problem, count: usize, trials: usize, random: &mut Random) -> Result<Vec<u32>> {
    let (context, table, pool) = (problem.context, &problem.table, Pool::new(problem, trials)?);
    let (extent, mut picks) = (Extent::of(context, table)?, Vec::new());
    if !table.is_sparse() && extent.suits_single() {
        // A batch's candidates reach fewer rows as the centres grow many, and it then costs less.
        let early = context.tuning.batched_seeding_cost / (table.columns() as f64 + 2.0);
        let early = if 2.0 * early < count as f64 { early as usize } else { count };
        picks = pick_one_by_one(&pool, &extent.usual()?, early, random)?;
    }
    if picks.len() < count {
        pick_in_batches(&pool, count, &mut picks, random)?;
    }
    Ok(picks)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, hostile, tuned};
    use crate::tuning::Route;

    #[test]
    fn every_route_picks_the_same_rows() {
        for kind in 0..8 {
            let data = hostile(700, 40, kind);
            let [tiled, screened] =
                [(1, Route::Tiled), (3, Route::Screened)].map(|(threads, route)| {
                    let context = &tuned(threads, |tuning| {
                        (tuning.route, tuning.batched_seeding_cost) =
                            (Some(route), 200.0 * (kind % 2) as f64)
                    });
                    let problem = &Problem::plain(context, data.view());
                    plus_plus(problem, 90, f64::INFINITY, &mut Random::new(0)).unwrap()
                });
            assert_eq!(tiled, screened);
        }
    }

    #[test]
    fn stale_candidates_are_never_picked_twice() {
        let context = &tuned(1, |tuning| tuning.batched_seeding_cost = 50.0);
        let data = cloud(120, 3, 120);
        let problem = &Problem::plain(context, data.view());
        let effort = Effort { rows: 120, trials: 2, redraws: 0 };
        let mut rows = plus_plus_rows(problem, 120, effort, &mut Random::new(0)).unwrap();
        rows.sort_unstable();
        assert!(rows.into_iter().eq(0..120));
    }
}
