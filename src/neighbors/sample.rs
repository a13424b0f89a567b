//! A few rows whose true neighbours are known, and what a search must do to find those.

use ndarray::Array1;

use super::batch::brute_force;
use super::cells::{InvertedFile, Reach};
use super::graph::{Neighbours, Output};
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

/// What is kept of a sample, to try another search on.
pub struct Truth {
    pub rows: Vec<u32>,
    /// The distance to each row's last true neighbour.
    lasts: Vec<f32>,
    /// What the search of the cells finds.
    pub searched: Neighbours,
}

impl Truth {
    /// Each row's recall. A row that ties with the last true neighbour is as good as it.
    pub fn recalls(&self, found: &Neighbours) -> Array1<f64> {
        let rows = found.distances.rows().into_iter().zip(&self.lasts);
        Array1::from_iter(rows.map(|(found, last)| {
            found.iter().filter(|&&found| found <= last * (1.0 + 1e-5)).count() as f64
                / found.len() as f64
        }))
    }

    pub fn copy_searched(&self, at: usize, output: &mut Output) {
        output.indices.copy_from_slice(buffer::row(&self.searched.indices, at));
        output.distances.copy_from_slice(buffer::row(&self.searched.distances, at));
    }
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

    pub fn searched(&self, file: &InvertedFile, reach: Reach) -> Result<Truth> {
        let searched = file.search(self.request, reach, self.rows, |at| at)?;
        Ok(Truth { rows: self.rows.to_vec(), lasts: self.truth.lasts().to_vec(), searched })
    }

    /// The fewest probes that find each of these shares of the true neighbours.
    pub fn probes_for(&self, file: &InvertedFile, recalls: [f64; 2]) -> Result<[usize; 2]> {
        let ranks = file.map_rows(self.request, self.rows, PIECE_ROWS, |at, cells| {
            let mut ranks = buffer::zeros::<f32>(file.cells.count())?;
            for (rank, &cell) in cells.nearest(ranks.len()).iter().enumerate() {
                ranks[cell as usize] = rank as f32;
            }
            Ok(self.of_true_cells(file, at, &ranks))
        })?;
        Ok(recalls.map(|recall| least_limit(&ranks, recall, 0.0) as usize + 1))
    }

    pub fn cosines(&self, file: &InvertedFile, probes: usize) -> Result<Cosines> {
        let reach = Reach { probes, cosine: -1.0 };
        let found = file.search(self.request, reach, self.rows, |at| at)?;
        let rows = file.map_rows(self.request, self.rows, PIECE_ROWS, |at, cells| {
            let radius = self.request.measure.metric.length_of(found.lasts()[at]);
            let shells = file.cells.shells.iter().enumerate();
            let cosines =
                shells.map(|(at, shell)| shell.cosine_to_reach(cells.distance(at), radius));
            let mut cosines = buffer::collect(cosines)?;
            cells.nearest(probes).iter().for_each(|&cell| cosines[cell as usize] = -1.0);
            let mut costs = Array1::<f64>::zeros(COSINE_STEPS + 1);
            for (cell, cosine) in cosines.iter().enumerate() {
                costs[(cosine * COSINE_STEPS as f32).ceil() as usize] +=
                    file.cells.lists.size(cell);
            }
            costs[0] += file.cells.count() as f64;
            Ok((self.of_true_cells(file, at, &cosines), costs))
        })?;
        let costs = rows.iter().fold(Array1::zeros(COSINE_STEPS + 1), |sum, row| sum + &row.1);
        let costs = costs / rows.len() as f64;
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

    /// The distances that a row takes, on average, at this cosine.
    pub fn cost(&self, cosine: f32) -> f64 {
        self.costs.iter().take((cosine * COSINE_STEPS as f32).round() as usize + 1).sum()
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

/// The mean, less so many standard errors.
pub fn mean_less(values: &Array1<f64>, margin: f64) -> f64 {
    let count = values.len() as f64;
    values.sum() / count - margin * values.std(0.0) / count.sqrt()
}

/// The least limit that the share `recall` of a row's values are within, on average and by `margin`
/// standard errors.
fn least_limit(rows: &[Vec<f32>], recall: f64, margin: f64) -> f32 {
    let is_enough = |limit: f32| {
        let share =
            |row: &Vec<f32>| row.iter().filter(|&&x| x <= limit).count() as f64 / row.len() as f64;
        mean_less(&Array1::from_iter(rows.iter().map(share)), margin) >= recall
    };
    let mut limits = rows.concat();
    limits.sort_unstable_by(f32::total_cmp);
    limits[limits.partition_point(|&limit| !is_enough(limit)).min(limits.len() - 1)]
}
