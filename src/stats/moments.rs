//! Means and scatter matrices that are found in one pass and can be merged.

use ndarray::{Array2, aview1, s};

use super::centred::Centred;
use super::columns::Columns;
use crate::data::{Frame, unit_of};
use crate::error::ensure;
use crate::linalg::syrk;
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
        // A frame from a few rows nearly always serves, and saves two passes.
        let guess = Frame::sampled_by_column(context, table, weights)?;
        let moments = Self::about::<P>(context, table, weights, &guess)?;
        let doubtful: Vec<usize> = (0..table.columns())
            .filter(|&column| {
                let variance = moments.scatter[(column, column)] / moments.weight;
                let offset =
                    (moments.means[column] - guess.origin()[column]) * guess.scales()[column];
                !(variance.is_finite() && variance > 1e-20 && offset * offset <= 4.0 * variance)
            })
            .collect();
        if doubtful.is_empty() {
            return Ok(moments);
        }
        let columns = Columns::of_finite(context, table, weights)?;
        if doubtful.iter().all(|&column| {
            columns.spreads[column] == 0.0 && moments.scatter[(column, column)] == 0.0
        }) {
            return Ok(moments);
        }
        let moments = Self::about::<f64>(context, table, weights, &columns.frame()?)?;
        table.check_result(context, buffer::flat(&moments.scatter), "the variances")?;
        Ok(moments)
    }

    fn about<P: Real>(
        context: &Context,
        table: &Table,
        weights: Weights,
        frame: &Frame,
    ) -> Result<Self> {
        let (columns, weight) = (table.columns(), weights.total(table.rows()));
        let bordered = syrk::<P>(context, &Centred { table, weights, frame, with_ones: true })?;
        let sums = bordered.slice(s![columns, ..columns]);
        let mut scatter = buffer::copy(bordered.slice(s![..columns, ..columns]))?;
        for (mut row, sum) in scatter.rows_mut().into_iter().zip(sums) {
            row.scaled_add(-sum / weight, &sums);
        }
        let means = (0..columns)
            .map(|j| frame.origin()[j] + sums[j] / weight / frame.scales()[j])
            .collect();
        Ok(Self { weight, means, scales: frame.scales().to_vec(), scatter })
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
    pub fn spreads(&self) -> Vec<f64> {
        let squares = self.scatter.diag().into_iter().zip(&self.scales);
        squares.map(|(square, scale)| square.max(0.0).sqrt() / scale).collect()
    }

    /// The scatter matrix of the columns after each is multiplied by its factor.
    pub fn rescaled(&self, factors: &[f64]) -> Result<Array2<f64>> {
        // A constant column's scale is arbitrary, so its ratio could overflow.
        let ratio =
            |j: usize| if self.scatter[(j, j)] > 0.0 { factors[j] / self.scales[j] } else { 0.0 };
        let ratios: Vec<f64> = (0..factors.len()).map(ratio).collect();
        let mut scatter = buffer::copy(self.scatter.view())?;
        for (mut row, own) in scatter.rows_mut().into_iter().zip(&ratios) {
            row.zip_mut_with(&aview1(&ratios), |value, other| *value = *value * own * other);
        }
        Ok(scatter)
    }

    /// The moments of both sets of rows together (Chan, Golub and LeVeque's update).
    pub fn merged(&self, other: &Self) -> Result<Self> {
        ensure!(
            self.means.len() == other.means.len(),
            "the moments have different numbers of columns"
        );
        let weight = self.weight + other.weight;
        let gaps: Vec<f64> =
            other.means.iter().zip(&self.means).map(|(theirs, ours)| theirs - ours).collect();
        let reaches = self.spreads().into_iter().zip(other.spreads()).zip(&gaps);
        let scales: Vec<f64> =
            reaches.map(|((ours, theirs), gap)| unit_of(ours.max(theirs).max(gap.abs()))).collect();
        let mut scatter = self.rescaled(&scales)? + other.rescaled(&scales)?;
        let shifts = ndarray::Array1::from_shape_fn(gaps.len(), |j| gaps[j] * scales[j]);
        for (mut row, shift) in scatter.rows_mut().into_iter().zip(&shifts) {
            row.scaled_add(shift * self.weight * (other.weight / weight), &shifts);
        }
        let means = self
            .means
            .iter()
            .zip(&gaps)
            .map(|(mean, gap)| mean + gap * (other.weight / weight))
            .collect();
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
            Moments::of::<f64>(&context, &far.slice(s![rows, ..]).into(), Weights::default())
                .unwrap()
        };
        let centred = &clean - &clean.mean_axis(ndarray::Axis(0)).unwrap();
        for moments in [of(0..900), of(0..1).merged(&of(1..900)).unwrap()] {
            assert!(
                largest_gap(&moments.rescaled(&[1.0; 5]).unwrap(), &centred.t().dot(&centred))
                    < 1e-4
            );
        }
    }
}
