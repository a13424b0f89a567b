//! Builds an inverted file, and reads off some samples how far a query must search it.
//!
//! A query probes a fixed number of cells, and then searches on as far as a fixed cosine. That
//! cosine must serve a sample of random rows, one of the rows farthest from their centres, and one
//! of the rows that have many centres near them. It is raised further while that costs the
//! random rows little, for odd rows of other kinds. Data without clusters, and rows outside the
//! clusters, then get the same recall as the rest, and only take longer.

use ndarray::Array1;

use super::batch::Batch;
use super::cells::{Cells, InvertedFile, Reach};
use super::measure::Metric;
use super::queries::Request;
use super::sample::{Sample, Truth, mean_less};
use crate::runtime::{Random, buffer};
use crate::search::{MOST_ROWS, Quantised};
use crate::simd::IntegerKernel;
use crate::{Result, Table};

/// The random sample's recall must be this many standard errors above what is asked.
const MARGIN: f64 = 2.0;
/// The probes alone may miss this many times what is allowed. Searching on finds the rest.
const PROBES_LEEWAY: f64 = 2.0;
/// The same for the probes of a rough search, and for all of it. A descent finds the rest.
const ROUGH_LEEWAYS: [f64; 2] = [10.0, 5.0];
/// The size of each sample of odd rows, and one in how many rows is looked at to find them.
const ODD_ROWS: usize = 96;
const LOOKED_AT_EVERY: usize = 16;
/// A row is *crowded* if its centre of this rank is close, as in the dense middle of a cloud.
const CROWD: usize = 16;
/// Searching on is cheap while it adds no more than this share to a random row's work.
const CHEAP: f64 = 0.2;
/// Eight bits serve if the estimates of nine rows in ten err by no more than this share of the
/// squared distance to their last neighbour.
const ROUGHEST: f32 = 0.06;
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
    pub fn is_met_by(&self, recalls: &Array1<f64>, is_random: bool) -> bool {
        mean_less(recalls, if is_random { MARGIN } else { 0.0 }) >= self.recall
    }

    /// The recall that misses `leeway` times as much, but no more than half.
    fn eased(&self, leeway: f64) -> f64 {
        (1.0 - leeway * (1.0 - self.recall)).max(0.5 * self.recall)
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
    pub unusual: [Truth; 2],
    /// Of the random sample, at the full reach.
    pub recall: f64,
}

fn cell_count(table: &Table) -> usize {
    let rows = table.rows();
    // Long rows have their neighbours in many directions, which finer cells follow better.
    let fineness = (table.columns() as f64 / 32.0).sqrt().clamp(1.5, 3.0);
    let growth = (rows as f64 / 1e5).powf(0.25).max(1.0);
    (((rows as f64).sqrt() * fineness * growth) as usize).min(rows / 64).max(1)
}

/// The samples are drawn from the request's queries.
pub fn calibrated(request: Request, aim: Aim) -> Result<(InvertedFile, Calibration)> {
    let draws = &mut Random::new(aim.seed);
    let random = draws.subset(request.queries.table.rows(), MOST_ROWS)?;
    let (cells, radii) = Cells::new(request, cell_count(&request.measure.table), aim.seed)?;
    let mut file = InvertedFile::new(request, cells, kernel_for(request))?;
    if file.kernel.is_some() && !estimates_suffice(request, &file, &random)? {
        file = file.in_float32(request)?;
    }
    let odd = odd_rows(request, &file, &radii, draws)?;
    loop {
        let calibration = calibration(request, &file, &random, &odd, aim)?;
        if file.kernel.is_none() || calibration.recall >= aim.recall {
            return Ok((file, calibration));
        }
        file = file.in_float32(request)?;
    }
}

fn calibration(
    request: Request,
    file: &InvertedFile,
    random: &[u32],
    odd: &[Vec<u32>; 2],
    aim: Aim,
) -> Result<Calibration> {
    let sample = |rows| Sample::new(request, file, rows);
    let (usual, far, crowded) = (sample(random)?, sample(&odd[0])?, sample(&odd[1])?);
    let leeways = [PROBES_LEEWAY, ROUGH_LEEWAYS[0]];
    let [probes, few] = usual.probes_for(file, leeways.map(|leeway| aim.eased(leeway)))?;

    let found = usual.cosines(file, probes)?;
    let mut cosine = found.least_for(aim.recall, MARGIN).max(found.greatest_that_costs(CHEAP));
    for sample in [&far, &crowded] {
        cosine = cosine.max(sample.cosines(file, probes)?.least_for(aim.recall, 0.0));
    }
    let (full, full_cost) = (Reach { probes, cosine }, found.cost(cosine));

    let found = usual.cosines(file, few)?;
    let cosine =
        found.least_for(aim.eased(ROUGH_LEEWAYS[1]), 0.0).max(found.greatest_that_costs(CHEAP));
    let (rough, rough_cost) = (Reach { probes: few, cosine }, found.cost(cosine));

    let unusual = [far.searched(file, full)?, crowded.searched(file, full)?];
    let usual = usual.searched(file, full)?;
    let recall = mean_less(&usual.recalls(&usual.searched), 0.0);
    Ok(Calibration { aim, full, full_cost, rough, rough_cost, usual, unusual, recall })
}

/// The queries farthest from their centres, and the most crowded. `radii` has the indexed rows'
/// distances from theirs.
fn odd_rows(
    request: Request,
    file: &InvertedFile,
    radii: &[f32],
    draws: &mut Random,
) -> Result<[Vec<u32>; 2]> {
    let (queries, rank) = (request.queries, CROWD.min(file.cells.count()));
    let rows = draws.subset(
        queries.table.rows(),
        (queries.table.rows() / LOOKED_AT_EVERY).max(4 * MOST_ROWS),
    )?;
    let reaches = file.map_rows(request, &rows, MOST_ROWS, |_, cells| {
        let nearest = cells.nearest(rank);
        Ok([nearest[0], nearest[rank - 1]].map(|cell| cells.distance(cell as usize)))
    })?;
    let among_drawn = |measure: fn([f32; 2]) -> f32| {
        let places = greatest(rows.len(), |at| measure(reaches[at]))?;
        buffer::collect(places.into_iter().map(|at| rows[at as usize]))
    };
    let far = match queries.skip_self {
        true => greatest(radii.len(), |row| radii[row])?,
        false => among_drawn(|[first, _]| first)?,
    };
    Ok([far, among_drawn(|[_, last]| -last)?])
}

/// The [`ODD_ROWS`] of `0..count` whose values are greatest.
fn greatest(count: usize, value: impl Fn(usize) -> f32) -> Result<Vec<u32>> {
    let (mut rows, kept) = (buffer::collect(0..count as u32)?, ODD_ROWS.min(count));
    rows.select_nth_unstable_by(kept - 1, |&a, &b| value(b as usize).total_cmp(&value(a as usize)));
    Ok(rows[..kept].to_vec())
}

fn kernel_for(Request { context, measure, .. }: Request) -> Option<IntegerKernel> {
    let widths = context.tuning.estimated_least_columns..=Quantised::MOST_COLUMNS;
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
        !(estimator.deviation(at) * batch.staged.norms[at] <= ROUGHEST * metric.score(last))
    });
    Ok(10 * rough.count() <= trial.len())
}
