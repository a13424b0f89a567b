//! Statistics of columns.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::input::{self, Grid, Matrix, NewGrid, NewVector, Vector, size};
use super::run::Run;
use crate::data::Fingerprints;
use crate::stats::{self, Columns, Moments};

#[derive(FromPyObject)]
pub struct GivenMoments<'py> {
    weight: f64,
    means: Vector<'py>,
    scales: Vector<'py>,
    scatter: Grid<'py>,
}

impl GivenMoments<'_> {
    pub fn read(&self) -> PyResult<Moments> {
        let moments = Moments {
            weight: self.weight,
            means: self.means.as_array().to_vec(),
            scales: self.scales.as_array().to_vec(),
            scatter: input::owned(&self.scatter)?,
        };
        moments.check()?;
        Ok(moments)
    }
}

#[derive(IntoPyObject)]
pub struct NewMoments<'py> {
    weight: f64,
    means: NewVector<'py>,
    scales: NewVector<'py>,
    scatter: NewGrid<'py>,
}

impl<'py> NewMoments<'py> {
    fn new(py: Python<'py>, moments: Moments) -> Self {
        Self {
            weight: moments.weight,
            means: moments.means.into_pyarray(py),
            scales: moments.scales.into_pyarray(py),
            scatter: moments.scatter.into_pyarray(py),
        }
    }
}

#[derive(IntoPyObject)]
pub struct ColumnStatistics<'py> {
    counts: NewVector<'py>,
    lowest: NewVector<'py>,
    highest: NewVector<'py>,
    means: NewVector<'py>,
    spreads: NewVector<'py>,
}

#[pyfunction]
pub fn check_finite(x: Matrix, run: Run) -> PyResult<()> {
    let table = &x.table(&run)?;
    run.call(size(table), |context| table.check_finite(context))
}

#[pyfunction]
pub fn fingerprints<'py>(x: Matrix, run: Run<'py>) -> PyResult<NewVector<'py, u32>> {
    let table = &x.table(&run)?;
    Ok(run
        .call(size(table), |context| Fingerprints::of(context, table))?
        .of_rows
        .into_pyarray(run.py()))
}

#[pyfunction]
pub fn check_unchanged(x: Matrix, fingerprints: Vector<u32>, run: Run) -> PyResult<()> {
    let (table, before) = (&x.table(&run)?, fingerprints.as_slice()?);
    run.call(size(table), |context| Fingerprints::of(context, table)?.check(before))
}

#[pyfunction]
pub fn column_statistics<'py>(
    x: Matrix,
    weights: Option<Vector>,
    run: Run<'py>,
) -> PyResult<ColumnStatistics<'py>> {
    let (table, py) = (&x.table(&run)?, run.py());
    let weights = input::weights(&weights, table)?;
    let columns = run.call(4.0 * size(table), |context| Columns::of(context, table, weights))?;
    Ok(ColumnStatistics {
        counts: columns.counts.into_pyarray(py),
        lowest: columns.lowest.into_pyarray(py),
        highest: columns.highest.into_pyarray(py),
        means: columns.means.into_pyarray(py),
        spreads: columns.spreads.into_pyarray(py),
    })
}

#[pyfunction]
pub fn correlations<'py>(x: Matrix, run: Run<'py>) -> PyResult<NewGrid<'py>> {
    let table = &x.table(&run)?;
    let work = size(table) * table.columns() as f64;
    Ok(run.call(work, |context| stats::correlations(context, table))?.into_pyarray(run.py()))
}

#[pyfunction]
pub fn moments<'py>(
    x: Matrix,
    weights: Option<Vector>,
    run: Run<'py>,
) -> PyResult<NewMoments<'py>> {
    let table = &x.table(&run)?;
    let (weights, work) = (input::weights(&weights, table)?, size(table) * table.columns() as f64);
    let moments = run.call(work, |context| Moments::of::<f64>(context, table, weights))?;
    Ok(NewMoments::new(run.py(), moments))
}

#[pyfunction]
pub fn merge_moments<'py>(
    py: Python<'py>,
    first: GivenMoments,
    second: GivenMoments,
) -> PyResult<NewMoments<'py>> {
    let (first, second) = (first.read()?, second.read()?);
    Ok(NewMoments::new(py, py.detach(|| first.merged(&second))?))
}
