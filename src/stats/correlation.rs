//! Pearson correlations, each pair over the rows where both of its values are present.

use std::ops::Range;

use ndarray::Array2;

use super::columns::Columns;
use super::moments::Moments;
use crate::data::Frame;
use crate::linalg::{Streamed, syrk};
use crate::runtime::buffer;
use crate::{Context, Error, Result, Table, Weights};

/// A variance below this share of the sum of squares it came from has lost too many digits.
const CANCELLED: f64 = 1e-6;

/// The correlation of every pair of columns: NaN where either is constant over their shared rows.
pub fn correlations(context: &Context, table: &Table) -> Result<Array2<f64>> {
    table.check_shape()?;
    let mut matrix = match table.check_finite(context) {
        Ok(()) => {
            let mut matrix = Moments::of::<f64>(context, table, Weights::default())?.scatter;
            let roots = buffer::collect(matrix.diag().iter().map(|square| square.sqrt()))?;
            matrix.indexed_iter_mut().for_each(|((i, j), value)| *value /= roots[i] * roots[j]);
            matrix
        }
        Err(Error::NotFinite { .. }) => pairwise_complete(context, table)?,
        Err(other) => return Err(other),
    };
    matrix.mapv_inplace(|value| value.clamp(-1.0, 1.0));
    Ok(matrix)
}

/// Each row as its values with zero for NaN, then ones where values are present, then the squares.
struct WithPresence<'a> {
    table: &'a Table<'a>,
    frame: &'a Frame,
}

impl Streamed<f64> for WithPresence<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.table.rows(), 3 * self.table.columns())
    }

    fn fill(&self, rows: Range<usize>, out: &mut [f64]) {
        let columns = self.table.columns();
        self.table.visit(&rows, |position, row| {
            let (values, rest) = out[3 * position * columns..][..3 * columns].split_at_mut(columns);
            let (present, squares) = rest.split_at_mut(columns);
            row.stage(self.frame, values);
            for ((value, present), square) in values.iter_mut().zip(present).zip(squares) {
                (*value, *present) = if value.is_nan() { (0.0, 0.0) } else { (*value, 1.0) };
                *square = *value * *value;
            }
        });
    }
}

fn pairwise_complete(context: &Context, table: &Table) -> Result<Array2<f64>> {
    let (columns, count) = (Columns::of(context, table, Weights::default())?, table.columns());
    let frame = columns.frame()?;
    let sums = syrk(context, &WithPresence { table, frame: &frame })?;
    let mut matrix = buffer::matrix(count, count)?;
    context.for_each(matrix.rows_mut().into_iter().enumerate(), |(i, mut row)| {
        for (j, out) in row.iter_mut().enumerate() {
            let shared = sums[(count + i, count + j)];
            let (sum_i, sum_j) = (sums[(i, count + j)], sums[(j, count + i)]);
            let squares_i = sums[(2 * count + i, count + j)];
            let squares_j = sums[(2 * count + j, count + i)];
            let spread_i = squares_i - sum_i * sum_i / shared;
            let spread_j = squares_j - sum_j * sum_j / shared;
            *out = if shared < 2.0 || squares_i == 0.0 || squares_j == 0.0 {
                f64::NAN
            } else if spread_i < CANCELLED * squares_i || spread_j < CANCELLED * squares_j {
                context.check()?;
                one_pair(table, i, j, frame.scales())
            } else {
                (sums[(i, j)] - sum_i * sum_j / shared) / (spread_i.sqrt() * spread_j.sqrt())
            };
        }
        Ok(())
    })?;
    Ok(matrix)
}

/// Welford's running update, for a pair whose shared rows lie far from its columns' means.
fn one_pair(table: &Table, i: usize, j: usize, scales: &[f64]) -> f64 {
    let (mut count, mut means, mut squares, mut product) = (0.0, [0.0; 2], [0.0; 2], 0.0);
    table.visit(&(0..table.rows()), |_, row| {
        let pair = [i, j].map(|column| row.at(column) * scales[column]);
        if !pair[0].is_nan() && !pair[1].is_nan() {
            count += 1.0;
            let gaps = [pair[0] - means[0], pair[1] - means[1]];
            for side in 0..2 {
                means[side] += gaps[side] / count;
                squares[side] += gaps[side] * (pair[side] - means[side]);
            }
            product += gaps[0] * (pair[1] - means[1]);
        }
    });
    product / (squares[0].sqrt() * squares[1].sqrt())
}
