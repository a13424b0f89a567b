//! Nearest neighbours.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::input::{Grid, Matrix, NewGrid, NewVector, Vector, named, size};
use super::run::Run;
use crate::neighbors::{self, Graph, Index, Metric, Neighbours, Search, Ties};

#[derive(FromPyObject)]
pub struct GivenNeighbours<'py> {
    pub indices: Grid<'py, u32>,
    pub distances: Grid<'py, f32>,
}

#[derive(FromPyObject)]
pub struct GivenGraph<'py> {
    pub neighbours: GivenNeighbours<'py>,
    pub order: Vector<'py, u32>,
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

fn read_ties(spread: bool) -> Ties {
    if spread { Ties::Spread } else { Ties::Lowest }
}

fn write(py: Python, found: Neighbours) -> NewNeighbours {
    NewNeighbours {
        indices: found.indices.into_pyarray(py),
        distances: found.distances.into_pyarray(py),
    }
}

#[pyfunction]
pub fn neighbour_graph<'py>(
    x: Matrix,
    count: usize,
    metric: &str,
    exact: bool,
    seed: u64,
    spread_ties: bool,
    run: Run<'py>,
) -> PyResult<NewGraph<'py>> {
    let (table, metric, py) = (&x.table()?, read_metric(metric)?, run.py());
    let ties = read_ties(spread_ties);
    let search =
        if exact { Search::Exact } else { Search::Approximate { neighbours: count, seed } };
    let Graph { neighbours, order, recall } =
        run.call(size(table) * table.rows() as f64, |context| match metric {
            Some(metric) => {
                Index::build(context, table, metric, search)?.with_ties(ties).graph(context, count)
            }
            None => {
                neighbors::check_square(table)?;
                Graph::exact(neighbors::from_distances(context, table, count, Some(0), ties)?)
            }
        })?;
    Ok(NewGraph { neighbours: write(py, neighbours), order: order.into_pyarray(py), recall })
}

#[pyfunction]
pub fn nearest_among<'py>(
    x: Matrix,
    known: Option<Matrix>,
    count: usize,
    metric: &str,
    first: Option<usize>,
    spread_ties: bool,
    run: Run<'py>,
) -> PyResult<NewNeighbours<'py>> {
    let (queries, ties) = (&x.table()?, read_ties(spread_ties));
    let found = match read_metric(metric)?.zip(known.as_ref()) {
        Some((metric, known)) => {
            let known = &known.table()?;
            run.call(size(known) * (queries.rows() + 8) as f64 + size(queries), |context| {
                Index::build(context, known, metric, Search::Exact)?
                    .with_ties(ties)
                    .query(context, queries, count)
            })?
        }
        None => run.call(size(queries), |context| {
            neighbors::from_distances(context, queries, count, first, ties)
        })?,
    };
    Ok(write(run.py(), found))
}
