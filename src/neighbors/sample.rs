//! A few rows whose true neighbours are known, and what a search must do to find those.

use ndarray::Array1;

use super::batch::brute_force;
use super::cells::InvertedFile;
use super::graph::Neighbours;
use super::queries::Request;
use crate::Result;
use crate::runtime::buffer;

const PIECE_ROWS: usize = 24;
/// The costs of searching on are tallied for so many cosines from zero to one.
const COSINE_STEPS: usize = 32;

pub struct Sample<'a> {
    request: Request<'a>,
    rows: &'a [u32],
    pub truth: Neighbours,
}

/// What searching on would find and cost at each cosine, once a sample's rows have probed.
pub struct Cosines {
    /// For each row, the cosine at which it reaches each true neighbour; minus one if it has.
    needed: Vec<Vec<f32>>,
    /// The distances that the probes take, and then those that each step of the cosine adds.
    costs: Array1<f64>,
}

impl<'a> Sample<'a> {
    pub fn new(request: Request<'a>, file: &InvertedFile, rows: &'a [u32]) -> Result<Self> {
        Ok(Self { request, rows, truth: brute_force(request, &file.packs, file.kernel, rows)? })
    }

    /// The recall of a search. A row that ties with the last true neighbour is as good as it.
    pub fn recall(&self, file: &InvertedFile) -> Result<f64> {
        let found = file.search(self.request, self.rows, |at| at)?.distances;
        let hits = found.rows().into_iter().zip(self.truth.lasts()).map(|(found, last)| {
            found.iter().filter(|&&found| found <= last * (1.0 + 1e-5)).count()
        });
        Ok(hits.sum::<usize>() as f64 / found.len() as f64)
    }

    /// The fewest probes that find this share of the true neighbours.
    pub fn probes_for(&self, file: &InvertedFile, recall: f64) -> Result<usize> {
        let ranks = file.map_rows(self.request, self.rows, PIECE_ROWS, |at, cells| {
            let mut ranks = buffer::zeros::<f32>(file.cells.count())?;
            for (rank, &cell) in cells.nearest(ranks.len()).iter().enumerate() {
                ranks[cell as usize] = rank as f32;
            }
            Ok(self.of_true_cells(file, at, &ranks))
        })?;
        Ok(least_limit(&ranks, recall, 0.0) as usize + 1)
    }

    pub fn cosines(&self, file: &InvertedFile) -> Result<Cosines> {
        let found = file.search(self.request, self.rows, |at| at)?;
        let rows = file.map_rows(self.request, self.rows, PIECE_ROWS, |at, cells| {
            let radius = self.request.measure.metric.length_of(found.lasts()[at]);
            let shells = file.cells.shells.iter().enumerate();
            let cosines =
                shells.map(|(at, shell)| shell.cosine_to_reach(cells.distance(at), radius));
            let mut cosines = buffer::collect(cosines)?;
            cells.nearest(file.probes).iter().for_each(|&cell| cosines[cell as usize] = -1.0);
            let mut costs = Array1::<f64>::zeros(COSINE_STEPS + 1);
            for (cell, cosine) in cosines.iter().enumerate() {
                costs[(cosine * COSINE_STEPS as f32).ceil() as usize] +=
                    file.cells.lists.size(cell);
            }
            costs[0] += file.cells.count() as f64;
            Ok((self.of_true_cells(file, at, &cosines), costs))
        })?;
        let costs = rows.iter().fold(Array1::zeros(COSINE_STEPS + 1), |sum, row| sum + &row.1);
        Ok(Cosines { needed: rows.into_iter().map(|row| row.0).collect(), costs })
    }

    /// The values, given for each cell, of the cells that hold the true neighbours of row `at`.
    fn of_true_cells(&self, file: &InvertedFile, at: usize, values: &[f32]) -> Vec<f32> {
        let value = |&row: &u32| values[file.cells.labels[row as usize] as usize];
        self.truth.indices.row(at).iter().map(value).collect()
    }
}

impl Cosines {
    /// The least cosine that gives this recall, by `margin` standard errors.
    pub fn least_for(&self, recall: f64, margin: f64) -> f32 {
        least_limit(&self.needed, recall, margin)
    }

    /// The greatest cosine at which searching on adds no more than this share to the distances
    /// taken.
    pub fn greatest_that_costs(&self, share: f64) -> f32 {
        let mut left = share * self.costs[0];
        let affordable = (1..COSINE_STEPS).take_while(|&step| {
            left -= self.costs[step];
            left >= 0.0
        });
        affordable.count() as f32 / COSINE_STEPS as f32
    }
}

/// The least limit that the share `recall` of a row's values are within, on average and by `margin`
/// standard errors.
fn least_limit(rows: &[Vec<f32>], recall: f64, margin: f64) -> f32 {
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
