//! What every way of assigning rows provides. Without size limits, all give the same labels.

use crate::Result;
use crate::kmeans::sums::Move;
use crate::runtime::buffer;
use crate::search::Centres;
use crate::simd::{set_bits, with_simd};

/// The rows that changed cluster, in ascending order, with one list for each piece of work.
pub type Moves = Vec<Vec<Move>>;

pub trait Assigner {
    /// Gives every row of the assigner's problem its centre.
    fn assign(&mut self, centres: &Centres, labels: &mut [u32]) -> Result<Moves>;

    /// Records how far each centre has moved since the last assignment.
    fn centres_moved(&mut self, _shifts: &[f64]) {}

    /// Drops the bounds of a row that was given a label by other means.
    fn forget(&mut self, _row: usize) {}
}

/// Gives consecutive rows, from row `first` on, their new labels, and lists those that changed.
pub fn relabel(first: usize, labels: &mut [u32], new: &[u32]) -> Result<Vec<Move>> {
    let (mut moves, count) = (Vec::new(), labels.len());
    let runs = (first..).step_by(64).zip(labels.chunks_mut(64)).zip(new[..count].chunks(64));
    with_simd!(|_| {
        for ((top, labels), new) in runs {
            let mut changed = 0u64;
            for (at, (old, new)) in labels.iter().zip(new).enumerate() {
                changed |= u64::from(old != new) << at;
            }
            let room = moves.try_reserve(changed.count_ones() as usize);
            room.map_err(|_| buffer::refusal::<Move>(count))?;
            for at in set_bits(changed) {
                moves.push(Move { row: (top + at) as u32, from: labels[at], to: new[at] });
                labels[at] = new[at];
            }
        }
        Ok(moves)
    })
}
