//! Nearest neighbours.

use numpy::IntoPyArray;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::input::{Grid, Matrix, NewGrid, NewVector, named, size};
use super::run::Run;
use crate::neighbors::{self, Aim, Graph, Metric, Neighbours, Search};

#[derive(FromPyObject)]
pub struct GivenNeighbours<'py> {
    pub indices: Grid<'py, u32>,
    pub distances: Grid<'py, f32>,
}

#[derive(IntoPyObject)]
pub struct NewNeighbours<'py> {
    indices: NewGrid<'py, u32>,
    distances: NewGrid<'py, f32>,
}

#[derive(IntoPyObject)]
pub struct NewGraph<'py> {
    neighbours: NewNeighbours<'py>,
    order: NewVector<'py, u32>,
    recall: f64,
}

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

fn write(py: Python, found: Neighbours) -> NewNeighbours {
    NewNeighbours {
        indices: found.indices.into_pyarray(py),
        distances: found.distances.into_pyarray(py),
    }
}

#[derive(FromPyObject)]
pub struct GivenAim {
    neighbours: usize,
    recall: f64,
    seed: u64,
}

/// Each method takes the matrix that the index was built from.
#[pyclass(module = "nube._nube", frozen)]
pub struct Index(neighbors::Index);

#[pymethods]
impl Index {
    /// Without an aim, it is exact.
    #[new]
    fn new(x: Matrix, metric: &str, aim: Option<GivenAim>, run: Run) -> PyResult<Self> {
        let table = &x.table(&run)?;
        let metric = read_metric(metric)?
            .ok_or_else(|| PyValueError::new_err("precomputed distances need no index"))?;
        let search = aim.map_or(Search::Exact, |GivenAim { neighbours, recall, seed }| {
            Search::Approximate(Aim { neighbours, recall, seed })
        });
        let build = |context: &_| neighbors::Index::build(context, table, metric, search);
        run.call(8.0 * size(table), build).map(Self)
    }

    #[getter]
    fn recall(&self) -> f64 {
        self.0.recall
    }

    fn graph<'py>(&self, x: Matrix, count: usize, run: Run<'py>) -> PyResult<NewGraph<'py>> {
        let (table, py) = (&x.table(&run)?, run.py());
        let Graph { neighbours, order, recall } = run
            .call(size(table) * table.rows() as f64, |context| {
                self.0.graph(context, table, count)
            })?;
        Ok(NewGraph { neighbours: write(py, neighbours), order: order.into_pyarray(py), recall })
    }

    fn query<'py>(
        &self,
        x: Matrix,
        queries: Matrix,
        count: usize,
        run: Run<'py>,
    ) -> PyResult<NewNeighbours<'py>> {
        let (table, queries) = (&x.table(&run)?, &queries.table(&run)?);
        let work = size(table) * queries.rows() as f64 + size(queries);
        let found = run.call(work, |context| self.0.query(context, table, queries, count))?;
        Ok(write(run.py(), found))
    }

    fn distances<'py>(
        &self,
        x: Matrix,
        queries: Matrix,
        listed: Grid<u32>,
        run: Run<'py>,
    ) -> PyResult<NewGrid<'py>> {
        let (table, queries, listed) = (&x.table(&run)?, &queries.table(&run)?, listed.as_array());
        let work = size(queries) * listed.ncols() as f64;
        let found = run.call(work, |context| self.0.distances(context, table, queries, listed))?;
        Ok(found.into_pyarray(run.py()))
    }
}

#[pyfunction]
pub fn least_distances<'py>(
    x: Matrix,
    count: usize,
    first: Option<usize>,
    run: Run<'py>,
) -> PyResult<NewNeighbours<'py>> {
    let table = &x.table(&run)?;
    let found =
        run.call(size(table), |context| neighbors::from_distances(context, table, count, first))?;
    Ok(write(run.py(), found))
}
