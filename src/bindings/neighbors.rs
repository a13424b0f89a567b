//! Nearest neighbours.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::input::{Grid, Matrix, named, size};
use super::output::{Object, exported};
use super::run::Run;
use crate::neighbors::{self, Aim, Graph, Metric, Neighbours};

exported!(Neighbours as Neighbours { indices, distances });
exported!(Graph as Graph { neighbours, order, recall });

/// `None` stands for precomputed distances.
pub fn read_metric(name: &str) -> crate::Result<Option<Metric>> {
    let choices = [
        ("euclidean", Some(Metric::Euclidean)),
        ("cosine", Some(Metric::Cosine)),
        ("manhattan", Some(Metric::Manhattan)),
        ("precomputed", None),
    ];
    named("metric", name, &choices)
}

fn measurable(name: &str) -> PyResult<Metric> {
    read_metric(name)?.ok_or_else(|| PyValueError::new_err("distances need no index"))
}

#[pyclass(module = "nube._nube", frozen)]
pub struct Index {
    index: neighbors::Index,
    /// The matrix that it was built from.
    rows: Py<PyAny>,
}

#[pymethods]
impl Index {
    #[new]
    fn new(rows: Bound<PyAny>, metric: &str, aim: Option<Aim>, run: Run) -> PyResult<Self> {
        let (x, metric): (Matrix, _) = (rows.extract()?, measurable(metric)?);
        let table = &x.table(&run)?;
        let build = |context: &_| neighbors::Index::build(context, table, metric, aim);
        Ok(Self { index: run.call(8.0 * size(table), build)?, rows: rows.clone().unbind() })
    }

    #[staticmethod]
    fn for_queries(
        rows: Bound<PyAny>,
        metric: &str,
        aim: Aim,
        queries: Matrix,
        run: Run,
    ) -> PyResult<Self> {
        let (x, metric): (Matrix, _) = (rows.extract()?, measurable(metric)?);
        let (table, queries) = (&x.table(&run)?, &queries.table(&run)?);
        let build =
            |context: &_| neighbors::Index::for_queries(context, table, metric, aim, queries);
        Ok(Self { index: run.call(8.0 * size(table), build)?, rows: rows.clone().unbind() })
    }

    #[getter]
    fn recall(&self) -> f64 {
        self.index.recall()
    }

    fn graph<'py>(&self, count: usize, run: Run<'py>) -> Object<'py> {
        let rows: Matrix = self.rows.extract(run.py())?;
        let table = &rows.table(&run)?;
        let work = size(table) * table.rows() as f64;
        run.give(work, |context| self.index.graph(context, table, count))
    }

    fn query<'py>(&self, x: Matrix, count: usize, run: Run<'py>) -> Object<'py> {
        let rows: Matrix = self.rows.extract(run.py())?;
        let (table, queries) = (&rows.table(&run)?, &x.table(&run)?);
        let work = size(table) * queries.rows() as f64 + size(queries);
        run.give(work, |context| self.index.query(context, table, queries, count))
    }

    fn distances<'py>(&self, x: Matrix, listed: Grid<u32>, run: Run<'py>) -> Object<'py> {
        let rows: Matrix = self.rows.extract(run.py())?;
        let (table, queries, listed) = (&rows.table(&run)?, &x.table(&run)?, listed.as_array());
        let work = size(queries) * listed.ncols() as f64;
        run.give(work, |context| self.index.distances(context, table, queries, listed))
    }
}

#[pyfunction]
#[pyo3(signature = (x, count, run, *, first = None))]
pub fn least_distances<'py>(
    x: Matrix,
    count: usize,
    run: Run<'py>,
    first: Option<usize>,
) -> Object<'py> {
    let table = &x.table(&run)?;
    run.give(size(table), |context| neighbors::from_distances(context, table, count, first))
}
