//! What a projection takes off the rows before their product. The rest of the means comes off after.

use ndarray::{ArrayView1, ArrayView2};

use crate::distance::PANEL_VECTORS;
use crate::simd::lane_count;
use crate::{Context, Real, Table};

/// A mean of up to this many deviations may come off afterwards, at the cost of a bit or so of
/// rounding. Any column that is zero in a fifth of the rows has such a mean.
const NEAR_DEVIATIONS: f64 = 2.0;
const SAMPLED_ROWS: usize = 64;
/// What skipping zeros costs however many they are, as a share of the whole product.
const SKIPPING_SHARE: f64 = 0.12;

pub struct Origin {
    pub point: Vec<f64>,
    /// Whether the point leaves a dense table so many zeros that it pays to skip them.
    pub skips_zeros: bool,
}

impl Origin {
    /// For a product with `count` axes. A deviation that is not given counts as zero.
    pub fn choose<P: Real>(
        context: &Context,
        table: &Table,
        means: &[f64],
        deviations: &[f64],
        count: usize,
    ) -> Self {
        if table.is_sparse() {
            return Self { point: vec![0.0; means.len()], skips_zeros: false };
        }
        // Rows are staged about a point that their own type can hold.
        let held = |&mean: &f64| Some(table.precision().round(mean)).filter(|x| x.is_finite());
        let centre: Vec<f64> = means.iter().map(|mean| held(mean).unwrap_or(0.0)).collect();
        if count >= PANEL_VECTORS * lane_count::<P>() {
            let mut point = centre.clone();
            for (entry, deviation) in point.iter_mut().zip(deviations) {
                if entry.abs() <= NEAR_DEVIATIONS * deviation {
                    *entry = 0.0;
                }
            }
            if SKIPPING_SHARE + context.tuning.nonzero_cost * density(table, &point) < 1.0 {
                return Self { point, skips_zeros: true };
            }
        }
        Self { point: centre, skips_zeros: false }
    }

    /// What turns `(X - point) matrixᵀ` into `(X - means) matrixᵀ + after`.
    pub fn offsets<A: Real>(
        &self,
        means: &[f64],
        matrix: ArrayView2<A>,
        after: &[f64],
    ) -> Vec<f64> {
        if self.point == means {
            return after.to_vec();
        }
        let rest = |row: ArrayView1<A>| -> f64 {
            let gaps = self.point.iter().zip(means).map(|(taken, mean)| taken - mean);
            row.iter().zip(gaps).map(|(entry, gap)| entry.wide() * gap).sum()
        };
        matrix.rows().into_iter().zip(after).map(|(row, after)| rest(row) + after).collect()
    }
}

/// The share of a dense table's values that differ from the point's, in evenly spaced rows.
fn density(table: &Table, point: &[f64]) -> f64 {
    let step = (table.rows() / SAMPLED_ROWS).max(16);
    let (rows, mut differing): (Vec<u32>, _) =
        ((0..table.rows() as u32).step_by(step).collect(), 0);
    table.visit(&rows[..], |_, row| {
        row.for_each_stored(|column, value| differing += usize::from(value != point[column]));
    });
    differing as f64 / (rows.len() * point.len()) as f64
}

#[cfg(test)]
mod tests {
    use super::*;
    use ndarray::Array2;

    #[test]
    fn only_many_zeros_near_the_means_are_skipped_and_only_for_many_axes() {
        let data = Array2::from_shape_fn((40, 10), |(_, column)| f64::from(column < 2));
        let choose = |data: &Array2<f64>, deviations: &[f64], count| {
            let table = data.view().into();
            let origin =
                Origin::choose::<f64>(&Context::serial(), &table, &[0.5; 10], deviations, count);
            (origin.skips_zeros, origin.point)
        };
        let mut deviations = [1.0; 10];
        deviations[0] = 0.1;
        assert_eq!(choose(&data, &deviations, 200), (true, [&[0.5][..], &[0.0; 9]].concat()));
        let centred = (false, vec![0.5; 10]);
        assert_eq!(choose(&data, &deviations, 5), centred);
        assert_eq!(choose(&data, &[0.1; 10], 200), centred);
        assert_eq!(choose(&data, &[], 200), centred);
        assert_eq!(choose(&(data + 1.0), &deviations, 200), centred);
    }
}
