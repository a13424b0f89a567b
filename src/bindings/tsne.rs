//! t-SNE. The number of map dimensions becomes a constant here.

use ndarray::Array2;
use numpy::{IntoPyArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::input::{Grid, NewGrid, Vector};
use super::run::Run;
use crate::linalg::buffer;
use crate::tsne::{self, Affinities, Point, Repulsion, State};

/// The work of one step for one row, in multiply-adds.
const ROW_WORK: f64 = 1e3;

type Map<'py> = Grid<'py, f32>;
type NewMap<'py> = NewGrid<'py, f32>;
type Neighbours<'py> = (Grid<'py, u32>, Grid<'py, f32>);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    dof: f32,
    angle: f32,
    early_exaggeration: f32,
    exaggeration: f32,
    learning_rate: Option<f32>,
    patience: usize,
    min_grad_norm: f64,
}

impl Options {
    fn read(self) -> tsne::Options {
        let Self {
            dof,
            angle,
            early_exaggeration,
            exaggeration,
            learning_rate,
            patience,
            min_grad_norm,
        } = self;
        tsne::Options {
            dof,
            angle,
            early_exaggeration,
            exaggeration,
            learning_rate,
            patience,
            min_grad_norm,
        }
    }
}

/// Evaluates the body with the constant `$dimensions` set to the map's number of columns.
macro_rules! with_dimensions {
    ($map:expr, |$dimensions:ident| $body:expr) => {
        with_dimensions!($map, $dimensions, $body, 1 2 3)
    };
    ($map:expr, $dimensions:ident, $body:expr, $($count:literal)+) => {
        match $map.shape()[1] {
            $($count => {
                const $dimensions: usize = $count;
                $body
            })+
            other => Err(PyValueError::new_err(format!("a map cannot have {other} axes"))),
        }
    };
}

fn read<const D: usize>(map: &Map) -> PyResult<Vec<Point<D>>> {
    if map.shape()[1] != D {
        return Err(PyValueError::new_err("the state's arrays differ in shape"));
    }
    Ok(buffer::collect(
        map.as_array().rows().into_iter().map(|row| std::array::from_fn(|axis| row[axis])),
    )?)
}

fn write<const D: usize>(py: Python, points: Vec<Point<D>>) -> NewMap {
    Array2::from(points).into_pyarray(py)
}

#[pyclass(module = "nube._nube")]
pub struct Optimiser(std::sync::Mutex<tsne::Optimiser>);

impl Optimiser {
    fn inner(&mut self) -> &mut tsne::Optimiser {
        self.0.get_mut().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

type NewState<'py> = (NewMap<'py>, NewMap<'py>, NewMap<'py>, usize, f64, usize);

#[pymethods]
impl Optimiser {
    #[new]
    fn new(
        neighbours: Neighbours,
        order: Vector<u32>,
        perplexities: Vec<f32>,
        options: Options,
        run: Run,
    ) -> PyResult<Self> {
        let (indices, distances, order) =
            (neighbours.0.as_array(), neighbours.1.as_array(), order.as_slice()?);
        let affinities = run.call(100.0 * indices.len() as f64, |context| {
            Affinities::new(context, indices, distances, order, &perplexities)
        })?;
        Ok(Self(tsne::Optimiser::new(affinities, options.read()).into()))
    }

    fn advance<'py>(
        &mut self,
        state: (Map, Map, Map, usize, f64, usize),
        until: usize,
        run: Run<'py>,
    ) -> PyResult<(NewState<'py>, bool)> {
        let ((positions, velocities, gains, steps, least_divergence, best_step), py, optimiser) =
            (state, run.py(), self.inner());
        let work = ROW_WORK * positions.shape()[0] as f64 * until.saturating_sub(steps) as f64;
        with_dimensions!(positions, |D| {
            let (positions, velocities, gains) =
                (read::<D>(&positions)?, read(&velocities)?, read(&gains)?);
            let mut state =
                State { positions, velocities, gains, steps, least_divergence, best_step };
            let converged =
                run.call(work, |context| optimiser.advance(context, &mut state, until))?;
            let [positions, velocities, gains] =
                [state.positions, state.velocities, state.gains].map(|points| write(py, points));
            Ok((
                (
                    positions,
                    velocities,
                    gains,
                    state.steps,
                    state.least_divergence,
                    state.best_step,
                ),
                converged,
            ))
        })
    }

    fn divergence(&mut self, positions: Map, run: Run) -> PyResult<f64> {
        let optimiser = self.inner();
        with_dimensions!(positions, |D| {
            let map = read::<D>(&positions)?;
            run.call(ROW_WORK * map.len() as f64, move |context| {
                optimiser.divergence(context, &map)
            })
        })
    }
}

#[pyfunction]
pub fn tsne_place<'py>(
    neighbours: Neighbours,
    fitted: Map,
    options: Options,
    run: Run<'py>,
) -> PyResult<NewMap<'py>> {
    let (indices, distances, options) =
        (neighbours.0.as_array(), neighbours.1.as_array(), options.read());
    with_dimensions!(fitted, |D| {
        let map = read::<D>(&fitted)?;
        let work = ROW_WORK * (map.len() + 100 * indices.nrows()) as f64;
        Ok(write(
            run.py(),
            run.call(work, |context| tsne::place(context, indices, distances, &map, &options))?,
        ))
    })
}

#[pyfunction]
pub fn tsne_repulsion<'py>(
    positions: Map,
    dof: f32,
    angle: f32,
    run: Run<'py>,
) -> PyResult<(NewMap<'py>, f64)> {
    with_dimensions!(positions, |D| {
        let map = read::<D>(&positions)?;
        let mut pushes = buffer::zeros(map.len())?;
        let normaliser = run.call(ROW_WORK * map.len() as f64, |context| {
            Repulsion::new(dof, angle).pushes(context, &map, &mut pushes)
        })?;
        Ok((write(run.py(), pushes), normaliser))
    })
}
