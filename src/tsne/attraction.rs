//! The attraction of each row's neighbours, and the divergence that it lowers.

use super::affinities::Affinities;
use super::kernel::{Kernel, splat};
use super::map::Point;
use crate::runtime::spans;
use crate::simd::{Isa, Lanes, with_simd};
use crate::{Context, Result};

/// Calls `each` with the affinities, offsets and `q` of a vector of neighbours at a time.
#[inline(always)]
fn for_each_vector<S: Isa, const D: usize>(
    simd: S,
    kernel: Kernel,
    point: Point<D>,
    (indices, weights): (&[u32], &[f32]),
    map: &[Point<D>],
    mut each: impl FnMut(Lanes<S>, [Lanes<S>; D], Lanes<S>),
) {
    let (lanes, point) = (Lanes::<S>::COUNT, splat(simd, point));
    for (indices, weights) in indices.chunks_exact(lanes).zip(weights.chunks_exact(lanes)) {
        let (offsets, q) = kernel.offsets(&point, Lanes::gather(simd, map, indices));
        each(Lanes::load(simd, weights), offsets, q);
    }
}

/// The attractive half of one point's gradient.
#[inline(always)]
pub fn attraction_on<S: Isa, const D: usize>(
    simd: S,
    kernel: Kernel,
    point: Point<D>,
    row: (&[u32], &[f32]),
    map: &[Point<D>],
) -> Point<D> {
    let mut totals = splat(simd, [0.0; D]);
    for_each_vector(
        simd,
        kernel,
        point,
        row,
        map,
        #[inline(always)]
        |affinities, offsets, q| {
            let strength = affinities / q;
            for axis in 0..D {
                totals[axis] = strength.mul_add(offsets[axis], totals[axis]);
            }
        },
    );
    let mut attraction = [0.0; D];
    for axis in 0..D {
        attraction[axis] = totals[axis].sum();
    }
    attraction
}

/// Writes the attraction on every point.
pub fn attract<const D: usize>(
    context: &Context,
    kernel: Kernel,
    affinities: &Affinities,
    map: &[Point<D>],
    out: &mut [Point<D>],
) -> Result<()> {
    let size = affinities.piece_rows();
    context.for_each(spans(map.len(), size).zip(out.chunks_mut(size)), |(rows, out)| {
        with_simd!(|simd| for (row, out) in rows.zip(out) {
            *out = attraction_on(simd, kernel, map[row], affinities.row(row), map);
        });
        Ok(())
    })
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
            let mut bits = Lanes::splat(simd, 0.0);
            for_each_vector(
                simd,
                kernel,
                map[row],
                affinities.row(row),
                map,
                #[inline(always)]
                |p, _, q| {
                    bits = p.mul_add(
                        q.log2().mul_add(
                            q.constant(kernel.exponent),
                            p.max(p.constant(f32::MIN_POSITIVE)).log2(),
                        ),
                        bits,
                    );
                },
            );
            total += f64::from(bits.sum());
        });
        Ok(total)
    })?;
    Ok(parts.iter().sum::<f64>() * std::f64::consts::LN_2 + normaliser.ln())
}
