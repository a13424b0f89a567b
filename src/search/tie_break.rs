//! Decides in float64 between the centres that float32 leaves open for a row.

use super::centres::Centres;
use super::kernels::Nearest;
use super::source::Source;
use crate::data::each_row;
use crate::{Error, Result};

/// A centre, and an interval that holds its squared distance to the row at hand.
#[derive(Clone, Copy)]
pub struct Candidate {
    pub label: usize,
    pub low: f32,
    pub high: f32,
}

/// The rows and centres of a search, as float64 sees them. Every scorer falls back on this.
#[derive(Clone, Copy)]
pub struct TieBreaker<'a> {
    pub source: &'a Source<'a>,
    pub centres: &'a Centres,
}

impl TieBreaker<'_> {
    /// Whether the challenger is nearer than the best so far.
    #[inline(always)]
    pub fn prefers(&self, row: u32, challenger: Candidate, best: Candidate) -> bool {
        challenger.high < best.low
            || (challenger.low <= best.high
                && self.settle(row, &mut [best.label, challenger.label].into_iter()).0
                    == challenger.label)
    }

    /// The nearest of some centres by float64 differences, its squared distance, and the next.
    /// The lowest label wins a tie.
    #[inline(never)]
    fn settle(&self, row: u32, labels: &mut dyn Iterator<Item = usize>) -> (usize, f64, f64) {
        let (mut label, mut first, mut second) = (usize::MAX, f64::INFINITY, f64::INFINITY);
        each_row!(self.source.table, &[row][..], |_, row| {
            for other in &mut *labels {
                let distance = self.centres.distance(row, other);
                second = second.min(distance.max(first));
                if (distance, other) < (first, label) {
                    (label, first) = (other, distance);
                }
            }
        });
        (label, first, second)
    }

    /// For a row that float32 cannot decide. NaN and infinity are detected here.
    /// No centre but those listed is nearer than `beyond`.
    #[cold]
    pub fn among(
        &self,
        row: u32,
        labels: &mut dyn Iterator<Item = usize>,
        beyond: f32,
    ) -> Result<Nearest> {
        let (label, first, second) = self.settle(row, labels);
        if !first.is_finite() {
            self.source.table.check_rows(&(row as usize..row as usize + 1))?;
            return Err(Error::Overflow("the distances"));
        }
        let upper = first.sqrt() as f32 * (1.0 + 1e-5) + f32::MIN_POSITIVE;
        let lower = (second.sqrt().min(f32::MAX.into()) as f32 * (1.0 - 1e-5)).min(beyond);
        Ok(Nearest { label: label as u32, upper, lower })
    }

    pub fn among_all(&self, row: u32) -> Result<Nearest> {
        self.among(row, &mut (0..self.centres.count()), f32::INFINITY)
    }
}
