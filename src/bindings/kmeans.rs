//! k-means and mini-batch k-means.

use numpy::Element;
use pyo3::prelude::*;

use super::input::{self, Grid, Matrix, Vector, matrix_of, named, size, vector_of};
use super::output::{Export, Object, exported, in_own_type, record};
use super::run::Run;
use crate::Result;
use crate::kmeans::minibatch::{self, Schedule, State};
use crate::kmeans::{self, Fit, Metric, Options, Predictor, Seeding, Totals};
use crate::runtime::buffer;

/// A guess at a fit's passes over the rows. It only decides how many threads are worth waking.
const PASSES: f64 = 20.0;

/// From a method's name, or a list of starts.
impl FromPyObject<'_, '_> for Seeding {
    type Error = PyErr;

    fn extract(object: Borrowed<PyAny>) -> PyResult<Self> {
        if let Ok(name) = object.extract::<String>() {
            let choices = [
                ("random", Self::Random),
                ("k-means++", Self::PlusPlus),
                ("kumar-kannan", Self::Spectral),
            ];
            return Ok(named("init", &name, &choices)?);
        }
        let starts: Vec<Grid> = object.extract()?;
        let copies = starts.iter().map(|start| buffer::copy(start.as_array()));
        Ok(Self::Given(copies.collect::<Result<_>>()?))
    }
}

/// Python passes a flag, `cosine`.
impl FromPyObject<'_, '_> for Metric {
    type Error = PyErr;

    fn extract(cosine: Borrowed<PyAny>) -> PyResult<Self> {
        Ok(if cosine.extract()? { Self::Cosine } else { Self::Euclidean })
    }
}

impl<P: Element> Export for Fit<P> {
    fn export(self, py: Python) -> Object {
        let Self { centres, labels, inertia, iterations } = self;
        record!(py, Clustering { centres, labels: signed(labels), inertia, iterations })
    }
}

exported!(State as BatchState { centres, counts, rows_since_reassignment });
exported!(Totals as Totals { means, weights, inertia });

fn signed(labels: Vec<u32>) -> Vec<i32> {
    bytemuck::cast_vec(labels)
}

#[pyfunction]
pub fn kmeans_fit<'py>(
    x: Matrix,
    weights: Option<Vector>,
    options: Options,
    run: Run<'py>,
) -> Object<'py> {
    let table = &x.table(&run)?;
    let weights = input::weights(&weights, table)?;
    let work = size(table) * PASSES * options.clusters as f64 * options.restarts as f64;
    in_own_type!(table, |P| {
        run.give(work, |context| kmeans::fit_in::<P>(context, table, weights, &options))
    })
}

#[pyfunction]
pub fn hierarchical_fit<'py>(
    x: Matrix,
    weights: Option<Vector>,
    options: Options,
    with_labels: bool,
    run: Run<'py>,
) -> Object<'py> {
    let table = &x.table(&run)?;
    let weights = input::weights(&weights, table)?;
    in_own_type!(table, |P| run.give(size(table) * PASSES * options.clusters as f64, |context| {
        kmeans::hierarchical::fit::<P>(context, table, weights, &options, with_labels)
    }))
}

#[pyfunction]
pub fn kmeans_plusplus<'py>(
    x: Matrix,
    weights: Option<Vector>,
    clusters: usize,
    trials: Option<usize>,
    seed: u64,
    run: Run<'py>,
) -> Object<'py> {
    let (table, options) = (&x.table(&run)?, Options { seed, ..Options::new(clusters) });
    let weights = input::weights(&weights, table)?;
    run.give(size(table) * PASSES * clusters as f64, |context| {
        kmeans::seed_rows(context, table, weights, &options, trials).map(signed)
    })
}

/// Runs a job on rows and a model's centres.
fn against<O: Send>(
    x: &Matrix,
    centres: &Matrix,
    metric: Metric,
    run: &Run,
    job: impl FnOnce(Predictor) -> Result<O> + Send,
) -> PyResult<O> {
    let (table, centres) = (&x.table(run)?, &centres.table(run)?);
    let work = size(table) * centres.rows() as f64;
    run.call(work, |context| job(Predictor::new(context, table, centres, metric)?))
}

#[pyfunction]
pub fn kmeans_labels<'py>(
    x: Matrix,
    centres: Matrix,
    cosine: Metric,
    run: Run<'py>,
) -> Object<'py> {
    signed(against(&x, &centres, cosine, &run, |predictor| predictor.labels())?).export(run.py())
}

#[pyfunction]
pub fn kmeans_costs<'py>(x: Matrix, centres: Matrix, cosine: Metric, run: Run<'py>) -> Object<'py> {
    let (labels, costs) = against(&x, &centres, cosine, &run, |predictor| predictor.costs())?;
    record!(run.py(), Costs { labels: signed(labels), costs })
}

#[pyfunction]
pub fn kmeans_totals<'py>(
    x: Matrix,
    weights: Option<Vector>,
    centres: Matrix,
    cosine: Metric,
    run: Run<'py>,
) -> Object<'py> {
    let weights = weights.as_ref().map(|weights| weights.as_slice()).transpose()?;
    against(&x, &centres, cosine, &run, |predictor| predictor.totals(weights))?.export(run.py())
}

#[pyfunction]
pub fn kmeans_distances<'py>(
    x: Matrix,
    centres: Matrix,
    cosine: Metric,
    run: Run<'py>,
) -> Object<'py> {
    in_own_type!(x, |P| {
        against(&x, &centres, cosine, &run, |predictor| predictor.distances::<P>())?
            .export(run.py())
    })
}

#[pyfunction]
pub fn kmeans_nearest<'py>(
    x: Matrix,
    centres: Matrix,
    cosine: Metric,
    count: usize,
    run: Run<'py>,
) -> Object<'py> {
    in_own_type!(x, |P| {
        let job = |predictor: Predictor| predictor.nearest::<P>(count);
        let (distances, labels) = against(&x, &centres, cosine, &run, job)?;
        record!(run.py(), Nearest { distances, labels })
    })
}

#[pyfunction]
pub fn minibatch_fit<'py>(
    x: Matrix,
    weights: Option<Vector>,
    options: Options,
    schedule: Schedule,
    run: Run<'py>,
) -> Object<'py> {
    let table = &x.table(&run)?;
    let weights = input::weights(&weights, table)?;
    let work = size(table) * options.max_iter as f64 * options.clusters as f64;
    let (clustering, state) =
        run.call(work, |context| minibatch::fit(context, table, weights, &options, &schedule))?;
    record!(run.py(), BatchFit { clustering, state })
}

fn read_state(record: &Bound<PyAny>) -> PyResult<State> {
    let (centres, counts) = (matrix_of(record, "centres")?, vector_of(record, "counts")?);
    let rows_since_reassignment = record.getattr("rows_since_reassignment")?.extract()?;
    Ok(State { centres, counts, rows_since_reassignment })
}

#[pyfunction]
pub fn minibatch_step<'py>(
    x: Matrix,
    weights: Option<Vector>,
    state: Option<&Bound<PyAny>>,
    options: Options,
    schedule: Schedule,
    run: Run<'py>,
) -> Object<'py> {
    let table = &x.table(&run)?;
    let (weights, state) = (input::weights(&weights, table)?, state.map(read_state).transpose()?);
    run.give(size(table) * options.clusters as f64, |context| {
        minibatch::partial_fit(context, table, weights, state, &options, &schedule)
    })
}
