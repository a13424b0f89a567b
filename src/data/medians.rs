//! Frames whose origin is the median of a sample of rows.

use ndarray::{Array2, ArrayView2, Axis};

use super::element::Precision;
use super::frame::{Frame, unit_of};
use super::table::Table;
use super::weights::Weights;
use crate::runtime::{Random, buffer};
use crate::{Context, Result};

const SAMPLE_ROWS: usize = 63;
const BAND_COLUMNS: usize = 48;

impl Frame {
    /// A uniform frame about the columns' medians, which outliers cannot drag away.
    pub fn around(
        context: &Context,
        points: ArrayView2<f64>,
        precision: Precision,
    ) -> Result<Self> {
        let (origin, reaches) = medians_and_reaches(context, points, precision)?;
        let largest = |values: &[f64]| values.iter().fold(0.0, |most, value| value.abs().max(most));
        let reach = if largest(&reaches) > 0.0 { largest(&reaches) } else { largest(&origin) };
        Self::uniform(origin, unit_of(reach))
    }

    /// A uniform frame from a few rows. A sparse table keeps the origin at zero, to stay sparse.
    pub fn sampled(context: &Context, table: &Table, weights: Weights) -> Result<Self> {
        if !table.is_sparse() {
            return Self::around(context, sample(table, weights)?.view(), table.precision());
        }
        let mut reach = 0f64;
        table.visit(&(0..table.rows()), |_, row| {
            row.for_each_stored(|_, value| reach = reach.max(value.abs()))
        });
        Self::uniform(buffer::zeros(table.columns())?, unit_of(reach))
    }

    /// A frame from a few rows in which each column has a scale of its own.
    pub fn sampled_by_column(context: &Context, table: &Table, weights: Weights) -> Result<Self> {
        let (origin, reaches) =
            medians_and_reaches(context, sample(table, weights)?.view(), table.precision())?;
        let widest = reaches.iter().copied().fold(0.0, f64::max);
        let scales = reaches.iter().map(|&reach| unit_of(if reach > 0.0 { reach } else { widest }));
        Self::new(origin, buffer::collect(scales)?)
    }
}

fn sample(table: &Table, weights: Weights) -> Result<Array2<f64>> {
    if weights.are_uniform() {
        return table.read(&Random::new(0).subset(table.rows(), SAMPLE_ROWS)?);
    }
    let counted = weights.positive(0..table.rows())?;
    let mut rows = Random::new(0).subset(counted.len(), SAMPLE_ROWS)?;
    rows.iter_mut().for_each(|row| *row = counted[*row as usize]);
    table.read(&rows)
}

/// Each column's median, rounded to the precision, and its greatest distance from it.
fn medians_and_reaches(
    context: &Context,
    points: ArrayView2<f64>,
    precision: Precision,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let mut medians = buffer::zeros(points.ncols())?;
    let mut reaches = buffer::zeros(points.ncols())?;
    let outputs = medians.chunks_mut(BAND_COLUMNS).zip(reaches.chunks_mut(BAND_COLUMNS));
    let bands = points.axis_chunks_iter(Axis(1), BAND_COLUMNS);
    context.for_each(bands.zip(outputs), |(band, (medians, reaches))| {
        let mut values = Vec::<f64>::new();
        for ((column, median), reach) in band.columns().into_iter().zip(medians).zip(reaches) {
            let sample = column.iter().step_by(column.len() / SAMPLE_ROWS + 1);
            values.clear();
            values.extend(sample.filter(|value| value.is_finite()));
            if let Some(last) = values.len().checked_sub(1) {
                let exact = *values.select_nth_unstable_by(last.div_ceil(2), f64::total_cmp).1;
                *median = Some(precision.round(exact)).filter(|x| x.is_finite()).unwrap_or(exact);
            }
            *reach = column.fold(0.0, |reach, value| (value - *median).abs().max(reach));
        }
        Ok(())
    })?;
    Ok((medians, reaches))
}
