//! k-means and mini-batch k-means.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::input::{
    self, Grid, Matrix, NewGrid, NewVector, Vector, either, named, owned, size, with_table,
};
use super::run::Run;
use crate::kmeans::minibatch::{self, State};
use crate::kmeans::{self, Fit, Metric, Seeding};

/// Passes that a fit is taken to make, in judging whether it is small.
const PASSES: f64 = 20.0;

#[derive(FromPyObject)]
enum Start<'py> {
    Named(String),
    Given(Vec<Grid<'py>>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options<'py> {
    clusters: usize,
    seeding: Start<'py>,
    restarts: usize,
    max_iter: usize,
    tolerance: f64,
    cosine: bool,
    accelerate: bool,
    refine: bool,
    max_samples: Option<usize>,
    seed: u64,
}

impl Options<'_> {
    fn read(self) -> PyResult<kmeans::Options> {
        let Self {
            clusters,
            seeding,
            restarts,
            max_iter,
            tolerance,
            cosine,
            accelerate,
            refine,
            max_samples,
            seed,
        } = self;
        let seeding = match seeding {
            Start::Named(name) => named(
                "init",
                &name,
                &[
                    ("random", Seeding::Random),
                    ("k-means++", Seeding::PlusPlus),
                    ("kumar-kannan", Seeding::Spectral),
                ],
            )?,
            Start::Given(starts) => {
                Seeding::Given(starts.iter().map(owned).collect::<PyResult<_>>()?)
            }
        };
        Ok(kmeans::Options {
            clusters,
            seeding,
            restarts,
            max_iter,
            tolerance,
            metric: metric(cosine),
            accelerate,
            refine,
            max_samples,
            seed,
        })
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Schedule {
    batch_size: usize,
    init_size: usize,
    max_no_improvement: Option<usize>,
    reassignment_ratio: f64,
    compute_labels: bool,
}

impl Schedule {
    fn read(self) -> minibatch::Schedule {
        let Self { batch_size, init_size, max_no_improvement, reassignment_ratio, compute_labels } =
            self;
        minibatch::Schedule {
            batch_size,
            init_size,
            max_no_improvement,
            reassignment_ratio,
            compute_labels,
        }
    }
}

type Clustering<'py> = (NewGrid<'py>, NewVector<'py, i32>, f64, usize);
type NewState<'py> = (NewGrid<'py>, NewVector<'py>, usize);

fn metric(cosine: bool) -> Metric {
    if cosine { Metric::Cosine } else { Metric::Euclidean }
}

fn signed(py: Python, labels: Vec<u32>) -> NewVector<i32> {
    bytemuck::cast_vec(labels).into_pyarray(py)
}

fn write_fit(py: Python, fit: Fit) -> Clustering {
    (fit.centres.into_pyarray(py), signed(py, fit.labels), fit.inertia, fit.iterations)
}

fn write_state(py: Python, state: State) -> NewState {
    (state.centres.into_pyarray(py), state.counts.into_pyarray(py), state.rows_since_reassignment)
}

#[pyfunction]
pub fn kmeans_fit<'py>(
    x: Matrix,
    weights: Option<Vector>,
    options: Options,
    run: Run<'py>,
) -> PyResult<Clustering<'py>> {
    let options = options.read()?;
    with_table!(x, |table| {
        let (weights, work) = (
            input::weights(&weights, table)?,
            size(table) * PASSES * options.clusters as f64 * options.restarts as f64,
        );
        Ok(write_fit(
            run.py(),
            run.call(work, |context| kmeans::fit(context, table, weights, &options))?,
        ))
    })
}

#[pyfunction]
pub fn kmeans_labels<'py>(
    x: Matrix,
    centres: Grid,
    cosine: bool,
    run: Run<'py>,
) -> PyResult<NewVector<'py, i32>> {
    let centres = centres.as_array();
    let labels = with_table!(x, |table| run
        .call(size(table) * centres.nrows() as f64, |context| {
            kmeans::labels(context, table, centres, metric(cosine))
        })?);
    Ok(signed(run.py(), labels))
}

#[pyfunction]
pub fn kmeans_costs<'py>(
    x: Matrix,
    centres: Grid,
    cosine: bool,
    run: Run<'py>,
) -> PyResult<(NewVector<'py, i32>, NewVector<'py>)> {
    let centres = centres.as_array();
    let (labels, costs) = with_table!(x, |table| run
        .call(size(table) * centres.nrows() as f64, |context| {
            kmeans::costs(context, table, centres, metric(cosine))
        })?);
    Ok((signed(run.py(), labels), costs.into_pyarray(run.py())))
}

#[pyfunction]
pub fn kmeans_totals<'py>(
    x: Matrix,
    weights: Option<Vector>,
    centres: Grid,
    cosine: bool,
    run: Run<'py>,
) -> PyResult<(NewGrid<'py>, NewVector<'py>, f64)> {
    let centres = centres.as_array();
    let totals = with_table!(x, |table| {
        let weights = input::weights(&weights, table)?;
        run.call(size(table) * centres.nrows() as f64, |context| {
            kmeans::totals(context, table, weights, centres, metric(cosine))
        })?
    });
    Ok((totals.means.into_pyarray(run.py()), totals.weights.into_pyarray(run.py()), totals.inertia))
}

#[pyfunction]
pub fn kmeans_distances<'py>(
    x: Matrix,
    centres: Grid,
    cosine: bool,
    run: Run<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let centres = centres.as_array();
    with_table!(x, |table| {
        Ok(either(
            run.py(),
            run.call(size(table) * centres.nrows() as f64, |context| {
                kmeans::distances(context, table, centres, metric(cosine))
            })?,
        ))
    })
}

#[pyfunction]
pub fn minibatch_fit<'py>(
    x: Matrix,
    weights: Option<Vector>,
    options: Options,
    schedule: Schedule,
    run: Run<'py>,
) -> PyResult<(Clustering<'py>, NewState<'py>)> {
    let (options, schedule) = (options.read()?, schedule.read());
    let (fit, state) = with_table!(x, |table| {
        let (weights, work) = (
            input::weights(&weights, table)?,
            size(table) * options.max_iter as f64 * options.clusters as f64,
        );
        run.call(work, |context| minibatch::fit(context, table, weights, &options, &schedule))?
    });
    Ok((write_fit(run.py(), fit), write_state(run.py(), state)))
}

#[pyfunction]
pub fn minibatch_step<'py>(
    x: Matrix,
    weights: Option<Vector>,
    state: Option<(Grid, Vector, usize)>,
    options: Options,
    schedule: Schedule,
    run: Run<'py>,
) -> PyResult<NewState<'py>> {
    let (options, schedule) = (options.read()?, schedule.read());
    let state = match state {
        Some((centres, counts, rows_since_reassignment)) => Some(State {
            centres: owned(&centres)?,
            counts: counts.as_array().to_vec(),
            rows_since_reassignment,
        }),
        None => None,
    };
    let state = with_table!(x, |table| {
        let weights = input::weights(&weights, table)?;
        run.call(size(table) * options.clusters as f64, |context| {
            minibatch::partial_fit(context, table, weights, state, &options, &schedule)
        })?
    });
    Ok(write_state(run.py(), state))
}
