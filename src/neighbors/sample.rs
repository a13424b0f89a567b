//! A few rows whose true neighbours are known, and what a search must do to find those.

use ndarray::Array1;

use super::cells::InvertedFile;
use super::exact::brute_force;
use super::graph::Neighbours;
use super::measure::Measure;
use super::queries::Queries;
use super::ranking::RankedCells;
use crate::runtime::buffer;
use crate::{Context, Result};

const PIECE_ROWS: usize = 24;
/// The costs of searching on are tallied for so many cosines from zero to one.
const COSINE_STEPS: usize = 32;

pub struct Sample<'a> {
    context: &'a Context,
    measure: &'a Measure<'a>,
    queries: &'a Queries<'a>,
    rows: &'a [u32],
    pub truth: Neighbours,
}

impl<'a> Sample<'a> {
    pub fn new(
        context: &'a Context,
        file: &InvertedFile,
        (measure, queries): (&'a Measure, &'a Queries),
        rows: &'a [u32],
    ) -> Result<Self> {
        let truth = brute_force(context, measure, (&file.packs, file.kernel), queries, rows)?;
        Ok(Self { context, measure, queries, rows, truth })
    }

    pub fn search(&self, file: &InvertedFile) -> Result<Neighbours> {
        file.search(self.context, (self.measure, self.queries), self.rows, |at| at)
    }

    /// A row that ties with the last true neighbour is as good as it.
    pub fn recall(&self, found: &Neighbours) -> f64 {
        let rows = found.distances.rows().into_iter().zip(self.truth.distances.rows());
        let hits = rows.map(|(found, truth)| {
            let limit = truth[truth.len() - 1] * (1.0 + 1e-5);
            found.iter().filter(|&&found| found <= limit).count()
        });
        hits.sum::<usize>() as f64 / self.truth.indices.len() as f64
    }

    /// The fewest probes that find this share of the true neighbours.
    pub fn probes_for(&self, file: &InvertedFile, recall: f64) -> Result<usize> {
        let count = file.cells.count();
        let ranks = self.map_rows(file, |at, cells| {
            let mut ranks = buffer::zeros::<f32>(count)?;
            (0..)
                .zip(cells.nearest(count))
                .for_each(|(rank, &cell)| ranks[cell as usize] = rank as f32);
            Ok(self.true_cells(file, at).map(|cell| ranks[cell]).collect())
        })?;
        Ok(least_limit(&ranks, (recall, 0.0)) as usize + 1)
    }

    /// The least cosine that meets the aim of [`least_limit`], after the probes have `found` these.
    pub fn cosine_for(
        &self,
        file: &InvertedFile,
        found: &Neighbours,
        aim: (f64, f64),
    ) -> Result<f32> {
        let cosines = self.map_rows(file, |at, cells| {
            let cosines = self.cosines(file, found, at, cells)?;
            Ok(self.true_cells(file, at).map(|cell| cosines[cell]).collect())
        })?;
        Ok(least_limit(&cosines, aim))
    }

    /// The greatest cosine at which searching on adds no more than this share to the distances taken.
    pub fn cosine_that_costs(
        &self,
        file: &InvertedFile,
        found: &Neighbours,
        share: f64,
    ) -> Result<f32> {
        // The rows that the probes meet come first, and then those that each step adds.
        let tallies = self.map_rows(file, |at, cells| {
            let mut tally = Array1::<f64>::zeros(COSINE_STEPS + 1);
            for (cell, cosine) in self.cosines(file, found, at, cells)?.into_iter().enumerate() {
                tally[(cosine * COSINE_STEPS as f32).ceil() as usize] +=
                    file.cells.list(cell).len() as f64;
            }
            tally[0] += file.cells.count() as f64;
            Ok(tally)
        })?;
        let total =
            tallies.iter().fold(Array1::<f64>::zeros(COSINE_STEPS + 1), |sum, tally| sum + tally);
        let mut left = share * total[0];
        let affordable = (1..COSINE_STEPS).take_while(|&step| {
            left -= total[step];
            left >= 0.0
        });
        Ok(affordable.count() as f32 / COSINE_STEPS as f32)
    }

    /// The cosine at which row `at` would search on in each cell, or minus one for those probed.
    fn cosines(
        &self,
        file: &InvertedFile,
        found: &Neighbours,
        at: usize,
        cells: &mut RankedCells,
    ) -> Result<Vec<f32>> {
        let (metric, last) = (self.measure.metric, found.distances[(at, self.queries.count - 1)]);
        let (radius, shells) =
            (metric.length(metric.score(last)), file.cells.shells.iter().enumerate());
        let mut cosines = buffer::collect(
            shells.map(|(cell, shell)| shell.cosine_to_reach(cells.distance(cell), radius)),
        )?;
        cells.nearest(file.probes).iter().for_each(|&cell| cosines[cell as usize] = -1.0);
        Ok(cosines)
    }

    fn true_cells(&self, file: &InvertedFile, at: usize) -> impl Iterator<Item = usize> {
        self.truth.indices.row(at).into_iter().map(|&row| file.cells.labels[row as usize] as usize)
    }

    /// Calls `each` with every row's place in the sample, and its view of the cells.
    fn map_rows<O: Send>(
        &self,
        file: &InvertedFile,
        each: impl Fn(usize, &mut RankedCells) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        let pieces = self.context.map_with(
            (0..).step_by(PIECE_ROWS).zip(self.rows.chunks(PIECE_ROWS)),
            || file.scratch(self.measure, self.queries, PIECE_ROWS),
            |(batch, ranking), (first, rows)| {
                let mut outputs = Vec::new();
                batch.begin(rows);
                ranking.for_each(batch, |position, cells| {
                    outputs.push(each(first + position, cells));
                    0
                });
                Ok(outputs)
            },
        )?;
        pieces.into_iter().flatten().collect()
    }
}

/// The least limit that the share `recall` of a row's values are within, on average and by `margin`
/// standard errors.
fn least_limit(rows: &[Vec<f32>], (recall, margin): (f64, f64)) -> f32 {
    let is_enough = |limit: f32| {
        let share =
            |row: &Vec<f32>| row.iter().filter(|&&x| x <= limit).count() as f64 / row.len() as f64;
        let shares = Array1::from_iter(rows.iter().map(share));
        shares.sum() / rows.len() as f64 - margin * shares.std(0.0) / (rows.len() as f64).sqrt()
            >= recall
    };
    let mut limits = rows.concat();
    limits.sort_unstable_by(f32::total_cmp);
    limits[limits.partition_point(|&limit| !is_enough(limit)).min(limits.len() - 1)]
}
