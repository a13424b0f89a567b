//! The origin and unit in which rows enter a product, so that neither costs digits.

use ndarray::ArrayView2;

use super::{Real, Table, Weights, buffer};
use crate::Result;

const SAMPLE_ROWS: usize = 63;

/// A power of two that brings `magnitude` near one; one for zero, NaN and infinity.
pub fn unit_of(magnitude: f64) -> f64 {
    if magnitude > 0.0 && magnitude.is_finite() {
        let exponent = (magnitude.to_bits() >> 52) as i64 - 1023;
        f64::from_bits(((1023 - exponent.clamp(-1000, 960)) as u64) << 52)
    } else {
        1.0
    }
}

/// Maps a value `x` of column `j` to `(x - origin[j]) * scales[j]`.
#[derive(Clone)]
pub struct Frame {
    origin: Vec<f64>,
    scales: Vec<f64>,
    single: Option<(Vec<f32>, Vec<f32>)>,
}

impl Frame {
    pub fn new(origin: Vec<f64>, scales: Vec<f64>) -> Self {
        let narrowed = |values: &[f64]| -> Option<Vec<f32>> {
            values
                .iter()
                .map(|&value| (f64::from(value as f32) == value).then_some(value as f32))
                .collect()
        };
        Self { single: narrowed(&origin).zip(narrowed(&scales)), origin, scales }
    }

    /// A frame that keeps the shape of the data: every column has the same scale.
    pub fn uniform(origin: Vec<f64>, scale: f64) -> Self {
        let scales = vec![scale; origin.len()];
        Self::new(origin, scales)
    }

    /// A uniform frame about the columns' medians, which outliers cannot drag away.
    pub fn around<T: Real>(points: ArrayView2<f64>) -> Self {
        let (origin, reaches) = medians_and_reaches::<T>(points);
        let largest = |values: &[f64]| values.iter().fold(0.0, |most, value| value.abs().max(most));
        let reach = if largest(&reaches) > 0.0 { largest(&reaches) } else { largest(&origin) };
        Self::uniform(origin, unit_of(reach))
    }

    /// A uniform frame from a few rows. A sparse table keeps the origin at zero, to stay sparse.
    pub fn sampled<T: Real>(table: &Table<T>, weights: Weights) -> Result<Self> {
        if table.sparse().is_none() {
            return Ok(Self::around::<T>(sample(table, weights)?.view()));
        }
        let mut reach = 0f64;
        table.visit(&(0..table.rows()), |_, row| {
            row.for_each_stored(|_, value| reach = reach.max(value.abs()))
        });
        Ok(Self::uniform(buffer::zeros(table.columns())?, unit_of(reach)))
    }

    /// A frame from a few rows in which each column has a scale of its own.
    pub fn sampled_by_column<T: Real>(table: &Table<T>, weights: Weights) -> Result<Self> {
        let (origin, reaches) = medians_and_reaches::<T>(sample(table, weights)?.view());
        let widest = reaches.iter().copied().fold(0.0, f64::max);
        let scales = reaches.iter().map(|&reach| unit_of(if reach > 0.0 { reach } else { widest }));
        Ok(Self::new(origin, scales.collect()))
    }

    #[inline(always)]
    pub fn origin(&self) -> &[f64] {
        &self.origin
    }

    #[inline(always)]
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The scale of a uniform frame.
    #[inline(always)]
    pub fn scale(&self) -> f64 {
        self.scales[0]
    }

    /// The origin and scales in float32, if that changes neither.
    #[inline(always)]
    pub(super) fn single(&self) -> Option<(&[f32], &[f32])> {
        self.single.as_ref().map(|(origin, scales)| (&origin[..], &scales[..]))
    }
}

fn sample<T: Real>(table: &Table<T>, weights: Weights) -> Result<ndarray::Array2<f64>> {
    let counted =
        if weights.are_uniform() { None } else { Some(weights.positive(0..table.rows())?) };
    let total = counted.as_ref().map_or(table.rows(), Vec::len);
    let mut rows = crate::runtime::Random::new(0).subset(total, SAMPLE_ROWS);
    if let Some(counted) = counted {
        rows.iter_mut().for_each(|row| *row = counted[*row as usize]);
    }
    table.read(&rows)
}

/// Each column's median, as a value of type `T`, and its greatest distance from it.
fn medians_and_reaches<T: Real>(points: ArrayView2<f64>) -> (Vec<f64>, Vec<f64>) {
    let mut values = Vec::new();
    let describe = |column: ndarray::ArrayView1<f64>| {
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
            Some(T::of(median).wide()).filter(|rounded| rounded.is_finite()).unwrap_or(median);
        (median, column.fold(0.0, |reach, value| (value - median).abs().max(reach)))
    };
    points.columns().into_iter().map(describe).unzip()
}
