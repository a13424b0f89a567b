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
    let (clusters, mut weights) = (partition.weights.len(), buffer::to_vec(&partition.weights)?);
    let (mut founders, mut most, scale) = (Vec::new(), 0f64, problem.frame.scale());
    while let Some(&founder) = left.first().filter(|_| founders.len() < clusters) {
        problem.context.check()?;
        let gap = |at| scaled_gap(buffer::row(&points, at), buffer::row(&points, founder), scale);
        let saving = |at: usize| distances[rows[at] as usize] - gap(at);
        let weight = |at: usize| problem.weights.of(rows[at] as usize);
        let taken =
            Vec::from_iter(left.extract_if(.., |&mut at| at == founder || saving(at) > 0.0));
        let gain: f64 = taken.iter().map(|&at| weight(at) * saving(at)).sum();
        if gain > LEAST_GAIN * error {
            for &at in &taken {
                let held = &mut weights[partition.labels[rows[at] as usize] as usize];
                *held = (*held - weight(at)).max(0.0);
            }
            founders.push(founder);
            weights.push(taken.into_iter().map(weight).sum());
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
    let (mut old, mut new) = centres.view_mut().split_at(Axis(0), clusters);
    old.assign(&partition.centres);
    new.assign(&points.select(Axis(0), &founders));
    // One merger at a time, since each changes what the next would cost.
    while weights.len() > clusters {
        let fewer = weights.len() - 1;
        centres = merge(problem, centres, &mut weights, fewer)?;
    }
    Ok(Some(centres))
}
