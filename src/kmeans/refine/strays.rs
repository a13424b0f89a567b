//! Gives centres to small clusters far from the rest, which a sample may have missed.
//!
//! Their rows lie far from the centres that were found. Lloyd's iteration and breathing both leave
//! them attached to a large cluster, whose mean they hardly move.

use ndarray::{Array2, Axis};

use super::breathing::{cheapest_partners, merge};
use crate::Result;
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::Solution;
use crate::runtime::buffer;
use crate::simd::scaled_gap;

/// A row is a stray if its squared distance is this many times the mean.
const FAR: f64 = 25.0;
const MOST_STRAYS: usize = 512;
/// A centre for strays must remove this share of the error.
const LEAST_GAIN: f64 = 1e-3;

/// Centres in which some strays have their own, if that saves more than merging others costs.
pub fn with_strays(problem: &Problem, found: &Solution) -> Result<Option<Array2<f64>>> {
    let Solution { partition, distances, .. } = found;
    let error: f64 = partition.errors.iter().sum();
    let least = FAR * error / problem.total_weight();
    let is_stray =
        |&row: &u32| distances[row as usize] > least && problem.weights.of(row as usize) > 0.0;
    let mut rows = buffer::collect((0..problem.rows() as u32).filter(is_stray))?;
    rows.sort_by(|&a, &b| distances[b as usize].total_cmp(&distances[a as usize]));
    rows.truncate(MOST_STRAYS);
    // The farthest stray that is left founds a cluster, and takes those that are nearer to it.
    let (points, mut left) = (problem.table.read(&rows)?, Vec::from_iter(0..rows.len()));
    let (mut founders, mut weights, mut most) =
        (Vec::new(), buffer::to_vec(&partition.weights)?, 0f64);
    while let Some(&founder) = left.first().filter(|_| founders.len() < partition.weights.len()) {
        problem.context.check()?;
        let (mut weight, mut gain) = (0.0, 0.0);
        left.retain(|&at| {
            let gap = scaled_gap(
                buffer::row(&points, at),
                buffer::row(&points, founder),
                problem.frame.scale(),
            );
            let (own, saving) =
                (problem.weights.of(rows[at] as usize), distances[rows[at] as usize] - gap);
            if saving > 0.0 {
                (weight, gain) = (weight + own, gain + own * saving);
            }
            !(saving > 0.0) && at != founder
        });
        if gain > LEAST_GAIN * error {
            founders.push(founder);
            weights.push(weight);
            most = most.max(gain);
        }
    }
    let pays = |pair: &(f64, usize, usize)| pair.0 < most;
    if founders.is_empty()
        || !cheapest_partners(problem, &partition.centres, &partition.weights)?.iter().any(pays)
    {
        return Ok(None);
    }
    let mut centres = buffer::matrix(weights.len(), points.ncols())?;
    let (mut old, mut new) = centres.view_mut().split_at(Axis(0), partition.weights.len());
    old.assign(&partition.centres);
    new.assign(&points.select(Axis(0), &founders));
    merge(problem, centres, weights, partition.weights.len()).map(Some)
}
