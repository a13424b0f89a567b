//! Statistics of columns.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::input::{self, Grid, Matrix, NewGrid, NewVector, Vector, size, with_table};
use super::run::Run;
use crate::linalg::columns::Columns;
use crate::linalg::correlation;
use crate::linalg::moments::Moments;

pub type GivenMoments<'py> = (f64, Vector<'py>, Vector<'py>, Grid<'py>);
type NewMoments<'py> = (f64, NewVector<'py>, NewVector<'py>, NewGrid<'py>);

pub fn read_moments((weight, means, scales, scatter): &GivenMoments) -> PyResult<Moments> {
    let moments = Moments {
        weight: *weight,
        means: means.as_array().to_vec(),
        scales: scales.as_array().to_vec(),
        scatter: input::owned(scatter)?,
    };
    moments.check()?;
    Ok(moments)
}

fn write_moments(py: Python, moments: Moments) -> NewMoments {
    (
        moments.weight,
        moments.means.into_pyarray(py),
        moments.scales.into_pyarray(py),
        moments.scatter.into_pyarray(py),
    )
}

#[pyfunction]
pub fn check_finite(x: Matrix, run: Run) -> PyResult<()> {
    with_table!(x, |table| run.call(size(table), |context| table.check_finite(context)))
}

#[pyfunction]
pub fn column_statistics<'py>(
    x: Matrix,
    weights: Option<Vector>,
    run: Run<'py>,
) -> PyResult<Bound<'py, pyo3::types::PyTuple>> {
    let Columns { counts, lowest, highest, means, spreads } = with_table!(x, |table| {
        let weights = input::weights(&weights, table)?;
        run.call(4.0 * size(table), |context| Columns::of(context, table, weights))?
    });
    pyo3::types::PyTuple::new(
        run.py(),
        [counts, lowest, highest, means, spreads].map(|values| values.into_pyarray(run.py())),
    )
}

#[pyfunction]
pub fn correlations<'py>(x: Matrix, run: Run<'py>) -> PyResult<NewGrid<'py>> {
    let matrix = with_table!(x, |table| run
        .call(size(table) * table.columns() as f64, |context| correlation::correlations(
            context, table
        ))?);
    Ok(matrix.into_pyarray(run.py()))
}

#[pyfunction]
pub fn moments<'py>(
    x: Matrix,
    weights: Option<Vector>,
    run: Run<'py>,
) -> PyResult<NewMoments<'py>> {
    let moments = with_table!(x, |table| {
        let weights = input::weights(&weights, table)?;
        run.call(size(table) * table.columns() as f64, |context| {
            Moments::of::<f64, _>(context, table, weights)
        })?
    });
    Ok(write_moments(run.py(), moments))
}

#[pyfunction]
pub fn merge_moments<'py>(
    py: Python<'py>,
    first: GivenMoments,
    second: GivenMoments,
) -> PyResult<NewMoments<'py>> {
    let (first, second) = (read_moments(&first)?, read_moments(&second)?);
    Ok(write_moments(py, py.detach(|| first.merged(&second))?))
}
