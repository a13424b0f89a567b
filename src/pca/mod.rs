//! Principal component analysis.
//!
//! The quickest solver for the table's shape runs first. If the variances it finds are near its
//! rounding, a more careful one takes over: float32 products, then float64, then QR and SVD.

mod covariance;
mod full;
mod gram;
mod iterative;
mod project;
mod standard;

use ndarray::Array2;

use crate::error::ensure;
use crate::linalg::buffer;
use crate::linalg::decompose::{Spectrum, orthonormalise};
use crate::linalg::moments::Moments;
use crate::runtime::Random;
use crate::{Context, Real, Result, Table, Weights};
pub use project::{project, reconstruct, squared_residuals};
use standard::Standard;

/// Below this many multiply-adds, float32 products would save no time that matters.
const LEAST_SINGLE_WORK: f64 = 1e9;
/// The least share of its columns' variance that a component found from float32 products may have.
const SINGLE_RESOLUTION: f64 = 1e-2;
/// The least share of the first variance that one found from float64 products may have.
const DOUBLE_RESOLUTION: f64 = 1e-9;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Solver {
    Auto,
    /// Eigenvectors of the columns' covariance: one pass, for tall tables.
    Covariance,
    /// Eigenvectors of the rows' inner products, for wide dense tables.
    Gram,
    /// QR, then SVD: the slowest, and right for the smallest variances.
    Full,
    /// Block Lanczos, for a few components of a large or sparse table.
    Iterative,
}

#[derive(Debug, Clone)]
pub struct Options {
    pub components: usize,
    /// Divides each column by its standard deviation.
    pub scale: bool,
    pub solver: Solver,
    /// The iterative solver's relative residual; by default 1e-5 for float32 and 1e-8 for float64.
    pub tolerance: Option<f64>,
    pub seed: u64,
}

impl Options {
    pub fn new(components: usize) -> Self {
        Self { components, scale: false, solver: Solver::Auto, tolerance: None, seed: 0 }
    }
}

/// A decomposition. It holds deviations, not variances, because those could overflow.
#[derive(Debug, Clone)]
pub struct Model {
    pub means: Vec<f64>,
    /// Each column's standard deviation, before any scaling.
    pub column_deviations: Vec<f64>,
    /// Unit vectors as rows, each with its largest entry positive.
    pub axes: Array2<f64>,
    /// The standard deviation along each axis; zero where it is within the solver's rounding.
    pub deviations: Vec<f64>,
    /// The solver that gave the result.
    pub solver: Solver,
}

/// Leading eigenpairs of the scatter matrix of the standardised table.
struct Found {
    standard: Standard,
    spectrum: Spectrum,
    solver: Solver,
}

/// Weights are frequencies: a row of weight three counts as three rows.
pub fn fit<T: Real>(
    context: &Context,
    table: &Table<T>,
    weights: Weights,
    options: &Options,
) -> Result<Model> {
    table.check_shape()?;
    check(options, weights.total(table.rows()), table.columns())?;
    let (rows, columns) = (table.rows(), table.columns());
    let solver = if options.solver == Solver::Auto {
        quickest(table, options.components)
    } else {
        options.solver
    };
    if solver == Solver::Full {
        return full::solve(context, table, weights, options)?
            .into_model(context, options.components);
    }
    let work = rows as f64 * table.row_size() as f64 * rows.min(columns) as f64;
    if T::IS_SINGLE && work >= LEAST_SINGLE_WORK && table.sparse().is_none() {
        let found = solve::<f32, T>(context, table, weights, options, solver)?;
        if found.resolved_in_single() {
            return found.into_model(context, options.components);
        }
    }
    let mut found = solve::<f64, T>(context, table, weights, options, solver)?;
    let affordable = solver != Solver::Iterative || table.sparse().is_none();
    if options.solver == Solver::Auto && affordable && !found.resolved(DOUBLE_RESOLUTION) {
        found = full::solve(context, table, weights, options)?;
    }
    found.into_model(context, options.components)
}

/// The decomposition of the rows that the moments describe.
pub fn fit_moments(context: &Context, moments: &Moments, options: &Options) -> Result<Model> {
    moments.check()?;
    check(options, moments.weight, moments.means.len())?;
    covariance::solve(context, moments, options)?.into_model(context, options.components)
}

fn check(options: &Options, weight: f64, columns: usize) -> Result<()> {
    ensure!(
        weight > 1.0,
        "a variance needs more than 1 sample, but the rows' total weight is {weight}"
    );
    ensure!(
        options.components <= columns,
        "n_components={} is more than the {columns} columns of X",
        options.components
    );
    Ok(())
}

