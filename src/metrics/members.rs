//! The rows of each cluster, and how far they lie from its mean.

use super::labels::code_count;
use crate::Result;
use crate::data::Groups;
use crate::error::ensure;

/// If one row is this many times farther out than the rest, their squares underflow float64.
pub(super) const MOST_RATIO: f64 = 1e140;

/// Writes the squared distance from the row, or the mean, of this number to every cluster's mean.
pub(super) type Gaps<'a> = &'a (dyn Fn(usize, &mut [f64]) + Sync);

/// The rows of each cluster.
pub(super) fn members(codes: &[u32], rows: usize) -> Result<Groups> {
    ensure!(codes.len() == rows, "there are {} labels, but X has {rows} rows", codes.len());
    let members = Groups::new(codes, code_count(codes.iter().copied()))?;
    ensure!(members.starts.is_sorted_by(|a, b| a < b), "the labels' codes must have no gaps");
    Ok(members)
}

/// One cluster's distances to its mean, in the frame's units: their number, sum and sum of squares.
#[derive(Default)]
pub(super) struct Spread {
    pub size: f64,
    pub sum: f64,
    pub squares: f64,
}

impl Spread {
    #[inline(always)]
    pub fn add(&mut self, squared_distance: f64) {
        self.size += 1.0;
        self.sum += squared_distance.sqrt();
        self.squares += squared_distance;
    }
}
