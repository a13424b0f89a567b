//! t-SNE. The number of map dimensions becomes a constant here.

use std::sync::{Mutex, PoisonError};

use ndarray::Array2;
use numpy::{PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use super::input::{Grid, Vector, cast, field};
use super::output::{Export, Object, record};
use super::run::Run;
use crate::runtime::buffer;
use crate::tsne::{self, Conditional, Options, Point, Repulsion, State};
use crate::tuning::Tuning;

/// The work of one step for one row, in multiply-adds.
const ROW_WORK: f64 = 1e3;

type Map<'py> = Grid<'py, f32>;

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
    let rows = map.as_array().into_outer_iter();
    Ok(buffer::collect(rows.map(|row| std::array::from_fn(|axis| row[axis])))?)
}

fn read_state<const D: usize>(record: &Bound<PyAny>) -> PyResult<State<D>> {
    let points = |name| read(&field(record, name)?);
    Ok(State {
        positions: points("positions")?,
        velocities: points("velocities")?,
        gains: points("gains")?,
        steps: field(record, "steps")?,
        least_divergence: field(record, "least_divergence")?,
        best_step: field(record, "best_step")?,
    })
}

impl<const D: usize> Export for State<D> {
    fn export(self, py: Python) -> Object {
        let Self { positions, velocities, gains, steps, least_divergence, best_step } = self;
        let [positions, velocities, gains] = [positions, velocities, gains].map(Array2::from);
        record!(py, TsneState { positions, velocities, gains, steps, least_divergence, best_step })
    }
}

#[pyclass(module = "nube._nube")]
pub struct Optimiser(Mutex<tsne::Optimiser>);

impl Optimiser {
    fn inner(&mut self) -> &mut tsne::Optimiser {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Optimiser {
    #[staticmethod]
    fn of_neighbours(
        graph: &Bound<PyAny>,
        perplexities: Vec<f32>,
        options: Options,
        run: Run,
    ) -> PyResult<Self> {
        let neighbours = graph.getattr("neighbours")?;
        let order: Vector<u32> = cast(graph, "order", "uint32")?;
        let mut indices: PyReadwriteArray2<u32> = field(&neighbours, "indices")?;
        let mut distances: PyReadwriteArray2<f32> = field(&neighbours, "distances")?;
        let (indices, distances, order) =
            (indices.as_array_mut(), distances.as_array_mut(), order.as_slice()?);
        run.call(100.0 * indices.len() as f64, |context| {
            let forward =
                Conditional::of_neighbours(context, indices, distances, order, &perplexities)?;
            Ok(Self(tsne::Optimiser::new(context, forward, options.check()?)?.into()))
        })
    }

    #[staticmethod]
    fn of_graph(graph: &Bound<PyAny>, options: Options, run: Run) -> PyResult<Self> {
        let starts: Vector<u64> = cast(graph, "indptr", "uint64")?;
        let columns: Vector<u32> = cast(graph, "indices", "uint32")?;
        let values: Vector<f32> = cast(graph, "data", "float32")?;
        let (starts, columns, values) =
            (starts.as_slice()?, columns.as_slice()?, values.as_slice()?);
        run.call(100.0 * values.len() as f64, |context| {
            let forward = Conditional::of_graph(starts, columns, values)?;
            Ok(Self(tsne::Optimiser::new(context, forward, options.check()?)?.into()))
        })
    }

    fn advance<'py>(&mut self, state: &Bound<PyAny>, until: usize, run: Run<'py>) -> Object<'py> {
        let (optimiser, positions): (_, Map) = (self.inner(), field(state, "positions")?);
        with_dimensions!(positions, |D| {
            let mut state = read_state::<D>(state)?;
            let steps = until.saturating_sub(state.steps) as f64;
            let work = ROW_WORK * state.positions.len() as f64 * steps;
            let converged =
                run.call(work, |context| optimiser.advance(context, &mut state, until))?;
            record!(run.py(), Advance { state, converged })
        })
    }

    fn final_rate(&mut self) -> f64 {
        self.inner().final_rate()
    }

    fn divergence(&mut self, positions: Map, run: Run) -> PyResult<f64> {
        let (optimiser, work) = (self.inner(), ROW_WORK * positions.shape()[0] as f64);
        with_dimensions!(positions, |D| {
            let map = read::<D>(&positions)?;
            run.call(work, move |context| optimiser.divergence(context, &map))
        })
    }
}

#[pyfunction]
pub fn check_tsne_options(options: Options) -> PyResult<()> {
    Ok(options.check().map(drop)?)
}

#[pyfunction]
pub fn tsne_default_steps(rows: usize, options: Options) -> PyResult<usize> {
    Ok(options.check()?.default_steps(&Tuning::default(), rows))
}

/// A [`tsne::Placer`] of any number of dimensions.
type Place = dyn for<'py> Fn(Grid<u32>, Map, Run<'py>) -> Object<'py> + Send + Sync;

#[pyclass(module = "nube._nube", frozen)]
pub struct Placer(Box<Place>);

#[pymethods]
impl Placer {
    #[new]
    fn new(fitted: Map, options: Options, run: Run) -> PyResult<Self> {
        let (options, work) = (options.check()?, ROW_WORK * fitted.shape()[0] as f64);
        with_dimensions!(fitted, |D| {
            let map = read::<D>(&fitted)?;
            let placer = run.call(work, |context| tsne::Placer::new(context, map, options))?;
            Ok(Self(Box::new(move |indices, distances, run| {
                let (indices, distances) = (indices.as_array(), distances.as_array());
                let work = 100.0 * ROW_WORK * indices.nrows() as f64;
                let placed = run.call(work, |context| placer.place(context, indices, distances))?;
                Array2::from(placed).export(run.py())
            })))
        })
    }

    fn place<'py>(&self, neighbours: &Bound<PyAny>, run: Run<'py>) -> Object<'py> {
        self.0(field(neighbours, "indices")?, field(neighbours, "distances")?, run)
    }
}

#[pyfunction]
pub fn tsne_repulsion<'py>(positions: Map, dof: f32, angle: f32, run: Run<'py>) -> Object<'py> {
    with_dimensions!(positions, |D| {
        let map = read::<D>(&positions)?;
        let mut forces = buffer::zeros(map.len())?;
        let normaliser = run.call(ROW_WORK * map.len() as f64, |context| {
            Repulsion::new(dof, angle).repel(context, &map, &mut forces)
        })?;
        record!(run.py(), Repulsion { forces: Array2::from(forces), normaliser })
    })
}
