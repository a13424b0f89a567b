//! Local search past Lloyd's minimum, after Fritzke's breathing k-means.
//!
//! A breath splits the clusters with most error, lets Lloyd settle them, merges the pairs whose
//! union costs least, and lets Lloyd settle again. It is kept if the error fell.

use std::cell::Cell;

use ndarray::{Array2, s};

use crate::Result;
use crate::kmeans::lloyd::Descent;
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::{Attempt, Partition, is_lower, merging_cost};
use crate::runtime::{Random, buffer, spans};
use crate::search::{Block, Packed, SquaredByProduct, fill};
use crate::simd::for_each_wanted;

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

/// The best clustering met, and whether it beats where Lloyd settles from `start`. The
/// `budget` is in Lloyd steps over all of the problem's rows.
pub fn breathe(
    problem: &Problem,
    start: &Array2<f64>,
    descent: Descent,
    budget: f64,
    random: &mut Random,
) -> Result<(Partition, bool)> {
    let (clusters, spent) = (start.nrows(), Cell::new(0.0));
    let settle = |start, gain| -> Result<Partition> {
        let descent = Descent { tolerance: 0.0, least_gain: Some(gain), ..descent };
        let run = descent.run(problem, start)?;
        spent.set(spent.get() + FRESH_START + run.iterations as f64);
        run.partition()
    };
    let mut best = settle(buffer::copy(start.view())?, TIGHT)?;
    // Centres beyond the number of rows would stay empty.
    let room = clusters.min(problem.rows().saturating_sub(clusters));
    let deepest = (clusters / 5).max(3).min(room).max(1);
    let (mut depth, mut improved, mut failures) = (deepest, false, 0);
    for breath in 0..MOST_BREATHS {
        let is_spent = breath > 0 && spent.get() > budget;
        if is_spent || failures == MOST_FAILURES || clusters < 2 {
            break;
        }
        problem.context.report("refining", breath, MOST_BREATHS);
        let spent_before = spent.get();
        let mut grown = settle(split(problem, &best, depth, failures > 0, random)?, LOOSE)?;
        let next = settle(merge(problem, grown.centres, &mut grown.weights, clusters)?, TIGHT)?;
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
    from: &Partition,
    count: usize,
    vary: bool,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let clusters = from.centres.nrows();
    let merit = |error: &f64| error * if vary { 1.0 - 0.5 * random.uniform() } else { 1.0 };
    let merits = buffer::collect(from.errors.iter().map(merit))?;
    let mut order = buffer::collect(0..clusters)?;
    order.sort_by(|&a, &b| merits[b].total_cmp(&merits[a]));
    // Draws one row of each cluster by weight: the row at which a random share of it is used up.
    let mut waits = buffer::collect(from.weights.iter().map(|weight| weight * random.uniform()))?;
    let (mut members, mut is_split) = (buffer::zeros(clusters)?, buffer::filled(clusters, false)?);
    order[..count].iter().for_each(|&label| is_split[label] = true);
    let label = |row: usize| from.labels[row] as usize;
    let is_wanted = |row| is_split[label(row)];
    for_each_wanted(from.labels.len(), is_wanted, |row| {
        if waits[label(row)] >= 0.0 {
            members[label(row)] = row as u32;
        }
        waits[label(row)] -= problem.weights.of(row);
    });
    let drawn = buffer::collect(order[..count].iter().map(|&label| members[label]))?;
    let towards = problem.table.read(&drawn)?;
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
pub fn merge(
    problem: &Problem,
    mut centres: Array2<f64>,
    weights: &mut Vec<f64>,
    target: usize,
) -> Result<Array2<f64>> {
    while weights.len() > target {
        let mut pairs = cheapest_partners(problem, &centres, weights)?;
        pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
        // A pair's cost is out of date once either of the two has merged.
        let mut touched = buffer::filled(weights.len(), false)?;
        let mut kept = buffer::filled(weights.len(), true)?;
        let mut surplus = weights.len() - target;
        for &(_, a, b) in pairs.iter().take(3 * surplus) {
            if surplus > 0 && !touched[a] && !touched[b] {
                let share = weights[b] / (weights[a] + weights[b]).max(f64::MIN_POSITIVE);
                let step = (&centres.row(b) - &centres.row(a)) * share;
                centres.row_mut(a).scaled_add(1.0, &step);
                weights[a] += weights[b];
                (touched[a], touched[b], kept[b], surplus) = (true, true, false, surplus - 1);
            }
        }
        let kept = buffer::collect((0..weights.len()).filter(|&label| kept[label]))?;
        let (columns, values) = (centres.ncols(), buffer::flat_mut(&mut centres));
        for (to, &from) in kept.iter().enumerate() {
            values.copy_within(from * columns..(from + 1) * columns, to * columns);
        }
        centres.slice_collapse(s![..kept.len(), ..]);
        *weights = buffer::collect(kept.iter().map(|&label| weights[label]))?;
    }
    Ok(centres)
}

/// For each cluster: the least that a merger would add to the error, the cluster, and its partner.
pub fn cheapest_partners(
    problem: &Problem,
    centres: &Array2<f64>,
    weights: &[f64],
) -> Result<Vec<(f64, usize, usize)>> {
    let (count, table) = (weights.len(), centres.view().into());
    let packs = problem.context.map(spans(count, PARTNER_BLOCK), |span| {
        Ok((span.clone(), Packed::<f64>::from_rows(&table, &span, &problem.frame)?))
    })?;
    let size = problem.context.share(count, 6..=Block::<f64>::cached_rows(centres.ncols()));
    let pieces = problem.context.map(spans(count, size.next_multiple_of(6)), |span| {
        let block = Block::of(&table, &span, &problem.frame)?;
        let mut squares = buffer::zeros(span.len() * packs[0].1.padded())?;
        let mut best: Vec<Option<(f64, usize, usize)>> = vec![None; span.len()];
        for (others, packed) in &packs {
            fill(SquaredByProduct, &block, packed, &mut squares);
            let rows = span.clone().zip(squares.chunks_exact(packed.padded()));
            for (best, (a, squares)) in best.iter_mut().zip(rows) {
                let offer =
                    |(b, &gap): (usize, &f64)| (merging_cost(gap, weights[a], weights[b]), a, b);
                let offers = others.clone().zip(squares).filter(|&(b, _)| b != a).map(offer);
                *best = best.iter().copied().chain(offers).min_by(|x, y| x.0.total_cmp(&y.0));
            }
        }
        Ok(best)
    })?;
    let mut pairs = buffer::with_capacity(count)?;
    pairs.extend(pieces.into_iter().flatten().flatten());
    Ok(pairs)
}
