//! Frames about the medians of a few rows.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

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
        Ok(Self::uniform(origin, unit_of(reach)))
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
        Ok(Self::uniform(buffer::zeros(table.columns())?, unit_of(reach)))
    }

    /// A frame from a few rows in which each column has a scale of its own.
    pub fn sampled_by_column(context: &Context, table: &Table, weights: Weights) -> Result<Self> {
        let (origin, reaches) =
            medians_and_reaches(context, sample(table, weights)?.view(), table.precision())?;
        let widest = reaches.iter().copied().fold(0.0, f64::max);
        let scales = reaches.iter().map(|&reach| unit_of(if reach > 0.0 { reach } else { widest }));
        Ok(Self::new(origin, scales.collect()))
    }
}

fn sample(table: &Table, weights: Weights) -> Result<Array2<f64>> {
    let counted =
        if weights.are_uniform() { None } else { Some(weights.positive(0..table.rows())?) };
    let total = counted.as_ref().map_or(table.rows(), Vec::len);
    let mut rows = Random::new(0).subset(total, SAMPLE_ROWS)?;
    if let Some(counted) = counted {
        rows.iter_mut().for_each(|row| *row = counted[*row as usize]);
    }
    table.read(&rows)
}

/// Each column's median, rounded to the precision, and its greatest distance from it.
fn medians_and_reaches(
    context: &Context,
    points: ArrayView2<f64>,
    precision: Precision,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let describe = |values: &mut Vec<f64>, column: ArrayView1<f64>| {
        values.clear();
        values.extend(
            column.iter().step_by(column.len() / SAMPLE_ROWS + 1).filter(|value| value.is_finite()),
        );
        let middle = values.len() / 2;
        let median = if values.is_empty() {
            0.0
        } else {
            *values.select_nth_unstable_by(middle, f64::total_cmp).1
        };
        let median =
            Some(precision.round(median)).filter(|rounded| rounded.is_finite()).unwrap_or(median);
        (median, column.fold(0.0, |reach, value| (value - median).abs().max(reach)))
    };
    let bands = context.map(points.axis_chunks_iter(Axis(1), BAND_COLUMNS), |band| {
        let mut values = Vec::new();
        Ok(band
            .columns()
            .into_iter()
            .map(|column| describe(&mut values, column))
            .collect::<Vec<_>>())
    })?;
    Ok(bands.into_iter().flatten().unzip())
}
