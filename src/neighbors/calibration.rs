//! Builds an inverted file, and reads off two samples how far a query must search it.
//!
//! A query probes a fixed number of cells, and then searches on as far as a fixed cosine. That
//! cosine must serve both a sample of random rows and one of the rows farthest from their centres.
//! It is raised further while that costs the random rows little, for odd rows of other kinds. Data
//! without clusters, and rows outside the clusters, then get the same recall as the rest, and only
//! take longer.

use super::batch::Batch;
use super::cells::{Cells, InvertedFile};
use super::graph::Neighbours;
use super::measure::{Measure, Metric};
use super::queries::Queries;
use super::sample::Sample;
use crate::runtime::{Random, buffer};
use crate::search::{MOST_ROWS, Quantised};
use crate::simd::IntegerKernel;
use crate::tuning::Tuning;
use crate::{Context, Result, Table};

/// The random sample's recall must be this many standard errors above what is asked.
const MARGIN: f64 = 2.0;
/// The probes alone may miss this many times what is allowed. Searching on finds the rest.
const PROBES_LEEWAY: f64 = 2.0;
/// The size of the sample of far rows.
const FAR_ROWS: usize = 96;
/// Searching on is cheap while it adds no more than this share to a random row's work.
const CHEAP: f64 = 0.2;
/// Eight bits serve if the estimates of nine rows in ten err by no more than this share of the
/// squared distance to their last neighbour.
const ROUGHEST: f32 = 0.01;
/// One in so many of the sample's rows is tried for that.
const TRIAL_EVERY: usize = 16;

/// What an approximate search is to find.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Aim {
    /// For each row.
    pub neighbours: usize,
    /// The share of those that must be true ones.
    pub recall: f64,
    pub seed: u64,
}

fn cell_count(table: &Table) -> usize {
    let rows = table.rows();
    // Long rows have their neighbours in many directions, which finer cells follow better.
    let fineness = (table.columns() as f64 / 32.0).sqrt().clamp(1.5, 4.0);
    let growth = (rows as f64 / 1e5).powf(0.25).max(1.0);
    (((rows as f64).sqrt() * fineness * growth) as usize).min(rows / 64).max(1)
}

/// Returns the file, and the recall that the random sample showed.
pub fn calibrated(
    context: &Context,
    measure: &Measure,
    queries: &Queries,
    aim: Aim,
) -> Result<(InvertedFile, f64)> {
    let random = Random::new(aim.seed).subset(measure.table.rows(), MOST_ROWS)?;
    let (cells, radii) = Cells::new(context, measure, cell_count(&measure.table), aim.seed)?;
    let far = farthest_rows(radii)?;
    let mut file =
        InvertedFile::new(context, measure, cells, kernel_for(&context.tuning, measure))?;
    if file.kernel.is_some() {
        let trial: Vec<u32> = random.iter().copied().step_by(TRIAL_EVERY).collect();
        let mut batch = Batch::new(measure, queries, trial.len(), file.kernel)?;
        batch.begin(&trial);
        let truth = Sample::new(context, &file, (measure, queries), &trial)?.truth;
        if !tells_apart(&batch, measure.metric, &truth) {
            file = file.in_float32(context, measure)?;
        }
    }
    loop {
        let usual = Sample::new(context, &file, (measure, queries), &random)?;
        let unusual = Sample::new(context, &file, (measure, queries), &far)?;
        file.probes = usual.probes_for(&file, 1.0 - PROBES_LEEWAY * (1.0 - aim.recall))?;
        let (found, far_found) = (usual.search(&file)?, unusual.search(&file)?);
        file.cosine = (usual.cosine_for(&file, &found, (aim.recall, MARGIN))?)
            .max(unusual.cosine_for(&file, &far_found, (aim.recall, 0.0))?)
            .max(usual.cosine_that_costs(&file, &found, CHEAP)?);
        let recall = usual.recall(&usual.search(&file)?);
        if file.kernel.is_none() || recall >= aim.recall {
            return Ok((file, recall));
        }
        file = file.in_float32(context, measure)?;
    }
}

fn farthest_rows(radii: Vec<f32>) -> Result<Vec<u32>> {
    let mut rows = buffer::collect(0..radii.len() as u32)?;
    let count = FAR_ROWS.min(rows.len());
    rows.select_nth_unstable_by(count - 1, |&a, &b| {
        radii[b as usize].total_cmp(&radii[a as usize])
    });
    Ok(rows[..count].to_vec())
}

fn kernel_for(tuning: &Tuning, measure: &Measure) -> Option<IntegerKernel> {
    let widths = tuning.estimated_least_columns..=Quantised::MOST_COLUMNS;
    IntegerKernel::quickest().filter(|_| {
        measure.metric != Metric::Manhattan && widths.contains(&measure.table.columns())
    })
}

/// Whether the batch's estimates are fine enough for neighbours at these distances.
fn tells_apart(batch: &Batch, metric: Metric, truth: &Neighbours) -> bool {
    let Some(estimator) = &batch.estimator else { return false };
    let lasts = truth.distances.column(truth.distances.ncols() - 1);
    let rough = lasts.iter().enumerate().filter(|&(at, &last)| {
        !(estimator.deviation(at) * batch.staged.norms[at] <= ROUGHEST * metric.score(last))
    });
    10 * rough.count() <= lasts.len()
}
