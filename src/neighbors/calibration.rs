//! Builds an inverted file, and reads off two samples how far a query must search it.
//!
//! A query probes a fixed number of cells, and then searches on as far as a fixed cosine. That
//! cosine must serve both a sample of random rows and one of the rows farthest from their centres.
//! It is raised further while that costs the random rows little, for odd rows of other kinds. Data
//! without clusters, and rows outside the clusters, then get the same recall as the rest, and only
//! take longer.

use super::batch::Batch;
use super::cells::{Cells, InvertedFile, Reach};
use super::measure::Metric;
use super::queries::Request;
use super::sample::{Sample, Truth, mean_less};
use crate::runtime::{Random, buffer};
use crate::search::{MOST_ROWS, Quantised};
use crate::simd::IntegerKernel;
use crate::tuning::knob;
use crate::{Result, Table};

/// The random sample's recall must be this many standard errors above what is asked.
const MARGIN: f64 = 2.0;
/// The probes alone may miss this many times what is allowed. Searching on finds the rest.
const PROBES_LEEWAY: f64 = 2.0;
/// The size of the sample of far rows.
const FAR_ROWS: usize = 96;
/// New rows are not in the cells, so the far ones are sought among this many.
const MOST_MEASURED: usize = 1 << 13;
const CROWD: usize = 16;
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

impl Aim {
    /// Whether a sample's rows have the recall: with a margin, if they are a random sample.
    pub fn is_met_by(&self, recalls: &ndarray::Array1<f64>, is_random: bool) -> bool {
        mean_less(recalls, if is_random { MARGIN } else { 0.0 }) >= self.recall
    }
}

/// What the samples showed. Costs are the distances that a random row takes.
pub struct Calibration {
    pub aim: Aim,
    /// The reach that meets the aim.
    pub full: Reach,
    pub full_cost: f64,
    /// A short reach, which gives a descent its start.
    pub rough: Reach,
    pub rough_cost: f64,
    pub usual: Truth,
    pub unusual: Vec<Truth>,
    /// Of the random sample, at the full reach.
    pub recall: f64,
}

fn cell_count(table: &Table) -> usize {
    let rows = table.rows();
    // Long rows have their neighbours in many directions, which finer cells follow better.
    let fineness = (table.columns() as f64 / 32.0).sqrt().clamp(1.5, 4.0);
    let growth = (rows as f64 / 1e5).powf(0.25).max(1.0);
    (((rows as f64).sqrt() * fineness * growth * knob("CELLS", 1.0)) as usize).min(rows / 64).max(1)
}

/// The samples are drawn from the request's queries.
pub fn calibrated(request: Request, aim: Aim) -> Result<(InvertedFile, Calibration)> {
    let (queries, draws) = (request.queries, &mut Random::new(aim.seed));
    let random = draws.subset(queries.table.rows(), MOST_ROWS)?;
    let clock = std::time::Instant::now();
    let (cells, radii) = Cells::new(request, cell_count(&request.measure.table), aim.seed)?;
    let t1 = clock.elapsed();
    let mut file = InvertedFile::new(request, cells, kernel_for(request))?;
    let t2 = clock.elapsed();
    let rows =
        draws.subset(queries.table.rows(), knob("MEASURED", MOST_MEASURED as f64) as usize)?;
    let rank = CROWD.min(file.cells.count());
    let reaches = file.map_rows(request, &rows, MOST_ROWS, |_, cells| {
        let nearest = cells.nearest(rank);
        Ok([nearest[0], nearest[rank - 1]].map(|cell| cells.distance(cell as usize)))
    })?;
    let listed = |places: Vec<u32>| Vec::from_iter(places.into_iter().map(|at| rows[at as usize]));
    let far = match queries.skip_self {
        true => farthest_rows(radii)?,
        false => listed(farthest_rows(reaches.iter().map(|reach| reach[0]).collect())?),
    };
    let undecided = listed(farthest_rows(
        reaches.iter().map(|reach| reach[0] / reach[1].max(f32::MIN_POSITIVE)).collect(),
    )?);
    let odd = [far, undecided];
    let odd = &odd[..knob("ODD", 2.0) as usize];
    if file.kernel.is_some() && !estimates_suffice(request, &file, &random)? {
        file = file.in_float32(request)?;
    }
    loop {
        let calibration = calibration(request, &file, &random, odd, aim)?;
        if file.kernel.is_none() || calibration.recall >= aim.recall {
            if knob("SHOW", 0.0) > 0.0 {
                eprintln!(
                    "cells {t1:?} packs {t2:?} calibrated {:?} bytes {}",
                    clock.elapsed(),
                    file.kernel.is_some()
                );
            }
            return Ok((file, calibration));
        }
        file = file.in_float32(request)?;
    }
}

