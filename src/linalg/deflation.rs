//! Eigenpairs that are too small to be found beside the largest, by deflation.
//!
//! A solver's error is relative to the largest eigenvalue, and can exceed a small one. So the pairs
//! that are well above that error are locked, and Lanczos runs again on the operator with those
//! projected out. This repeats until every pair is accurate, or only rounding is left.

use ndarray::{Array2, ArrayView1, ArrayView2, s};

use super::eigh::Spectrum;
use super::gemm::{multiply, subtract_product};
use super::gram_schmidt::orthonormalise;
use super::lanczos::{Lanczos, Operator};
use crate::runtime::{Random, buffer};
use crate::{Context, Result};

/// A projection is repeated while it shrinks what is left along the locked vectors by this much.
const PROGRESS: f64 = 1e-3;

pub struct Deflation<'a> {
    pub context: &'a Context,
    /// Positive semi-definite. Its rounding must be relative to each coordinate's own scale, as
    /// that of a product with a table and then with its transpose is.
    pub operator: Operator<'a>,
    /// The eigenvalue that rounding alone could give each coordinate.
    pub noise: &'a [f64],
    /// `wanted` counts the locked pairs too. Pairs under `resolution` are left for the next round.
    pub lanczos: Lanczos,
}

impl Deflation<'_> {
    /// Replaces the pairs after the first `clear`. A value that is only rounding becomes zero, as
    /// do all after it, and their vectors mean nothing.
    pub fn mend(&self, spectrum: &mut Spectrum, clear: usize) -> Result<()> {
        let (context, wanted, mut fresh) = (self.context, self.lanczos.wanted, 0..clear);
        while !fresh.is_empty() && fresh.end < wanted {
            // A step of the power method makes even the vectors' tiny entries accurate. Without it,
            // the large eigenvalues would leak through the projection.
            let vectors = spectrum.vectors.slice(s![fresh.clone(), ..]);
            let images = self.apply(spectrum, fresh.start, vectors)?;
            spectrum.vectors.slice_mut(s![fresh.clone(), ..]).assign(&normalised(images));
            orthonormalise(context, &mut spectrum.vectors, fresh.clone(), &mut Random::new(0))?;
            fresh = fresh.end..fresh.end + self.find_next(spectrum, fresh.end)?;
        }
        spectrum.values[fresh.end..].fill(0.0);
        Ok(())
    }

    /// Writes the accurate pairs that follow the `locked` ones, and returns how many there are.
    fn find_next(&self, spectrum: &mut Spectrum, locked: usize) -> Result<usize> {
        let apply = |vectors: ArrayView2<f64>| self.apply(spectrum, locked, vectors);
        // A random vector estimates the largest eigenvalue left, and whether it is only rounding.
        let (mut probe, mut random) = (buffer::matrix(1, self.noise.len())?, Random::new(0));
        probe.map_inplace(|entry| *entry = random.uniform() - 0.5);
        let probe = normalised(apply(probe.view())?);
        let size = apply(probe.view())?.row(0).dot(&probe.row(0));
        let floor = self.floor(probe.row(0));
        if !(size > floor) {
            return Ok(0);
        }
        let resolution = self.lanczos.resolution.max(floor / size).min(0.5);
        let lanczos = Lanczos { wanted: self.lanczos.wanted - locked, resolution, ..self.lanczos };
        let mut found = lanczos.solve(self.context, &|vectors| Ok(apply(vectors)? / size))?;
        self.project_out(spectrum, locked, &mut found.vectors)?;
        let mut count = 0;
        for (&value, vector) in found.values.iter().zip(found.vectors.rows()) {
            if value < resolution * found.values[0] || value * size <= self.floor(vector) {
                break;
            }
            spectrum.values[locked + count] = value * size;
            spectrum.vectors.row_mut(locked + count).assign(&vector);
            count += 1;
        }
        Ok(count)
    }

    /// The operator, between two projections away from the first `locked` vectors.
    fn apply(&self, pairs: &Spectrum, locked: usize, of: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut vectors = buffer::copy(of)?;
        self.project_out(pairs, locked, &mut vectors)?;
        let mut images = (self.operator)(vectors.view())?;
        self.project_out(pairs, locked, &mut images)?;
        Ok(images)
    }

    /// The eigenvalue that rounding alone could give a unit vector.
    fn floor(&self, vector: ArrayView1<f64>) -> f64 {
        vector.iter().zip(self.noise).map(|(entry, noise)| entry * entry * noise).sum()
    }

    /// Takes the first `locked` eigenvectors out of each row. One projection leaves its own
    /// rounding along them, which their eigenvalues would magnify, so it is repeated.
    fn project_out(&self, pairs: &Spectrum, locked: usize, rows: &mut Array2<f64>) -> Result<()> {
        if locked == 0 {
            return Ok(());
        }
        let (vectors, mut before) = (pairs.vectors.slice(s![..locked, ..]), f64::INFINITY);
        loop {
            let overlaps = multiply(self.context, rows.view(), vectors.t())?;
            let leaks =
                overlaps.indexed_iter().map(|((_, at), x)| x.abs() * pairs.values[at].sqrt());
            let leak = leaks.fold(0.0, f64::max);
            if !(leak < PROGRESS * before) {
                return Ok(());
            }
            subtract_product(self.context, rows.view_mut(), overlaps.view(), vectors)?;
            before = leak;
        }
    }
}

/// Each row at length one, even where its squares would underflow.
fn normalised(mut rows: Array2<f64>) -> Array2<f64> {
    for mut row in rows.rows_mut() {
        row /= row.fold(f64::MIN_POSITIVE, |most, entry| entry.abs().max(most));
        row /= row.dot(&row).sqrt().max(f64::MIN_POSITIVE);
    }
    rows
}
