//! The scatter matrix of a very sparse table, for Lanczos with a polynomial filter.

use std::ops::Range;

use ndarray::s;

use super::standard::Standard;
use crate::linalg::{
    Filter, Lanczos, Line, Panel, PanelOperator, Spectrum, add_line, eigh, largest_eigenvalue,
};
use crate::runtime::buffer;
use crate::simd::with_simd;
use crate::{Context, Result, Table, Weights};

const MOST_DEGREE: usize = 6;
/// In stored values. It leaves a small table to plain Lanczos, and so to the dense table's digits.
const SETTING_UP: usize = 10_000;
const PIECE_ROWS: usize = 4096;

/// What `lanczos` would find, or `None` if a filter would not pay or not be accurate.
pub fn solve(
    context: &Context,
    table: &Table,
    weights: Weights,
    standard: &Standard,
    lanczos: Lanczos,
) -> Result<Option<Spectrum>> {
    let Lanczos { size, wanted, .. } = lanczos;
    // A step may spend as much on extra products as it does on orthogonality.
    let values = table.rows() * (table.row_size() + 1) + size + SETTING_UP;
    let product = context.tuning.filter_value_cost * values as f64;
    let extra = (size * (4 * wanted + 200)) as f64 / product;
    if extra < 1.0 || size < 8 * wanted + 200 {
        return Ok(None);
    }
    let scatter = &Scatter::new(table, weights, standard)?;
    let (bound, largest) = context.join(
        || scatter.lower_bound(context, standard, wanted),
        || largest_eigenvalue(context, scatter, size),
    )?;
    if !(bound > 0.0) {
        return Ok(None);
    }
    let most_degree = (1.0 + extra).min(MOST_DEGREE as f64) as usize;
    Filter { operator: scatter, bound, largest, most_degree }.solve(context, lanczos)
}

/// A scaled copy of the stored values, which is smaller than the basis that it spares. Rows are in
/// order of length, so that the processor foresees where each ends.
struct Scatter {
    /// Where each row's values are, and its weight.
    rows: Vec<(Range<usize>, f64)>,
    columns: Vec<u32>,
    values: Vec<f64>,
    /// The scaled origin; empty if nothing is centred.
    means: Vec<f64>,
}

impl Scatter {
    fn new(table: &Table, weights: Weights, standard: &Standard) -> Result<Self> {
        let mut lengths = buffer::zeros::<usize>(table.rows())?;
        table.visit(&(0..table.rows()), |position, row| lengths[position] = row.stored());
        let counted = (0..table.rows() as u32).filter(|&row| weights.of(row as usize) > 0.0);
        let mut order = buffer::collect(counted)?;
        order.sort_unstable_by_key(|&row| (lengths[row as usize], row));
        let factors = standard.sparse_factors();
        let centred = if standard.centre { &standard.means[..] } else { &[] };
        let stored = lengths.iter().sum();
        let mut scatter = Self {
            rows: buffer::with_capacity(order.len())?,
            columns: buffer::with_capacity(stored)?,
            values: buffer::with_capacity(stored)?,
            means: buffer::collect(centred.iter().zip(&factors).map(|(mean, by)| mean * by))?,
        };
        table.visit(&order[..], |position, row| {
            let start = scatter.values.len();
            row.for_each_stored(|column, value| {
                scatter.columns.push(column as u32);
                scatter.values.push(value * factors[column]);
            });
            scatter.rows.push((start..scatter.values.len(), weights.of(order[position] as usize)));
        });
        Ok(scatter)
    }

    #[inline(always)]
    fn entries(&self, span: &Range<usize>) -> impl Iterator<Item = (&u32, &f64)> {
        self.columns[span.clone()].iter().zip(&self.values[span.clone()])
    }

