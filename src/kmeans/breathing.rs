//! Local search past Lloyd's minimum, after Fritzke's breathing k-means.
//!
//! A breath splits the clusters with most error, lets Lloyd settle them, merges the pairs whose
//! union costs least, and lets Lloyd settle again. It is kept if the error fell.

use std::cell::Cell;

use ndarray::{Array2, s};

use super::init::plus_plus;
use super::lloyd::Descent;
use super::problem::Problem;
use super::solution::{Attempt, Settled, is_lower, merging_cost};
use crate::runtime::{Random, buffer, spans};
use crate::search::{Block, Packed, SquaredByProduct, fill};
use crate::simd::for_each_wanted;
use crate::{Context, Result};

/// The share of its error that a Lloyd step must remove: after splitting, and after merging.
const LOOSE: f64 = 1e-3;
const TIGHT: f64 = 1e-4;
/// A breath that removes less of the error than this has failed.
const LEAST_GAIN: f64 = 3e-4;
/// The fixed cost of a Lloyd run, in steps: its first ones have no bounds to skip rows with.
const FRESH_START: f64 = 3.0;
/// A breath that removes this share of the error has found a missed cluster, and does not count
/// against the budget.
const LARGE_GAIN: f64 = 1e-2;
const MOST_BREATHS: usize = 40;
const MOST_FAILURES: usize = 5;
/// Centres on each side of a block of pairs that might merge.
const PARTNER_BLOCK: usize = 96;

/// Lloyd steps that a search may still take, each over all of its problem's rows.
#[derive(Clone, Copy)]
pub struct Budget {
    pub steps: f64,
    /// Failures allowed beyond the usual number.
    pub spare_failures: usize,
}

/// The best clustering met, and whether it beats where Lloyd settles from `start`.
pub fn breathe(
    context: &Context,
    problem: &Problem,
    start: &Array2<f64>,
    descent: Descent,
    budget: Budget,
    random: &mut Random,
) -> Result<(Settled, bool)> {
    let (clusters, spent) = (start.nrows(), Cell::new(0.0));
    let settle = |start, gain| -> Result<Settled> {
        let run = Descent { tolerance: 0.0, least_gain: Some(gain), ..descent }
            .run(context, problem, start)?;
        spent.set(spent.get() + FRESH_START + run.iterations as f64);
        run.settled(context)
    };
    let mut best = settle(buffer::copy(start.view())?, TIGHT)?;
    // Centres beyond the number of rows would stay empty.
    let room = clusters.min(problem.table.rows().saturating_sub(clusters));
    let deepest = (clusters / 5).max(3).min(room).max(1);
    let (mut depth, mut improved, mut failures) = (deepest, false, 0);
    for breath in 0..MOST_BREATHS {
        if failures == MOST_FAILURES + budget.spare_failures
            || (breath > 0 && spent.get() > budget.steps)
            || clusters < 2
        {
            break;
        }
        context.report("refining", breath, MOST_BREATHS);
        let spent_before = spent.get();
        // Breaths tend to fall back into one minimum, so the spare tries start afresh.
        let start = if failures < MOST_FAILURES {
            let grown = settle(split(problem, &best, depth, failures > 0, random)?, LOOSE)?;
            merge(context, problem, grown, clusters)?
        } else {
            plus_plus(context, problem, clusters, f64::INFINITY, random)?
        };
        let next = settle(start, TIGHT)?;
        if !(next.error() < best.error() * (1.0 - LEAST_GAIN)) {
            failures += 1;
            depth = if depth > 1 { (2 * depth).div_ceil(3).min(depth - 1) } else { deepest };
        }
        if next.error() < best.error() * (1.0 - LARGE_GAIN) {
            spent.set(spent_before);
        }
        if is_lower(next.error(), best.error()) {
            (best, improved) = (next, true);
        }
    }
    Ok((best, improved))
}

