//! The particle-particle half of P3M: a cell list for the pairs within the cutoff.

use super::plan::{Bounds, SLICES};
use crate::Result;
use crate::data::{scatter_to, sorted_places};
use crate::runtime::buffer;
use crate::simd::Isa;
use crate::tsne::kernel::{Kernel, Split};
use crate::tsne::map::Point;
use crate::tsne::repulsion::exact::{Sources, Sum};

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
    pub fn new(points: &[Point<D>], bounds: &Bounds<D>, split: Split, cutoff: f32) -> Result<Self> {
        let (mut per_unit, mut counts) = ([cutoff.recip(); D], [1; 3]);
        per_unit[0] *= SLICES as f32;
        (0..D).for_each(|axis| counts[axis] = (bounds.extent(axis) * per_unit[axis]) as usize + 1);
        let mut cells = Self {
            split,
            low: bounds.low,
            per_unit,
            counts,
            starts: Vec::new(),
            sources: Sources::new(&[])?,
        };
        let keys = buffer::collect(points.iter().map(|&point| {
            let [x, y, z] = cells.locate(point);
            ((z * counts[1] + y) * counts[0] + x) as u32
        }))?;
        let (places, starts) = sorted_places(&keys, counts.iter().product())?;
        let mut sorted = buffer::zeros(points.len())?;
        scatter_to(&mut sorted, &places, points);
        (cells.starts, cells.sources) = (starts, Sources::new(&sorted)?);
        Ok(cells)
    }

    #[inline(always)]
    fn locate(&self, point: Point<D>) -> [usize; 3] {
        let mut cell = [0; 3];
        for axis in 0..D {
            cell[axis] = (((point[axis] - self.low[axis]) * self.per_unit[axis]) as u32 as usize)
                .min(self.counts[axis] - 1);
        }
        cell
    }

    /// Adds the sharp part of every point within the cutoff.
    #[inline(always)]
    pub fn add_sharp<S: Isa>(&self, simd: S, kernel: Kernel, point: Point<D>, sum: &mut Sum<S, D>) {
        let (cell, counts, mut split) = (self.locate(point), self.counts, self.split);
        split.kernel = kernel;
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
                let run = self.starts[line + across.start] as usize
                    ..self.starts[line + across.end] as usize;
                self.sources.add(
                    simd,
                    split.kernel,
                    run,
                    sum,
                    #[inline(always)]
                    |q| split.sharp(q),
                );
            }
        }
    }
}
