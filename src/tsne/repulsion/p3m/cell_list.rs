//! The particle-particle half of P3M: a cell list for the pairs within the cutoff.

use super::plan::{Plan, SLICES};
use crate::data::Groups;
use crate::runtime::buffer;
use crate::simd::{Isa, with_simd};
use crate::tsne::kernel::{Kernel, Split};
use crate::tsne::map::Point;
use crate::tsne::repulsion::exact::{Sources, Sum};
use crate::{Context, Result};

const PIECE_POINTS: usize = 4096;

/// Points sorted into boxes as wide as the cutoff, for the sharp part of the kernel.
pub struct CellList<const D: usize> {
    split: Split,
    low: Point<D>,
    per_unit: Point<D>,
    counts: [usize; 3],
    starts: Vec<u32>,
    sources: Sources<D>,
}

impl<const D: usize> CellList<D> {
    pub fn new(context: &Context, points: &[Point<D>], plan: &Plan<D>) -> Result<Self> {
        let (bounds, mut per_unit, mut counts) =
            (plan.bounds, [plan.grid.cutoff.recip(); D], [1; 3]);
        per_unit[0] *= SLICES as f32;
        (0..D).for_each(|axis| counts[axis] = (bounds.extent(axis) * per_unit[axis]) as usize + 1);
        let (split, low, sources) = (plan.grid.split, bounds.low, Sources::new([].iter())?);
        let cells = Self { split, low, per_unit, counts, starts: Vec::new(), sources };
        let mut keys = buffer::zeros(points.len())?;
        let pieces = points.chunks(PIECE_POINTS).zip(keys.chunks_mut(PIECE_POINTS));
        context.for_each(pieces, |(points, keys)| {
            with_simd!(|_| for (key, &point) in keys.iter_mut().zip(points) {
                let [x, y, z] = cells.locate(point);
                *key = ((z * counts[1] + y) * counts[0] + x) as u32;
            });
            Ok(())
        })?;
        let Groups { order, starts } = Groups::new(&keys, counts.iter().product())?;
        let sources = Sources::new(order.iter().map(|&at| &points[at as usize]))?;
        Ok(Self { starts, sources, ..cells })
    }

    #[inline(always)]
    fn locate(&self, point: Point<D>) -> [usize; 3] {
        let mut cell = [0; 3];
        for axis in 0..D {
            let position = (point[axis] - self.low[axis]) * self.per_unit[axis];
            cell[axis] = (position as u32 as usize).min(self.counts[axis] - 1);
        }
        cell
    }

    /// Adds the sharp part of every point within the cutoff.
    #[inline(always)]
    pub fn add_sharp<S: Isa>(&self, kernel: Kernel, point: Point<D>, sum: &mut Sum<S, D>) {
        let (cell, counts, split) = (self.locate(point), self.counts, self.split);
        let around = |axis: usize, reach: usize| {
            if axis < D {
                cell[axis].saturating_sub(reach)..(cell[axis] + reach + 1).min(counts[axis])
            } else {
                0..1
            }
        };
        let across = around(0, SLICES);
        for z in around(2, 1) {
            for y in around(1, 1) {
                let line = (z * counts[1] + y) * counts[0];
                let start = self.starts[line + across.start];
                let end = self.starts[line + across.end];
                sum.add(&self.sources, start as usize..end as usize, kernel, Some(split));
            }
        }
    }
}
