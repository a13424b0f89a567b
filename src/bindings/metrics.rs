//! Scores of clusterings and maps.

use pyo3::prelude::*;

use super::input::{Grid, Matrix, Vector, named, size, vector_of};
use super::neighbors::read_metric;
use super::output::{Object, exported, record};
use super::run::Run;
use crate::metrics::{self, Agreement, Cell, Dispersion, Distance};
use crate::runtime::buffer;

/// The work of sorting or counting one label, in multiply-adds.
const LABEL_WORK: f64 = 20.0;

exported!(Dispersion as Dispersion { within, ratio });

#[pyfunction]
pub fn encode_labels<'py>(labels: Vector<i64>, run: Run<'py>) -> Object<'py> {
    let (labels, work) = (labels.as_slice()?, LABEL_WORK * labels.as_slice()?.len() as f64);
    let (codes, distinct) = run.call(work, |context| metrics::encode(context, labels))?;
    record!(run.py(), Encoding { codes, distinct })
}

#[pyfunction]
pub fn contingency<'py>(first: Vector<u32>, second: Vector<u32>, run: Run<'py>) -> Object<'py> {
    let (first, second) = (first.as_slice()?, second.as_slice()?);
    let work = LABEL_WORK * first.len() as f64;
    let cells = run.call(work, |context| metrics::contingency(context, first, second))?;
    let first = buffer::collect(cells.iter().map(|cell| cell.first))?;
    let second = buffer::collect(cells.iter().map(|cell| cell.second))?;
    let counts = buffer::collect(cells.iter().map(|cell| cell.count as i64))?;
    record!(run.py(), Cells { first, second, counts })
}

#[pyfunction]
pub fn agreement<'py>(cells: &Bound<PyAny>, expected: bool, run: Run<'py>) -> Object<'py> {
    let places = vector_of(cells, "first")?.into_iter().zip(vector_of(cells, "second")?);
    let cell =
        |((first, second), count): (_, i64)| Cell { first, second, count: count.max(0) as u64 };
    let cells = buffer::collect(places.zip(vector_of(cells, "counts")?).map(cell))?;
    let work = cells.len() as f64 * if expected { 1e3 } else { LABEL_WORK };
    let (pairs, entropies, information, expected, majority) = run.call(work, |context| {
        let table = Agreement::new(&cells)?;
        let expected = if expected { table.expected_information(context)? } else { f64::NAN };
        Ok((table.pairs(), table.entropies(), table.information(), expected, table.majority()?))
    })?;
    record!(
        run.py(),
        Agreement {
            pairs_in_both: pairs[0],
            pairs_in_first: pairs[1],
            pairs_in_second: pairs[2],
            first_entropy: entropies[0],
            second_entropy: entropies[1],
            information,
            expected_information: expected,
            majority
        }
    )
}

#[pyfunction]
pub fn dispersion<'py>(x: Matrix, codes: Vector<u32>, run: Run<'py>) -> Object<'py> {
    let (table, codes) = (&x.table(&run)?, codes.as_slice()?);
    run.give(3.0 * size(table), |context| metrics::dispersion(context, table, codes))
}

#[pyfunction]
pub fn davies_bouldin(x: Matrix, codes: Vector<u32>, run: Run) -> PyResult<f64> {
    let (table, codes) = (&x.table(&run)?, codes.as_slice()?);
    let work = size(table) * table.rows() as f64;
    run.call(work, |context| metrics::davies_bouldin(context, table, codes))
}

#[pyfunction]
pub fn silhouettes<'py>(x: Matrix, codes: Vector<u32>, metric: &str, run: Run<'py>) -> Object<'py> {
    let choices = [
        ("euclidean", Distance::Euclidean),
        ("sqeuclidean", Distance::SquaredEuclidean),
        ("cosine", Distance::Cosine),
        ("manhattan", Distance::Manhattan),
        ("precomputed", Distance::Precomputed),
    ];
    let (table, codes, distance) =
        (&x.table(&run)?, codes.as_slice()?, named("metric", metric, &choices)?);
    let work = size(table) * table.rows() as f64;
    run.give(work, |context| metrics::silhouettes(context, table, codes, distance))
}

#[pyfunction]
pub fn rank_penalty(x: Matrix, neighbours: Grid<u32>, metric: &str, run: Run) -> PyResult<u64> {
    let (table, neighbours, metric) =
        (&x.table(&run)?, neighbours.as_array(), read_metric(metric)?);
    let work = size(table) * table.rows() as f64;
    run.call(work, |context| metrics::rank_penalty(context, table, neighbours, metric))
}
