//! Where the descent stands.

use super::map::Point;
use crate::Result;
use crate::error::ensure;
use crate::runtime::buffer;

/// Everything that one step hands to the next, in the rows' original order.
#[derive(Debug, Clone, PartialEq)]
pub struct State<const D: usize> {
    pub positions: Vec<Point<D>>,
    pub velocities: Vec<Point<D>>,
    pub gains: Vec<Point<D>>,
    pub steps: usize,
    pub least_divergence: f64,
    pub best_step: usize,
}

impl<const D: usize> State<D> {
    pub fn new(positions: Vec<Point<D>>) -> Result<Self> {
        let (velocities, gains) =
            (buffer::zeros(positions.len())?, buffer::filled(positions.len(), [1.0; D])?);
        Ok(Self {
            positions,
            velocities,
            gains,
            steps: 0,
            least_divergence: f64::MAX,
            best_step: 0,
        })
    }

    pub(super) fn reordered(&self, order: &[u32]) -> Result<Self> {
        let [positions, velocities, gains] =
            [&self.positions, &self.velocities, &self.gains].map(|points| reordered(points, order));
        Ok(Self { positions: positions?, velocities: velocities?, gains: gains?, ..*self })
    }
}

pub(super) fn reordered<const D: usize>(
    points: &[Point<D>],
    order: &[u32],
) -> Result<Vec<Point<D>>> {
    ensure!(
        points.len() == order.len(),
        "the map has {} rows, but the affinities have {}",
        points.len(),
        order.len()
    );
    buffer::collect(order.iter().map(|&row| points[row as usize]))
}
