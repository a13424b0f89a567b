//! Lanczos on a Chebyshev polynomial of an operator.
//!
//! When a product costs far less than keeping the basis orthogonal, several products for each step
//! pay: the polynomial stays small below a cutoff and climbs steeply above it, so the same
//! eigenvectors emerge from a much shorter basis.

use std::cell::RefCell;

use ndarray::{Array2, ArrayView2, Axis};

use super::eigh::Spectrum;
use super::lanczos::Lanczos;
use super::panels::{Panel, PanelOperator, WIDTH};
use crate::runtime::{Random, buffer};
use crate::{Context, Result};

/// The cutoff, as a share of the bound. Under one, so that an eigenvalue at the bound is amplified.
const CUTOFF: f64 = 0.9;
const POWER_STEPS: usize = 4;

/// Scratch space that is kept between products.
type Room = [Panel; 2];

pub struct Filter<'a> {
    pub context: &'a Context,
    pub operator: &'a dyn PanelOperator,
    /// A lower bound on the eigenvalues that are wanted.
    pub bound: f64,
    /// About the largest eigenvalue.
    pub largest: f64,
    pub most_degree: usize,
}

impl Filter<'_> {
    /// What `lanczos` would find, or `None` if rounding would spoil it.
    pub fn solve(&self, lanczos: Lanczos) -> Result<Option<Spectrum>> {
        let Some(degree) = self.degree(lanczos.tolerance) else { return Ok(None) };
        let filtered = Lanczos {
            tolerance: lanczos.tolerance / 2.0,
            resolution: 0.0,
            cost: lanczos.cost * degree,
            least_basis: 3 * lanczos.wanted / 2 + 3 * WIDTH,
            ..lanczos
        };
        let panels = RefCell::new([Panel::zeros(lanczos.size)?, Panel::zeros(lanczos.size)?]);
        let apply =
            |vectors: ArrayView2<f64>| self.apply(degree, vectors, &mut panels.borrow_mut());
        let found = filtered.solve(self.context, &apply)?;
        self.verified(found.vectors, lanczos.tolerance, panels.into_inner())
    }

    /// The highest degree at which epsilon times the polynomial's peak is within the tolerance.
    fn degree(&self, tolerance: f64) -> Option<usize> {
        let growth = (2.0 * self.largest.max(self.bound) / (CUTOFF * self.bound) - 1.0).acosh();
        let peak = 0.1 * tolerance.min(1e-5) / f64::EPSILON;
        (2..=self.most_degree).rev().find(|&degree| (degree as f64 * growth).cosh() <= peak)
    }

    /// Applies `1 + T(2 A / cutoff - 1)`, where `T` is Chebyshev's polynomial of this degree, by
    /// the three-term recurrence. The added one makes it positive semi-definite.
    fn apply(&self, degree: usize, of: ArrayView2<f64>, room: &mut Room) -> Result<Array2<f64>> {
        let (context, [current, previous]) = (self.context, room);
        let (mut images, scale) = (buffer::copy(of)?, 2.0 / (CUTOFF * self.bound));
        for rows in images.axis_chunks_iter_mut(Axis(0), WIDTH) {
            current.load(context, rows.view())?;
            for step in 0..degree {
                let by = if step == 0 { [scale, -1.0, 0.0] } else { [2.0 * scale, -2.0, -1.0] };
                self.operator.apply(context, current, by, previous)?;
                std::mem::swap(current, previous);
            }
            current.add_to(context, rows)?;
        }
        Ok(images)
    }

    /// Gives each vector its Rayleigh quotient, if every relative residual is within the tolerance.
    fn verified(
        &self,
        mut vectors: Array2<f64>,
        tolerance: f64,
        room: Room,
    ) -> Result<Option<Spectrum>> {
        let (context, [mut given, mut images]) = (self.context, room);
        let mut values = buffer::with_capacity::<f64>(vectors.nrows())?;
        for rows in vectors.axis_chunks_iter(Axis(0), WIDTH) {
            given.load(context, rows)?;
            self.operator.apply(context, &given, [1.0, 0.0, 0.0], &mut images)?;
            let quotients = given.sums(context, images.lines(), |at, x, image| x * image[at])?;
            let squares = given.sums(context, images.lines(), |at, x, image| {
                (image[at] - quotients[at] * x).powi(2)
            })?;
            if !(0..rows.nrows()).all(|at| squares[at].sqrt() <= tolerance * quotients[at]) {
                return Ok(None);
            }
            values.extend(&quotients[..rows.nrows()]);
        }
        // Only values that tie to within the tolerance can be out of order, so few rows move.
        for mut at in 1..values.len() {
            while at > 0 && values[at - 1] < values[at] {
                values.swap(at - 1, at);
                (0..vectors.ncols()).for_each(|entry| vectors.swap((at - 1, entry), (at, entry)));
                at -= 1;
            }
        }
        Ok(Some(Spectrum { values, vectors }))
    }
}

