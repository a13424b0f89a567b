//! How the columns are centred and scaled before they are decomposed.

use crate::data::{Frame, unit_of};
use crate::stats::Columns;
use crate::{Context, Result, Table, Weights};

/// A deviation of up to this many epsilons of the mean is rounding. `_rounding.py` has it too.
const ROUNDING_EPSILONS: f64 = 4.0;

/// Whether a column is constant but for the rounding of the table's type.
fn is_rounding(table: &Table, weight: f64, mean: f64, spread: f64) -> bool {
    let epsilon = table.precision().epsilon();
    spread > 0.0 && spread / weight.sqrt() <= ROUNDING_EPSILONS * epsilon * mean.abs()
}

pub struct Standard {
    pub weight: f64,
    pub means: Vec<f64>,
    /// The root of each column's sum of squared deviations.
    pub spreads: Vec<f64>,
    /// What each centred column is multiplied by, so that its sum of squares is about one at most.
    pub factors: Vec<f64>,
    /// Turns the root of an eigenvalue into a standard deviation.
    to_deviation: f64,
    rows: usize,
}

impl Standard {
    pub fn new(weight: f64, means: Vec<f64>, spreads: Vec<f64>, scale: bool) -> Self {
        let unit = unit_of(spreads.iter().copied().fold(0.0, f64::max));
        let factor = |&spread: &f64| {
            if scale && spread > 0.0 {
                spread.recip()
            } else if scale {
                1.0
            } else {
                unit
            }
        };
        let to_deviation = if scale { 1.0 } else { (weight - 1.0).sqrt().recip() / unit };
        Self {
            weight,
            means,
            factors: spreads.iter().map(factor).collect(),
            spreads,
            to_deviation,
            rows: usize::MAX,
        }
    }

    pub fn of(context: &Context, table: &Table, weights: Weights, scale: bool) -> Result<Self> {
        let columns = Columns::of_finite(context, table, weights)?;
        let rows = (0..table.rows()).filter(|&row| weights.of(row) > 0.0).count();
        let standard =
            Self::new(weights.total(table.rows()), columns.means, columns.spreads, scale);
        Ok(Self { rows, ..standard }.without_rounding(table, scale))
    }

    /// Scaling would blow a column's rounding up to the size of the others, so it is dropped.
    pub fn without_rounding(mut self, table: &Table, scale: bool) -> Self {
        for ((&mean, spread), factor) in
            self.means.iter().zip(&mut self.spreads).zip(&mut self.factors)
        {
            if scale && is_rounding(table, self.weight, mean, *spread) {
                (*spread, *factor) = (0.0, 0.0);
            }
        }
        self
    }

    pub fn frame(&self) -> Frame {
        Frame::new(self.means.clone(), self.factors.clone())
    }

    /// No more variances than this can be above zero.
    pub fn greatest_rank(&self) -> usize {
        self.spreads.iter().filter(|&&spread| spread > 0.0).count().min(self.rows - 1)
    }

    /// The diagonal of the scatter matrix that is decomposed.
    pub fn squared_spreads(&self) -> Vec<f64> {
        self.spreads
            .iter()
            .zip(&self.factors)
            .map(|(spread, factor)| (spread * factor).powi(2))
            .collect()
    }

    pub fn deviation(&self, eigenvalue: f64) -> f64 {
        eigenvalue.sqrt() * self.to_deviation
    }

    pub fn column_deviations(&self) -> Vec<f64> {
        self.spreads.iter().map(|spread| spread / (self.weight - 1.0).sqrt()).collect()
    }
}
