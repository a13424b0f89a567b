//! Builds an inverted file, and reads off a sample how many cells a query must probe.
//!
//! Data without clusters then get the same recall as data with them, and only take longer.

use super::batch::Batch;
use super::cells::{Cells, InvertedFile, Layout};
use super::exact::brute_force;
use super::graph::Neighbours;
use super::measure::{Measure, Metric};
use super::queries::Queries;
use crate::distance::{MOST_ROWS, Quantised};
use crate::runtime::Random;
use crate::simd::IntegerKernel;
use crate::tuning::Tuning;
use crate::{Context, Result, Table};

/// The sample's recall must be this many standard errors above what is asked.
const MARGIN: f64 = 2.0;
/// Eight bits serve if the estimates of nine rows in ten err by no more than this share of the
/// squared distance to their last neighbour.
const ROUGHEST: f32 = 0.01;
/// One in so many of the sample's rows is tried for that.
const TRIAL_EVERY: usize = 16;
const PIECE_ROWS: usize = 24;

/// What an approximate search is to find.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Aim {
    /// For each row.
    pub neighbours: usize,
    /// The share of those that must be true ones. `None` gives the cells and probes of release
    /// 0.1.0, which a map that it stopped needs to go on.
    pub recall: Option<f64>,
    pub seed: u64,
}

impl Aim {
    fn layout(self, table: &Table) -> Layout {
        let (rows, seed) = (table.rows(), self.seed);
        if self.recall.is_none() {
            let cells = (rows / (rows.isqrt() * 2 / 3).max(96)).max(1);
            return Layout { cells, steps: 6, sample: 64, ordered: false, seed };
        }
        // Long rows have their neighbours in many directions, which finer cells follow better.
        let fineness = (table.columns() as f64 / 32.0).sqrt().clamp(1.5, 4.0);
        let growth = (rows as f64 / 1e5).powf(0.25).max(1.0);
        let cells = (((rows as f64).sqrt() * fineness * growth) as usize).min(rows / 64).max(1);
        Layout { cells, steps: 3, sample: 32, ordered: true, seed }
    }
}

/// Returns the file, and the recall that the sample showed.
pub fn calibrated(
    context: &Context,
    measure: &Measure,
    queries: &Queries,
    aim: Aim,
) -> Result<(InvertedFile, f64)> {
    let rows = measure.table.rows();
    let sample =
        Random::new(aim.seed).subset(rows, aim.recall.map_or(384, |_| MOST_ROWS).min(rows));
    let cells = Cells::new(context, measure, aim.layout(&measure.table))?;
    let mut file =
        InvertedFile::new(context, measure, cells, kernel_for(&context.tuning, measure, aim))?;
    let truth = |file: &InvertedFile, sample: &[u32]| {
        brute_force(context, measure, (&file.packs, file.kernel), queries, sample)
    };
    if file.kernel.is_some() {
        let trial: Vec<u32> = sample.iter().copied().step_by(TRIAL_EVERY).collect();
        let mut batch = Batch::new(measure, queries, trial.len(), file.kernel)?;
        batch.begin(&trial);
        if !tells_apart(&batch, measure.metric, &truth(&file, &trial)?) {
            file = file.in_float32(context, measure)?;
        }
    }
    loop {
        let truth = truth(&file, &sample)?;
        file.probes = probes_for(context, &file, (measure, queries), &sample, &truth, aim)?;
        let recall = recall(&file.search(context, (measure, queries), &sample, |at| at)?, &truth);
        if file.kernel.is_none() || Some(recall) >= aim.recall {
            return Ok((file, recall));
        }
        file = file.in_float32(context, measure)?;
    }
}

fn kernel_for(tuning: &Tuning, measure: &Measure, aim: Aim) -> Option<IntegerKernel> {
    let widths = tuning.estimated_least_columns..=Quantised::MOST_COLUMNS;
    aim.recall.and(IntegerKernel::quickest()).filter(|_| {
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

/// How many cells the sample's rows must probe to find enough of their true neighbours.
fn probes_for(
    context: &Context,
    file: &InvertedFile,
    (measure, queries): (&Measure, &Queries),
    sample: &[u32],
    truth: &Neighbours,
    aim: Aim,
) -> Result<usize> {
    let count = file.cells.count();
    // For each of the sample's rows, the ranks of the cells that hold its true neighbours.
    let pieces = context.map_with(
        (0..).step_by(PIECE_ROWS).zip(sample.chunks(PIECE_ROWS)),
        || Ok((file.scratch(measure, queries, PIECE_ROWS)?, vec![0; count])),
        |((batch, ranking), ranks), (first, rows)| {
            let mut held = Vec::new();
            batch.begin(rows);
            ranking.for_each(batch, |position, cells| {
                cells
                    .nearest(count)
                    .iter()
                    .zip(0..)
                    .for_each(|(&cell, rank)| ranks[cell as usize] = rank);
                let rank = |&row: &u32| ranks[file.cells.labels[row as usize] as usize];
                held.push(truth.indices.row(first + position).map(rank));
            });
            Ok(held)
        },
    )?;
    // For each rank, the sample's rows that have a true neighbour there.
    let mut finders = vec![Vec::new(); count];
    for (position, ranks) in pieces.iter().flatten().enumerate() {
        ranks.iter().for_each(|&rank: &usize| finders[rank].push(position));
    }
    let (mut found, size) = (vec![0.0; sample.len()], sample.len() as f64);
    let mut is_enough = |finders: &Vec<usize>| {
        finders.iter().for_each(|&position| found[position] += 1.0);
        let mean = found.iter().sum::<f64>() / size;
        let error = found.iter().map(|found| (found - mean).powi(2)).sum::<f64>().sqrt() / size;
        let (recall, margin) = aim.recall.map_or((0.99, 0.0), |recall| (recall, MARGIN));
        mean - margin * error >= recall * queries.count as f64
    };
    Ok(finders.iter().position(&mut is_enough).map_or(count, |rank| rank + 1))
}

/// A row that ties with the last true neighbour is as good as it.
fn recall(found: &Neighbours, truth: &Neighbours) -> f64 {
    let hits =
        found.distances.rows().into_iter().zip(truth.distances.rows()).map(|(found, truth)| {
            let limit = truth[truth.len() - 1] * (1.0 + 1e-5);
            found.iter().filter(|&&found| found <= limit).count()
        });
    hits.sum::<usize>() as f64 / truth.indices.len() as f64
}
