//! SpMM: a sparse matrix times a panel, with each row of the result summed by one thread.

use std::ops::Range;

use super::panels::{Line, Panel, add_line, sum_lines};
use crate::runtime::buffer;
use crate::simd::with_simd;
use crate::{Context, Result, Table};

/// Stored values and rows in one piece.
const PIECE_SIZE: usize = 1 << 13;
/// How many values ahead a line is prefetched.
const AHEAD: usize = 24;

/// A copy of a sparse table's values. Each piece's rows are sorted by length, so that the branch at
/// the end of a row is predictable.
pub struct SortedRows(Vec<Piece>);

struct Piece {
    first: usize,
    /// Each row's length and number.
    rows: Vec<(u32, u32)>,
    /// Followed by [`AHEAD`] zeros.
    columns: Vec<u32>,
    values: Vec<f64>,
}

/// Gives the value to hold for `(row, column, stored value)`.
pub trait Entry: Fn(usize, usize, f64) -> f64 + Sync {}
impl<F: Fn(usize, usize, f64) -> f64 + Sync> Entry for F {}

impl SortedRows {
    pub fn new(context: &Context, table: &Table, entry: impl Entry) -> Result<Self> {
        let (mut spans, mut first, mut size) = (Vec::new(), 0, 0);
        table.visit(&(0..table.rows()), |index, row| {
            size += row.stored() + 1;
            if size >= PIECE_SIZE || index + 1 == table.rows() {
                spans.push(first..index + 1);
                (first, size) = (index + 1, 0);
            }
        });
        context.map(spans, |span| Piece::new(table, span, &entry)).map(Self)
    }

    /// Calls `finish(row, its product with the panel, its line of out, a total)` for every row, and
    /// returns the total.
    pub fn multiply(
        &self,
        context: &Context,
        of: &Panel,
        out: &mut Panel,
        finish: impl Fn(usize, Line, &mut Line, &mut Line) + Sync,
    ) -> Result<Line> {
        let (of, mut rest) = (of.lines(), out.lines_mut());
        let outs = self.0.iter().map(|piece| rest.split_off_mut(..piece.rows.len()));
        let totals = context.map(self.0.iter().zip(outs), |(piece, out)| {
            let (out, mut total) = (out.expect("a line for each row"), Line::default());
            with_simd!(|simd| {
                let (mut columns, mut values) = (&piece.columns[..], &piece.values[..]);
                for &(length, row) in &piece.rows {
                    let (length, mut product) = (length as usize, Line::default());
                    let entries = columns.iter().zip(&values[..length]).zip(&columns[AHEAD..]);
                    for ((&column, &value), &soon) in entries {
                        buffer::prefetch(&of[soon as usize]);
                        add_line(simd, &mut product, &of[column as usize], value);
                    }
                    (columns, values) = (&columns[length..], &values[length..]);
                    finish(row as usize, product, &mut out[row as usize - piece.first], &mut total);
                }
            });
            Ok(total)
        })?;
        Ok(sum_lines(&totals))
    }
}

impl Piece {
    fn new(table: &Table, span: Range<usize>, entry: &impl Entry) -> Result<Self> {
        let (first, mut rows) = (span.start, buffer::with_capacity(span.len())?);
        table.visit(&span, |at, row| rows.push((row.stored() as u32, (first + at) as u32)));
        rows.sort_by_key(|row| row.0);
        let order = buffer::collect(rows.iter().map(|row| row.1))?;
        let stored = rows.iter().map(|row| row.0 as usize).sum::<usize>();
        let mut columns = buffer::with_capacity(stored + AHEAD)?;
        let mut values = buffer::with_capacity(stored)?;
        table.visit(&order[..], |at, row| {
            row.for_each_stored(|column, value| {
                columns.push(column as u32);
                values.push(entry(order[at] as usize, column, value));
            });
        });
        columns.extend([0; AHEAD]);
        Ok(Self { first, rows, columns, values })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Thinned, cloud, largest_gap};
    use ndarray::{Array2, Axis, aview1, aview2};

    #[test]
    fn matches_the_dense_product_over_several_pieces() {
        let (context, data) = (Context::new(Some(3)).unwrap(), cloud(900, 70, 5));
        let (data, vectors) = (Thinned::new(&data, 2.0), cloud(8, 70, 8));
        let by_place = Array2::from_shape_fn((900, 70), |(row, at)| (row % 3 + at) as f64);
        let rows = SortedRows::new(&context, &data.sparse(), |i, j, x| x * by_place[(i, j)]);
        let [mut of, mut out] = [70, 900].map(|size| Panel::zeros(size).unwrap());
        of.load(&context, vectors.view()).unwrap();
        let rows = rows.unwrap();
        let total = rows.multiply(&context, &of, &mut out, |_, product, out, total| {
            (*out, *total) = (product, sum_lines(&[*total, product]));
        });
        let expected = (&data.dense * &by_place).dot(&vectors.t());
        assert!(rows.0.len() > 1);
        assert!(largest_gap(&aview2(out.lines()).to_owned(), &expected) < 1e-9);
        let gaps = expected.sum_axis(Axis(0)) - aview1(&total.unwrap());
        assert!(gaps.iter().all(|gap| gap.abs() < 1e-6));
    }
}
