//! k-means and mini-batch k-means.

use numpy::IntoPyArray;
use pyo3::prelude::*;

use super::input::{
    self, Grid, Matrix, NewGrid, NewVector, Vector, in_own_type, named, owned, size,
};
use super::run::Run;
use crate::kmeans::minibatch::{self, State};
use crate::kmeans::{self, Fit, Metric, Seeding};
use crate::{Real, Table};

/// Passes that a fit is taken to make, in judging whether it is small.
const PASSES: f64 = 20.0;

#[derive(FromPyObject)]
enum Start<'py> {
    Named(String),
    Given(Vec<Grid<'py>>),
}

#[derive(FromPyObject)]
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
    size_min: Option<usize>,
    size_max: Option<usize>,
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
            size_min,
            size_max,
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
            size_min,
            size_max,
        })
    }
}

#[derive(FromPyObject)]
pub struct Schedule {
    batch_size: usize,
    init_size: usize,
    max_no_improvement: Option<usize>,
    reassignment_ratio: Option<f64>,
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

#[derive(IntoPyObject)]
pub struct Clustering<'py> {
    /// Of the table's own type.
    centres: Bound<'py, PyAny>,
    labels: NewVector<'py, i32>,
    inertia: f64,
    iterations: usize,
}

impl<'py> Clustering<'py> {
    fn new<P: numpy::Element>(
        py: Python<'py>,
        Fit { centres, labels, inertia, iterations }: Fit<P>,
    ) -> Self {
        Self {
            centres: centres.into_pyarray(py).into_any(),
            labels: signed(py, labels),
            inertia,
            iterations,
        }
    }
}

#[derive(FromPyObject)]
pub struct GivenState<'py> {
    centres: Grid<'py>,
    counts: Vector<'py>,
    rows_since_reassignment: usize,
}

impl GivenState<'_> {
    fn read(self) -> PyResult<State> {
        Ok(State {
            centres: owned(&self.centres)?,
            counts: self.counts.as_array().to_vec(),
            rows_since_reassignment: self.rows_since_reassignment,
        })
    }
}

#[derive(IntoPyObject)]
pub struct NewState<'py> {
    centres: NewGrid<'py>,
    counts: NewVector<'py>,
    rows_since_reassignment: usize,
}

impl<'py> NewState<'py> {
    fn new(py: Python<'py>, state: State) -> Self {
        Self {
            centres: state.centres.into_pyarray(py),
            counts: state.counts.into_pyarray(py),
            rows_since_reassignment: state.rows_since_reassignment,
        }
    }
}

#[derive(IntoPyObject)]
pub struct BatchFit<'py> {
    clustering: Clustering<'py>,
    state: NewState<'py>,
}

#[derive(IntoPyObject)]
pub struct Costs<'py> {
    labels: NewVector<'py, i32>,
    costs: NewVector<'py>,
}

#[derive(IntoPyObject)]
pub struct Totals<'py> {
    means: NewGrid<'py>,
    weights: NewVector<'py>,
    inertia: f64,
}

#[derive(IntoPyObject)]
pub struct Nearest<'py> {
    /// Of the table's own type.
    distances: Bound<'py, PyAny>,
    labels: NewGrid<'py, i32>,
}

fn metric(cosine: bool) -> Metric {
    if cosine { Metric::Cosine } else { Metric::Euclidean }
}

fn signed(py: Python, labels: Vec<u32>) -> NewVector<i32> {
    bytemuck::cast_vec(labels).into_pyarray(py)
}

#[pyfunction]
pub fn kmeans_fit<'py>(
    x: Matrix,
    weights: Option<Vector>,
    options: Options,
    run: Run<'py>,
) -> PyResult<Clustering<'py>> {
    let (table, options) = (&x.table(&run)?, options.read()?);
    let weights = input::weights(&weights, table)?;
    let work = size(table) * PASSES * options.clusters as f64 * options.restarts as f64;
    Ok(match table.is_single() {
        true => Clustering::new(
            run.py(),
            run.call(work, |context| kmeans::fit_in::<f32>(context, table, weights, &options))?,
        ),
        false => Clustering::new(
            run.py(),
            run.call(work, |context| kmeans::fit(context, table, weights, &options))?,
        ),
    })
}

#[pyfunction]
pub fn kmeans_plusplus<'py>(
    x: Matrix,
    weights: Option<Vector>,
    clusters: usize,
    trials: Option<usize>,
    seed: u64,
    run: Run<'py>,
) -> PyResult<NewVector<'py, i32>> {
    let (table, options) =
        (&x.table(&run)?, kmeans::Options { seed, ..kmeans::Options::new(clusters) });
    let (weights, work) =
        (input::weights(&weights, table)?, size(table) * PASSES * clusters as f64);
    let rows =
        run.call(work, |context| kmeans::seed_rows(context, table, weights, &options, trials))?;
    Ok(signed(run.py(), rows))
}

