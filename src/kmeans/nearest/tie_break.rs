//! Decides between centres for a single row: in float32 where that is sure, else in float64.

use super::centres::{Centres, Wide};
use crate::distance::Rounding;
use crate::kmeans::problem::Problem;
use crate::simd::{Isa, squared_distance, with_simd};
use crate::{Error, Result};

/// A row's nearest centre, with bounds on the distances to it and to every other.
#[derive(Clone, Copy)]
pub struct Nearest {
    pub label: u32,
    pub upper: f32,
    pub lower: f32,
}

/// A centre, and an interval that holds its squared distance to the row at hand.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub label: usize,
    pub low: f32,
    pub high: f32,
}

pub struct TieBreaker<'a> {
    pub problem: &'a Problem<'a>,
    pub centres: &'a Centres,
}

impl TieBreaker<'_> {
    #[inline(always)]
    pub fn measure<S: Isa>(
        &self,
        simd: S,
        wide: &Wide,
        staged: &[f32],
        norm: f32,
        label: usize,
    ) -> Candidate {
        let squared = squared_distance(simd, staged, wide.rows.row(label));
        let (low, high) = Rounding::of(staged.len()).interval(squared, norm);
        Candidate { label, low, high }
    }

    /// Puts the nearer of the two in `best`, and returns the other.
    #[inline(always)]
    pub fn keep_nearer(
        &self,
        row: usize,
        best: &mut Candidate,
        challenger: Candidate,
    ) -> Candidate {
        let wins = challenger.high < best.low
            || (challenger.low <= best.high
                && self.settle(row, [best.label, challenger.label].into_iter()).0
                    == challenger.label);
        if wins { std::mem::replace(best, challenger) } else { challenger }
    }

    /// The nearest of some centres by float64 differences, and its squared distance.
    /// The lowest label wins a tie.
    #[cold]
    fn settle(&self, row: usize, labels: impl Iterator<Item = usize> + Clone) -> (usize, f64) {
        let mut best = (usize::MAX, f64::INFINITY);
        with_simd!(|_| self.problem.table.visit(
            &(row..row + 1),
            #[inline(always)]
            |_, row| {
                for label in labels.clone() {
                    let distance = self.centres.distance(row, label);
                    if (distance, label) < (best.1, best.0) {
                        best = (label, distance);
                    }
                }
            }
        ));
        best
    }

    /// For a row that float32 cannot screen. It is here that NaN and infinity come to light.
    #[cold]
    pub fn unscreened(
        &self,
        row: usize,
        labels: impl Iterator<Item = usize> + Clone,
    ) -> Result<Nearest> {
        let (label, distance) = self.settle(row, labels);
        if !distance.is_finite() {
            self.problem.table.check_rows(&(row..row + 1))?;
            return Err(Error::Overflow("the distances"));
        }
        Ok(Nearest { label: label as u32, upper: f32::INFINITY, lower: 0.0 })
    }
}
