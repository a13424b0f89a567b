//! k-means whose clusters keep within size limits.

use std::iter::successors;

use ndarray::Array2;

use super::assign::{Prices, Transport};
use super::init::Seeder;
use super::lloyd::{Lloyd, Stop};
use super::options::{Sizes, Valid};
use super::problem::Problem;
use super::solution::{Solution, is_lower};
use super::solve::solve;
use crate::runtime::{Random, buffer};
use crate::search::{Centres, Lows};
use crate::tuning::Tuning;
use crate::{Context, Result};

/// A trial run stops once a step removes less than this share of the error.
const TRIAL_GAIN: f64 = 6e-4;
/// Swaps that refining tries.
const SWAPS: usize = 8;
/// It gives up after this many in a row that gain nothing.
const MOST_FAILURES: usize = 3;
/// Each sample is this many times the one before.
const GROWTH: usize = 6;

/// A clustering within the limits, and the dual prices that prove its labels optimal.
struct Priced {
    solution: Solution,
    prices: Prices,
}

/// A large table is solved on a sample first. Its centres and prices then warm-start larger
/// samples.
pub fn solve_within(
    context: &Context,
    problem: &mut Problem,
    (options, sizes): (Valid, Sizes),
    seeder: &dyn Seeder,
    random: &mut Random,
) -> Result<Solution> {
    let rows = problem.table.rows();
    let asked = options.max_samples.filter(|&most| most < rows);
    let mut found = None;
    for size in sample_sizes(&context.tuning, options.clusters, asked.unwrap_or(rows)).chain(asked)
    {
        let listed = random.subset(rows, size)?;
        let weights = buffer::collect(listed.iter().map(|&row| problem.weights.of(row as usize)))?;
        if weights.iter().all(|&weight| weight == 0.0) {
            continue;
        }
        let sample = problem.sample(context, listed, weights)?;
        let sample = &mut sample.problem(context, problem);
        let sizes =
            Sizes { least: sizes.least * size / rows, most: (sizes.most * size).div_ceil(rows) };
        let least_gain = (Some(size) != asked).then_some(TRIAL_GAIN);
        let stop = Stop { least_gain, ..last_stop(options) };
        found = Some(match found {
            None => search(context, sample, (options, sizes), seeder, stop, random)?,
            Some(start) => go_on(context, sample, sizes, start, stop)?,
        });
    }
    let stop = last_stop(options);
    Ok(match found {
        None => search(context, problem, (options, sizes), seeder, stop, random)?.solution,
        Some(start) if asked.is_none() => go_on(context, problem, sizes, start, stop)?.solution,
        Some(start) => {
            let iterations = start.solution.iterations;
            let labelled = go_on(context, problem, sizes, start, Stop { max_iter: 0, ..stop })?;
            Solution { iterations, ..labelled.solution }
        }
    })
}

fn sample_sizes(tuning: &Tuning, clusters: usize, rows: usize) -> impl Iterator<Item = usize> {
    let least = (tuning.limited_rows_per_centre * clusters).max(tuning.limited_least_rows);
    successors(Some(least), |size| Some(size * GROWTH)).take_while(move |size| 3 * size <= rows)
}

fn go_on(
    context: &Context,
    problem: &mut Problem,
    sizes: Sizes,
    Priced { solution, prices }: Priced,
    stop: Stop,
) -> Result<Priced> {
    problem.plan_among(
        context,
        &Lows::ROUTES,
        solution.centres.nrows(),
        stop.max_iter.min(20) + 1,
    )?;
    descend(context, problem, sizes, (solution.centres, prices), stop)
}

fn last_stop(options: Valid) -> Stop {
    Stop { max_iter: options.max_iter, tolerance: options.tolerance, least_gain: None }
}

fn search(
    context: &Context,
    problem: &mut Problem,
    (options, sizes): (Valid, Sizes),
    seeder: &dyn Seeder,
    stop: Stop,
    random: &mut Random,
) -> Result<Priced> {
    let clusters = options.clusters;
    let free = Prices::zeros(problem, clusters);
    let unlimited =
        options.refine.then(|| solve(context, problem, options, seeder, random)).transpose()?;
    problem.plan_among(context, &Lows::ROUTES, clusters, options.expected_passes())?;
    let run = |start, stop| descend(context, problem, sizes, start, stop);
    let Some(unlimited) = unlimited else {
        let mut attempt = |restart| {
            run((seeder.start(context, problem, clusters, restart, random)?, free.clone()), stop)
        };
        let mut best = attempt(0)?;
        for restart in 1..options.restarts {
            best = best.better(attempt(restart)?);
        }
        return Ok(best);
    };
    let mut counts = vec![0; clusters];
    unlimited.labels.iter().for_each(|&label| counts[label as usize] += 1);
    if counts.iter().all(|count| (sizes.least..=sizes.most).contains(count)) {
        return Ok(Priced { solution: unlimited, prices: free });
    }
    let trial = Stop { least_gain: Some(TRIAL_GAIN), ..stop };
    let mut best = run((unlimited.centres, free), trial)?;
    let mut failures = 0;
    for swap in 0..SWAPS {
        context.report("swaps", swap, SWAPS);
        let tried = run(best.swapped(problem, failures, random)?, trial)?;
        failures =
            if is_lower(tried.solution.error, best.solution.error) { 0 } else { failures + 1 };
        best = best.better(tried);
        if failures == MOST_FAILURES {
            break;
        }
    }
    run((best.solution.centres, best.prices), stop)
}

fn descend(
    context: &Context,
    problem: &Problem,
    sizes: Sizes,
    (start, mut prices): (Array2<f64>, Prices),
    stop: Stop,
) -> Result<Priced> {
    let centres = Centres::new(problem, problem.admit_all(context, start.view())?);
    let transport = Box::new(Transport { sizes, prices: &mut prices });
    let solution =
        Lloyd::descend_with(context, problem, centres, transport, stop)?.solution(context)?;
    Ok(Priced { solution, prices })
}

impl Priced {
    fn better(self, other: Self) -> Self {
        if is_lower(other.solution.error, self.solution.error) { other } else { self }
    }

    /// A start that moves a centre with a low price (its cluster is short of rows) into a cluster
    /// with a high one (it has too many). After each failure, it picks among more candidates.
    fn swapped(
        &self,
        problem: &Problem,
        failures: usize,
        random: &mut Random,
    ) -> Result<(Array2<f64>, Prices)> {
        let (mut centres, mut prices) = (self.solution.centres.clone(), self.prices.clone());
        let mut by_price: Vec<usize> = (0..centres.nrows()).collect();
        by_price.sort_by(|&a, &b| prices.values[a].total_cmp(&prices.values[b]));
        let among = (failures + 1).min(by_price.len() / 2).max(1);
        let (cheap, dear) =
            (by_price[random.below(among)], by_price[by_price.len() - 1 - random.below(among)]);
        let members: Vec<u32> = (0..)
            .zip(&self.solution.labels)
            .filter(|pair| *pair.1 as usize == dear)
            .map(|pair| pair.0)
            .collect();
        if !members.is_empty() {
            let row = problem.table.read(&[members[random.below(members.len())]])?;
            let beside = &centres.row(dear) + (&row.row(0) - &centres.row(dear)) * 0.1;
            centres.row_mut(cheap).assign(&beside);
            prices.values[cheap] = prices.values[dear];
        }
        Ok((centres, prices))
    }
}
