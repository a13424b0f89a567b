//! Principal components.

use pyo3::prelude::*;

use super::columns::read_moments;
use super::input::{self, Grid, Matrix, Vector, named, size};
use super::output::{Export, Object, in_own_type, record};
use super::run::Run;
use crate::Table;
use crate::data::{Typed, typed};
use crate::pca::{self, Model, Options, Solver, TruncatedSvd};

const SOLVERS: [(&str, Solver); 5] = [
    ("auto", Solver::Auto),
    ("covariance", Solver::Covariance),
    ("gram", Solver::Gram),
    ("full", Solver::Full),
    ("iterative", Solver::Iterative),
];

impl FromPyObject<'_, '_> for Solver {
    type Error = PyErr;

    fn extract(name: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(named("solver", &name.extract::<String>()?, &SOLVERS)?)
    }
}

impl Export for Model {
    fn export(self, py: Python) -> Object {
        let Self { means, column_deviations, axes: held_axes, held_columns, deviations, solver } =
            self;
        let solver = SOLVERS.iter().find(|named| named.1 == solver).map(|named| named.0);
        record!(
            py,
            Decomposition { means, column_deviations, held_axes, held_columns, deviations, solver }
        )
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
) -> Object<'py> {
    let table = &x.table(&run)?;
    let weights = input::weights(&weights, table)?;
    run.give(fitting_work(table), |context| pca::fit_compact(context, table, weights, &options))
}

#[pyfunction]
pub fn pca_from_moments<'py>(
    moments: &Bound<PyAny>,
    options: Options,
    run: Run<'py>,
) -> Object<'py> {
    let moments = read_moments(moments)?;
    let work = (moments.means.len() as f64).powi(3);
    run.give(work, |context| pca::fit_moments(context, &moments, &options))
}

#[pyfunction]
pub fn truncated_svd<'py>(x: Matrix, options: Options, run: Run<'py>) -> Object<'py> {
    let table = &x.table(&run)?;
    in_own_type!(table, |P| {
        let solve = |context: &_| pca::truncated_svd::<P>(context, table, &options);
        let TruncatedSvd { axes, singular_values, deviations, total_deviation } =
            run.call(fitting_work(table), solve)?;
        record!(run.py(), SingularAxes { axes, singular_values, deviations, total_deviation })
    })
}

#[pyfunction]
pub fn project<'py>(x: Matrix, means: Vector, axes: Grid, run: Run<'py>) -> Object<'py> {
    let (table, means, axes) = (&x.table(&run)?, means.as_slice()?, axes.as_array());
    let work = size(table) * axes.nrows() as f64;
    in_own_type!(table, |P| run
        .give(work, |context| pca::project::<P>(context, table, means, axes)))
}

#[derive(FromPyObject)]
pub enum Axes<'py> {
    Single(Grid<'py, f32>),
    Double(Grid<'py>),
}

#[pyfunction]
pub fn project_uncentred<'py>(x: Matrix, axes: Axes, run: Run<'py>) -> Object<'py> {
    let table = &x.table(&run)?;
    let axes = match &axes {
        Axes::Single(axes) => Typed::Single(axes.as_array()),
        Axes::Double(axes) => Typed::Double(axes.as_array()),
    };
    let work = size(table) * typed!(&axes, |axes| axes.nrows()) as f64;
    in_own_type!(table, |P| {
        run.give(work, |context| pca::project_uncentred::<P>(context, table, axes))
    })
}

#[pyfunction]
pub fn reconstruct<'py>(scores: Matrix, means: Vector, axes: Grid, run: Run<'py>) -> Object<'py> {
    let (table, means, axes) = (&scores.table(&run)?, means.as_slice()?, axes.as_array());
    let work = size(table) * axes.ncols() as f64;
    in_own_type!(table, |P| {
        run.give(work, |context| pca::reconstruct::<P>(context, table, means, axes))
    })
}

#[pyfunction]
pub fn squared_residuals<'py>(
    x: Matrix,
    means: Vector,
    scales: Vector,
    axes: Grid,
    run: Run<'py>,
) -> Object<'py> {
    let (means, scales, axes) = (means.as_slice()?, scales.as_slice()?, axes.as_array());
    let table = &x.table(&run)?;
    let work = table.rows() as f64 * (axes.len() + axes.ncols()) as f64;
    run.give(work, |context| pca::squared_residuals(context, table, means, scales, axes))
}
