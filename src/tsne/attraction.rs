//! The attraction of each row's neighbours, and the divergence that it lowers.

use super::affinities::Affinities;
use super::edges::Links;
use super::kernel::{Kernel, splat};
use super::map::Point;
use crate::runtime::spans;
use crate::simd::{Isa, Lanes, with_simd};
use crate::{Context, Result};

/// What some edges do to a point.
#[derive(Clone, Copy)]
pub struct Pull<const D: usize> {
    /// The attractive half of its gradient.
    pub force: Point<D>,
    /// An upper bound on the force's derivative with respect to the point's position.
    pub stiffness: f32,
}

#[inline(always)]
pub fn pull<S: Isa, const D: usize>(
    simd: S,
    kernel: Kernel,
    point: Point<D>,
    links: Links,
    map: &[Point<D>],
) -> Pull<D> {
    let (point, mut totals) = (splat(simd, point), splat(simd, [0.0; D]));
    let mut stiffness = Lanes::splat(simd, 0.0);
    links.for_each(
        simd,
        map,
        #[inline(always)]
        |affinities, ends| {
            let (offsets, q) = kernel.offsets(&point, ends);
            let strength = affinities / q;
            stiffness += strength;
            for axis in 0..D {
                totals[axis] = strength.mul_add(offsets[axis], totals[axis]);
            }
        },
    );
    let mut force = [0.0; D];
    for axis in 0..D {
        force[axis] = totals[axis].sum() * links.unit;
    }
    Pull { force, stiffness: stiffness.sum() * links.unit }
}

/// The Kullback-Leibler divergence of the map, given the sum of `w` over all pairs.
pub fn divergence<const D: usize>(
    context: &Context,
    kernel: Kernel,
    affinities: &Affinities,
    map: &[Point<D>],
    normaliser: f64,
) -> Result<f64> {
    let parts = context.map(spans(map.len(), affinities.piece_rows()), |rows| {
        let mut total = 0.0;
        with_simd!(|simd| for row in rows {
            // The sum of `p log2(p / w)` over the row's edges, less that of its padding.
            let (links, point) = (affinities.row(row), splat(simd, map[row]));
            let mut bits = Lanes::splat(simd, 0.0);
            links.for_each(
                simd,
                map,
                #[inline(always)]
                |weights, ends| {
                    let (p, q) = (weights * links.unit, kernel.offsets(&point, ends).1);
                    let log_p = p.max(p.constant(f32::MIN_POSITIVE)).log2();
                    bits = p.mul_add(q.log2().mul_add(q.constant(kernel.exponent), log_p), bits);
                },
            );
            total += f64::from(match links.padding(row) {
                (0.0, _) | (_, 0) => bits.sum(),
                (p, count) => bits.sum() - count as f32 * p * p.log2(),
            });
        });
        Ok(total)
    })?;
    Ok(parts.iter().sum::<f64>() * std::f64::consts::LN_2 + normaliser.ln())
}
