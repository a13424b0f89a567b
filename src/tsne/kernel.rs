//! The map's similarity, `w = q^-e` with `q = 1 + r² / dof` and `e = (dof + 1) / 2`.
//!
//! For the mesh it is split in two. The smooth part follows `w` beyond a cutoff and its Taylor
//! polynomial in `q` inside. The sharp part is the rest, and so is zero beyond the cutoff.

use super::map::Point;
use crate::simd::{Isa, Lanes};

#[derive(Clone, Copy, PartialEq)]
pub struct Kernel {
    pub dof: f32,
    pub exponent: f32,
    inverse_dof: f32,
}

impl Kernel {
    #[inline(always)]
    pub fn new(dof: f32) -> Self {
        Self { dof, exponent: (dof + 1.0) / 2.0, inverse_dof: dof.recip() }
    }

    /// The squared distance over which the kernel changes much.
    pub fn squared_width(self) -> f32 {
        self.dof / self.exponent.max(1.0)
    }

    /// The offsets from `others` to `point`, and `q`.
    #[inline(always)]
    pub fn offsets<S: Isa, const D: usize>(
        self,
        point: &[Lanes<S>; D],
        others: [Lanes<S>; D],
    ) -> ([Lanes<S>; D], Lanes<S>) {
        let (mut offsets, one) = (others, point[0].constant(1.0));
        let mut q = one;
        for axis in 0..D {
            offsets[axis] = point[axis] - others[axis];
            let scaled =
                if self.dof == 1.0 { offsets[axis] } else { offsets[axis] * self.inverse_dof };
            q = offsets[axis].mul_add(scaled, q);
        }
        (offsets, q)
    }

    /// `w`, and `w / q`, which times the offset is the force of one point on another.
    #[inline(always)]
    pub fn weights<S: Isa>(self, q: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
        let inverse = q.constant(1.0) / q;
        let weight = match self.dof {
            1.0 => inverse,
            2.0 => inverse * inverse.sqrt(),
            _ => (q.log2() * -self.exponent).exp2(),
        };
        (weight, weight * inverse)
    }

    /// The factor that turns the gradient of a sum of `w` into the sum of the forces.
    pub fn force_per_slope(self) -> f32 {
        -self.dof / (2.0 * self.exponent)
    }
}

#[inline(always)]
pub fn splat<S: Isa, const D: usize>(simd: S, point: Point<D>) -> [Lanes<S>; D] {
    let mut lanes = [Lanes::splat(simd, 0.0); D];
    for axis in 0..D {
        lanes[axis] = Lanes::splat(simd, point[axis]);
    }
    lanes
}

/// The kernel cut at a distance. Polynomials are in `q / q(cutoff) - 1`.
#[derive(Clone, Copy, PartialEq)]
pub struct Split {
    pub kernel: Kernel,
    inverse_edge: f32,
    weight: [f32; 4],
    force: [f32; 3],
}

impl Split {
    pub fn new(kernel: Kernel, cutoff: f32) -> Self {
        let (edge, exponent) = (1.0 + cutoff * cutoff / kernel.dof, kernel.exponent);
        let mut weight = [edge.powf(-exponent); 4];
        for power in 1..4 {
            weight[power] = weight[power - 1] * -(exponent + (power - 1) as f32) / power as f32;
        }
        let force = [1, 2, 3].map(|power| -(power as f32) * weight[power] / (exponent * edge));
        Self { kernel, inverse_edge: edge.recip(), weight, force }
    }

    /// The smooth part at a squared distance.
    pub fn smooth(&self, squared: f64) -> f64 {
        let q = 1.0 + squared / f64::from(self.kernel.dof);
        let horner = |at| self.weight.iter().rfold(0.0, |sum, &term| sum * at + f64::from(term));
        match q * f64::from(self.inverse_edge) - 1.0 {
            inside if inside < 0.0 => horner(inside),
            _ if self.kernel.dof == 1.0 => q.recip(),
            _ => q.powf(-f64::from(self.kernel.exponent)),
        }
    }

    /// The sharp part of what [`Kernel::weights`] gave for `q`.
    #[inline(always)]
    pub fn sharp<S: Isa>(&self, q: Lanes<S>, whole: (Lanes<S>, Lanes<S>)) -> (Lanes<S>, Lanes<S>) {
        let inside = q.mul_add(q.constant(self.inverse_edge), q.constant(-1.0));
        let zero = q.constant(0.0);
        let weight = whole.0 - inside.polynomial(self.weight);
        let force = whole.1 - inside.polynomial(self.force);
        (inside.if_below(zero, weight, zero), inside.if_below(zero, force, zero))
    }
}
