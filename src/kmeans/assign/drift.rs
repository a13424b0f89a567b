//! How far centres have travelled, summed over the steps and rounded up.
//!
//! A bound is stored relative to the drift so far, so a step loosens it without writing to it.

/// Past this drift, in the frame's units, stored bounds would have no digits left.
const MOST_DRIFT: f32 = 1e4;
/// Also covers the rounding of the bounds that are stored with a drift.
const GROWTH: f32 = 1.0 + 4.0 * f32::EPSILON;

/// Returns `false` if the drifts had to start afresh, which leaves the bounds void.
#[must_use]
pub fn add_drift(drifts: &mut [f32], shifts: impl Iterator<Item = f64>) -> bool {
    for (drift, shift) in drifts.iter_mut().zip(shifts) {
        *drift = (*drift + shift as f32 * GROWTH) * GROWTH;
    }
    let holds = drifts.iter().all(|&drift| drift < MOST_DRIFT);
    if !holds {
        drifts.fill(0.0);
    }
    holds
}
