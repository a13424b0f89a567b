//! The levels of the fit, from a sample of the rows to the labels of all.

use ndarray::Array2;

use super::balance::balance;
use super::fill::fill_empty;
use super::groups::RowGroups;
use crate::kmeans::fit::with_problem;
use crate::kmeans::options::Options;
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::{Fit, Solution};
use crate::kmeans::sums::Sums;
use crate::runtime::{Random, buffer};
use crate::search::Centres;
use crate::tuning::knob;
use crate::{Context, Real, Result, Table, Weights};

/// Reads only the number of clusters, the metric and the seed of the options. Without
/// `with_labels`, there are no labels, and the inertia is that of the last pass, scaled to all rows.
pub fn fit<P: Real>(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
    with_labels: bool,
) -> Result<Fit<P>> {
    with_problem(context, table, weights, options, |problem, options, used| {
        problem.table.check_finite(context)?;
        let (clusters, random) = (options.clusters, &mut Random::new(options.seed));
        let size = (knob("ROWS", 128.0) as usize * clusters).max(20_000);
        let (mut centres, is_full) = on_sample(problem, size, random, |sample, random| {
            let (centres, mut labels) =
                train(sample, clusters, knob("PASSES", 4.0) as usize, random)?;
            let mut centres = sample.centres(centres)?;
            let is_full =
                knob("FILL", 1.0) == 0.0 || fill_empty(sample, &mut centres, &mut labels)?;
            Ok((centres.exact, is_full))
        })
        .and_then(|(centres, is_full)| Ok((Centres::new(problem, centres)?, is_full)))?;
        // The sample had too few distinct rows, but the table may have more.
        let is_full = is_full || {
            let mut labels = problem.labels(&centres)?;
            fill_empty(problem, &mut centres, &mut labels)?
        };
        let iterations = knob("PASSES", 4.0) as usize;
        let Fit { centres, labels, inertia, .. } = match with_labels || !is_full {
            true => Solution::labelled(problem, centres, iterations)?.into_fit(problem)?,
            false => {
                Fit { centres: centres.exact, labels: Vec::new(), inertia: f64::NAN, iterations }
            }
        };
        Ok(Fit { centres: used.widen_rows(&centres)?, labels, inertia, iterations })
    })
}

/// Quick centres from `max_samples` rows, and every row's nearest. A list may be empty.
pub fn partition(
    context: &Context,
    table: &Table,
    options: &Options,
) -> Result<(Array2<f64>, Vec<u32>)> {
    with_problem(context, table, Weights::default(), options, |problem, options, _| {
        let random = &mut Random::new(options.seed);
        let sample =
            problem.uniform_sample(options.max_samples.unwrap_or(problem.rows()), random)?;
        let centres = problem.centres(
            train(&sample.problem(problem), options.clusters, options.max_iter, random)?.0,
        )?;
        let labels = problem.labels(&centres)?;
        Ok((centres.exact, labels))
    })
}

/// Calls `job` on about `size` rows. They are copied only if they are a small part of the table.
fn on_sample<O>(
    problem: &Problem,
    size: usize,
    random: &mut Random,
    job: impl FnOnce(&Problem, &mut Random) -> Result<O>,
) -> Result<O> {
    if 3 * size > problem.rows() {
        return job(problem, random);
    }
    job(&problem.uniform_sample(size, random)?.problem(problem), random)
}

/// The centres, and the list that each row was last put in.
fn train(
    problem: &Problem,
    clusters: usize,
    passes: usize,
    random: &mut Random,
) -> Result<(Array2<f64>, Vec<u32>)> {
    let groups = if clusters <= knob("FLAT", 256.0) as usize {
        RowGroups::one(problem)?
    } else {
        let count = (knob("GROUPS", 2.0) * (clusters as f64).sqrt()) as usize;
        let size = knob("TOPROWS", 128.0) as usize * count;
        let top = on_sample(problem, size, random, |sample, random| {
            train(sample, count, knob("TOPPASSES", 1.0) as usize, random)
        })?;
        RowGroups::around(problem, top.0)?
    };
    let (mut centres, mut labels) = groups.cluster_each(problem, clusters, random)?;
    let mut sums = Sums::of(problem, &labels, clusters)?;
    for pass in 0..passes {
        problem.context.report("lists", pass, passes);
        if pass + (knob("CALM", 1.0) as usize) < passes {
            balance(problem, &sums, &labels, &mut centres, random)?;
        }
        let current = problem.centres(centres)?;
        let moves = groups.assign(problem, &current, &mut labels)?;
        sums.apply(problem, &moves)?;
        if sums.have_lost_digits() {
            sums = Sums::of(problem, &labels, clusters)?;
        }
        centres = current.exact;
        sums.write_means(problem, &mut centres);
        if knob("SHOW", 0.0) > 0.0 {
            let w = sums.weights()?;
            let t: f64 = w.iter().sum();
            eprintln!(
                "k {clusters} pass {pass} moves {} imb {}",
                moves.len(),
                w.iter().map(|w| w * w).sum::<f64>() * clusters as f64 / t / t
            );
        }
    }
    let _ = buffer::zeros::<u8>(0);
    Ok((centres, labels))
}
