//! Chooses k-means++'s effort: how many rows and trials, and one centre or many in each pass.

use ndarray::{Array2, Axis};

use super::batched::pick_in_batches;
use super::one_by_one::pick_one_by_one;
use crate::data::Extent;
use crate::kmeans::problem::Problem;
use crate::runtime::{Random, buffer};
use crate::search::Centres;
use crate::tuning::Tuning;
use crate::{Context, Result};

/// Candidates tried for each centre.
pub const TRIALS: usize = 6;

#[derive(Clone, Copy)]
pub struct Effort {
    /// The size of the coreset, on a table that is over twice as large.
    pub rows: usize,
    pub trials: usize,
}

impl Effort {
    pub fn full(tuning: &Tuning, clusters: usize) -> Self {
        Self {
            rows: (tuning.seeding_rows_per_centre * clusters).max(tuning.seeding_least_rows),
            trials: TRIALS,
        }
    }
}

/// It may do the work of so many `passes` of all the rows over all the centres.
pub fn plus_plus(
    context: &Context,
    problem: &Problem,
    count: usize,
    passes: f64,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let (full, rows) = (Effort::full(&context.tuning, count), problem.table.rows());
    let allowed = (passes * rows as f64).max((TRIALS * context.tuning.seeding_least_rows) as f64);
    let shortfall = (allowed / (full.rows.min(rows) * TRIALS) as f64).min(1.0);
    let trials = ((TRIALS as f64 * shortfall.sqrt()) as usize).max(2);
    let effort = Effort { rows: full.rows.min(allowed as usize / trials).max(4 * count), trials };
    problem.table.read(&plus_plus_rows(context, problem, count, effort, random)?)
}

/// The rows that k-means++ picks.
pub fn plus_plus_rows(
    context: &Context,
    problem: &Problem,
    count: usize,
    effort: Effort,
    random: &mut Random,
) -> Result<Vec<u32>> {
    if problem.table.rows() <= 2 * effort.rows {
        // A problem of its own, so that any copy of the rows in integers is freed afterwards.
        let own = problem.reweighted(context, problem.weights);
        return greedy(context, &own, count, effort.trials, random);
    }
    let origin = buffer::copy(ndarray::aview1(problem.frame.origin()).insert_axis(Axis(0)))?;
    let distances = Centres::new(problem, origin)?.distances(context, &problem.table, None)?;
    let total = problem.weights.total(problem.table.rows());
    let share = |row| problem.weights.of(row) / total;
    let coreset = problem.coreset(context, effort.rows, &distances, share, random)?;
    let picks = greedy(context, &coreset.problem(context, problem), count, effort.trials, random)?;
    buffer::collect(picks.iter().map(|&pick| coreset.rows[pick as usize]))
}

fn greedy(
    context: &Context,
    problem: &Problem,
    count: usize,
    trials: usize,
    random: &mut Random,
) -> Result<Vec<u32>> {
    let rows = problem.weights.positive(0..problem.table.rows())?;
    let heaviest = rows.iter().fold(0.0, |most, &row| problem.weights.of(row as usize).max(most));
    let weights =
        buffer::collect(rows.iter().map(|&row| problem.weights.of(row as usize) / heaviest))?;
    let (extent, mut picks) = (Extent::of(context, &problem.table)?, Vec::new());
    if !problem.table.is_sparse() && extent.suits_single() {
        // A batch's candidates reach fewer rows as the centres grow many, and it then costs less.
        let early = context.tuning.batched_seeding_cost / (problem.table.columns() as f64 + 2.0);
        let early = if 2.0 * early < count as f64 { early as usize } else { count };
        let (table, frame) = (&problem.table, &extent.usual()?);
        picks =
            pick_one_by_one(context, (table, frame), (&rows, &weights), (early, trials), random)?;
    }
    if picks.len() < count {
        pick_in_batches(context, problem, (&rows, &weights), (count, trials), &mut picks, random)?;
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
                    plus_plus(context, problem, 90, f64::INFINITY, &mut Random::new(0)).unwrap()
                });
            assert_eq!(tiled, screened);
        }
    }

    #[test]
    fn stale_candidates_are_never_picked_twice() {
        let (context, data) =
            (&tuned(1, |tuning| tuning.batched_seeding_cost = 50.0), cloud(120, 3, 120));
        let (problem, effort) =
            (&Problem::plain(context, data.view()), Effort { rows: 120, trials: 2 });
        let mut rows = plus_plus_rows(context, problem, 120, effort, &mut Random::new(0)).unwrap();
        rows.sort_unstable();
        assert!(rows.into_iter().eq(0..120));
    }
}
