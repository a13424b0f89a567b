//! k-means whose clusters keep within size limits.

use std::iter::successors;

use ndarray::Array2;

use super::assign::{Prices, Transport};
use super::init::start;
use super::lloyd::{Descent, Lloyd};
use super::options::{Sizes, Valid};
use super::problem::Problem;
use super::solution::{Attempt, Solution, is_lower};
use super::solve::solve;
use crate::Result;
use crate::runtime::{Random, buffer};
use crate::search::{Goal, Search};
use crate::tuning::Tuning;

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

/// Centres, and the prices at which their first assignment opens.
type Start = (Array2<f64>, Prices);

impl Attempt for Priced {
    fn error(&self) -> f64 {
        self.solution.error()
    }
}

/// A large table is solved on a sample first. Its centres and prices then warm-start larger
/// samples.
pub fn solve_within(
    problem: &Problem,
    options: Valid,
    sizes: Sizes,
    random: &mut Random,
) -> Result<Solution> {
    let (rows, last) = (problem.rows(), Descent::of(options));
    let asked = options.max_samples.filter(|&most| most < rows);
    let mut found: Option<Priced> = None;
    let smaller = sample_sizes(&problem.context.tuning, options.clusters, asked.unwrap_or(rows));
    for size in smaller.chain(asked) {
        let sample = problem.sample(random.subset(rows, size)?)?;
        let sample = &sample.problem(problem);
        if sample.total_weight() == 0.0 {
            continue;
        }
        let sizes =
            Sizes { least: sizes.least * size / rows, most: (sizes.most * size).div_ceil(rows) };
        let descent = Descent { least_gain: (Some(size) != asked).then_some(TRIAL_GAIN), ..last };
        found = Some(match found {
            None => search(sample, options, sizes, descent, random)?,
            Some(found) => descend(sample, sizes, found.into_start(), descent)?,
        });
    }
    let Some(found) = found else {
        return Ok(search(problem, options, sizes, last, random)?.solution);
    };
    // After the sample that was asked for, the other rows are only labelled.
    let (steps, max_iter) =
        if asked.is_some() { (found.solution.iterations, 0) } else { (0, last.max_iter) };
    let mut all = descend(problem, sizes, found.into_start(), Descent { max_iter, ..last })?;
    all.solution.iterations += steps;
    Ok(all.solution)
}

fn sample_sizes(tuning: &Tuning, clusters: usize, rows: usize) -> impl Iterator<Item = usize> {
    let least = (tuning.limited_rows_per_centre * clusters).max(tuning.limited_least_rows);
    successors(Some(least), |size| Some(size * GROWTH)).take_while(move |size| 3 * size <= rows)
}

/// The best clustering of one sample, from the options' starts.
fn search(
    problem: &Problem,
    options: Valid,
    sizes: Sizes,
    descent: Descent,
    random: &mut Random,
) -> Result<Priced> {
    let free = Prices::zeros(problem, options.clusters)?;
    let run = |start, descent| descend(problem, sizes, start, descent);
    if !options.refine {
        let passes = options.seeding_passes(&problem.context.tuning);
        return Priced::best_of(options.restarts, |restart| {
            run((start(problem, options, restart, passes, random)?, free.copy()?), descent)
        });
    }
    let unlimited = Priced { solution: solve(problem, options, 0, random)?, prices: free };
    let mut counts = buffer::zeros(options.clusters)?;
    unlimited.solution.partition.labels.iter().for_each(|&label| counts[label as usize] += 1);
    if counts.iter().all(|count| (sizes.least..=sizes.most).contains(count)) {
        return Ok(unlimited);
    }
    let trial = Descent { least_gain: Some(TRIAL_GAIN), ..descent };
    let (mut best, mut failures) = (run(unlimited.into_start(), trial)?, 0);
    for swap in 0..SWAPS {
        problem.context.report("swaps", swap, SWAPS);
        let tried = run(best.swapped(problem, failures, random)?, trial)?;
        failures = if is_lower(tried.error(), best.error()) { 0 } else { failures + 1 };
        best = best.better(tried);
        if failures == MOST_FAILURES {
            break;
        }
    }
    run(best.into_start(), descent)
}

fn descend(problem: &Problem, sizes: Sizes, start: Start, descent: Descent) -> Result<Priced> {
    let (centres, mut prices) = (problem.centres(start.0)?, start.1);
    let plan = Search::new(problem, &centres, Goal::Every, descent.passes())?.plan;
    let transport = Box::new(Transport { problem, plan, sizes, prices: &mut prices });
    let solution = Lloyd::descend(problem, centres, transport, descent)?.solution()?;
    Ok(Priced { solution, prices })
}

impl Priced {
    fn into_start(self) -> Start {
        (self.solution.partition.centres, self.prices)
    }

    /// A start that moves a centre with a low price (its cluster is short of rows) into a cluster
    /// with a high one (it has too many). After each failure, it picks among more candidates.
    fn swapped(&self, problem: &Problem, failures: usize, random: &mut Random) -> Result<Start> {
        let (found, mut prices) = (&self.solution.partition, self.prices.copy()?);
        let mut centres = buffer::copy(found.centres.view())?;
        let mut by_price = buffer::collect(0..centres.nrows())?;
        by_price.sort_by(|&a, &b| prices.values[a].total_cmp(&prices.values[b]));
        let among = (failures + 1).min(by_price.len() / 2).max(1);
        let cheap = by_price[random.below(among)];
        let dear = by_price[by_price.len() - 1 - random.below(among)];
        let is_member = |&row: &u32| found.labels[row as usize] as usize == dear;
        let members = buffer::collect((0..problem.rows() as u32).filter(is_member))?;
        if !members.is_empty() {
            let row = problem.table.read(&[members[random.below(members.len())]])?;
            let beside = &centres.row(dear) + (&row.row(0) - &centres.row(dear)) * 0.1;
            centres.row_mut(cheap).assign(&beside);
            prices.values[cheap] = prices.values[dear];
        }
        Ok((centres, prices))
    }
}
