//! The rows of each cluster, and how far they lie from its mean.

use super::labels::code_count;
use crate::Result;
use crate::data::Groups;
use crate::error::ensure;

/// Beside a row this many times farther out, the rest's squares underflow even in float64.
pub(super) const MOST_RATIO: f64 = 1e140;

/// The rows of each cluster.
pub(super) fn members(codes: &[u32], rows: usize) -> Result<Groups> {
    ensure!(codes.len() == rows, "there are {} labels, but X has {rows} rows", codes.len());
    let members = Groups::new(codes, code_count(codes.iter().copied()))?;
    ensure!(members.starts.is_sorted_by(|a, b| a < b), "the labels' codes must have no gaps");
    Ok(members)
}

/// One cluster's distances to its mean, in the frame's units.
#[derive(Default)]
pub(super) struct Spread {
    pub sum: f64,
    pub squares: f64,
}

impl Spread {
    #[inline(always)]
    pub fn add(&mut self, squared_distance: f64) {
        self.sum += squared_distance.sqrt();
        self.squares += squared_distance;
    }
}
