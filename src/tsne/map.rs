//! Positions on the map.

use crate::Result;
use crate::error::ensure;
use crate::simd::with_simd;

/// A position on the map.
pub type Point<const D: usize> = [f32; D];

/// Beyond this, squared distances on the map leave no room in float32.
const MOST_REACH: f32 = 1e12;

pub fn check_map<const D: usize>(points: &[Point<D>]) -> Result<()> {
    ensure!(points.len() > 1, "a map needs at least two rows");
    // Absolute values are in the order of their bits, with NaN last, and an integer maximum
    // vectorises.
    let sizes = points.as_flattened().iter().map(|value| value.abs().to_bits());
    ensure!(
        with_simd!(|_| sizes.fold(0, u32::max)) < MOST_REACH.to_bits(),
        "the map holds NaN or values beyond {MOST_REACH:e}; check init, and lower \
         learning_rate or the exaggeration"
    );
    Ok(())
}
