//! Products of a few long rows. A general product would spend longer packing them than using them.

use ndarray::{ArrayView2, ArrayViewMut2};

use crate::simd::{Lanes, with_simd};

/// A tile of inner products has its sums in twelve of AVX2's sixteen registers.
const DOWN: usize = 4;
const ACROSS: usize = 3;
/// SIMD vectors across a tile of a mixture. With three, the sums would not fit in registers.
const VECTORS: usize = 2;
/// Rows that are read side by side. The hardware prefetcher follows no more streams than this.
const STREAMS: usize = 16;

fn rows_of<'a>(matrix: ArrayView2<'a, f64>) -> Vec<&'a [f64]> {
    matrix.into_outer_iter().map(|row| row.to_slice().expect("row-major")).collect()
}

/// `out += a bᵀ`, for row-major `a` and `b`.
pub fn add_inner_products(mut out: ArrayViewMut2<f64>, a: ArrayView2<f64>, b: ArrayView2<f64>) {
    let (length, a, b) = (a.ncols(), rows_of(a), rows_of(b));
    with_simd!(|simd| for (left, b) in (0..).step_by(ACROSS).zip(b.chunks(ACROSS)) {
        for (top, a) in (0..).step_by(DOWN).zip(a.chunks(DOWN)) {
            let zero = Lanes::splat(simd, 0.0);
            let (lanes, mut totals) = (zero.values().len(), [[zero; ACROSS]; DOWN]);
            let whole = length / lanes * lanes;
            // A short tile repeats its last row.
            let (mut down, mut across) = ([&[][..]; DOWN], [&[][..]; ACROSS]);
            (0..DOWN).for_each(|at| down[at] = &a[at.min(a.len() - 1)][..whole]);
            (0..ACROSS).for_each(|at| across[at] = &b[at.min(b.len() - 1)][..whole]);
            for first in (0..length / lanes).map(|vector| vector * lanes) {
                let mut others = [zero; ACROSS];
                for (other, row) in others.iter_mut().zip(across) {
                    *other = Lanes::load(simd, &row[first..]);
                }
                for (totals, row) in totals.iter_mut().zip(down) {
                    let values = Lanes::load(simd, &row[first..]);
                    for (total, other) in totals.iter_mut().zip(others) {
                        *total = values.mul_add(other, *total);
                    }
                }
            }
            for (row, (a, totals)) in (top..).zip(a.iter().zip(totals)) {
                for (column, (b, total)) in (left..).zip(b.iter().zip(totals)) {
                    let rest = a[whole..].iter().zip(&b[whole..]).map(|(a, b)| a * b);
                    out[(row, column)] += total.sum() + rest.sum::<f64>();
                }
            }
        }
    });
}

/// The small side of `out += a b`, laid out for the tiles.
pub struct Mixture {
    /// For each group of [`DOWN`] rows of the result, the coefficients of each row of `b`.
    parts: Vec<[f64; DOWN]>,
    depth: usize,
}

impl Mixture {
    pub fn new(a: ArrayView2<f64>, factor: f64) -> Self {
        let (rows, depth) = a.dim();
        let mut parts = vec![[0.0; DOWN]; rows.div_ceil(DOWN) * depth];
        for (index, row) in a.rows().into_iter().enumerate() {
            let group = &mut parts[index / DOWN * depth..];
            group.iter_mut().zip(row).for_each(|(out, part)| out[index % DOWN] = factor * part);
        }
        Self { parts, depth }
    }

    /// `out += a b`, for row-major `out` and `b`.
    pub fn add_to(&self, out: ArrayViewMut2<f64>, b: ArrayView2<f64>) {
        let (length, b) = (b.ncols(), rows_of(b));
        let mut out: Vec<_> =
            out.into_outer_iter_mut().map(|row| row.into_slice().expect("row-major")).collect();
        with_simd!(|simd| for (first, b) in (0..).step_by(STREAMS).zip(b.chunks(STREAMS)) {
            let zero = Lanes::splat(simd, 0.0);
            let lanes = zero.values().len();
            let width = VECTORS * lanes;
            for left in (0..length / width).map(|tile| tile * width) {
                for (out, parts) in out.chunks_mut(DOWN).zip(self.parts.chunks_exact(self.depth)) {
                    let mut totals = [[zero; VECTORS]; DOWN];
                    for (row, parts) in b.iter().zip(&parts[first..]) {
                        let (row, mut values) = (&row[left..left + width], [zero; VECTORS]);
                        for (at, value) in values.iter_mut().enumerate() {
                            *value = Lanes::load(simd, &row[at * lanes..]);
                        }
                        for (totals, &part) in totals.iter_mut().zip(parts) {
                            for (total, value) in totals.iter_mut().zip(values) {
                                *total = value.mul_add(zero.constant(part), *total);
                            }
                        }
                    }
                    for (at, totals) in totals.into_iter().enumerate() {
                        let Some(out) = out.get_mut(at) else { break };
                        let out = out[left..left + width].chunks_exact_mut(lanes);
                        for (out, total) in out.zip(totals) {
                            (Lanes::load(simd, out) + total).store(out);
                        }
                    }
                }
            }
            for (index, out) in out.iter_mut().enumerate() {
                let parts = &self.parts[index / DOWN * self.depth + first..];
                for column in length / width * width..length {
                    let terms = b.iter().zip(parts);
                    out[column] += terms.map(|(b, a)| a[index % DOWN] * b[column]).sum::<f64>();
                }
            }
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap};

    #[test]
    fn both_products_match_ndarray_with_every_remainder() {
        for (few, many, length) in [(1, 1, 1), (4, 3, 48), (7, 17, 23), (9, 40, 131), (2, 0, 30)] {
            let (a, b) = (cloud(few, length, 1), cloud(many.max(1), length, 2));
            let b = b.slice(ndarray::s![..many, ..]);
            let mut products = ndarray::Array2::ones((few, many));
            add_inner_products(products.view_mut(), a.view(), b);
            assert!(largest_gap(&products, &(a.dot(&b.t()) + 1.0)) < 1e-11);
            let mut mixed = a.clone();
            Mixture::new(products.view(), -2.0).add_to(mixed.view_mut(), b);
            assert!(largest_gap(&mixed, &(&a - 2.0 * products.dot(&b))) < 1e-9);
        }
    }
}
