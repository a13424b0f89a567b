//! Some leading eigenpairs of a symmetric matrix, by bisection and inverse iteration.
//!
//! Only the reduction to a tridiagonal matrix is left to one thread. The vectors are checked, and
//! where they fail, as they may among ties, the whole matrix is decomposed.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::householder;
use faer::{Conj, Par};
use ndarray::{Array2, ArrayView2, Axis, s};

use super::eigh::{Spectrum, eigh};
use super::faer_calls::{decompose, to_faer, to_faer_mut};
use super::gram_schmidt::orthonormalise;
use crate::data::unit_of;
use crate::runtime::{Random, buffer};
use crate::simd::with_simd;
use crate::{Context, Result};

/// Eigenpairs in one piece. Their bisections run side by side.
const GROUP: usize = 8;
const REFLECTOR_BLOCK: usize = 16;
const LEAST_SIZE: usize = 48;
const HALVINGS: usize = 56;
/// Bisection errs by a share of the largest value, so smaller values are left to the other method.
const LEAST_SHARE: f64 = 1e-6;
const MOST_RESIDUAL: f64 = 32.0 * f64::EPSILON;

/// The `count` leading eigenpairs of a positive semi-definite matrix.
pub fn partial_eigh(context: &Context, matrix: ArrayView2<f64>, count: usize) -> Result<Spectrum> {
    let size = matrix.nrows();
    if size >= LEAST_SIZE
        && (1..=size / 2).contains(&count)
        && let Some(spectrum) = by_bisection(context, matrix, count)?
    {
        return Ok(spectrum);
    }
    eigh(context, buffer::copy(matrix)?)?.leading(count)
}

fn by_bisection(
    context: &Context,
    matrix: ArrayView2<f64>,
    count: usize,
) -> Result<Option<Spectrum>> {
    let (size, largest) = (matrix.nrows(), matrix.diag().fold(0.0, |most, &x| x.max(most)));
    if !largest.is_normal() {
        return Ok(None);
    }
    let unit = unit_of(largest);
    let reduced = Reduced::of(context, buffer::copy(matrix)? * unit)?;
    let (mut values, mut vectors) = (vec![0.0; count], buffer::matrix(count, size)?);
    let groups =
        values.chunks_mut(GROUP).zip(buffer::flat_mut(&mut vectors).chunks_mut(GROUP * size));
    context.for_each((0..).step_by(GROUP).zip(groups), |(first, (values, vectors))| {
        let (found, mut random) = (reduced.eigenvalues(first), Random::new(first as u64));
        values.copy_from_slice(&found[..values.len()]);
        for (&value, vector) in values.iter().zip(vectors.chunks_exact_mut(size)) {
            vector.fill_with(|| random.uniform() - 0.5);
            reduced.iterate_inverse(value, vector);
        }
        Ok(())
    })?;
    if !(values[count - 1] >= LEAST_SHARE * values[0] && vectors.iter().all(|x| x.is_finite())) {
        return Ok(None);
    }
    orthonormalise(context, &mut vectors, 0..count, &mut Random::new(0))?;
    let limit = MOST_RESIDUAL * values[0];
    let groups = values.chunks(GROUP).zip(vectors.axis_chunks_iter_mut(Axis(0), GROUP));
    let sound = context.map(groups, |(values, vectors)| {
        let rows = vectors.as_slice().expect("row-major").chunks_exact(size);
        let sound =
            values.iter().zip(rows).all(|(&value, row)| reduced.residual(value, row) <= limit);
        reduced.restore(vectors).map(|()| sound)
    })?;
    values.iter_mut().for_each(|value| *value /= unit);
    Ok((!sound.contains(&false)).then_some(Spectrum { values, vectors }))
}

/// A tridiagonal matrix, and the reflections that made it.
struct Reduced {
    diagonal: Vec<f64>,
    /// What couples each row to the next; zero for the last.
    beside: Vec<f64>,
    /// Both as faer leaves them, transposed.
    reflectors: Array2<f64>,
    factors: Array2<f64>,
}

impl Reduced {
    fn of(context: &Context, mut matrix: Array2<f64>) -> Result<Self> {
        let size = matrix.nrows();
        let scratch = tridiag_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        decompose(context, matrix.dim(), scratch, move |stack| {
            let mut factors = buffer::matrix(size - 1, REFLECTOR_BLOCK)?;
            let [a, h] =
                [&mut matrix, &mut factors].map(|x| to_faer_mut(x.view_mut().reversed_axes()));
            tridiag_in_place::<f64>(a, h, Par::Seq, stack, Default::default());
            let beside = matrix.slice(s![.., 1..]).diag().iter().copied().chain([0.0]).collect();
            Ok(Self { diagonal: matrix.diag().to_vec(), beside, reflectors: matrix, factors })
        })
    }

    /// A group's values, from the one that `first` others exceed, by Sturm's count of pivots.
    fn eigenvalues(&self, first: usize) -> [f64; GROUP] {
        let most = |values: &[f64]| values.iter().fold(0.0, |most, x| x.abs().max(most));
        let (mut low, mut width) = ([0.0; GROUP], most(&self.diagonal) + 2.0 * most(&self.beside));
        with_simd!(|_| for _ in 0..HALVINGS {
            width /= 2.0;
            let (mut pivots, mut above, mut coupling) = ([1.0; GROUP], [0; GROUP], 0.0);
            for (entry, beside) in self.diagonal.iter().zip(&self.beside) {
                for at in 0..GROUP {
                    let pivot = (entry - (low[at] + width)) - coupling / pivots[at];
                    pivots[at] = if pivot.abs() < 1e-200 { -1e-200 } else { pivot };
                    above[at] += usize::from(pivots[at] > 0.0);
                }
                coupling = beside * beside;
            }
            (0..GROUP).filter(|&at| above[at] > first + at).for_each(|at| low[at] += width);
        });
        low
    }

