//! The particle-particle half of P3M: a cell list for the pairs within the cutoff.

use std::iter::once;
use std::ops::Range;

use super::plan::{Bounds, SLICES};
use crate::data::{scatter_to, sorted_places};
use crate::runtime::buffer;
use crate::simd::{Isa, for_each_wanted, with_simd};
use crate::tsne::kernel::{Kernel, Split};
use crate::tsne::map::Point;
use crate::tsne::repulsion::exact::{Sources, Sum};
use crate::{Context, Result};

const BAND_POINTS: usize = 4096;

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
    pub fn new(
        context: &Context,
        points: &[Point<D>],
        bounds: &Bounds<D>,
        split: Split,
        cutoff: f32,
    ) -> Result<Self> {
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
        let mut keys = buffer::zeros(points.len())?;
        let pieces = points.chunks(BAND_POINTS).zip(keys.chunks_mut(BAND_POINTS));
        context.for_each(pieces, |(points, keys)| {
            with_simd!(|_| for (key, &point) in keys.iter_mut().zip(points) {
                let [x, y, z] = cells.locate(point);
                *key = ((z * counts[1] + y) * counts[0] + x) as u32;
            });
            Ok(())
        })?;
        let bands = bands(context, &keys, counts.iter().product());
        let sorted = context.map(bands, |band| sorted(points, &keys, band))?;
        let (points, starts): (Vec<_>, Vec<_>) = sorted.into_iter().unzip();
        let mut before = 0;
        cells.starts = buffer::with_capacity(counts.iter().product::<usize>() + 1)?;
        for (starts, points) in starts.iter().zip(&points) {
            cells.starts.pop();
            cells.starts.extend(starts.iter().map(|start| start + before));
            before += points.len() as u32;
        }
        cells.sources = Sources::joined(context, &points)?;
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

/// Ranges of the `count` cells that hold about as many points each. Each band reads every key, so
/// a few threads do better with one.
fn bands(context: &Context, keys: &[u32], count: usize) -> Vec<Range<u32>> {
    let bands = (context.width() / 4).min(keys.len() / BAND_POINTS).max(1);
    let mut sample: Vec<u32> =
        keys.iter().step_by(keys.len().div_ceil(8 * bands)).copied().collect();
    sample.sort_unstable();
    let cuts = (1..bands).map(|band| sample[band * sample.len() / bands]);
    once(0).chain(cuts.clone()).zip(cuts.chain([count as u32])).map(|(a, b)| a..b).collect()
}

/// The points of some cells, in order, and where each cell starts among them.
fn sorted<const D: usize>(
    points: &[Point<D>],
    keys: &[u32],
    cells: Range<u32>,
) -> Result<(Vec<Point<D>>, Vec<u32>)> {
    let (mut own_keys, mut own_points) = (Vec::new(), Vec::new());
    let is_own = |key: u32| key.wrapping_sub(cells.start) < cells.end - cells.start;
    let (keys, points) = if cells.start == 0 && keys.iter().all(|&key| is_own(key)) {
        (keys, points)
    } else {
        with_simd!(|_| for_each_wanted(
            keys.len(),
            |at| is_own(keys[at]),
            |at| {
                own_keys.push(keys[at] - cells.start);
                own_points.push(points[at]);
            }
        ));
        (&own_keys[..], &own_points[..])
    };
    let (places, starts) = sorted_places(keys, cells.len())?;
    let mut sorted = buffer::zeros(points.len())?;
    scatter_to(&mut sorted, &places, points);
    Ok((sorted, starts))
}
