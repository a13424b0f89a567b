//! The whole fit: on all the rows, or on a sample and then labelling all.

use ndarray::Array2;

use super::balanced::solve_within;
use super::init::{Effort, TRIALS, plus_plus_rows, seeder};
use super::options::{MOST_CLUSTERS, Options, Valid};
use super::problem::{Problem, directed_weights};
use super::solution::{Fit, Solution};
use super::solve::{solve, solve_sample};
use super::used_columns::UsedColumns;
use crate::error::ensure;
use crate::runtime::Random;
use crate::search::Centres;
use crate::{Context, Real, Result, Table, Weights};

pub fn fit(context: &Context, table: &Table, weights: Weights, options: &Options) -> Result<Fit> {
    fit_in(context, table, weights, options)
}

/// As [`fit`], with the centres in type `P`.
pub fn fit_in<P: Real>(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
) -> Result<Fit<P>> {
    let options = options.check(table)?;
    let used = UsedColumns::new(table, options.seeding.given())?;
    let fit = fit_all_columns(context, &used.table(), weights, &used.options(context, options)?);
    let Fit { centres, labels, inertia, iterations } =
        fit.map_err(|error| used.explain(context, error))?;
    Ok(Fit { centres: used.widened(&centres)?, labels, inertia, iterations })
}

fn fit_all_columns(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
) -> Result<Fit> {
    let (options, table) = (options.check(table)?, options.metric.reading(context, table)?);
    let directed = directed_weights(&table, weights, options.metric)?
        .filter(|all| all.iter().any(|&weight| weight > 0.0));
    let mut problem = Problem::new(
        context,
        table,
        directed.as_deref().map_or(weights, Weights::trusted),
        options.metric,
    )?;
    let solution = cluster(context, &mut problem, options)?;
    solution.into_fit(&Problem { weights, ..problem })
}

/// The centres and labels alone, which exist even where the inertia would overflow.
pub fn partition(
    context: &Context,
    table: &Table,
    options: &Options,
) -> Result<(Array2<f64>, Vec<u32>)> {
    let options = options.check(table)?;
    let mut problem = Problem::new(
        context,
        options.metric.reading(context, table)?,
        Weights::default(),
        options.metric,
    )?;
    cluster(context, &mut problem, options).map(|solution| (solution.centres, solution.labels))
}

/// The rows that k-means++ picks, each the best of some `trials`.
pub fn seed_rows(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
    trials: Option<usize>,
) -> Result<Vec<u32>> {
    let (options, trials) = (options.check(table)?, trials.unwrap_or(TRIALS));
    ensure!(
        (1..=MOST_CLUSTERS).contains(&trials),
        "n_local_trials must be between 1 and {MOST_CLUSTERS}"
    );
    table.check_finite(context)?;
    let used = UsedColumns::new(table, &[])?;
    let problem = Problem::new(
        context,
        options.metric.reading(context, &used.table())?,
        weights,
        options.metric,
    )?;
    let effort = Effort { trials, ..Effort::full(&context.tuning, options.clusters) };
    plus_plus_rows(context, &problem, options.clusters, effort, &mut Random::new(options.seed))
}

fn cluster(context: &Context, problem: &mut Problem, options: Valid) -> Result<Solution> {
    let passes = options.max_iter as f64 * context.tuning.seeding_share;
    let (seeder, mut random) = (seeder(&options.seeding, passes), Random::new(options.seed));
    if let Some(sizes) = options.sizes(problem.table.rows()) {
        return solve_within(context, problem, (options, sizes), &*seeder, &mut random);
    }
    let Some(most) = options.max_samples.filter(|&most| most < problem.table.rows()) else {
        return solve(context, problem, options, &*seeder, &mut random);
    };
    let sample = problem.uniform_sample(context, most, &mut random)?;
    let drawn = (&mut sample.problem(context, problem), problem.table.rows() - most);
    let fitted = solve_sample(context, drawn, options, &*seeder, &mut random)?;
    problem.plan(context, options.clusters, 1)?;
    Solution::around(context, problem, Centres::new(problem, fitted.centres), fitted.iterations)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kmeans::options::Seeding;
    use crate::testing::cloud;
    use ndarray::Axis;

    #[test]
    fn every_route_and_thread_count_gives_the_same_bits() {
        for (rows, columns, clusters) in [(3000, 2, 20), (1500, 40, 30), (4200, 200, 70)] {
            let data = cloud(rows, 6, 9).dot(&cloud(6, columns, 6)) + cloud(rows, columns, 1);
            let options = Options {
                max_iter: 6,
                refine: false,
                seeding: Seeding::Random,
                ..Options::new(clusters)
            };
            let run = |threads, accelerate| {
                let options = Options { accelerate, ..options.clone() };
                fit(
                    &Context::new(Some(threads)).unwrap(),
                    &data.view().into(),
                    Weights::default(),
                    &options,
                )
                .unwrap()
            };
            let plain = run(1, false);
            assert_eq!(plain, run(5, true));
            for (row, &label) in data.rows().into_iter().zip(&plain.labels) {
                let distances = (&plain.centres - &row).pow2().sum_axis(Axis(1));
                assert!(distances.iter().all(|&distance| distances[label as usize] <= distance));
            }
        }
    }
}
