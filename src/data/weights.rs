//! Row weights.

use std::ops::Range;

use crate::Result;
use crate::error::ensure;
use crate::runtime::buffer;

/// How many times each row counts. The default counts every row once.
#[derive(Clone, Copy, Default)]
pub struct Weights<'a>(Option<&'a [f64]>);

impl<'a> Weights<'a> {
    pub fn new(weights: Option<&'a [f64]>, rows: usize) -> Result<Self> {
        if let Some(weights) = weights {
            let count = weights.len();
            ensure!(count == rows, "sample_weight has {count} values, but X has {rows} rows");
            for (row, weight) in weights.iter().enumerate() {
                ensure!(
                    weight.is_finite() && *weight >= 0.0,
                    "sample_weight is {weight} at row {row}; it must be finite and not negative"
                );
            }
            let total: f64 = weights.iter().sum();
            ensure!(total > 0.0, "every sample_weight is zero; at least one must be positive");
            let is_finite = total.is_finite();
            ensure!(is_finite, "the sum of sample_weight overflows; divide it by a constant");
        }
        Ok(Self(weights))
    }

    /// Weights that the crate worked out itself, and so need no check.
    pub(crate) fn trusted(weights: &'a [f64]) -> Self {
        Self(Some(weights))
    }

    #[inline(always)]
    pub fn of(&self, row: usize) -> f64 {
        self.0.map_or(1.0, |weights| weights[row])
    }

    pub fn are_uniform(&self) -> bool {
        self.0.is_none()
    }

    pub fn total(&self, rows: usize) -> f64 {
        self.0.map_or(rows as f64, |weights| weights.iter().sum())
    }

    /// The square root of each row's weight.
    pub fn roots(&self, rows: usize) -> Result<Vec<f64>> {
        buffer::collect((0..rows).map(|row| self.of(row).sqrt()))
    }

    /// The rows of the range whose weight is above zero.
    pub fn positive(&self, rows: Range<usize>) -> Result<Vec<u32>> {
        if self.are_uniform() {
            return buffer::collect(rows.start as u32..rows.end as u32);
        }
        buffer::collect(rows.filter(|&row| self.of(row) > 0.0).map(|row| row as u32))
    }
}
