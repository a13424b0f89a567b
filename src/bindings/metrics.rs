//! Scores of clusterings and maps.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::input::{Grid, Matrix, NewVector, Vector, named, size};
use super::neighbors::read_metric;
use super::run::Run;
use crate::metrics::{self, Cell, Distance};
use crate::runtime::buffer;

/// The work of sorting or counting one label, in multiply-adds.
const LABEL_WORK: f64 = 20.0;

#[derive(IntoPyObject)]
pub struct Agreement {
    pairs_in_both: u128,
    pairs_in_first: u128,
    pairs_in_second: u128,
    first_entropy: f64,
    second_entropy: f64,
    information: f64,
    expected_information: f64,
    majority: u64,
}

#[derive(IntoPyObject)]
pub struct Encoding<'py> {
    codes: NewVector<'py, u32>,
    distinct: NewVector<'py, i64>,
}

#[derive(FromPyObject)]
pub struct GivenCells<'py> {
    first: Vector<'py, u32>,
    second: Vector<'py, u32>,
    counts: Vector<'py, i64>,
}

#[derive(IntoPyObject)]
pub struct NewCells<'py> {
    first: NewVector<'py, u32>,
    second: NewVector<'py, u32>,
    counts: NewVector<'py, i64>,
}

#[derive(IntoPyObject)]
pub struct Dispersion {
    within: f64,
    ratio: f64,
}

#[pyfunction]
pub fn encode_labels<'py>(labels: Vector<i64>, run: Run<'py>) -> PyResult<Encoding<'py>> {
    let labels = labels.as_slice()?;
    let (codes, distinct) =
        run.call(LABEL_WORK * labels.len() as f64, |context| metrics::encode(context, labels))?;
    Ok(Encoding { codes: codes.into_pyarray(run.py()), distinct: distinct.into_pyarray(run.py()) })
}

#[pyfunction]
pub fn contingency<'py>(
    first: Vector<u32>,
    second: Vector<u32>,
    run: Run<'py>,
) -> PyResult<NewCells<'py>> {
    let (first, second, py) = (first.as_slice()?, second.as_slice()?, run.py());
    let cells = run.call(LABEL_WORK * first.len() as f64, |context| {
        metrics::contingency(context, first, second)
    })?;
    Ok(NewCells {
        first: buffer::collect(cells.iter().map(|cell| cell.first))?.into_pyarray(py),
        second: buffer::collect(cells.iter().map(|cell| cell.second))?.into_pyarray(py),
        counts: buffer::collect(cells.iter().map(|cell| cell.count as i64))?.into_pyarray(py),
    })
}

#[pyfunction]
pub fn agreement(cells: GivenCells, expected: bool, run: Run) -> PyResult<Agreement> {
    let fields =
        cells.first.as_slice()?.iter().zip(cells.second.as_slice()?).zip(cells.counts.as_slice()?);
    let cells = buffer::collect(fields.map(|((&first, &second), &count)| Cell {
        first,
        second,
        count: count.max(0) as u64,
    }))?;
    run.call(cells.len() as f64 * if expected { 1e3 } else { LABEL_WORK }, |context| {
        let table = metrics::Agreement::new(&cells)?;
        let ([pairs_in_both, pairs_in_first, pairs_in_second], [first_entropy, second_entropy]) =
            (table.pairs(), table.entropies());
        let expected_information =
            if expected { table.expected_information(context)? } else { f64::NAN };
        let (information, majority) = (table.information(), table.majority()?);
        Ok(Agreement {
            pairs_in_both,
            pairs_in_first,
            pairs_in_second,
            first_entropy,
            second_entropy,
            information,
            expected_information,
            majority,
        })
    })
}

#[pyfunction]
pub fn dispersion(x: Matrix, codes: Vector<u32>, run: Run) -> PyResult<Dispersion> {
    let codes = codes.as_slice()?;
    let table = &x.table(&run)?;
    let found =
        run.call(3.0 * size(table), |context| metrics::dispersion(context, table, codes))?;
    Ok(Dispersion { within: found.within, ratio: found.ratio })
}

#[pyfunction]
pub fn davies_bouldin(x: Matrix, codes: Vector<u32>, run: Run) -> PyResult<f64> {
    let codes = codes.as_slice()?;
    let table = &x.table(&run)?;
    run.call(size(table) * table.rows() as f64, |context| {
        metrics::davies_bouldin(context, table, codes)
    })
}

#[pyfunction]
pub fn silhouettes<'py>(
    x: Matrix,
    codes: Vector<u32>,
    metric: &str,
    run: Run<'py>,
) -> PyResult<NewVector<'py>> {
    let choices = [
        ("euclidean", Distance::Euclidean),
        ("sqeuclidean", Distance::SquaredEuclidean),
        ("cosine", Distance::Cosine),
        ("manhattan", Distance::Manhattan),
        ("precomputed", Distance::Precomputed),
    ];
    let (codes, distance) = (codes.as_slice()?, named("metric", metric, &choices)?);
    let table = &x.table(&run)?;
    let values = run.call(size(table) * table.rows() as f64, |context| {
        metrics::silhouettes(context, table, codes, distance)
    })?;
    Ok(values.into_pyarray(run.py()))
}

#[pyfunction]
pub fn rank_penalty(x: Matrix, neighbours: Grid<u32>, metric: &str, run: Run) -> PyResult<u64> {
    let (neighbours, metric) = (neighbours.as_array(), read_metric(metric)?);
    let table = &x.table(&run)?;
    run.call(size(table) * table.rows() as f64, |context| {
        metrics::rank_penalty(context, table, neighbours, metric)
    })
}
