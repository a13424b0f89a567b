//! Weighted graphs, their communities and their UMAP layouts.

use pyo3::prelude::*;

use super::input::{Grid, Matrix, Vector, field, size};
use super::output::{Export, Object, record};
use super::run::Run;
use crate::graph::{self, check_neighbours};
use crate::runtime::buffer;
use crate::{leiden, umap};

/// The work of one pass for one edge, in multiply-adds.
const EDGE_WORK: f64 = 50.0;

#[pyclass(module = "nube._nube", frozen)]
pub struct Network(graph::Network);

impl Network {
    fn work(&self) -> f64 {
        EDGE_WORK * (self.0.stored() + self.0.nodes()) as f64
    }
}

fn neighbours<'py>(record: &Bound<'py, PyAny>) -> PyResult<(Grid<'py, u32>, Grid<'py, f32>)> {
    Ok((field(record, "indices")?, field(record, "distances")?))
}

#[pymethods]
impl Network {
    #[staticmethod]
    fn of_neighbours(
        found: &Bound<PyAny>,
        connectivity: f64,
        union: f32,
        run: Run,
    ) -> PyResult<Self> {
        let (indices, distances) = neighbours(found)?;
        let (indices, distances) = (indices.as_array(), distances.as_array());
        run.call(EDGE_WORK * indices.len() as f64, |context| {
            check_neighbours(context, indices, distances, indices.nrows())?;
            let weights = graph::memberships(context, distances, connectivity)?;
            graph::fuzzy_union(context, indices, weights.view(), union).map(Self)
        })
    }

    #[staticmethod]
    fn of_matrix(x: Matrix, run: Run) -> PyResult<Self> {
        let table = &x.table(&run)?;
        run.call(EDGE_WORK * size(table), |context| graph::of_matrix(context, table).map(Self))
    }

    fn edges<'py>(&self, py: Python<'py>) -> Object<'py> {
        let (starts, ends, weights) = self.0.matrix().parts();
        record!(
            py,
            Edges {
                starts: buffer::to_vec::<i64>(bytemuck::cast_slice(starts))?,
                ends: buffer::to_vec::<i32>(bytemuck::cast_slice(ends))?,
                weights: buffer::to_vec(weights)?,
                strengths: buffer::to_vec(&self.0.strengths)?,
            }
        )
    }

    fn merged(&self, labels: Vector<u32>, run: Run) -> PyResult<Self> {
        let (network, labels) = (&self.0, labels.as_slice()?);
        let count = leiden::check_labels(network, labels)?;
        run.call(self.work(), |context| leiden::merged(context, network, labels, count).map(Self))
    }

    fn communities<'py>(
        &self,
        start: Option<Vector<u32>>,
        options: leiden::Options,
        run: Run<'py>,
    ) -> Object<'py> {
        let start = start.as_ref().map(|start| start.as_slice()).transpose()?;
        run.give(self.work(), |context| leiden::communities(context, &self.0, start, options))
    }

    fn modularity(&self, labels: Vector<u32>, resolution: f64, run: Run) -> PyResult<f64> {
        let labels = labels.as_slice()?;
        run.call(self.work(), |context| leiden::modularity(context, &self.0, labels, resolution))
    }

    fn lay_out<'py>(
        &self,
        order: Vector<u32>,
        start: Grid<f32>,
        options: umap::Options,
        run: Run<'py>,
    ) -> Object<'py> {
        let (order, start) = (order.as_slice()?, start.as_array());
        let work = self.work() * options.epochs as f64;
        run.give(work, |context| umap::lay_out(context, &self.0, order, start, options))
    }
}

#[pyfunction]
pub fn memberships<'py>(found: &Bound<PyAny>, run: Run<'py>) -> Object<'py> {
    let distances: Grid<f32> = field(found, "distances")?;
    let distances = distances.as_array();
    run.give(EDGE_WORK * distances.len() as f64, |context| {
        let mut weights = graph::memberships(context, distances, 1.0)?;
        for (mut weights, distances) in weights.rows_mut().into_iter().zip(distances.rows()) {
            if distances.to_slice().is_some_and(graph::is_copy) {
                weights.slice_mut(ndarray::s![1..]).fill(0.0);
            }
        }
        Ok(weights)
    })
}

#[pyfunction]
pub fn vote<'py>(weights: Matrix, labels: Vector<u32>, run: Run<'py>) -> Object<'py> {
    let (table, labels) = (&weights.table(&run)?, labels.as_slice()?);
    run.give(size(table), |context| leiden::vote(context, table, labels))
}

#[pyfunction]
pub fn umap_place<'py>(
    fitted: Grid<f32>,
    found: &Bound<PyAny>,
    connectivity: f64,
    options: umap::Options,
    run: Run<'py>,
) -> Object<'py> {
    let (indices, distances) = neighbours(found)?;
    let (fitted, indices, distances) =
        (fitted.as_array(), indices.as_array(), distances.as_array());
    let work = EDGE_WORK * indices.len() as f64 * options.epochs as f64;
    let job = |context: &_| umap::place(context, fitted, indices, distances, connectivity, options);
    run.call(work, job)?.export(run.py())
}