fn calibration(
    request: Request,
    file: &InvertedFile,
    random: &[u32],
    odd: &[Vec<u32>],
    aim: Aim,
) -> Result<Calibration> {
    let usual = Sample::new(request, file, random)?;
    let unusual =
        odd.iter().map(|rows| Sample::new(request, file, rows)).collect::<Result<Vec<_>>>()?;
    let [probes, few] =
        usual.probes_for(file, [1.0 - PROBES_LEEWAY * (1.0 - aim.recall), knob("ROUGH", 0.85)])?;
    let found = usual.cosines(file, probes)?;
    let mut cosine = found.least_for(aim.recall, MARGIN).max(found.greatest_that_costs(CHEAP));
    for sample in &unusual {
        let needed = sample.cosines(file, probes)?.least_for(aim.recall, 0.0);
        if knob("SHOW", 0.0) > 0.0 {
            eprintln!("cosine {cosine} odd {needed}");
        }
        cosine = cosine.max(needed);
    }
    let (full, full_cost) = (Reach { probes, cosine }, found.cost(cosine));
    let few = few.min(knob("FEW", 1e9) as usize);
    let found = usual.cosines(file, few)?;
    let cosine = found.greatest_that_costs(CHEAP).max(found.least_for(knob("RCOS", 0.9), 0.0));
    let (rough, rough_cost) = (Reach { probes: few, cosine }, found.cost(cosine));
    let usual = usual.searched(file, full)?;
    let unusual =
        unusual.iter().map(|sample| sample.searched(file, full)).collect::<Result<_>>()?;
    let recall = mean_less(&usual.recalls(&usual.searched), 0.0);
    Ok(Calibration { aim, full, full_cost, rough, rough_cost, usual, unusual, recall })
}

fn farthest_rows(radii: Vec<f32>) -> Result<Vec<u32>> {
    let mut rows = buffer::collect(0..radii.len() as u32)?;
    let count = FAR_ROWS.min(rows.len());
    let radius = |row: u32| radii[row as usize];
    rows.select_nth_unstable_by(count - 1, |&a, &b| radius(b).total_cmp(&radius(a)));
    Ok(rows[..count].to_vec())
}

fn kernel_for(Request { context, measure, .. }: Request) -> Option<IntegerKernel> {
    let widths = knob("LEASTCOL", context.tuning.estimated_least_columns as f64) as usize
        ..=Quantised::MOST_COLUMNS;
    let suits = measure.metric != Metric::Manhattan && widths.contains(&measure.table.columns());
    IntegerKernel::quickest().filter(|_| suits)
}

/// Whether eight-bit estimates are fine enough to rank the neighbours of a few of the sample's
/// rows.
fn estimates_suffice(request: Request, file: &InvertedFile, sample: &[u32]) -> Result<bool> {
    let trial: Vec<u32> = sample.iter().copied().step_by(TRIAL_EVERY).collect();
    let mut batch = Batch::new(request, trial.len(), file.kernel)?;
    batch.begin(&trial);
    let Some(estimator) = &batch.estimator else { return Ok(false) };
    let (metric, truth) = (request.measure.metric, Sample::new(request, file, &trial)?.truth);
    let rough = truth.lasts().into_iter().enumerate().filter(|&(at, &last)| {
        !(estimator.deviation(at) * batch.staged.norms[at]
            <= knob("ROUGHEST", ROUGHEST as f64) as f32 * metric.score(last))
    });
    Ok(10 * rough.count() <= trial.len())
}
