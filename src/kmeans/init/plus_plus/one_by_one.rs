//! Picks each centre from a pass of its own over the packed rows, in float32.

use crate::data::Frame;
use crate::runtime::{Aligned, Random};
use crate::search::{Block, Packed, SquaredByDifference, fill};
use crate::simd::{sum_pairs, with_simd};
use crate::{Context, Result, Table};

/// Up to this many rows, a piece's distances stay in the first-level cache.
const MOST_ROWS: usize = 1024;
const PIECE_VALUES: usize = 1 << 13;

/// A piece of the rows: their costs so far, and what each trial would make of them.
struct Piece {
    packed: Packed<f32>,
    weights: Vec<f32>,
    costs: Vec<f32>,
    trials: Aligned<f32>,
    potential: f64,
}

/// Picks `count` of the weighted `rows`, each the best of some `trials`. Their squared distances in
/// the frame must suit float32.
pub fn pick_one_by_one(
    context: &Context,
    (table, frame): (&Table, &Frame),
    (rows, weights): (&[u32], &[f64]),
    (count, trials): (usize, usize),
    random: &mut Random,
) -> Result<Vec<u32>> {
    let size = (PIECE_VALUES / table.columns()).next_multiple_of(64).clamp(64, MOST_ROWS);
    let mut pieces =
        context.map(rows.chunks(size).zip(weights.chunks(size)), |(rows, weights)| {
            let (packed, weights) = (
                Packed::from_rows(table, rows, frame)?,
                weights.iter().map(|&weight| weight as f32).collect::<Vec<_>>(),
            );
            let potential = weights.iter().map(|&weight| f64::from(weight)).sum();
            Ok(Piece {
                trials: Aligned::zeros(trials.saturating_mul(packed.padded()))?,
                packed,
                costs: weights.clone(),
                weights,
                potential,
            })
        })?;
    let mut picks = Vec::new();
    while picks.len() < count {
        context.report("seeding", picks.len(), count);
        let first = picks.is_empty();
        let candidates: Vec<u32> =
            (0..if first { 1 } else { trials }).map(|_| rows[draw(&pieces, random)]).collect();
        let block = Block::of(table, &candidates[..], frame)?;
        let potentials = context.map(&mut pieces, |piece| Ok(piece.try_out(&block, first)))?;
        let total =
            |trial: usize| potentials.iter().map(|potentials| potentials[trial]).sum::<f64>();
        let best =
            (0..candidates.len()).min_by(|&a, &b| total(a).total_cmp(&total(b))).unwrap_or(0);
        for (piece, potentials) in pieces.iter_mut().zip(&potentials) {
            piece.costs.copy_from_slice(
                &piece.trials[best * piece.packed.padded()..][..piece.weights.len()],
            );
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
        with_simd!(|_| for (potential, trial) in
            potentials.iter_mut().zip(self.trials.chunks_mut(self.packed.padded()))
        {
            for ((value, weight), &cost) in trial.iter_mut().zip(&self.weights).zip(&self.costs) {
                let offer = *value * weight;
                *value = if first || offer < cost { offer } else { cost };
            }
            *potential = sum_pairs(&self.weights, trial, |_, cost| cost.into());
        });
        potentials
    }
}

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
    let top = 32
        * costs
            .chunks(32)
            .position(|run| reaches(sum_pairs(run, run, |cost, _| cost.into())))
            .unwrap_or(0);
    index * pieces[0].costs.len()
        + top
        + costs[top..].iter().position(|&cost| reaches(cost.into())).unwrap_or(0)
}
