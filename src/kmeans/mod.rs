//! k-means: seeding, Lloyd's iteration and a local search past its minimum.
//!
//! Distances are screened in float32 with a proven margin, and whatever the margin leaves open is
//! settled in float64. Labels are therefore exact, and the same on every route.

mod bounds;
mod centres;
mod judge;
mod line;
mod lloyd;
pub mod minibatch;
mod narrow;
mod predict;
mod projection;
mod refine;
mod search;
mod seeding;
mod space;
mod spectral;
mod sums;
mod surroundings;

use ndarray::Array2;

use crate::error::ensure;
use crate::runtime::Random;
use crate::{Context, Real, Result, Table, Weights};
use lloyd::{Lloyd, Stop};
pub use predict::{Totals, costs, distances, labels, totals};
use space::Space;

/// Where the centres start.
#[derive(Debug, Clone)]
pub enum Seeding {
    /// Different rows, drawn in proportion to their weights.
    Random,
    /// Greedy k-means++.
    PlusPlus,
    /// Kumar and Kannan's: clusters of the leading principal components. Suits many noisy columns.
    Spectral,
    /// These starts, taken in turn.
    Given(Vec<Array2<f64>>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Metric {
    Euclidean,
    /// Spherical k-means: rows and centres have length one, and a row costs one minus its cosine.
    Cosine,
}

#[derive(Debug, Clone)]
pub struct Options {
    pub clusters: usize,
    pub seeding: Seeding,
    /// Starts to try; the best is kept.
    pub restarts: usize,
    /// The most steps of one run of Lloyd's iteration.
    pub max_iter: usize,
    /// A run stops when the centres' squared shift is this share of the columns' mean variance.
    pub tolerance: f64,
    pub metric: Metric,
    /// Skips distances that bounds rule out. Changes the time and memory, never the result.
    pub accelerate: bool,
    /// Searches on past Lloyd's minimum. Takes longer, and never gives a worse result.
    pub refine: bool,
    /// Fits on at most this many rows, then labels them all.
    pub max_samples: Option<usize>,
    pub seed: u64,
}

impl Options {
    pub fn new(clusters: usize) -> Self {
        Self {
            clusters,
            seeding: Seeding::PlusPlus,
            restarts: 1,
            max_iter: 300,
            tolerance: 1e-4,
            metric: Metric::Euclidean,
            accelerate: true,
            refine: true,
            max_samples: None,
            seed: 0,
        }
    }

    fn check<T: Real>(&self, table: &Table<T>) -> Result<()> {
        table.check_shape()?;
        let (clusters, rows) = (self.clusters, table.rows());
        ensure!(
            (1..=centres::MOST).contains(&clusters),
            "n_clusters must be between 1 and {}",
            centres::MOST
        );
        ensure!(rows >= clusters, "n_samples={rows} should be >= n_clusters={clusters}");
        ensure!(self.restarts > 0 && self.max_iter > 0, "n_init and max_iter must be at least 1");
        ensure!(
            self.max_samples.is_none_or(|most| most >= clusters),
            "max_samples must be at least n_clusters={clusters}"
        );
        if let Seeding::Given(starts) = &self.seeding {
            ensure!(!starts.is_empty(), "init holds no centres");
            for start in starts {
                let (found, expected) = (start.dim(), (clusters, table.columns()));
                ensure!(
                    found == expected,
                    "init has shape {found:?}, but (n_clusters, n_features) is {expected:?}"
                );
                ensure!(
                    start.iter().all(|&value| T::of(value).is_finite()),
                    "init contains NaN or infinity"
                );
            }
        }
        Ok(())
    }
}

/// A clustering. The labels and the inertia are those of exactly these centres.
#[derive(Debug, Clone, PartialEq)]
pub struct Fit {
    /// One centre a row, rounded to the table's type.
    pub centres: Array2<f64>,
    pub labels: Vec<u32>,
    /// The weighted sum of the rows' costs.
    pub inertia: f64,
    /// Steps of the run that gave these centres.
    pub iterations: usize,
}

/// A clustering whose error is still in the units of its space's frame.
struct Solution {
    centres: Array2<f64>,
    labels: Vec<u32>,
    distances: Vec<f64>,
    error: f64,
    iterations: usize,
}

/// Whether an error is lower by more than rounding. The same clusters in another order must not
/// win, or the data's origin and unit would decide the labels.
fn is_lower(error: f64, than: f64) -> bool {
    error < than * (1.0 - 1e-7)
}

impl Solution {
    fn better(self, other: Self) -> Self {
        if is_lower(other.error, self.error) { other } else { self }
    }

    fn into_fit<T: Real>(self, space: &Space<T>) -> Result<Fit> {
        let inertia = space.inertia(self.distances)?;
        Ok(Fit { centres: self.centres, labels: self.labels, inertia, iterations: self.iterations })
    }
}

pub fn fit<T: Real>(
    context: &Context,
    table: &Table<T>,
    weights: Weights,
    options: &Options,
) -> Result<Fit> {
    let (solution, space) = cluster(context, table, weights, options)?;
    solution.into_fit(&space)
}

/// The centres and labels alone, which exist even where the inertia would overflow.
pub(crate) fn partition<T: Real>(
    context: &Context,
    table: &Table<T>,
    options: &Options,
) -> Result<(Array2<f64>, Vec<u32>)> {
    cluster(context, table, Weights::default(), options)
        .map(|(solution, _)| (solution.centres, solution.labels))
}

fn cluster<'a, T: Real>(
    context: &Context,
    table: &Table<'a, T>,
    weights: Weights<'a>,
    options: &Options,
) -> Result<(Solution, Space<'a, T>)> {
    options.check(table)?;
    let mut random = Random::new(options.seed);
    let mut space = Space::new(context, table, weights, options.metric)?;
    let solution = match options.max_samples.filter(|&most| most < table.rows()) {
        Some(most) => {
            let sample = space.uniform_sample(context, most, &mut random)?;
            let fitted = solve(context, &mut sample.space(&space), options, &mut random)?;
            space.project(context, options.clusters)?;
            predict::solution(context, &space, fitted.centres, fitted.iterations)?
        }
        None => solve(context, &mut space, options, &mut random)?,
    };
    Ok((solution, space))
}

fn solve<T: Real>(
    context: &Context,
    space: &mut Space<T>,
    options: &Options,
    random: &mut Random,
) -> Result<Solution> {
    if options.accelerate {
        space.project(context, options.clusters)?;
    }
    let stop = Stop { max_iter: options.max_iter, tolerance: options.tolerance, least_gain: None };
    let descend =
        |start| Lloyd::descend(context, space, start, options.accelerate, stop)?.solution(context);
    if options.refine
        && let Some(optimum) = line::optimum(context, space, options.clusters)?
    {
        return descend(optimum);
    }
    let mut best = descend(seeding::start(context, space, options, 0, random)?)?;
    for restart in 1..options.restarts {
        best = best.better(descend(seeding::start(context, space, options, restart, random)?)?);
    }
    if options.refine
        && let Some(start) = refine::better_start(context, space, &best, options, random)?
    {
        best = best.better(descend(start)?);
    }
    Ok(best)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cloud;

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
                let distances = (&plain.centres - &row).pow2().sum_axis(ndarray::Axis(1));
                assert!(distances.iter().all(|&distance| distances[label as usize] <= distance));
            }
        }
    }
}
