//! Finds the groups of points that are too tight for float32 to tell apart from far away.
//!
//! A product's rounding grows with the points' distance from the origin. Within a tight clump far
//! from it, such as a photograph's sky or one of several distant cities, it then exceeds the gaps,
//! and every pair has to be measured again. The cure is to give each clump an origin of its own.
//! A clump never contains the origin, so about its own origin it is not found again, and the
//! recursion ends.

use super::kernels::{Block, Rounding, Screen};
use crate::data::{Frame, Row};
use crate::runtime::{Random, buffer};
use crate::simd::{squared_distance, with_simd};
use crate::{Context, Result, Table};

/// Clumps are looked for in a sample of one in `SAMPLED_EVERY` points, within these limits.
const SAMPLED_EVERY: usize = 32;
const LEAST_SAMPLE: usize = 32;
const MOST_SAMPLE: usize = 1024;
/// A point leads a clump if this many others of the sample are near it.
const LEAST_PARTNERS: usize = 2;

/// Some of the points, all near one of them.
pub struct Clump {
    /// Ascending.
    pub members: Vec<u32>,
    pub centre: Vec<f64>,
    /// In the frame's units.
    pub radius: f64,
}

pub struct Clumps {
    pub clumps: Vec<Clump>,
    /// The points that are in none.
    pub rest: Vec<u32>,
}

impl Clumps {
    /// Returns `None` unless clumps hold a good part of the dense `points`. A clump is a group
    /// that float32 products cannot resolve or, if `by_differences`, float32 differences.
    pub fn find(
        context: &Context,
        points: &Table,
        frame: &Frame,
        by_differences: bool,
    ) -> Result<Option<Self>> {
        // Squared distances within a clump differ by about one part in the root of the columns.
        let (columns, rounding) = (points.columns() as f32, Screen::rounding(points.columns()));
        let share = match by_differences {
            true => columns * (16.0 * Rounding::SHIFT).powi(2),
            false => 2.0 * columns.sqrt() * rounding.per_norm(),
        };
        let leaders = leaders(points, frame, share)?;
        if leaders.is_empty() {
            return Ok(None);
        }
        let mut clumps = Vec::new();
        for &(leader, _) in &leaders {
            let centre = points.read(&[leader])?.into_raw_vec_and_offset().0;
            clumps.push(Clump { members: Vec::new(), centre, radius: 0.0 });
        }
        let squared =
            |row: Row, clump: &Clump| row.squared_distance(&clump.centre, 0.0, frame.scale());
        let homes = points.measure_rows(context, |_, row| {
            let is_home =
                |(clump, leader): (&Clump, &(u32, f32))| squared(row, clump) < leader.1.into();
            clumps.iter().zip(&leaders).position(is_home).unwrap_or(clumps.len()) as f64
        })?;
        buffer::check_room(2 * size_of::<u32>() * points.rows())?;
        let mut rest = Vec::new();
        points.visit(&(0..points.rows()), |at, row| match clumps.get_mut(homes[at] as usize) {
            Some(clump) => {
                clump.radius = clump.radius.max(squared(row, clump).sqrt() * (1.0 + 1e-9));
                clump.members.push(at as u32);
            }
            None => rest.push(at as u32),
        });
        clumps.retain(|clump| !clump.members.is_empty());
        Ok(Some(Self { clumps, rest }))
    }
}

/// The points that lead clumps, each with the squared distance that its clump reaches: this
/// `share` of its squared length.
fn leaders(points: &Table, frame: &Frame, share: f32) -> Result<Vec<(u32, f32)>> {
    let size = (points.rows() / SAMPLED_EVERY).clamp(LEAST_SAMPLE, MOST_SAMPLE);
    let sample = Random::new(0).subset(points.rows(), size)?;
    let block = Block::<f32>::of(points, &sample[..], frame)?;
    let (mut leaders, mut free, mut led) = (Vec::new(), Vec::from_iter(0..sample.len()), 0);
    with_simd!(|simd| while let Some(leader) = free.pop() {
        let (reach, mut others) = (share * block.norms[leader], Vec::with_capacity(free.len()));
        for &other in &free {
            if !(squared_distance(simd, block.row(leader), block.row(other)) < reach) {
                others.push(other);
            }
        }
        if free.len() - others.len() >= LEAST_PARTNERS && reach.is_finite() {
            leaders.push((sample[leader], reach));
            (led, free) = (led + 1 + free.len() - others.len(), others);
        }
    });
    // If few points are in clumps, measuring them again is cheaper than splitting the search.
    Ok(if 12 * led >= sample.len() && share < 0.25 { leaders } else { Vec::new() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Weights;
    use crate::testing::cloud;

    fn find(data: &ndarray::Array2<f64>) -> Option<Clumps> {
        let (context, table) = (&Context::serial(), &data.view().into());
        let frame = Frame::sampled(context, table, Weights::default()).unwrap();
        Clumps::find(context, table, &frame, false).unwrap()
    }

    #[test]
    fn far_tight_groups_are_clumps_and_plain_clusters_are_not() {
        let mut data = cloud(900, 8, 5);
        assert!(find(&data).is_none());
        (0..900).filter(|row| row % 5 < 2).for_each(|row| data[(row, row % 5)] += 1e5);
        let Clumps { mut clumps, rest } = find(&data).unwrap();
        clumps.sort_by_key(|clump| clump.members[0]);
        assert!(rest.into_iter().eq((0..900).filter(|row| row % 5 >= 2)));
        for (first, clump) in (0..).zip(clumps) {
            assert!(clump.members.into_iter().eq((first..900).step_by(5)));
        }
    }
}
