//! What every way of assigning rows provides. Without size limits, all give the same labels.

use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Move;
use crate::search::Centres;
use crate::simd::{set_bits, with_simd};
use crate::{Context, Result};

pub trait Assigner {
    /// Gives every row its centre, and lists those that changed, in order.
    fn assign(
        &mut self,
        context: &Context,
        problem: &Problem,
        centres: &Centres,
        labels: &mut [u32],
    ) -> Result<Vec<Vec<Move>>>;

    /// Records how far each centre has moved since the last assignment.
    fn centres_moved(&mut self, _shifts: &[f64]) {}

    /// Drops the bounds of a row that was given a label by other means.
    fn forget(&mut self, _row: usize) {}
}

/// Gives consecutive rows, from row `first` on, their new labels, and lists those that changed.
pub fn relabel(first: usize, labels: &mut [u32], new: &[u32]) -> Vec<Move> {
    let (mut moves, new) = (Vec::new(), &new[..labels.len()]);
    with_simd!(|_| for ((top, labels), new) in
        (first..).step_by(64).zip(labels.chunks_mut(64)).zip(new.chunks(64))
    {
        let mut changed = 0u64;
        for (at, (old, new)) in labels.iter().zip(new).enumerate() {
            changed |= u64::from(old != new) << at;
        }
        moves.reserve(changed.count_ones() as usize);
        for at in set_bits(changed) {
            moves.push(Move { row: (top + at) as u32, from: labels[at], to: new[at] });
            labels[at] = new[at];
        }
    });
    moves
}