/// Estimates the largest eigenvalue from below, by the power method.
pub fn largest_eigenvalue(
    context: &Context,
    operator: &dyn PanelOperator,
    size: usize,
) -> Result<f64> {
    let (mut current, mut next) = (Panel::zeros(size)?, Panel::zeros(size)?);
    let mut random = Random::new(0);
    current.lines_mut().as_flattened_mut().fill_with(|| random.uniform() - 0.5);
    let length = |panel: &Panel| {
        let squares = panel.sums(context, panel.lines(), |_, entry, _| entry * entry);
        squares.map(|squares| squares.iter().sum::<f64>().sqrt())
    };
    let mut growth = length(&current)?;
    for _ in 0..POWER_STEPS {
        operator.apply(context, &current, [growth.recip(), 0.0, 0.0], &mut next)?;
        std::mem::swap(&mut current, &mut next);
        growth = length(&current)?;
    }
    Ok(growth)
}

#[cfg(test)]
mod tests {
    use super::*;

    impl PanelOperator for Vec<f64> {
        fn apply(&self, _: &Context, of: &Panel, by: [f64; 3], out: &mut Panel) -> Result<()> {
            for ((out, of), value) in out.lines_mut().iter_mut().zip(of.lines()).zip(self) {
                *out = std::array::from_fn(|at| (by[0] * value + by[1]) * of[at] + by[2] * out[at]);
            }
            Ok(())
        }
    }

    fn leading(diagonal: &Vec<f64>, wanted: usize, largest: Option<f64>) -> Option<Vec<f64>> {
        let (context, size, bound) = (&Context::serial(), diagonal.len(), diagonal[wanted - 1]);
        let largest =
            largest.unwrap_or_else(|| largest_eigenvalue(context, diagonal, size).unwrap());
        let filter = Filter { context, operator: diagonal, bound, largest, most_degree: 5 };
        filter.solve(Lanczos::new(size, wanted, WIDTH, 1e-8, 1)).unwrap().map(|found| found.values)
    }

    #[test]
    fn finds_falling_and_repeated_eigenvalues_in_order() {
        let falling: Vec<f64> = (1..700).map(|i| 1.0 / f64::from(i)).collect();
        let repeated = falling.iter().map(|value| value.min(1.0 / 40.0)).collect();
        for (diagonal, wanted) in [(&falling, 21), (&repeated, 45)] {
            let found = leading(diagonal, wanted, None).unwrap();
            assert!(found.len() == wanted && found.is_sorted_by(|a, b| a >= b));
            assert!(found.iter().zip(diagonal).all(|(a, b)| (a / b - 1.0).abs() < 1e-13));
        }
    }

    #[test]
    fn declines_a_spectrum_that_is_too_steep_even_if_the_estimate_hid_that() {
        let mut diagonal: Vec<f64> = (1..700).map(|i| 1.0 / f64::from(i)).collect();
        diagonal[0] = 1e4;
        assert_eq!(leading(&diagonal, 10, None), None);
        assert_eq!(leading(&diagonal, 10, Some(1.0)), None);
    }
}
