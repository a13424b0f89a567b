//! Where the batches start: the caller's centres, or ones trained on a sample.

use super::state::State;
use crate::kmeans::breathing::{Budget, Settled, breathe};
use crate::kmeans::e_means::{Annealed, anneal};
use crate::kmeans::init::{Seeder, noise_may_hide_clusters, seeder};
use crate::kmeans::options::Valid;
use crate::kmeans::problem::Problem;
use crate::kmeans::refine::anneals;
use crate::kmeans::solution::{Solution, is_lower};
use crate::runtime::Random;
use crate::search::Centres;
use crate::{Context, Result};

/// Lloyd steps on the sample: far cheaper than the batches that they save.
const WARM_UP: usize = 30;
/// Passes of e-means in their place, and the work of the seeding before them, also in passes.
const PASSES: usize = 5;
const SEEDING_PASSES: f64 = 0.15;

pub struct Start {
    pub state: State,
    /// A row's usual error in the frame's units, if the start was trained on all the rows.
    pub mean_error: Option<f64>,
}

impl Start {
    pub fn new(
        context: &Context,
        problem: &mut Problem,
        options: Valid,
        size: usize,
        random: &mut Random,
    ) -> Result<Self> {
        let (size, rows) = (size.max(options.clusters), problem.table.rows());
        if size < rows {
            let sample = problem.uniform_sample(context, size, random)?;
            let (state, _) =
                best_start(context, &mut sample.problem(context, problem), options, random)?;
            return Ok(Self { state, mean_error: None });
        }
        problem.table.check_finite(context)?;
        let (state, error) = best_start(context, problem, options, random)?;
        let trained = options.seeding.given().is_empty();
        Ok(Self { state, mean_error: trained.then(|| error / problem.weights.total(rows)) })
    }
}

/// The best of the restarts, and its error.
fn best_start(
    context: &Context,
    problem: &mut Problem,
    options: Valid,
    random: &mut Random,
) -> Result<(State, f64)> {
    let (clusters, given) = (options.clusters, !options.seeding.given().is_empty());
    let annealing = anneals(&context.tuning, &problem.table, clusters);
    problem.plan(context, clusters, if given { options.restarts } else { PASSES + 1 })?;
    let seeder = seeder(&options.seeding, if annealing { SEEDING_PASSES } else { f64::INFINITY });
    let mut attempt = |seeder: &dyn Seeder, annealing: bool, restart| -> Result<(State, f64)> {
        let start = seeder.start(context, problem, clusters, restart, random)?;
        // Rows that shaped the start count as won, or the first batch would overwrite it.
        let (centres, counts, error) = if given {
            let found = Solution::around(
                context,
                problem,
                Centres::new(problem, problem.admit_all(context, start.view())?),
                0,
            )?;
            (found.centres, vec![0.0; clusters], found.error)
        } else if annealing {
            let Annealed { centres, weights, error } =
                anneal(context, problem, start, PASSES, random)?;
            (centres, weights.iter().map(|weight| weight * PASSES as f64).collect(), error)
        } else {
            let budget = Budget { steps: WARM_UP as f64, spare_failures: 0 };
            let Settled { centres, weights, error, .. } =
                breathe(context, problem, &start, (WARM_UP, true), budget, random)?.0;
            (centres, weights, error)
        };
        Ok((State { centres, counts, rows_since_reassignment: 0 }, error))
    };
    let lower =
        |best: (State, f64), next: (State, f64)| if is_lower(next.1, best.1) { next } else { best };
    let mut best = attempt(&*seeder, annealing, 0)?;
    for restart in 1..options.restarts {
        best = lower(best, attempt(&*seeder, annealing, restart)?);
    }
    if let Some(fallback) = seeder.fallback()
        && noise_may_hide_clusters(context, problem, (&best.0.centres, &best.0.counts), best.1)?
    {
        // e-means would forget this start in its first batches, and keep only their noise.
        best = lower(best, attempt(fallback, false, 0)?);
    }
    Ok(best)
}
