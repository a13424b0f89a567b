//! Picks many centres from each pass of the tile.
//!
//! Candidates are drawn by the costs before the pass. Rejection sampling then corrects for the
//! centres picked since, so the draws follow the same distribution as plain k-means++.

use super::pool::Pool;
use crate::kmeans::solution::{Solution, is_lower};
use crate::runtime::{Random, buffer};
use crate::search::{Centres, Close, Goal, Search};
use crate::{Error, Result};

/// Candidates in one pass, unless one centre has more.
const MOST_CANDIDATES: usize = 192;
/// A pass adds this share of the centres so far. With more, more candidates would be stale.
const GROWTH: f64 = 0.2;

/// Adds rows to the `picks` until there are `count`.
pub fn pick_in_batches(
    pool: &Pool,
    count: usize,
    picks: &mut Vec<u32>,
    random: &mut Random,
) -> Result<()> {
    let &Pool { problem, ref rows, ref weights, trials } = pool;
    let mut squares = buffer::filled(rows.len(), f64::INFINITY)?;
    if !picks.is_empty() {
        let centres = Centres::new(problem, problem.table.read(picks)?)?;
        let all = Solution::labelled(problem, centres, 0)?.distances;
        squares.iter_mut().zip(rows).for_each(|(square, &row)| *square = all[row as usize]);
    }
    while picks.len() < count {
        problem.context.report("seeding", picks.len(), count);
        let (first, left) = (picks.is_empty(), count - picks.len());
        let mut total = 0.0;
        let running = buffer::collect(weights.iter().zip(&squares).map(|(weight, square)| {
            total += if first { *weight } else { weight * square };
            total
        }))?;
        if !total.is_finite() {
            return Err(Error::Overflow("the distances"));
        }
        if total == 0.0 {
            // Every row is a copy of a centre.
            picks.resize(count, rows[0]);
            break;
        }
        let wanted = if first { 1 } else { trials };
        let centres =
            ((GROWTH * picks.len() as f64) as usize).min(MOST_CANDIDATES / trials).clamp(1, left);
        let mut draw = || {
            let target = random.uniform() * total;
            running.partition_point(|&sum| sum <= target).min(rows.len() - 1)
        };
        let drawn = (0..centres * wanted).map(|_| draw()).map(|at| (at, squares[at]));
        let drawn = buffer::collect(drawn)?;
        let candidates = buffer::collect(drawn.iter().map(|&(at, _)| rows[at]))?;
        let reach = reach(pool, &candidates, &squares, left)?;
        let (mut tried, mut best) = (0, (f64::NEG_INFINITY, 0));
        for (candidate, &(at, when_drawn)) in drawn.iter().enumerate() {
            if squares[at] < when_drawn && random.uniform() * when_drawn >= squares[at] {
                continue;
            }
            let gain = |close: &Close| {
                let at = close.position as usize;
                weights[at] * (squares[at] - close.squared).max(0.0)
            };
            let gain = if wanted > 1 { reach[candidate].iter().map(gain).sum() } else { 0.0 };
            if tried == 0 || is_lower(best.0, gain) {
                best = (gain, candidate);
            }
            tried += 1;
            if tried == wanted {
                for close in &reach[best.1] {
                    let square = &mut squares[close.position as usize];
                    *square = square.min(close.squared);
                }
                picks.push(candidates[best.1]);
                tried = 0;
            }
        }
    }
    Ok(())
}

/// For each candidate, the rows whose squared distance to it is within their `squares`. `passes`
/// is the most searches still to come.
fn reach(
    pool: &Pool,
    candidates: &[u32],
    squares: &[f64],
    passes: usize,
) -> Result<Vec<Vec<Close>>> {
    let problem = pool.problem;
    let centres = Centres::new(problem, problem.table.read_on(problem.context, candidates)?)?;
    let search = Search::new(problem, &centres, Goal::Several, passes)?;
    let pieces = search.several(&pool.rows[..], usize::MAX, |at| squares[at])?;
    buffer::check_room(2 * size_of::<Close>() * pieces.iter().map(Vec::len).sum::<usize>())?;
    let mut reach = buffer::filled(candidates.len(), Vec::new())?;
    pieces.into_iter().flatten().for_each(|close| reach[close.label as usize].push(close));
    Ok(reach)
}
