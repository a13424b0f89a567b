//! The graph of a table whose cells would have to be searched far: a short search of the cells,
//! and then a [`Descent`] from what that finds.
//!
//! The descent's slack is the least that gives each of the calibration's samples its recall. A
//! row whose descent would cost more than the full search of the cells gets that search instead.

use ndarray::{Array1, s};

use super::calibration::Calibration;
use super::cells::InvertedFile;
use super::descent::{Descent, Effort};
use super::graph::{Neighbours, counter};
use super::links::{Links, OUTWARD};
use super::measure::Metric;
use super::queries::{Queries, Request};
use super::sample::Truth;
use crate::Result;
use crate::runtime::buffer;
use crate::search::Quantised;
use crate::simd::IntegerKernel;

/// The slacks that are tried are multiples of this.
const SLACK_STEP: f32 = 0.02;
const MOST_STEPS: u8 = 20;
/// Fetching a row and keeping track of it costs as much as this many more columns would.
const FETCH_COLUMNS: f64 = 300.0;
const PIECE_ROWS: usize = 64;

/// The neighbours of every row and their recall, unless the cells alone cost less.
pub fn graph(
    request: Request,
    file: &InvertedFile,
    calibration: &Calibration,
) -> Result<Option<(Neighbours, f64)>> {
    let Request { context, measure, queries } = request;
    let (columns, wanted) =
        (measure.table.columns(), calibration.aim.neighbours.max(queries.count));
    let estimate_cost = context.tuning.estimate_cost * (1.0 + FETCH_COLUMNS / columns as f64);
    let usual_cost = estimate_cost * context.tuning.descent_estimates * (wanted + OUTWARD) as f64;
    let suits = measure.metric != Metric::Manhattan
        && columns <= Quantised::MOST_COLUMNS
        && measure.table.rows() > wanted.max(OUTWARD)
        && calibration.rough_cost + usual_cost < calibration.full_cost;
    let Some(kernel) = IntegerKernel::quickest().filter(|_| suits) else { return Ok(None) };

    let asking = |count| Request { queries: Queries { count, ..queries }, ..request };
    let (mut found, visits) =
        file.search_roughly(asking(wanted.max(OUTWARD)), calibration.rough)?;
    let links = Links::new(request, &file.cells.lists, visits, found.indices.view(), kernel)?;
    let trial = Trial { request: asking(calibration.aim.neighbours), links: &links, rough: &found };
    let most = (calibration.full_cost / estimate_cost) as usize;
    let Some((effort, recall)) = trial.least_effort(calibration, most)? else { return Ok(None) };
    let left = descend(request, links, &mut found, effort)?;

    if found.indices.ncols() > queries.count {
        let kept = s![.., ..queries.count];
        let (indices, distances) = (found.indices.slice(kept), found.distances.slice(kept));
        found = Neighbours { indices: buffer::copy(indices)?, distances: buffer::copy(distances)? };
    }
    if !left.is_empty() {
        let searched = file.search(request, calibration.full, &left, |at| at)?;
        for (at, &row) in left.iter().enumerate() {
            found.indices.row_mut(row as usize).assign(&searched.indices.row(at));
            found.distances.row_mut(row as usize).assign(&searched.distances.row(at));
        }
    }
    Ok(Some((found, recall)))
}

/// Writes each row's neighbours over its rough ones. Returns the rows that gave up.
fn descend(
    request: Request,
    links: Links,
    found: &mut Neighbours,
    effort: Effort,
) -> Result<Vec<u32>> {
    let (context, order) = (request.context, links.order);
    let (finished, mut outputs) =
        (counter(context, order.len()), found.outputs_in(|at| order[at] as usize)?);
    let pieces = order.chunks(PIECE_ROWS).zip(outputs.chunks_mut(PIECE_ROWS));
    let scratch = || Descent::new(request, &links);
    let left = context.map_with(pieces, scratch, |descent, (rows, outputs)| {
        let mut left = Vec::new();
        for (&row, output) in rows.iter().zip(outputs) {
            context.check()?;
            match descent.search(row, output.indices, effort) {
                Some(_) => descent.finish(row, output),
                None => left.push(row),
            }
        }
        finished(rows.len());
        Ok(left)
    })?;
    Ok(left.concat())
}

/// Descents for the samples' rows.
struct Trial<'a> {
    request: Request<'a>,
    links: &'a Links<'a>,
    rough: &'a Neighbours,
}

impl Trial<'_> {
    /// Also returns the random sample's recall.
    fn least_effort(
        &self,
        calibration: &Calibration,
        most: usize,
    ) -> Result<Option<(Effort, f64)>> {
        let Calibration { usual, unusual, aim, .. } = calibration;
        for step in 0..=MOST_STEPS {
            let effort = Effort { slack: SLACK_STEP * f32::from(step), most };
            let (recalls, estimates) = self.run(usual, effort)?;
            if estimates > most as f64 {
                break;
            }
            let mut is_met = aim.is_met_by(&recalls, true);
            for truth in unusual {
                is_met = is_met && aim.is_met_by(&self.run(truth, effort)?.0, false);
            }
            if is_met {
                return Ok(Some((effort, recalls.mean().unwrap_or(1.0))));
            }
        }
        Ok(None)
    }

    /// Each row's recall, and the mean cost in estimates. A row that gives up pays for the cells too.
    fn run(&self, truth: &Truth, effort: Effort) -> Result<(Array1<f64>, f64)> {
        let Self { request, links, rough } = *self;
        let mut found = Neighbours::zeros(truth.rows.len(), request.queries.count)?;
        let pieces = truth.rows.iter().zip(found.outputs()?).enumerate();
        let scratch = || Descent::new(request, links);
        let costs =
            request.context.map_with(pieces, scratch, |descent, (at, (&row, mut output))| {
                let estimates =
                    descent.search(row, buffer::row(&rough.indices, row as usize), effort);
                match estimates {
                    Some(_) => descent.finish(row, &mut output),
                    None => truth.copy_searched(at, &mut output),
                }
                Ok(estimates.map_or(2.0 * effort.most as f64, |count| count as f64))
            })?;
        Ok((truth.recalls(&found), costs.iter().sum::<f64>() / costs.len() as f64))
    }
}