#[pyfunction]
pub fn kmeans_labels<'py>(
    x: Matrix,
    centres: Matrix,
    cosine: bool,
    run: Run<'py>,
) -> PyResult<NewVector<'py, i32>> {
    let (table, centres) = (&x.table(&run)?, &centres.table(&run)?);
    let work = size(table) * centres.rows() as f64;
    let labels =
        run.call(work, |context| kmeans::labels(context, table, centres, metric(cosine)))?;
    Ok(signed(run.py(), labels))
}

#[pyfunction]
pub fn kmeans_costs<'py>(
    x: Matrix,
    centres: Matrix,
    cosine: bool,
    run: Run<'py>,
) -> PyResult<Costs<'py>> {
    let (table, centres) = (&x.table(&run)?, &centres.table(&run)?);
    let work = size(table) * centres.rows() as f64;
    let (labels, costs) =
        run.call(work, |context| kmeans::costs(context, table, centres, metric(cosine)))?;
    Ok(Costs { labels: signed(run.py(), labels), costs: costs.into_pyarray(run.py()) })
}

#[pyfunction]
pub fn kmeans_totals<'py>(
    x: Matrix,
    weights: Option<Vector>,
    centres: Matrix,
    cosine: bool,
    run: Run<'py>,
) -> PyResult<Totals<'py>> {
    let (table, centres) = (&x.table(&run)?, &centres.table(&run)?);
    let (weights, work) = (input::weights(&weights, table)?, size(table) * centres.rows() as f64);
    let totals =
        run.call(work, |context| kmeans::totals(context, table, weights, centres, metric(cosine)))?;
    Ok(Totals {
        means: totals.means.into_pyarray(run.py()),
        weights: totals.weights.into_pyarray(run.py()),
        inertia: totals.inertia,
    })
}

#[pyfunction]
pub fn kmeans_distances<'py>(
    x: Matrix,
    centres: Matrix,
    cosine: bool,
    run: Run<'py>,
) -> PyResult<Bound<'py, PyAny>> {
    let (table, centres) = (&x.table(&run)?, &centres.table(&run)?);
    let work = size(table) * centres.rows() as f64;
    in_own_type!(run, table, work, |context| kmeans::distances(
        context,
        table,
        centres,
        metric(cosine)
    ))
}

#[pyfunction]
pub fn kmeans_nearest<'py>(
    x: Matrix,
    centres: Matrix,
    cosine: bool,
    count: usize,
    run: Run<'py>,
) -> PyResult<Nearest<'py>> {
    fn in_type<'py, T: Real + numpy::Element>(
        tables: (&Table, &Table),
        cosine: bool,
        count: usize,
        run: Run<'py>,
    ) -> PyResult<Nearest<'py>> {
        let (table, centres) = tables;
        let (distances, labels) = run.call(size(table) * centres.rows() as f64, |context| {
            kmeans::nearest_centres::<T>(context, table, centres, metric(cosine), count)
        })?;
        Ok(Nearest {
            distances: distances.into_pyarray(run.py()).into_any(),
            labels: labels.into_pyarray(run.py()),
        })
    }
    let tables = (&x.table(&run)?, &centres.table(&run)?);
    if tables.0.is_single() {
        in_type::<f32>(tables, cosine, count, run)
    } else {
        in_type::<f64>(tables, cosine, count, run)
    }
}

#[pyfunction]
pub fn minibatch_fit<'py>(
    x: Matrix,
    weights: Option<Vector>,
    options: Options,
    schedule: Schedule,
    run: Run<'py>,
) -> PyResult<BatchFit<'py>> {
    let (table, options, schedule) = (&x.table(&run)?, options.read()?, schedule.read());
    let weights = input::weights(&weights, table)?;
    let work = size(table) * options.max_iter as f64 * options.clusters as f64;
    let (fit, state) =
        run.call(work, |context| minibatch::fit(context, table, weights, &options, &schedule))?;
    Ok(BatchFit {
        clustering: Clustering::new(run.py(), fit),
        state: NewState::new(run.py(), state),
    })
}

#[pyfunction]
pub fn minibatch_step<'py>(
    x: Matrix,
    weights: Option<Vector>,
    state: Option<GivenState>,
    options: Options,
    schedule: Schedule,
    run: Run<'py>,
) -> PyResult<NewState<'py>> {
    let (table, options, schedule) = (&x.table(&run)?, options.read()?, schedule.read());
    let (weights, state) =
        (input::weights(&weights, table)?, state.map(GivenState::read).transpose()?);
    let state = run.call(size(table) * options.clusters as f64, |context| {
        minibatch::partial_fit(context, table, weights, state, &options, &schedule)
    })?;
    Ok(NewState::new(run.py(), state))
}
