//! The scatter matrix of a very sparse table, for Lanczos with a polynomial filter.

use std::array::from_fn;
use std::sync::Mutex;

use super::options::Problem;
use super::standard::Standard;
use crate::linalg::{Filter, Lanczos, Panel, PanelOperator, SortedRows, Spectrum};
use crate::linalg::{add_outer_product, eigh, largest_eigenvalue};
use crate::runtime::buffer;
use crate::{Context, Result};

const MOST_DEGREE: usize = 6;
/// The fixed cost of a product, counted in stored values. It keeps a small table on plain Lanczos,
/// whose results match those of the same table stored dense.
const SETTING_UP: usize = 10_000;

/// What `lanczos` would find, or `None` if a filter would not pay or not be accurate.
pub fn solve(problem: Problem, standard: &Standard, lanczos: Lanczos) -> Result<Option<Spectrum>> {
    let (Problem { context, table, .. }, Lanczos { size, wanted, .. }) = (problem, lanczos);
    // A step may spend as much on extra products as it does on orthogonality.
    let values = table.rows() * (table.row_size() + 1) + size + SETTING_UP;
    let product = context.tuning.filter_value_cost * values as f64;
    let extra = (size * (4 * wanted + 200)) as f64 / product;
    if extra < 1.0 || size < 8 * wanted + 200 {
        return Ok(None);
    }
    let operator = || {
        let scatter = Scatter::new(problem, standard)?;
        Ok((largest_eigenvalue(context, &scatter, size)?, scatter))
    };
    let bound = || lower_bound(problem, standard, wanted);
    let (bound, (largest, scatter)) = context.join(bound, operator)?;
    if !(bound > 0.0) {
        return Ok(None);
    }
    let most_degree = (1.0 + extra).min(MOST_DEGREE as f64) as usize;
    Filter { context, operator: &scatter, bound, largest, most_degree }.solve(lanczos)
}

/// A lower bound on the `wanted`-th eigenvalue. By Cauchy's interlacing theorem, the same
/// eigenvalue of any principal submatrix is one; this takes the submatrix of the longest columns.
fn lower_bound(problem: Problem, standard: &Standard, wanted: usize) -> Result<f64> {
    let Problem { context, table, weights, .. } = problem;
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
    let means = longest[..count].iter().map(|&column| standard.origin(column) * factors[column]);
    add_outer_product(&mut corner, &buffer::collect(means)?, |mean| -standard.weight * mean);
    if !rounding.is_finite() {
        return Ok(0.0);
    }
    Ok(eigh(context, corner)?.values[wanted - 1] - rounding)
}

/// The scaled values, once by row and once by column, so that each thread writes only its own part
/// of a product. The two copies take less memory than the filter saves on the Lanczos basis.
struct Scatter {
    by_row: SortedRows,
    by_column: SortedRows,
    root_weights: Vec<f64>,
    /// The scaled origin; zero if nothing is centred.
    means: Vec<f64>,
    scores: Mutex<Panel>,
}

impl Scatter {
    fn new(Problem { context, table, weights, .. }: Problem, standard: &Standard) -> Result<Self> {
        let (factors, root_weights) = (standard.sparse_factors()?, weights.roots(table.rows())?);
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
    /// Centres implicitly: `(X - 1mᵀ)ᵀ (X - 1mᵀ) v` is `Xᵀs - m (1ᵀs)`, where `s = Xv - 1 (mᵀv)`.
    fn apply(&self, context: &Context, of: &Panel, by: [f64; 3], out: &mut Panel) -> Result<()> {
        let scores = &mut *self.scores.lock().expect("no holder panics");
        let offsets = of.sums(context, &self.means, |_, entry, mean| entry * mean)?;
        let totals = self.by_row.multiply(
            context,
            of,
            scores,
            #[inline(always)]
            |row, product, scores, totals| {
                let root = self.root_weights[row];
                *scores = from_fn(|at| product[at] - root * offsets[at]);
                *totals = from_fn(|at| totals[at] + root * scores[at]);
            },
        )?;
        self.by_column.multiply(
            context,
            scores,
            out,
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
    use crate::Weights;
    use crate::testing::{Thinned, cloud, tuned};

    #[test]
    fn a_cheap_filter_matches_the_covariance_solver() {
        let data = Thinned::new(&cloud(200, 300, 30), 4.0);
        let (table, weights) = (&data.sparse(), Weights::default());
        let [always, never] =
            [0.0, f64::INFINITY].map(|cost| tuned(2, |tuning| tuning.filter_value_cost = cost));
        for (centre, scale) in [(false, false), (true, false), (true, true)] {
            let options = Options { centre, scale, ..Options::new(9) };
            let options = options.check(200.0, 300).unwrap();
            let problem = |context| Problem { context, table, weights, options };
            let exact = covariance::solve::<f64>(problem(&never)).unwrap();
            let lanczos = Lanczos::new(300, 9, 8, 1e-8, 1);
            let filtered = |context| solve(problem(context), &exact.standard, lanczos);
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
