//! Exact sums over pairs of points: over all of them, or over those in neighbouring cells.

use std::ops::Range;

use super::Point;
use super::kernel::{Kernel, Split, splat};
use super::plan::Bounds;
use crate::Result;
use crate::linalg::simd::Isa;
use crate::linalg::sorting::{scatter_to, sorted_places};
use crate::linalg::{Lanes, MOST_LANES, buffer};

/// Cells are this many times narrower along the first axis, where it costs no extra runs.
pub const SLICES: usize = 4;

/// What other points do to one point: the sum of `w`, and of their pushes.
#[derive(Clone, Copy)]
pub struct Effect<const D: usize> {
    pub weight: f32,
    pub push: Point<D>,
}

/// An [`Effect`] that is still spread over the lanes.
pub struct Sum<S: Isa, const D: usize> {
    point: [Lanes<S>; D],
    weight: Lanes<S>,
    push: [Lanes<S>; D],
}

impl<S: Isa, const D: usize> Sum<S, D> {
    #[inline(always)]
    pub fn at(simd: S, point: Point<D>) -> Self {
        Self {
            point: splat(simd, point),
            weight: Lanes::splat(simd, 0.0),
            push: splat(simd, [0.0; D]),
        }
    }

    #[inline(always)]
    pub fn add_to(&self, effect: &mut Effect<D>) {
        effect.weight += self.weight.sum();
        for axis in 0..D {
            effect.push[axis] += self.push[axis].sum();
        }
    }

    #[inline(always)]
    fn add(&mut self, offsets: [Lanes<S>; D], (weight, push): (Lanes<S>, Lanes<S>)) {
        self.weight += weight;
        for axis in 0..D {
            self.push[axis] = push.mul_add(offsets[axis], self.push[axis]);
        }
    }
}

/// Points with one array for each axis, padded so that a vector can start at any of them.
pub struct Sources<const D: usize>([Vec<f32>; D]);

impl<const D: usize> Sources<D> {
    pub fn new(points: &[Point<D>]) -> Result<Self> {
        let mut axes = std::array::from_fn(|_| Vec::new());
        for (axis, values) in axes.iter_mut().enumerate() {
            *values =
                buffer::collect(points.iter().map(|point| point[axis]).chain([0.0; MOST_LANES]))?;
        }
        Ok(Self(axes))
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.0[0].len() - MOST_LANES
    }

    /// Adds the whole kernel of a run of the points.
    #[inline(always)]
    pub fn add_whole<S: Isa>(
        &self,
        simd: S,
        kernel: Kernel,
        run: Range<usize>,
        sum: &mut Sum<S, D>,
    ) {
        self.add(
            simd,
            kernel,
            run,
            sum,
            #[inline(always)]
            |q| kernel.weights(q),
        );
    }

    #[inline(always)]
    fn add<S: Isa>(
        &self,
        simd: S,
        kernel: Kernel,
        run: Range<usize>,
        sum: &mut Sum<S, D>,
        weights: impl Fn(Lanes<S>) -> (Lanes<S>, Lanes<S>),
    ) {
        let (lanes, zero) = (Lanes::<S>::COUNT, Lanes::splat(simd, 0.0));
        let mut axes = [&[][..]; D];
        for axis in 0..D {
            axes[axis] = &self.0[axis][run.start..][..run.len() + lanes];
        }
        let mut at = 0;
        while at < run.len() {
            let mut others = [zero; D];
            for axis in 0..D {
                others[axis] = Lanes::load(simd, &axes[axis][at..]);
            }
            let (offsets, q) = kernel.offsets(&sum.point, others);
            let (weight, push) = weights(q);
            if at + lanes > run.len() {
                let (steps, rest) =
                    (Lanes::steps(simd), zero.constant((run.len() - at) as u32 as f32));
                return sum.add(
                    offsets,
                    (steps.if_below(rest, weight, zero), steps.if_below(rest, push, zero)),
                );
            }
            sum.add(offsets, (weight, push));
            at += lanes;
        }
    }
}

/// Points sorted into boxes as wide as the cutoff, for the sharp part of the kernel.
pub struct Cells<const D: usize> {
    split: Split,
    low: Point<D>,
    per_unit: Point<D>,
    counts: [usize; 3],
    starts: Vec<u32>,
    sources: Sources<D>,
}

impl<const D: usize> Cells<D> {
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