    /// Solves twice with the shifted matrix, by elimination with row exchanges.
    fn iterate_inverse(&self, value: f64, vector: &mut [f64]) {
        let (size, least) = (vector.len(), f64::EPSILON * value.max(1.0));
        let nonzero = |pivot: f64| if pivot.abs() < least { least } else { pivot };
        let (mut steps, mut row) =
            (Vec::with_capacity(size), [self.diagonal[0] - value, self.beside[0], 0.0]);
        for at in 1..size {
            let next = [self.beside[at - 1], self.diagonal[at] - value, self.beside[at]];
            let exchanged = next[0].abs() > row[0].abs();
            let (top, bottom) = if exchanged { (next, row) } else { (row, next) };
            let inverse = nonzero(top[0]).recip();
            let factor = bottom[0] * inverse;
            row = [bottom[1] - factor * top[1], bottom[2] - factor * top[2], 0.0];
            steps.push((exchanged, factor, [inverse, top[1], top[2]]));
        }
        for _ in 0..2 {
            for (at, &(exchanged, factor, _)) in steps.iter().enumerate() {
                if exchanged {
                    vector.swap(at, at + 1);
                }
                vector[at + 1] -= factor * vector[at];
            }
            vector[size - 1] /= nonzero(row[0]);
            let mut later = [vector[size - 1], 0.0];
            for (entry, (.., top)) in vector.iter_mut().zip(&steps).rev() {
                *entry = (*entry - top[1] * later[0] - top[2] * later[1]) * top[0];
                later = [*entry, later[0]];
            }
            let scale = vector.iter().map(|x| x * x).sum::<f64>().sqrt().recip();
            vector.iter_mut().for_each(|entry| *entry *= scale);
        }
    }

    fn residual(&self, value: f64, vector: &[f64]) -> f64 {
        let (mut squares, mut from_before) = (0.0, 0.0);
        for (at, entry) in vector.iter().enumerate() {
            let from_after = vector.get(at + 1).map_or(0.0, |next| self.beside[at] * next);
            squares += (from_before + (self.diagonal[at] - value) * entry + from_after).powi(2);
            from_before = self.beside[at] * entry;
        }
        squares.sqrt()
    }

    /// Turns the tridiagonal matrix's eigenvectors into the given one's.
    fn restore(&self, vectors: ndarray::ArrayViewMut2<f64>) -> Result<()> {
        let (count, size) = vectors.dim();
        let scratch = householder::apply_block_householder_sequence_on_the_left_in_place_scratch::<
            f64,
        >(size - 1, REFLECTOR_BLOCK, count);
        let mut memory =
            MemBuffer::try_new(scratch).map_err(|_| buffer::refusal::<u8>(scratch.size_bytes()))?;
        householder::apply_block_householder_sequence_on_the_left_in_place_with_conj::<f64>(
            to_faer(self.reflectors.slice(s![..size - 1, 1..]).reversed_axes()),
            to_faer(self.factors.t()),
            Conj::No,
            to_faer_mut(vectors.slice_move(s![.., 1..]).reversed_axes()),
            Par::Seq,
            MemStack::new(&mut memory),
        );
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap};

    /// A matrix with these eigenvalues, in random directions unless it is to stay diagonal.
    fn with_values(values: &[f64], turned: bool) -> Array2<f64> {
        let size = values.len();
        let mut turn = if turned { cloud(size, size, 1) } else { Array2::eye(size) };
        orthonormalise(&Context::serial(), &mut turn, 0..size, &mut Random::new(0)).unwrap();
        (&turn.t() * &ndarray::aview1(values)).dot(&turn)
    }

    #[test]
    fn pairs_are_right_whether_values_are_apart_close_tied_or_tiny() {
        type Values = fn(f64) -> f64;
        let spectra: [(Values, bool); 6] = [
            (|i| 1e200 / (1.0 + i), true),
            (|i| 2.0 - i / 1e4, true),
            (|i| 1e-200 * (50.0 - (i / 2.0).floor() - 1e-11 * i), true),
            (|i| if i < 12.0 { 3.0 } else { 1.0 }, false),
            (|i| 0.1f64.powf(i), false),
            (|_| 0.0, false),
        ];
        for ((value, is_bisected), turned) in
            spectra.into_iter().flat_map(|s| [(s, true), (s, false)])
        {
            let values: Vec<f64> = (0..70).map(|i| value(f64::from(i))).collect();
            let (matrix, context) = (with_values(&values, turned), Context::new(Some(3)).unwrap());
            let found = partial_eigh(&context, matrix.view(), 21).unwrap();
            let alone = partial_eigh(&Context::serial(), matrix.view(), 21).unwrap();
            assert_eq!(found.vectors, alone.vectors);
            assert!(!is_bisected || by_bisection(&context, matrix.view(), 21).unwrap().is_some());
            let limit = 1e-13 * values[0];
            assert!(found.values.iter().zip(&values).all(|(a, b)| (a - b).abs() <= limit));
            let (vectors, stretched) =
                (&found.vectors, &found.vectors.t() * &ndarray::aview1(&found.values));
            assert!(largest_gap(&matrix.dot(&vectors.t()), &stretched) <= limit);
            assert!(largest_gap(&vectors.dot(&vectors.t()), &Array2::eye(21)) < 1e-13);
        }
    }
}
