//! How the columns are centred and scaled before they are decomposed.

use std::ops::Range;

use super::options::{Problem, Valid};
use crate::data::{Frame, unit_of};
use crate::runtime::buffer;
use crate::stats::{Columns, Moments};
use crate::{Result, Table};

/// A column whose deviation is at most this many epsilons of its mean is constant but for rounding.
/// `_base/rounding.py` has the same constant.
const ROUNDING_EPSILONS: f64 = 4.0;

pub struct Standard {
    pub weight: f64,
    pub centre: bool,
    pub means: Vec<f64>,
    /// The root of each column's sum of squared deviations.
    pub spreads: Vec<f64>,
    /// What each column is multiplied by, so that its squared length is about one at most.
    pub factors: Vec<f64>,
    /// Turns the root of an eigenvalue into a standard deviation.
    to_deviation: f64,
    rows: usize,
}

impl Standard {
    fn new(weight: f64, means: Vec<f64>, spreads: Vec<f64>, options: Valid) -> Result<Self> {
        let (centre, factors) = (options.centre, Vec::new());
        let mut standard =
            Self { weight, centre, means, spreads, factors, to_deviation: 1.0, rows: usize::MAX };
        if options.scale {
            let factor = |&spread: &f64| if spread > 0.0 { spread.recip() } else { 1.0 };
            standard.factors = buffer::collect(standard.spreads.iter().map(factor))?;
        } else {
            let unit = unit_of(standard.lengths().fold(0.0, f64::max).min(f64::MAX));
            standard.factors = buffer::filled(standard.means.len(), unit)?;
            standard.to_deviation = standard.freedom().sqrt().recip() / unit;
        }
        Ok(standard)
    }

    pub fn of_moments(moments: &Moments, options: Valid) -> Result<Self> {
        Self::new(moments.weight, buffer::to_vec(&moments.means)?, moments.spreads()?, options)
    }

    pub fn of(Problem { context, table, weights, options }: Problem) -> Result<Self> {
        let columns = Columns::of_finite(context, table, weights)?;
        let rows = (0..table.rows()).filter(|&row| weights.of(row) > 0.0).count();
        let standard =
            Self::new(weights.total(table.rows()), columns.means, columns.spreads, options)?;
        Ok(Self { rows, ..standard }.without_rounding(table, options.scale))
    }

    /// Drops the columns that vary only by rounding, which scaling would make as large as the rest.
    pub fn without_rounding(mut self, table: &Table, scale: bool) -> Self {
        let rounding = ROUNDING_EPSILONS * table.precision().epsilon();
        for (column, spread) in self.spreads.iter_mut().enumerate() {
            let is_tiny = *spread / self.weight.sqrt() <= rounding * self.means[column].abs();
            if scale && *spread > 0.0 && is_tiny {
                (*spread, self.factors[column]) = (0.0, 0.0);
            }
        }
        self
    }

    /// What is subtracted from a column.
    #[inline(always)]
    pub fn origin(&self, column: usize) -> f64 {
        if self.centre { self.means[column] } else { 0.0 }
    }

    /// The root of each column's sum of squares about its origin.
    pub fn lengths(&self) -> impl Iterator<Item = f64> {
        self.spreads.iter().zip(&self.means).map(|(&spread, mean)| {
            if self.centre { spread } else { spread.hypot(mean * self.weight.sqrt()) }
        })
    }

    /// The factors, but zero for a column of no length, which would add only rounding to a product
    /// that is centred implicitly.
    pub fn sparse_factors(&self) -> Result<Vec<f64>> {
        let columns = self.lengths().zip(&self.factors);
        buffer::collect(columns.map(|(length, by)| by * f64::from(length > 0.0)))
    }

    pub fn frame(&self, columns: Range<usize>) -> Result<Frame> {
        let origin = buffer::collect(columns.clone().map(|column| self.origin(column)))?;
        Frame::new(origin, buffer::to_vec(&self.factors[columns])?)
    }

    /// No more eigenvalues than this can be above zero.
    pub fn greatest_rank(&self) -> usize {
        let rows = self.rows - usize::from(self.centre);
        self.lengths().filter(|&length| length > 0.0).count().min(rows)
    }

    /// The diagonal of the scatter matrix that is decomposed.
    pub fn diagonal(&self) -> Result<Vec<f64>> {
        buffer::collect(self.lengths().zip(&self.factors).map(|(length, by)| (length * by).powi(2)))
    }

    pub fn deviation(&self, eigenvalue: f64) -> f64 {
        eigenvalue.sqrt() * self.to_deviation
    }

    pub fn column_deviations(&self) -> Result<Vec<f64>> {
        buffer::collect(self.spreads.iter().map(|spread| spread / self.freedom().sqrt()))
    }

    /// What a sum of squares is divided by.
    fn freedom(&self) -> f64 {
        self.weight - f64::from(self.centre)
    }
}
