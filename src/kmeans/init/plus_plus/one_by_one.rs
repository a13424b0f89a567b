//! Picks each centre from a pass of its own over the packed rows, in float32.

use super::pool::Pool;
use crate::Result;
use crate::data::Frame;
use crate::runtime::{Aligned, Random, buffer};
use crate::search::{Block, Packed, SquaredByDifference, fill};
use crate::simd::{sum_pairs, with_simd};

/// Up to this many rows, a piece's distances stay in the first-level cache.
const MOST_ROWS: usize = 1024;
const PIECE_VALUES: usize = 1 << 13;

/// A piece of the rows: their costs so far, and what each trial would make of them.
struct Piece {
    packed: Packed<f32>,
    weights: Vec<f32>,
    costs: Vec<f32>,
    trials: Aligned<f32>,
    /// The sum of the costs.
    potential: f64,
}

/// Picks `count` rows. Their squared distances in this frame must suit float32.
pub fn pick_one_by_one(
    pool: &Pool,
    frame: &Frame,
    count: usize,
    random: &mut Random,
) -> Result<Vec<u32>> {
    let (context, table) = (pool.problem.context, &pool.problem.table);
    let size = (PIECE_VALUES / table.columns()).next_multiple_of(64).clamp(64, MOST_ROWS);
    let pieces = pool.rows.chunks(size).zip(pool.weights.chunks(size));
    let mut pieces = context.map(pieces, |(rows, weights)| {
        let packed = Packed::from_rows(table, rows, frame)?;
        let weights = buffer::collect(weights.iter().map(|&weight| weight as f32))?;
        let costs = buffer::collect(weights.iter().copied())?;
        let potential = weights.iter().map(|&weight| f64::from(weight)).sum();
        let trials = Aligned::zeros(pool.trials.saturating_mul(packed.padded()))?;
        Ok(Piece { packed, weights, costs, trials, potential })
    })?;
    let mut picks = buffer::with_capacity(count)?;
    while picks.len() < count {
        context.report("seeding", picks.len(), count);
        let first = picks.is_empty();
        let trials = if first { 1 } else { pool.trials };
        let candidates = buffer::collect((0..trials).map(|_| pool.rows[draw(&pieces, random)]))?;
        let block = Block::of(table, &candidates[..], frame)?;
        let potentials = context.map(&mut pieces, |piece| Ok(piece.try_out(&block, first)))?;
        let total = |trial: usize| potentials.iter().map(|piece| piece[trial]).sum::<f64>();
        let best = (0..trials).min_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0);
        for (piece, potentials) in pieces.iter_mut().zip(&potentials) {
            let costs = &piece.trials[best * piece.packed.padded()..][..piece.weights.len()];
            piece.costs.copy_from_slice(costs);
            piece.potential = potentials[best];
        }
        picks.push(candidates[best]);
    }
    Ok(picks)
}

impl Piece {
    /// Returns the potential that each candidate would leave.
    fn try_out(&mut self, candidates: &Block<f32>, first: bool) -> Vec<f64> {
        fill(SquaredByDifference, candidates, &self.packed, &mut self.trials);
        let mut potentials = vec![0.0; candidates.rows()];
        let trials = self.trials.chunks_mut(self.packed.padded());
        with_simd!(|_| for (potential, trial) in potentials.iter_mut().zip(trials) {
            for ((value, weight), &cost) in trial.iter_mut().zip(&self.weights).zip(&self.costs) {
                let offer = *value * weight;
                *value = if first || offer < cost { offer } else { cost };
            }
            *potential = sum_pairs(&self.weights, trial, |_, cost| cost.into());
        });
        potentials
    }
}

/// The position of a row, drawn in proportion to its cost.
fn draw(pieces: &[Piece], random: &mut Random) -> usize {
    let mut rest = random.uniform() * pieces.iter().map(|piece| piece.potential).sum::<f64>();
    let mut reaches = |share: f64| {
        let reached = rest < share;
        rest -= if reached { 0.0 } else { share };
        reached
    };
    let index = pieces.iter().position(|piece| reaches(piece.potential)).unwrap_or(0);
    // Find the run of 32 first, since a run's sum can be vectorised.
    let costs = &pieces[index].costs;
    let mut runs = costs.chunks(32).map(|run| sum_pairs(run, run, |cost, _| cost.into()));
    let top = 32 * runs.position(&mut reaches).unwrap_or(0);
    let within = costs[top..].iter().position(|&cost| reaches(cost.into())).unwrap_or(0);
    index * pieces[0].costs.len() + top + within
}
