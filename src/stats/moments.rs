//! Means and scatter matrices that are found in one pass and can be merged.

use ndarray::{Array2, aview1, s};

use super::centred::Centred;
use super::columns::Columns;
use crate::data::{Frame, unit_of};
use crate::error::ensure;
use crate::linalg::{add_outer_product, syrk};
use crate::runtime::buffer;
use crate::{Context, Real, Result, Table, Weights};

/// The weight, means and centred scatter matrix of some rows.
#[derive(Clone)]
pub struct Moments {
    pub weight: f64,
    pub means: Vec<f64>,
    /// The power of two by which each column was multiplied, so that no square overflows.
    pub scales: Vec<f64>,
    pub scatter: Array2<f64>,
}

impl Moments {
    /// Takes the products in `P`.
    pub fn of<P: Real>(context: &Context, table: &Table, weights: Weights) -> Result<Self> {
        table.check_shape()?;
        if !weights.are_uniform() {
            table.check_finite(context)?;
        }
        // An origin from a sample is nearly always close enough to the mean, and saves two passes.
        let guess = Frame::sampled_by_column(context, table, weights)?;
        let rows = Centred { table, weights, frame: &guess, with_ones: true };
        let moments = Self::about::<P>(context, &rows)?;
        let is_doubtful = |&j: &usize| {
            let variance = moments.scatter[(j, j)] / moments.weight;
            let offset = (moments.means[j] - guess.origin()[j]) * guess.scales()[j];
            !(variance.is_finite() && variance > 1e-20 && offset * offset <= 4.0 * variance)
        };
        let doubtful = buffer::collect((0..table.columns()).filter(is_doubtful))?;
        if doubtful.is_empty() {
            return Ok(moments);
        }
        let columns = Columns::of_finite(context, table, weights)?;
        if doubtful.iter().all(|&j| columns.spreads[j] == 0.0 && moments.scatter[(j, j)] == 0.0) {
            return Ok(moments);
        }
        let moments = Self::about::<f64>(context, &Centred { frame: &columns.frame()?, ..rows })?;
        table.check_result(context, buffer::flat(&moments.scatter), "the variances")?;
        Ok(moments)
    }

    /// The rows must have their column of ones.
    fn about<P: Real>(context: &Context, rows: &Centred) -> Result<Self> {
        let Centred { table, weights, frame, .. } = *rows;
        let (columns, weight) = (table.columns(), weights.total(table.rows()));
        let bordered = syrk::<P>(context, rows)?;
        let sums = &buffer::row(&bordered, columns)[..columns];
        let mut scatter = buffer::copy(bordered.slice(s![..columns, ..columns]))?;
        add_outer_product(&mut scatter, sums, |sum| -sum / weight);
        let mean = |j: usize| frame.origin()[j] + sums[j] / weight / frame.scales()[j];
        let means = buffer::collect((0..columns).map(mean))?;
        Ok(Self { weight, means, scales: buffer::to_vec(frame.scales())?, scatter })
    }

    pub fn check(&self) -> Result<()> {
        let columns = self.means.len();
        ensure!(
            columns > 0 && self.scales.len() == columns && self.scatter.dim() == (columns, columns),
            "the means, scales and scatter matrix of the moments differ in size"
        );
        let mut values = self.means.iter().chain(&self.scales).chain(&self.scatter);
        ensure!(values.all(|value| value.is_finite()), "the moments are not finite");
        Ok(())
    }

    /// The root of each column's sum of squared deviations.
    pub fn spreads(&self) -> Result<Vec<f64>> {
        let squares = self.scatter.diag().into_iter().zip(&self.scales);
        buffer::collect(squares.map(|(square, scale)| square.max(0.0).sqrt() / scale))
    }

    /// The scatter matrix of the columns after each is multiplied by its factor.
    pub fn rescaled(&self, factors: &[f64]) -> Result<Array2<f64>> {
        // A constant column's scale is arbitrary, so its ratio could overflow.
        let ratio =
            |j: usize| if self.scatter[(j, j)] > 0.0 { factors[j] / self.scales[j] } else { 0.0 };
        let ratios = buffer::collect((0..factors.len()).map(ratio))?;
        let mut scatter = buffer::copy(self.scatter.view())?;
        for (mut row, own) in scatter.rows_mut().into_iter().zip(&ratios) {
            row.zip_mut_with(&aview1(&ratios), |value, other| *value = *value * own * other);
        }
        Ok(scatter)
    }

    /// The moments of both sets of rows together (Chan, Golub and LeVeque's update).
    pub fn merged(&self, other: &Self) -> Result<Self> {
        let (columns, weight) = (self.means.len(), self.weight + other.weight);
        ensure!(columns == other.means.len(), "the moments have different numbers of columns");
        let by_column = |value: &dyn Fn(usize) -> f64| buffer::collect((0..columns).map(value));
        let gaps = by_column(&|j| other.means[j] - self.means[j])?;
        let (ours, theirs, share) = (self.spreads()?, other.spreads()?, other.weight / weight);
        let scales = by_column(&|j| unit_of(ours[j].max(theirs[j]).max(gaps[j].abs())))?;
        let mut scatter = self.rescaled(&scales)? + other.rescaled(&scales)?;
        let shifts = by_column(&|j| gaps[j] * scales[j])?;
        add_outer_product(&mut scatter, &shifts, |shift| shift * self.weight * share);
        let means = by_column(&|j| self.means[j] + gaps[j] * share)?;
        Ok(Self { weight, means, scales, scatter })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap};

    #[test]
    fn merged_halves_equal_the_whole_far_from_the_origin() {
        let (clean, context) = (cloud(900, 5, 2), Context::serial());
        let far = &clean + 1e9;
        let of = |rows| {
            let table = far.slice(s![rows, ..]).into();
            Moments::of::<f64>(&context, &table, Weights::default()).unwrap()
        };
        let centred = &clean - &clean.mean_axis(ndarray::Axis(0)).unwrap();
        for moments in [of(0..900), of(0..1).merged(&of(1..900)).unwrap()] {
            let scatter = moments.rescaled(&[1.0; 5]).unwrap();
            assert!(largest_gap(&scatter, &centred.t().dot(&centred)) < 1e-4);
        }
    }
}