    /// At most the `wanted`-th eigenvalue: that of the longest columns alone, by Cauchy's
    /// interlacing theorem.
    fn lower_bound(&self, context: &Context, standard: &Standard, wanted: usize) -> Result<f64> {
        let (diagonal, count) = (standard.diagonal(), wanted + wanted / 2 + 16);
        let mut longest = buffer::collect(0..diagonal.len())?;
        longest.select_nth_unstable_by(count, |&a, &b| diagonal[b].total_cmp(&diagonal[a]));
        let mut places = buffer::filled(diagonal.len(), None)?;
        (0..count).for_each(|place| places[longest[place]] = Some(place));
        let (mut corner, mut held) = (buffer::matrix::<f64>(count, count)?, Vec::new());
        for (span, weight) in &self.rows {
            context.check()?;
            held.clear();
            held.extend(self.entries(span).filter_map(|(&at, x)| Some((places[at as usize]?, x))));
            for &(row, x) in &held {
                held.iter().for_each(|&(column, y)| corner[(row, column)] += weight * x * y);
            }
        }
        let rounding = f64::EPSILON * (self.rows.len() + count) as f64 * corner.diag().sum();
        if standard.centre {
            let means = ndarray::Array1::from_shape_fn(count, |place| self.means[longest[place]]);
            for (place, mean) in means.iter().enumerate() {
                corner.slice_mut(s![place, ..]).scaled_add(-standard.weight * mean, &means);
            }
        }
        if !rounding.is_finite() {
            return Ok(0.0);
        }
        Ok(eigh(context, corner)?.values[wanted - 1] - rounding)
    }
}

impl PanelOperator for Scatter {
    /// The means' share is taken off each row's scores, and again off the result.
    fn add_product(
        &self,
        context: &Context,
        of: &Panel,
        scale: f64,
        out: &mut Panel,
    ) -> Result<()> {
        let (of, out) = (of.lines(), out.lines_mut());
        with_simd!(|simd| {
            let (mut offsets, mut totals) = (Line::default(), Line::default());
            for (line, mean) in of.iter().zip(&self.means) {
                add_line(simd, &mut offsets, line, -mean);
            }
            for rows in self.rows.chunks(PIECE_ROWS) {
                context.check()?;
                for (span, weight) in rows {
                    let (mut scores, mut weighted) = (offsets, Line::default());
                    for (&column, &value) in self.entries(span) {
                        add_line(simd, &mut scores, &of[column as usize], value);
                    }
                    add_line(simd, &mut weighted, &scores, weight * scale);
                    add_line(simd, &mut totals, &weighted, 1.0);
                    for (&column, &value) in self.entries(span) {
                        add_line(simd, &mut out[column as usize], &weighted, value);
                    }
                }
            }
            for (line, mean) in out.iter_mut().zip(&self.means) {
                add_line(simd, line, &totals, -mean);
            }
            Ok(())
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::covariance;
    use super::super::options::Options;
    use super::*;
    use crate::testing::{Thinned, cloud, tuned};

    #[test]
    fn a_cheap_filter_matches_the_covariance_solver() {
        let data = Thinned::new(&cloud(200, 300, 30), 4.0);
        let (table, weights) = (&data.sparse(), Weights::default());
        let [always, never] =
            [0.0, f64::INFINITY].map(|cost| tuned(2, |tuning| tuning.filter_value_cost = cost));
        for (centre, scale) in [(false, false), (true, false), (true, true)] {
            let options = Options { centre, scale, ..Options::new(9) };
            let valid = options.check(200.0, 300).unwrap();
            let exact = covariance::solve::<f64>(&never, table, weights, valid).unwrap();
            let lanczos = Lanczos {
                size: 300,
                wanted: 9,
                block: 16,
                tolerance: 1e-8,
                cost: 1,
                least_basis: 0,
                seed: 0,
            };
            let filtered = |context| solve(context, table, weights, &exact.standard, lanczos);
            assert!(filtered(&never).unwrap().is_none());
            let found = filtered(&always).unwrap().unwrap();
            let overlaps = found.vectors.dot(&exact.spectrum.vectors.t());
            for (at, value) in exact.spectrum.values.iter().enumerate() {
                assert!((found.values[at] / value - 1.0).abs() < 1e-12);
                assert!((overlaps[(at, at)].abs() - 1.0).abs() < 1e-10);
            }
        }
    }
}
