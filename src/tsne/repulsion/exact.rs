//! Exact sums over pairs of points: the whole repulsion of a small map, or part of one.

use std::ops::Range;

use crate::Result;
use crate::runtime::buffer;
use crate::simd::{Isa, Lanes, MOST_LANES};
use crate::tsne::kernel::{Kernel, splat};
use crate::tsne::map::Point;

/// What other points do to one point: the sum of `w`, and of their forces.
#[derive(Clone, Copy)]
pub struct Effect<const D: usize> {
    pub weight: f32,
    pub force: Point<D>,
}

/// An [`Effect`] that is still spread over the lanes.
pub struct Sum<S: Isa, const D: usize> {
    point: [Lanes<S>; D],
    weight: Lanes<S>,
    force: [Lanes<S>; D],
}

impl<S: Isa, const D: usize> Sum<S, D> {
    #[inline(always)]
    pub fn at(simd: S, point: Point<D>) -> Self {
        Self {
            point: splat(simd, point),
            weight: Lanes::splat(simd, 0.0),
            force: splat(simd, [0.0; D]),
        }
    }

    #[inline(always)]
    pub fn add_to(&self, effect: &mut Effect<D>) {
        effect.weight += self.weight.sum();
        for axis in 0..D {
            effect.force[axis] += self.force[axis].sum();
        }
    }

    #[inline(always)]
    fn add(&mut self, offsets: [Lanes<S>; D], (weight, force): (Lanes<S>, Lanes<S>)) {
        self.weight += weight;
        for axis in 0..D {
            self.force[axis] = force.mul_add(offsets[axis], self.force[axis]);
        }
    }
}

/// Points with one array for each axis, padded so that a vector can start at any of them.
pub struct Sources<const D: usize>([Vec<f32>; D]);

impl<const D: usize> Sources<D> {
    pub fn new<'a>(points: impl Iterator<Item = &'a Point<D>> + Clone) -> Result<Self> {
        let mut axes = std::array::from_fn(|_| Vec::new());
        for (axis, values) in axes.iter_mut().enumerate() {
            *values =
                buffer::collect(points.clone().map(|point| point[axis]).chain([0.0; MOST_LANES]))?;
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
    pub fn add<S: Isa>(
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
            let (weight, force) = weights(q);
            if at + lanes > run.len() {
                let (steps, rest) =
                    (Lanes::steps(simd), zero.constant((run.len() - at) as u32 as f32));
                return sum.add(
                    offsets,
                    (steps.if_below(rest, weight, zero), steps.if_below(rest, force, zero)),
                );
            }
            sum.add(offsets, (weight, force));
            at += lanes;
        }
    }
}
