//! Distances travelled, summed over the steps and rounded up.
//!
//! A bound is stored with the drift so far added in, so a step loosens it without writing to it.

use crate::Result;
use crate::runtime::buffer;

/// Past this drift, in the frame's units, stored bounds would have no digits left.
const MOST_DRIFT: f32 = 1e4;
/// Also covers the rounding of the bounds that are stored with a drift.
const GROWTH: f32 = 1.0 + 4.0 * f32::EPSILON;

pub struct Drift(pub Vec<f32>);

impl Drift {
    pub fn zeros(count: usize) -> Result<Self> {
        buffer::zeros(count).map(Self)
    }

    /// Returns `false` if the sums had to start afresh, which leaves the bounds void.
    #[must_use]
    pub fn add(&mut self, shifts: impl Iterator<Item = f64>) -> bool {
        for (drift, shift) in self.0.iter_mut().zip(shifts) {
            *drift = (*drift + shift as f32 * GROWTH) * GROWTH;
        }
        let holds = self.0.iter().all(|&drift| drift < MOST_DRIFT);
        if !holds {
            self.0.fill(0.0);
        }
        holds
    }
}