fn solve<P: Real, T: Real>(
    context: &Context,
    table: &Table<T>,
    weights: Weights,
    options: &Options,
    solver: Solver,
) -> Result<Found> {
    match solver {
        Solver::Gram => gram::solve::<P, T>(context, table, weights, options),
        Solver::Iterative => iterative::solve::<P, T>(context, table, weights, options),
        _ => covariance::solve(context, &Moments::of::<P, T>(context, table, weights)?, options),
    }
}

/// Compares the solvers' multiply-adds, each weighted by how fast its kind runs.
fn quickest<T: Real>(table: &Table<T>, components: usize) -> Solver {
    let (rows, columns, wanted) = (table.rows() as f64, table.columns() as f64, components as f64);
    let sparse = table.sparse().is_some();
    let (direct, side) = if rows >= columns || sparse {
        (Solver::Covariance, columns)
    } else {
        (Solver::Gram, rows)
    };
    let vectors = 160.0 + 5.0 * wanted;
    let direct_cost = rows * columns * side / 2.0 + side * side * (8.0 * vectors).min(10.0 * side);
    let per_value = if sparse { 20.0 } else { 3.0 };
    let iterative_cost =
        vectors * (per_value * rows * table.row_size() as f64 + 16.0 * columns * vectors);
    if iterative_cost < direct_cost { Solver::Iterative } else { direct }
}

impl Found {
    /// The values that should be above zero, given the constant columns and the number of rows.
    fn expected(&self) -> &[f64] {
        &self.spectrum.values[..self.spectrum.values.len().min(self.standard.greatest_rank())]
    }

    fn resolved(&self, share: f64) -> bool {
        self.expected().iter().all(|&value| value >= share * self.spectrum.values[0])
    }

    /// Rounding in a product is relative to the columns involved, not to the largest of all.
    fn resolved_in_single(&self) -> bool {
        let squares = self.standard.squared_spreads();
        let clear = |(value, axis): (&f64, ndarray::ArrayView1<f64>)| {
            *value
                >= SINGLE_RESOLUTION
                    * axis
                        .iter()
                        .zip(&squares)
                        .map(|(entry, square)| entry * entry * square)
                        .sum::<f64>()
        };
        self.resolved(1e-5) && self.expected().iter().zip(self.spectrum.vectors.rows()).all(clear)
    }

    fn into_model(self, context: &Context, components: usize) -> Result<Model> {
        let columns = self.standard.means.len();
        let noise = 4.0 * f64::EPSILON * (columns as f64).sqrt();
        let floor = self.spectrum.values.first().unwrap_or(&0.0)
            * if self.solver == Solver::Full { (4.0 * noise).powi(2) } else { noise };
        let rank =
            self.expected().iter().take_while(|&&value| value > floor).count().min(components);
        let mut axes = buffer::matrix(components, columns)?;
        axes.slice_mut(ndarray::s![..rank, ..])
            .assign(&self.spectrum.vectors.slice(ndarray::s![..rank, ..]));
        for (mut column, &spread) in axes.columns_mut().into_iter().zip(&self.standard.spreads) {
            if spread == 0.0 {
                column.fill(0.0);
            }
        }
        // Any directions would do beyond the rank; fixed ones make every solver agree.
        orthonormalise(context, &mut axes, rank..components, &mut Random::new(0))?;
        for mut axis in axes.rows_mut() {
            // Of entries that tie to rounding, the first decides, so that the sign is repeatable.
            let largest = axis.fold(0.0, |most, value| value.abs().max(most));
            if axis
                .iter()
                .find(|value| value.abs() >= largest * (1.0 - 1e-9))
                .is_some_and(|&value| value < 0.0)
            {
                axis.mapv_inplace(|value| -value);
            }
        }
        let deviation = |index: usize| {
            if index < rank { self.standard.deviation(self.spectrum.values[index]) } else { 0.0 }
        };
        let deviations = (0..components).map(deviation).collect();
        Ok(Model {
            column_deviations: self.standard.column_deviations(),
            means: self.standard.means,
            axes,
            deviations,
            solver: self.solver,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap};

    #[test]
    fn every_solver_gives_the_same_model() {
        for (rows, columns) in [(300, 40), (25, 90)] {
            let data = cloud(rows, columns, 6) + 1e6;
            let run = |solver| {
                let options = Options { solver, scale: true, ..Options::new(4) };
                fit(&Context::serial(), &data.view().into(), Weights::default(), &options).unwrap()
            };
            let full = run(Solver::Full);
            for other in [Solver::Covariance, Solver::Gram, Solver::Iterative].map(run) {
                assert!(largest_gap(&full.axes, &other.axes) < 1e-7);
                assert!(
                    full.deviations
                        .iter()
                        .zip(&other.deviations)
                        .all(|(a, b)| (a / b - 1.0).abs() < 1e-10)
                );
            }
        }
    }
}
