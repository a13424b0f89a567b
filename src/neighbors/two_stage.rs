//! The graph of a table whose cells would have to be searched far: a short search of the cells,
//! and then a [`Descent`] from what that finds.
//!
//! The descent's slack is the least that gives both of the calibration's samples their recall. A
//! row whose descent would cost more than the full search of the cells gets that search instead.

use ndarray::s;

use super::calibration::Calibration;
use super::cells::InvertedFile;
use super::descent::{Descent, Effort};
use super::graph::{Neighbours, Output, counter};
use super::links::{Links, OUTWARD};
use super::measure::Metric;
use super::queries::{Queries, Request};
use super::sample::Truth;
use crate::Result;
use crate::runtime::buffer;
use crate::search::Quantised;
use crate::simd::IntegerKernel;
use crate::tuning::knob;

const SLACKS: [f32; 16] = [
    0.0, 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.075, 0.09, 0.11, 0.135, 0.165, 0.2, 0.25, 0.32, 0.4,
];
const PIECE_ROWS: usize = 64;

/// The neighbours of every row and their recall, unless the cells alone cost less.
pub fn graph(
    request: Request,
    file: &InvertedFile,
    calibration: &Calibration,
) -> Result<Option<(Neighbours, f64)>> {
    let (Request { context, measure, queries }, order) = (request, &file.cells.lists.order[..]);
    let tuning = &context.tuning;
    let wanted = calibration.aim.neighbours.max(queries.count);
    let saving = calibration.full_cost - calibration.rough_cost;
    let suits = measure.metric != Metric::Manhattan
        && measure.table.columns() <= Quantised::MOST_COLUMNS
        && saving > knob("DESCENT", tuning.descent_cost) * (wanted + OUTWARD) as f64;
    if knob("SHOW", 0.0) > 0.0 {
        eprintln!(
            "cells {} full {} {:?} rough {} {:?}",
            file.cells.count(),
            calibration.full_cost,
            calibration.full,
            calibration.rough_cost,
            calibration.rough
        );
    }
    let Some(kernel) = IntegerKernel::quickest().filter(|_| suits) else { return Ok(None) };
    let asking = |count| Request { queries: Queries { count, ..queries }, ..request };
    let clock = std::time::Instant::now();
    let width = wanted.max(15) + knob("EXTRA", 0.0) as usize;
    let (mut found, visits) = file.search_roughly(asking(width), calibration.rough)?;
    let t1 = clock.elapsed();
    let links = Links::new(request, &file.cells.lists, visits, found.indices.view(), kernel)?;
    let t2 = clock.elapsed();
    let most = (calibration.full_cost / knob("ESTIMATE", tuning.estimate_cost)) as usize;
    let trial = Trial { request: asking(calibration.aim.neighbours), links: &links, rough: &found };
    let Some((effort, recall)) = trial.least_effort(calibration, most)? else { return Ok(None) };
    let t3 = clock.elapsed();

    if knob("STOP", 0.0) > 0.0 {
        eprintln!("rough {t1:?} links {t2:?}");
        return Err(crate::Error::Invalid("stop".into()));
    }
    let finished = counter(context, order.len());
    let mut outputs = found.outputs_in(|at| order[at] as usize)?;
    let pieces = order.chunks(PIECE_ROWS).zip(outputs.chunks_mut(PIECE_ROWS));
    let left = context.map_with(
        pieces,
        || Descent::new(request, &links),
        |descent, (rows, outputs)| {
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
        },
    )?;
    drop((outputs, links));
    let left = left.concat();
    if knob("SHOW", 0.0) > 0.0 {
        eprintln!(
            "rough {t1:?} links {t2:?} trial {t3:?} descent {:?} left {}",
            clock.elapsed(),
            left.len()
        );
    }
    if width > queries.count {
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
        for effort in SLACKS.map(|slack| Effort { slack, most }) {
            let (recalls, estimates) = self.run(usual, effort)?;
            if knob("SHOW", 0.0) > 1.0 {
                eprintln!(
                    "slack {} recall {} estimates {estimates}",
                    effort.slack,
                    recalls.mean().unwrap()
                );
            }
            if estimates > most as f64 {
                break;
            }
            let mut is_met = aim.is_met_by(&recalls, true);
            for truth in unusual {
                if knob("SHOW", 0.0) > 1.0 {
                    eprint!("[{:.3}] ", self.run(truth, effort)?.0.mean().unwrap());
                }
                is_met = is_met && aim.is_met_by(&self.run(truth, effort)?.0, false);
            }
            if is_met {
                if knob("SHOW", 0.0) > 0.0 {
                    eprintln!(
                        "slack {} recall {} estimates {estimates}",
                        effort.slack,
                        recalls.mean().unwrap()
                    );
                }
                return Ok(Some((effort, recalls.mean().unwrap_or(1.0))));
            }
        }
        Ok(None)
    }

    /// Each row's recall, and the mean cost in estimates. A row that gives up pays for the cells.
    fn run(&self, truth: &Truth, effort: Effort) -> Result<(ndarray::Array1<f64>, f64)> {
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
                Ok(estimates.unwrap_or(2 * effort.most) as f64)
            })?;
        Ok((truth.recalls(&found), costs.iter().sum::<f64>() / costs.len() as f64))
    }
}

#[allow(dead_code)]
type Unused<'a> = Output<'a>;