/// Adds a centre beside each of the `count` with most error, on the way to one of its rows.
/// With `vary` the choice is partly random, so that a failed breath is not repeated.
fn split(
    problem: &Problem,
    from: &Settled,
    count: usize,
    vary: bool,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let clusters = from.centres.nrows();
    let merit = |error: &f64| error * if vary { 1.0 - 0.5 * random.uniform() } else { 1.0 };
    let (merits, mut order) =
        (buffer::collect(from.errors.iter().map(merit))?, buffer::collect(0..clusters)?);
    order.sort_by(|&a, &b| merits[b].total_cmp(&merits[a]));
    // A cluster's row is drawn by weight: it is the last to come before the wait runs out.
    let mut waits = buffer::collect(from.weights.iter().map(|weight| weight * random.uniform()))?;
    let (mut members, mut is_split) = (buffer::zeros(clusters)?, buffer::filled(clusters, false)?);
    order[..count].iter().for_each(|&label| is_split[label] = true);
    let label = |row: usize| from.labels[row] as usize;
    for_each_wanted(
        from.labels.len(),
        |row| is_split[label(row)],
        |row| {
            if waits[label(row)] >= 0.0 {
                members[label(row)] = row as u32;
            }
            waits[label(row)] -= problem.weights.of(row);
        },
    );
    let towards =
        problem.table.read(&Vec::from_iter(order[..count].iter().map(|&at| members[at])))?;
    let mut centres = buffer::matrix(clusters + count, from.centres.ncols())?;
    centres.slice_mut(s![..clusters, ..]).assign(&from.centres);
    for (added, (&label, member)) in order.iter().zip(towards.rows()).enumerate() {
        let step = (&member - &from.centres.row(label)) * 0.05;
        centres.row_mut(clusters + added).assign(&(&from.centres.row(label) + &step));
        centres.row_mut(label).scaled_add(-1.0, &step);
    }
    Ok(centres)
}

/// Merges pairs of clusters, cheapest first by Ward's measure, until `target` remain.
fn merge(
    context: &Context,
    problem: &Problem,
    Settled { mut centres, mut weights, .. }: Settled,
    target: usize,
) -> Result<Array2<f64>> {
    while weights.len() > target {
        let mut pairs = cheapest_partners(context, problem, &centres, &weights)?;
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        // A pair's cost is out of date once either of the two has merged.
        let (mut touched, mut kept) = (vec![false; weights.len()], vec![true; weights.len()]);
        let mut surplus = weights.len() - target;
        for &(_, a, b) in pairs.iter().take(3 * surplus) {
            if surplus > 0 && !touched[a] && !touched[b] {
                let step = (&centres.row(b) - &centres.row(a))
                    * (weights[b] / (weights[a] + weights[b]).max(f64::MIN_POSITIVE));
                centres.row_mut(a).scaled_add(1.0, &step);
                weights[a] += weights[b];
                (touched[a], touched[b], kept[b], surplus) = (true, true, false, surplus - 1);
            }
        }
        let kept: Vec<usize> = (0..weights.len()).filter(|&label| kept[label]).collect();
        let (columns, values) = (centres.ncols(), buffer::flat_mut(&mut centres));
        for (to, &from) in kept.iter().enumerate() {
            values.copy_within(from * columns..(from + 1) * columns, to * columns);
        }
        centres.slice_collapse(s![..kept.len(), ..]);
        weights = kept.iter().map(|&label| weights[label]).collect();
    }
    Ok(centres)
}

/// For each cluster: the least that a merger would add to the error, the cluster, and its partner.
fn cheapest_partners(
    context: &Context,
    problem: &Problem,
    centres: &Array2<f64>,
    weights: &[f64],
) -> Result<Vec<(f64, usize, usize)>> {
    let (count, table) = (weights.len(), centres.view().into());
    let packs = context.map(spans(count, PARTNER_BLOCK), |span| {
        Ok((span.clone(), Packed::<f64>::from_rows(&table, &span, &problem.frame)?))
    })?;
    let size = context.share(count, 6..=Block::<f64>::cached_rows(centres.ncols()));
    let pieces = context.map(spans(count, size.next_multiple_of(6)), |span| {
        let block = Block::of(&table, &span, &problem.frame)?;
        let mut squares = buffer::zeros(span.len() * packs[0].1.padded())?;
        let mut best: Vec<Option<(f64, usize, usize)>> = vec![None; span.len()];
        for (others, packed) in &packs {
            fill(SquaredByProduct, &block, packed, &mut squares);
            let rows = span.clone().zip(squares.chunks_exact(packed.padded()));
            for (best, (a, squares)) in best.iter_mut().zip(rows) {
                let offers = others.clone().zip(squares).filter(|&(b, _)| b != a);
                let offers =
                    offers.map(|(b, &gap)| (merging_cost(gap, weights[a], weights[b]), a, b));
                *best = best.iter().copied().chain(offers).min_by(|x, y| x.0.total_cmp(&y.0));
            }
        }
        Ok(best)
    })?;
    Ok(pieces.into_iter().flatten().flatten().collect())
}
