//! Nearest neighbours.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::input::{Matrix, NewGrid, NewVector, named, size, with_table};
use super::run::Run;
use crate::neighbors::{self, Graph, Metric, Neighbours};

type NewNeighbours<'py> = (NewGrid<'py, u32>, NewGrid<'py, f32>);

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
    (found.indices.into_pyarray(py), found.distances.into_pyarray(py))
}

#[pyfunction]
pub fn neighbours<'py>(
    x: Matrix,
    count: usize,
    metric: &str,
    exact: bool,
    seed: u64,
    run: Run<'py>,
) -> PyResult<(NewNeighbours<'py>, NewVector<'py, u32>, f64)> {
    let metric = read_metric(metric)?;
    let graph =
        with_table!(x, |table| run.call(
            size(table) * table.rows() as f64,
            |context| match metric {
                Some(metric) => neighbors::graph(context, table, count, metric, exact, seed),
                None => Graph::exact(neighbors::from_distances(context, table, count, true)?),
            }
        )?);
    Ok((write(run.py(), graph.neighbours), graph.order.into_pyarray(run.py()), graph.recall))
}

#[pyfunction]
pub fn nearest_among<'py>(
    x: Matrix,
    known: Option<Matrix>,
    count: usize,
    metric: &str,
    run: Run<'py>,
) -> PyResult<NewNeighbours<'py>> {
    let found = with_table!(x, |queries| match read_metric(metric)?.zip(known) {
        Some((metric, known)) => {
            with_table!(known, |known| run
                .call(size(known) * (queries.rows() + 8) as f64, |context| neighbors::among(
                    context, queries, known, count, metric
                ))?)
        }
        None => run.call(size(queries), |context| neighbors::from_distances(
            context, queries, count, false
        ))?,
    });
    Ok(write(run.py(), found))
}
