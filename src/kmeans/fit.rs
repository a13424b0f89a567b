//! The whole fit: on all the rows, or on a sample and then labelling all.

use ndarray::Array2;

use super::balanced::solve_within;
use super::init::{Effort, TRIALS, plus_plus_rows};
use super::options::{MOST_CLUSTERS, Options, Seeding, Valid};
use super::problem::{Problem, directed_weights};
use super::solution::{Fit, Solution};
use super::solve::solve;
use crate::data::UsedColumns;
use crate::error::ensure;
use crate::runtime::{Random, buffer};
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
    with_problem(context, table, weights, options, |problem, options, used| {
        let Fit { centres, labels, inertia, iterations } =
            cluster(problem, options)?.into_fit(problem)?;
        Ok(Fit { centres: used.widen_rows(&centres)?, labels, inertia, iterations })
    })
}

/// The centres and labels of a dense table, which exist even where the inertia would overflow.
pub fn partition(
    context: &Context,
    table: &Table,
    options: &Options,
) -> Result<(Array2<f64>, Vec<u32>)> {
    with_problem(context, table, Weights::default(), options, |problem, options, _| {
        let found = cluster(problem, options)?.partition;
        Ok((found.centres, found.labels))
    })
}

/// The rows that k-means++ picks, each the best of some `trials`.
pub fn seed_rows(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
    trials: Option<usize>,
) -> Result<Vec<u32>> {
    with_problem(context, table, weights, options, |problem, options, _| {
        let trials = trials.unwrap_or(TRIALS);
        let is_countable = (1..=MOST_CLUSTERS).contains(&trials);
        ensure!(is_countable, "n_local_trials must be between 1 and {MOST_CLUSTERS}");
        problem.table.check_finite(context)?;
        let effort = Effort { trials, ..Effort::full(&context.tuning, options.clusters) };
        plus_plus_rows(problem, options.clusters, effort, &mut Random::new(options.seed))
    })
}

/// Checks the options, makes the [`Problem`], and calls `job` on it. A wide sparse table loses the
/// columns that neither it nor a given start uses, so `job` must widen the centres that it returns.
pub(super) fn with_problem<O>(
    context: &Context,
    table: &Table,
    given: Weights,
    options: &Options,
    job: impl FnOnce(&Problem, Valid, &UsedColumns) -> Result<O>,
) -> Result<O> {
    options.check(table)?;
    let starts = options.seeding.given();
    let is_needed = |at| starts.iter().any(|start| start.column(at).iter().any(|&x| x != 0.0));
    let used = UsedColumns::of(table, is_needed)?;
    used.run(context, |narrow| {
        let pick = |start: &Array2<f64>| buffer::copy(used.pick_columns(start.view())?.view());
        let seeding = match starts {
            [] => options.seeding.clone(),
            _ => Seeding::Given(starts.iter().map(pick).collect::<Result<_>>()?),
        };
        // The tolerance is a share of the mean variance of all the columns.
        let tolerance = options.tolerance * (narrow.columns() as f64 / table.columns() as f64);
        let (options, rows) = (Options { seeding, tolerance, ..*options }, narrow.rows());
        let table = options.metric.reading(context, narrow)?;
        let directed = directed_weights(&table, given, options.metric)?;
        let directed = directed.filter(|all| all.iter().any(|&weight| weight > 0.0));
        let weights = directed.as_deref().map_or(given, Weights::trusted);
        let mut problem = Problem::new(context, table, weights, options.metric)?;
        if let Some(directed) = &directed {
            problem.undirected = (0..rows).map(|row| given.of(row) - directed[row]).sum();
        }
        job(&problem, options.check(narrow)?, &used)
    })
}

fn cluster(problem: &Problem, options: Valid) -> Result<Solution> {
    let (rows, random) = (problem.rows(), &mut Random::new(options.seed));
    if let Some(sizes) = options.sizes(rows) {
        return solve_within(problem, options, sizes, random);
    }
    let Some(most) = options.max_samples.filter(|&most| most < rows) else {
        return solve(problem, options, 0, random);
    };
    let sample = problem.uniform_sample(most, random)?;
    let found = solve(&sample.problem(problem), options, rows - most, random)?;
    Solution::labelled(problem, Centres::new(problem, found.partition.centres)?, found.iterations)
}

#[cfg(test)]
mod tests {
    use super::*;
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
                let context = Context::new(Some(threads));
                let options = Options { accelerate, ..options.clone() };
                fit(&context.unwrap(), &data.view().into(), Weights::default(), &options).unwrap()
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
