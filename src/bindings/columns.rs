//! Statistics of columns.

use pyo3::prelude::*;

use super::input::{self, Matrix, Vector, field, matrix_of, size, vector_of};
use super::output::{Export, Object, exported};
use super::run::Run;
use crate::data::Fingerprints;
use crate::stats::{self, Columns, Moments};

exported!(Columns as ColumnStatistics { counts, lowest, highest, means, spreads });
exported!(Moments as Moments { weight, means, scales, scatter });

pub fn read_moments(record: &Bound<PyAny>) -> PyResult<Moments> {
    let (means, scales) = (vector_of(record, "means")?, vector_of(record, "scales")?);
    let (weight, scatter) = (field(record, "weight")?, matrix_of(record, "scatter")?);
    let moments = Moments { weight, means, scales, scatter };
    Ok(moments.check().map(|()| moments)?)
}

#[pyfunction]
pub fn check_finite(x: Matrix, run: Run) -> PyResult<()> {
    let table = &x.table(&run)?;
    run.call(size(table), |context| table.check_finite(context))
}

#[pyfunction]
pub fn fingerprints<'py>(x: Matrix, run: Run<'py>) -> Object<'py> {
    let table = &x.table(&run)?;
    run.give(size(table), |context| Ok(Fingerprints::of(context, table)?.of_rows))
}

#[pyfunction]
pub fn check_unchanged(x: Matrix, fingerprints: Vector<u32>, run: Run) -> PyResult<()> {
    let (table, before) = (&x.table(&run)?, fingerprints.as_slice()?);
    run.call(size(table), |context| Fingerprints::of(context, table)?.check(before))
}

#[pyfunction]
pub fn column_statistics<'py>(x: Matrix, weights: Option<Vector>, run: Run<'py>) -> Object<'py> {
    let table = &x.table(&run)?;
    let weights = input::weights(&weights, table)?;
    run.give(4.0 * size(table), |context| Columns::of(context, table, weights))
}

#[pyfunction]
pub fn correlations<'py>(x: Matrix, run: Run<'py>) -> Object<'py> {
    let table = &x.table(&run)?;
    run.give(size(table) * table.columns() as f64, |context| stats::correlations(context, table))
}

#[pyfunction]
pub fn moments<'py>(x: Matrix, weights: Option<Vector>, run: Run<'py>) -> Object<'py> {
    let table = &x.table(&run)?;
    let (weights, work) = (input::weights(&weights, table)?, size(table) * table.columns() as f64);
    run.give(work, |context| Moments::of::<f64>(context, table, weights))
}

#[pyfunction]
pub fn merge_moments<'py>(first: &Bound<'py, PyAny>, second: &Bound<PyAny>) -> Object<'py> {
    let (py, first, second) = (first.py(), read_moments(first)?, read_moments(second)?);
    py.detach(|| first.merged(&second))?.export(py)
}
