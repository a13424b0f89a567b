//! Exact sums over pairs of points: the whole repulsion of a small map, or part of one.

use std::ops::Range;

use crate::Result;
use crate::runtime::buffer;
use crate::simd::{Isa, Lanes, MOST_LANES};
use crate::tsne::kernel::{Kernel, Split, splat};
use crate::tsne::map::Point;

/// What other points do to one point: the sum of `w`, and of their forces.
#[derive(Clone, Copy)]
pub struct Effect<const D: usize> {
    pub weight: f32,
    pub force: Point<D>,
}

/// An [`Effect`] that is still spread over the lanes.
pub struct Sum<S: Isa, const D: usize> {
    simd: S,
    point: [Lanes<S>; D],
    weight: Lanes<S>,
    force: [Lanes<S>; D],
}

impl<S: Isa, const D: usize> Sum<S, D> {
    #[inline(always)]
    pub fn at(simd: S, point: Point<D>) -> Self {
        let (weight, force) = (Lanes::splat(simd, 0.0), splat(simd, [0.0; D]));
        Self { simd, point: splat(simd, point), weight, force }
    }

    #[inline(always)]
    pub fn add_to(&self, effect: &mut Effect<D>) {
        effect.weight += self.weight.sum();
        for axis in 0..D {
            effect.force[axis] += self.force[axis].sum();
        }
    }

    /// Adds the effect of a run of the points: the whole kernel, or the sharp part of a `split`.
    #[inline(always)]
    pub fn add(
        &mut self,
        of: &Sources<D>,
        run: Range<usize>,
        kernel: Kernel,
        split: Option<Split>,
    ) {
        let (simd, lanes, zero) = (self.simd, Lanes::<S>::COUNT, Lanes::splat(self.simd, 0.0));
        let mut axes = [&[][..]; D];
        for axis in 0..D {
            axes[axis] = &of.0[axis][run.start..][..run.len() + lanes];
        }
        let mut at = 0;
        while at < run.len() {
            let mut others = [zero; D];
            for axis in 0..D {
                others[axis] = Lanes::load(simd, &axes[axis][at..]);
            }
            let (offsets, q) = kernel.offsets(&self.point, others);
            let whole = kernel.weights(q);
            let (weight, force) =
                if let Some(split) = &split { split.sharp(q, whole) } else { whole };
            if at + lanes > run.len() {
                let steps = Lanes::steps(simd);
                let rest = zero.constant((run.len() - at) as u32 as f32);
                let weight = steps.if_below(rest, weight, zero);
                return self.add_lanes(offsets, weight, steps.if_below(rest, force, zero));
            }
            self.add_lanes(offsets, weight, force);
            at += lanes;
        }
    }

    #[inline(always)]
    fn add_lanes(&mut self, offsets: [Lanes<S>; D], weight: Lanes<S>, force: Lanes<S>) {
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
}
