//! t-SNE. The number of map dimensions becomes a constant here.

use ndarray::Array2;
use numpy::{IntoPyArray, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::input::{Grid, NewGrid, Vector};
use super::neighbors::GivenNeighbours;
use super::run::Run;
use crate::runtime::buffer;
use crate::tsne::{self, Conditional, Point, Repulsion, State};
use crate::tuning::Tuning;

/// The work of one step for one row, in multiply-adds.
const ROW_WORK: f64 = 1e3;

type Map<'py> = Grid<'py, f32>;
type NewMap<'py> = NewGrid<'py, f32>;

#[derive(FromPyObject)]
pub struct Options {
    dof: f64,
    angle: f64,
    early_exaggeration: f64,
    exaggeration: f64,
    learning_rate: Option<f64>,
    patience: usize,
    min_grad_norm: f64,
    shortcuts: bool,
}

impl Options {
    fn read(self) -> crate::Result<tsne::Valid> {
        let Self {
            dof,
            angle,
            early_exaggeration,
            exaggeration,
            learning_rate,
            patience,
            min_grad_norm,
            shortcuts,
        } = self;
        tsne::Options {
            dof,
            angle,
            early_exaggeration,
            exaggeration,
            learning_rate,
            patience,
            min_grad_norm,
            shortcuts,
        }
        .check()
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

#[derive(FromPyObject)]
struct GivenState<'py> {
    positions: Map<'py>,
    velocities: Map<'py>,
    gains: Map<'py>,
    steps: usize,
    least_divergence: f64,
    best_step: usize,
}

impl GivenState<'_> {
    fn read<const D: usize>(&self) -> PyResult<State<D>> {
        Ok(State {
            positions: read(&self.positions)?,
            velocities: read(&self.velocities)?,
            gains: read(&self.gains)?,
            steps: self.steps,
            least_divergence: self.least_divergence,
            best_step: self.best_step,
        })
    }
}

#[derive(IntoPyObject)]
struct NewState<'py> {
    positions: NewMap<'py>,
    velocities: NewMap<'py>,
    gains: NewMap<'py>,
    steps: usize,
    least_divergence: f64,
    best_step: usize,
}

impl<'py> NewState<'py> {
    fn new<const D: usize>(py: Python<'py>, state: State<D>) -> Self {
        Self {
            positions: write(py, state.positions),
            velocities: write(py, state.velocities),
            gains: write(py, state.gains),
            steps: state.steps,
            least_divergence: state.least_divergence,
            best_step: state.best_step,
        }
    }
}

#[derive(IntoPyObject)]
struct Advance<'py> {
    state: NewState<'py>,
    converged: bool,
}

#[derive(IntoPyObject)]
pub struct Forces<'py> {
    forces: NewMap<'py>,
    normaliser: f64,
}

#[pymethods]
impl Optimiser {
    /// Overwrites the neighbours.
    #[staticmethod]
    fn of_neighbours(
        mut neighbours: (PyReadwriteArray2<u32>, PyReadwriteArray2<f32>),
        order: Vector<u32>,
        perplexities: Vec<f32>,
        options: Options,
        run: Run,
    ) -> PyResult<Self> {
        let (indices, distances, order) =
            (neighbours.0.as_array_mut(), neighbours.1.as_array_mut(), order.as_slice()?);
        let options = options.read()?;
        let optimiser = run.call(100.0 * indices.len() as f64, |context| {
            let forward =
                Conditional::of_neighbours(context, indices, distances, order, &perplexities)?;
            tsne::Optimiser::new(context, forward, options)
        })?;
        Ok(Self(optimiser.into()))
    }

    #[staticmethod]
    fn of_graph(
        graph: (Vector<u64>, Vector<u32>, Vector<f32>),
        options: Options,
        run: Run,
    ) -> PyResult<Self> {
        let (starts, columns, values) =
            (graph.0.as_slice()?, graph.1.as_slice()?, graph.2.as_slice()?);
        let options = options.read()?;
        let optimiser = run.call(100.0 * values.len() as f64, |context| {
            let forward = Conditional::of_graph(starts, columns, values)?;
            tsne::Optimiser::new(context, forward, options)
        })?;
        Ok(Self(optimiser.into()))
    }

    fn advance<'py>(
        &mut self,
        state: GivenState,
        until: usize,
        run: Run<'py>,
    ) -> PyResult<Advance<'py>> {
        let (optimiser, rows) = (self.inner(), state.positions.shape()[0]);
        let work = ROW_WORK * rows as f64 * until.saturating_sub(state.steps) as f64;
        with_dimensions!(state.positions, |D| {
            let mut state = state.read::<D>()?;
            let converged =
                run.call(work, |context| optimiser.advance(context, &mut state, until))?;
            Ok(Advance { state: NewState::new(run.py(), state), converged })
        })
    }

    fn final_rate(&mut self) -> f64 {
        self.inner().final_rate()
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
pub fn check_tsne_options(options: Options) -> PyResult<()> {
    Ok(options.read().map(drop)?)
}

#[pyfunction]
pub fn tsne_default_steps(rows: usize, options: Options) -> PyResult<usize> {
    Ok(options.read()?.default_steps(&Tuning::default(), rows))
}

/// A [`tsne::Placer`] of any number of dimensions.
trait Place: Send + Sync {
    fn place<'py>(&self, neighbours: GivenNeighbours, run: Run<'py>) -> PyResult<NewMap<'py>>;
}

impl<const D: usize> Place for tsne::Placer<D> {
    fn place<'py>(&self, neighbours: GivenNeighbours, run: Run<'py>) -> PyResult<NewMap<'py>> {
        let (indices, distances) = (neighbours.indices.as_array(), neighbours.distances.as_array());
        let work = 100.0 * ROW_WORK * indices.nrows() as f64;
        Ok(write(run.py(), run.call(work, |context| self.place(context, indices, distances))?))
    }
}

#[pyclass(module = "nube._nube", frozen)]
pub struct Placer(Box<dyn Place>);

#[pymethods]
impl Placer {
    #[new]
    fn new(fitted: Map, options: Options, run: Run) -> PyResult<Self> {
        let options = options.read()?;
        with_dimensions!(fitted, |D| {
            let map = read::<D>(&fitted)?;
            let work = ROW_WORK * map.len() as f64;
            Ok(Self(Box::new(run.call(work, |context| tsne::Placer::new(context, map, options))?)))
        })
    }

    fn place<'py>(&self, neighbours: GivenNeighbours, run: Run<'py>) -> PyResult<NewMap<'py>> {
        self.0.place(neighbours, run)
    }
}

#[pyfunction]
pub fn tsne_repulsion<'py>(
    positions: Map,
    dof: f32,
    angle: f32,
    run: Run<'py>,
) -> PyResult<Forces<'py>> {
    with_dimensions!(positions, |D| {
        let map = read::<D>(&positions)?;
        let mut forces = buffer::zeros(map.len())?;
        let normaliser = run.call(ROW_WORK * map.len() as f64, |context| {
            Repulsion::new(dof, angle).repel(context, &map, &mut forces)
        })?;
        Ok(Forces { forces: write(run.py(), forces), normaliser })
    })
}
