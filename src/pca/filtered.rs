//! The scatter matrix of a very sparse table, for Lanczos with a polynomial filter.

use std::array::from_fn;
use std::sync::Mutex;

use ndarray::s;

use super::standard::Standard;
use crate::linalg::{
    Filter, Lanczos, Panel, PanelOperator, SortedRows, Spectrum, eigh, largest_eigenvalue,
};
use crate::runtime::buffer;
use crate::{Context, Result, Table, Weights};

const MOST_DEGREE: usize = 6;
/// In stored values. It leaves a small table to plain Lanczos, and so to the dense table's digits.
const SETTING_UP: usize = 10_000;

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
    let (bound, (largest, scatter)) = context.join(
        || lower_bound(context, table, weights, standard, wanted),
        || {
            let scatter = Scatter::new(context, table, weights, standard)?;
            Ok((largest_eigenvalue(context, &scatter, size)?, scatter))
        },
    )?;
    if !(bound > 0.0) {
        return Ok(None);
    }
    let most_degree = (1.0 + extra).min(MOST_DEGREE as f64) as usize;
    Filter { operator: &scatter, bound, largest, most_degree }.solve(context, lanczos)
}

/// At most the `wanted`-th eigenvalue: that of the longest columns alone, by Cauchy's interlacing
/// theorem.
fn lower_bound(
    context: &Context,
    table: &Table,
    weights: Weights,
    standard: &Standard,
    wanted: usize,
) -> Result<f64> {
    let (diagonal, count) = (standard.diagonal()?, wanted + wanted / 2 + 16);
    let (factors, mut longest) = (standard.sparse_factors()?, buffer::collect(0..diagonal.len())?);
    longest.select_nth_unstable_by(count, |&a, &b| diagonal[b].total_cmp(&diagonal[a]));
    let mut places = buffer::filled(diagonal.len(), None)?;
    (0..count).for_each(|place| places[longest[place]] = Some(place));
    let (mut corner, mut held) = (buffer::matrix::<f64>(count, count)?, Vec::new());
    for rows in weights.positive(0..table.rows())?.chunks(table.piece_rows()) {
        context.check()?;
        table.visit(rows, |position, row| {
            held.clear();
            row.for_each_stored(|at, x| held.extend(places[at].map(|to| (to, x * factors[at]))));
            let weight = weights.of(rows[position] as usize);
            for &(row, x) in &held {
                held.iter().for_each(|&(column, y)| corner[(row, column)] += weight * x * y);
            }
        });
    }
    let rounding = f64::EPSILON * (table.rows() + count) as f64 * corner.diag().sum();
    let mean = |place: usize| standard.origin(longest[place]) * factors[longest[place]];
    let means = ndarray::Array1::from_shape_fn(count, mean);
    for (place, mean) in means.iter().enumerate() {
        corner.slice_mut(s![place, ..]).scaled_add(-standard.weight * mean, &means);
    }
    if !rounding.is_finite() {
        return Ok(0.0);
    }
    Ok(eigh(context, corner)?.values[wanted - 1] - rounding)
}

/// The scaled values by row and by column, so that threads share a product and none writes at
/// random. The two copies are smaller than the basis that they spare.
struct Scatter {
    by_row: SortedRows,
    by_column: SortedRows,
    root_weights: Vec<f64>,
    /// The scaled origin; zero if nothing is centred.
    means: Vec<f64>,
    scores: Mutex<Panel>,
}

impl Scatter {
    fn new(
        context: &Context,
        table: &Table,
        weights: Weights,
        standard: &Standard,
    ) -> Result<Self> {
        let factors = standard.sparse_factors()?;
        let root_weights = buffer::collect((0..table.rows()).map(|row| weights.of(row).sqrt()))?;
        // A row that does not count may overflow when it is scaled.
        let entry = |row: usize, column: usize, value: f64| match root_weights[row] {
            0.0 => 0.0,
            root => value * factors[column] * root,
        };
        let flipped = |column, row, value| entry(row, column, value * table.factor(row));
        let (by_column, by_row) = context.join(
            || SortedRows::new(context, &table.inverted(context)?.table(), flipped),
            || SortedRows::new(context, table, entry),
        )?;
        let means = factors.iter().enumerate().map(|(at, by)| standard.origin(at) * by);
        let (means, scores) = (buffer::collect(means)?, Panel::zeros(table.rows())?.into());
        Ok(Self { by_row, by_column, root_weights, means, scores })
    }
}

impl PanelOperator for Scatter {
    /// The means' share is taken off each row's scores, and again off the result.
    fn apply(&self, context: &Context, of: &Panel, by: [f64; 3], out: &mut Panel) -> Result<()> {
        let scores = &mut *self.scores.lock().expect("no holder panics");
        let offsets = of.sums(context, &self.means, |_, entry, mean| entry * mean)?;
        let totals = self.by_row.multiply(
            context,
            (of, scores),
            #[inline(always)]
            |row, product, scores, totals| {
                let root = self.root_weights[row];
                *scores = from_fn(|at| product[at] - root * offsets[at]);
                *totals = from_fn(|at| totals[at] + root * scores[at]);
            },
        )?;
        self.by_column.multiply(
            context,
            (scores, out),
            #[inline(always)]
            |column, product, out, _| {
                let (mean, of) = (self.means[column], &of.lines()[column]);
                *out = from_fn(|at| {
                    by[0] * (product[at] - mean * totals[at]) + by[1] * of[at] + by[2] * out[at]
                });
            },
        )?;
        Ok(())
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
            let lanczos = Lanczos::new(300, 9, 8, 1e-8, 1);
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
