//! The scatter matrix of a sparse table, applied to vectors straight from the table's rows.
//!
//! The vectors go a panel at a time, so that what a thread reads and writes at random is small
//! enough for the cache.

use std::ops::Range;
use std::sync::Mutex;

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use super::options::Problem;
use super::standard::Standard;
use crate::data::{each_row, typed};
use crate::linalg::{Line, Panel, WIDTH, add_line, parts, sum_lines};
use crate::runtime::{buffer, spans, split};
use crate::simd::with_simd;
use crate::{Real, Result};

/// A part has this many stored values for each column, so that clearing and adding up its result
/// costs little.
const VALUES_PER_COLUMN: usize = 24;
const BAND_COLUMNS: usize = 256;

pub struct SparseScatter<'a> {
    problem: Problem<'a>,
    standard: &'a Standard,
    factors: Vec<f64>,
    parts: Vec<Range<usize>>,
    /// Kept between products, since fresh pages would cost more than clearing these.
    spare: Mutex<Vec<Panel>>,
}

impl<'a> SparseScatter<'a> {
    pub fn new(problem: Problem<'a>, standard: &'a Standard) -> Result<Self> {
        let table = problem.table;
        let least = (VALUES_PER_COLUMN * table.columns() / table.row_size()).min(table.rows() / 2);
        let least = least.max(table.piece_rows());
        let parts = parts(table.rows(), least, 2 * WIDTH * table.columns()).collect();
        let (factors, spare) = (standard.sparse_factors()?, Mutex::default());
        Ok(Self { problem, standard, factors, parts, spare })
    }

    pub fn apply(&self, vectors: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut images = buffer::matrix(vectors.nrows(), vectors.ncols())?;
        let panels = vectors.axis_chunks_iter(Axis(0), WIDTH);
        for (vectors, out) in panels.zip(images.axis_chunks_iter_mut(Axis(0), WIDTH)) {
            self.apply_panel(vectors, out)?;
        }
        Ok(images)
    }

    /// Centres implicitly: `(X - 1mᵀ)ᵀ (X - 1mᵀ) v` is `Xᵀs - m (1ᵀs)`, where `s = Xv - 1 (mᵀv)`.
    fn apply_panel(&self, vectors: ArrayView2<f64>, mut out: ArrayViewMut2<f64>) -> Result<()> {
        let (context, standard, mut scaled) = (self.problem.context, self.standard, self.panel()?);
        let bands = buffer::pieces(scaled.lines_mut(), BAND_COLUMNS);
        let offsets = context.map(bands, |(band, lines)| {
            let mut offsets = Line::default();
            lines.fill(Line::default());
            for (at, vector) in vectors.rows().into_iter().enumerate() {
                let entries = vector.to_slice().expect("row-major");
                for (line, column) in lines.iter_mut().zip(band.clone()) {
                    line[at] = entries[column] * self.factors[column];
                    offsets[at] -= line[at] * standard.origin(column);
                }
            }
            Ok(offsets)
        })?;
        let offsets = sum_lines(&offsets);
        let partials = context.map(&self.parts, |rows| self.product(rows, &scaled, offsets))?;
        let totals = sum_lines(partials.iter().map(|partial| &partial.1));
        let outs = out.axis_chunks_iter_mut(Axis(1), BAND_COLUMNS);
        context.for_each(spans(vectors.ncols(), BAND_COLUMNS).zip(outs), |(band, mut out)| {
            let mut lines = [Line::default(); BAND_COLUMNS];
            with_simd!(|simd| for (images, _) in &partials {
                for (line, image) in lines.iter_mut().zip(&images.lines()[band.clone()]) {
                    add_line(simd, line, image, 1.0);
                }
            });
            for (at, mut out) in out.rows_mut().into_iter().enumerate() {
                for ((out, line), column) in out.iter_mut().zip(&lines).zip(band.clone()) {
                    *out = (line[at] - standard.origin(column) * totals[at]) * self.factors[column];
                }
            }
            Ok(())
        })?;
        let used = partials.into_iter().map(|partial| partial.0).chain([scaled]);
        self.spare.lock().expect("no holder panics").extend(used);
        Ok(())
    }

    /// Some rows' share of the product, and the sum of their weighted scores.
    fn product(&self, part: &Range<usize>, of: &Panel, offsets: Line) -> Result<(Panel, Line)> {
        let Problem { context, table, weights, .. } = self.problem;
        let (mut images, mut totals) = (self.panel()?, Line::default());
        let (of, out) = (of.lines(), images.lines_mut());
        out.as_flattened_mut().fill(0.0);
        for rows in split(part.clone(), table.piece_rows()) {
            context.check()?;
            each_row!(table, &rows, |simd, position, row| typed!(row.values, |values| {
                let entries = row.columns.expect("the table is sparse").iter().zip(values);
                let (mut products, mut scores) = (Line::default(), offsets);
                for (&column, value) in entries.clone() {
                    add_line(simd, &mut products, &of[column as usize], value.wide());
                }
                add_line(simd, &mut scores, &products, row.factor);
                let (weight, mut weighted) = (weights.of(rows.start + position), Line::default());
                add_line(simd, &mut totals, &scores, weight);
                add_line(simd, &mut weighted, &scores, weight * row.factor);
                for (&column, value) in entries {
                    add_line(simd, &mut out[column as usize], &weighted, value.wide());
                }
            }));
        }
        Ok((images, totals))
    }

    /// A panel with any contents.
    fn panel(&self) -> Result<Panel> {
        let spare = self.spare.lock().expect("no holder panics").pop();
        spare.map_or_else(|| Panel::zeros(self.problem.table.columns()), Ok)
    }
}
