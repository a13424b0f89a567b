//! Principal components.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::columns::GivenMoments;
use super::input::{self, Grid, Matrix, NewGrid, NewVector, Vector, in_own_type, named, size};
use super::run::Run;
use crate::pca::{self, Model, Solver};

const SOLVERS: [(&str, Solver); 5] = [
    ("auto", Solver::Auto),
    ("covariance", Solver::Covariance),
    ("gram", Solver::Gram),
    ("full", Solver::Full),
    ("iterative", Solver::Iterative),
];

#[derive(FromPyObject)]

pub struct Options {
    components: usize,
    scale: bool,
    solver: String,
    tolerance: Option<f64>,
    seed: u64,
}

impl Options {
    fn read(self) -> crate::Result<pca::Options> {
        let Self { components, scale, solver, tolerance, seed } = self;
        Ok(pca::Options {
            components,
            scale,
            solver: named("solver", &solver, &SOLVERS)?,
            tolerance,
            seed,
        })
    }
}

#[derive(IntoPyObject)]
pub struct Decomposition<'py> {
    means: NewVector<'py>,
    column_deviations: NewVector<'py>,
    axes: NewGrid<'py>,
    deviations: NewVector<'py>,
    solver: &'static str,
}

fn write(py: Python, model: Model) -> Decomposition {
    let solver =
        SOLVERS.iter().find(|choice| choice.1 == model.solver).map_or("auto", |choice| choice.0);
    let [means, column_deviations, deviations] =
        [model.means, model.column_deviations, model.deviations]
            .map(|values| values.into_pyarray(py));
    Decomposition {
        means,
        column_deviations,
        axes: model.axes.into_pyarray(py),
        deviations,
        solver,
    }
}

#[pyfunction]
pub fn pca_fit<'py>(
    x: Matrix,
    weights: Option<Vector>,
    options: Options,
    run: Run<'py>,
) -> PyResult<Decomposition<'py>> {
    let (table, options) = (&x.table()?, options.read()?);
    let weights = input::weights(&weights, table)?;
    let work = (size(table) + table.columns().pow(2) as f64) * table.columns() as f64;
    let model = run.call(work, |context| pca::fit(context, table, weights, &options))?;
    Ok(write(run.py(), model))
}

#[pyfunction]
pub fn pca_from_moments<'py>(
    moments: GivenMoments,
    options: Options,
    run: Run<'py>,
) -> PyResult<Decomposition<'py>> {
    let (moments, options) = (moments.read()?, options.read()?);
    Ok(write(
        run.py(),
        run.call((moments.means.len() as f64).powi(3), |context| {
            pca::fit_moments(context, &moments, &options)
        })?,
    ))
}

#[pyfunction]
pub fn project<'py>(
    x: Matrix,
    means: Vector,
    axes: Grid,
    run: Run<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let (table, means, axes) = (&x.table()?, means.as_slice()?, axes.as_array());
    let work = size(table) * axes.nrows() as f64;
    in_own_type!(run, table, work, |context| pca::project(context, table, means, axes))
}

#[pyfunction]
pub fn reconstruct<'py>(
    scores: Matrix,
    means: Vector,
    axes: Grid,
    run: Run<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let (table, means, axes) = (&scores.table()?, means.as_slice()?, axes.as_array());
    let work = size(table) * axes.ncols() as f64;
    in_own_type!(run, table, work, |context| pca::reconstruct(context, table, means, axes))
}

#[pyfunction]
pub fn squared_residuals<'py>(
    x: Matrix,
    means: Vector,
    scales: Vector,
    axes: Grid,
    run: Run<'py>,
) -> PyResult<NewVector<'py>> {
    let (means, scales, axes) = (means.as_slice()?, scales.as_slice()?, axes.as_array());
    let work = |rows: usize| rows as f64 * (axes.len() + axes.ncols()) as f64;
    let table = &x.table()?;
    let lengths = run.call(work(table.rows()), |context| {
        pca::squared_residuals(context, table, means, scales, axes)
    })?;
    Ok(lengths.into_pyarray(run.py()))
}
