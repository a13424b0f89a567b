//! Principal components.

use numpy::{Element, IntoPyArray};
use pyo3::prelude::*;

use super::columns::GivenMoments;
use super::input::{self, Grid, Matrix, NewGrid, NewVector, Vector, in_own_type, named, size};
use super::run::Run;
use crate::data::{Typed, typed};
use crate::pca::{self, Model, Solver};
use crate::{Real, Table};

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
            centre: true,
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
    held_axes: NewGrid<'py>,
    held_columns: Option<Bound<'py, numpy::PyArray1<u32>>>,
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
        held_axes: model.axes.into_pyarray(py),
        held_columns: model.held_columns.map(|columns| columns.into_pyarray(py)),
        deviations,
        solver,
    }
}

fn fitting_work(table: &Table) -> f64 {
    (size(table) + table.columns().pow(2) as f64) * table.columns() as f64
}

#[pyfunction]
pub fn pca_fit<'py>(
    x: Matrix,
    weights: Option<Vector>,
    options: Options,
    run: Run<'py>,
) -> PyResult<Decomposition<'py>> {
    let (table, options) = (&x.table(&run)?, options.read()?);
    let weights = input::weights(&weights, table)?;
    let model = run
        .call(fitting_work(table), |context| pca::fit_compact(context, table, weights, &options))?;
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
    let (table, means, axes) = (&x.table(&run)?, means.as_slice()?, axes.as_array());
    let work = size(table) * axes.nrows() as f64;
    in_own_type!(run, table, work, |context| pca::project(context, table, means, axes))
}

#[derive(IntoPyObject)]
pub struct TruncatedSvd<'py> {
    axes: Bound<'py, PyAny>,
    singular_values: NewVector<'py>,
    deviations: NewVector<'py>,
    total_deviation: f64,
}

#[pyfunction]
pub fn truncated_svd<'py>(
    x: Matrix,
    options: Options,
    run: Run<'py>,
) -> PyResult<TruncatedSvd<'py>> {
    fn solve<'py, P: Real + Element>(
        table: &Table,
        options: &pca::Options,
        run: &Run<'py>,
    ) -> PyResult<TruncatedSvd<'py>> {
        let svd = run.call(fitting_work(table), |context| {
            pca::truncated_svd::<P>(context, table, options)
        })?;
        Ok(TruncatedSvd {
            axes: svd.axes.into_pyarray(run.py()).into_any(),
            singular_values: svd.singular_values.into_pyarray(run.py()),
            deviations: svd.deviations.into_pyarray(run.py()),
            total_deviation: svd.total_deviation,
        })
    }
    let (table, options) = (&x.table(&run)?, &options.read()?);
    if table.is_single() {
        solve::<f32>(table, options, &run)
    } else {
        solve::<f64>(table, options, &run)
    }
}

#[derive(FromPyObject)]
pub enum Axes<'py> {
    Single(Grid<'py, f32>),
    Double(Grid<'py>),
}

#[pyfunction]
pub fn project_uncentred<'py>(x: Matrix, axes: Axes, run: Run<'py>) -> PyResult<Bound<'py, PyAny>> {
    let table = &x.table(&run)?;
    let axes = match &axes {
        Axes::Single(axes) => Typed::Single(axes.as_array()),
        Axes::Double(axes) => Typed::Double(axes.as_array()),
    };
    let work = size(table) * typed!(&axes, |axes| axes.nrows()) as f64;
    in_own_type!(run, table, work, |context| pca::project_uncentred(context, table, axes))
}

#[pyfunction]
pub fn reconstruct<'py>(
    scores: Matrix,
    means: Vector,
    axes: Grid,
    run: Run<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let (table, means, axes) = (&scores.table(&run)?, means.as_slice()?, axes.as_array());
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
    let table = &x.table(&run)?;
    let lengths = run.call(work(table.rows()), |context| {
        pca::squared_residuals(context, table, means, scales, axes)
    })?;
    Ok(lengths.into_pyarray(run.py()))
}
