//! One batch's step.

use ndarray::Array2;

use crate::Result;
use crate::kmeans::options::Metric;
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Sums;
use crate::runtime::{Random, buffer};
use crate::search::Centres;
use crate::simd::scaled_gap;

/// All that one batch hands on to the next.
#[derive(Debug, Clone)]
pub struct State {
    /// Running means. Under cosine they are shorter than one, and only their directions label rows.
    pub centres: Array2<f64>,
    /// The weight that each centre has won.
    pub counts: Vec<f64>,
    pub rows_since_reassignment: usize,
}

/// What a step saw, in the frame's units.
pub(super) struct Step {
    pub mean_error: f64,
    pub sums: Sums,
    pub shift: f64,
}

impl State {
    pub(super) fn step(
        &mut self,
        batch: &Problem,
        ratio: f64,
        random: &mut Random,
    ) -> Result<Step> {
        let (clusters, columns) = self.centres.dim();
        let before = match batch.metric {
            Metric::Euclidean => Centres::new(batch, std::mem::take(&mut self.centres))?,
            Metric::Cosine => batch.centres(buffer::copy(self.centres.view())?)?,
        };
        let sums = Sums::of(batch, &batch.labels(&before)?, clusters)?;
        let error: f64 = sums.errors(batch, &before.exact)?.iter().sum();
        if batch.metric == Metric::Euclidean {
            self.centres = before.exact;
        }
        let (mut mean, mut shift) = (buffer::zeros(columns)?, 0.0);
        let centres = buffer::flat_mut(&mut self.centres).chunks_exact_mut(columns);
        for (label, centre) in centres.enumerate() {
            let won = sums.tallies[label].weight;
            if won > 0.0 {
                self.counts[label] += won;
                sums.mean(batch, label, &mut mean);
                let rate = won / self.counts[label];
                shift += rate * rate * scaled_gap(centre, &mean, batch.frame.scale());
                centre.iter_mut().zip(&mean).for_each(|(at, mean)| *at += rate * (mean - *at));
            }
        }
        self.rows_since_reassignment = self.rows_since_reassignment.saturating_add(batch.rows());
        if self.rows_since_reassignment >= 10 * clusters {
            self.rows_since_reassignment = 0;
            shift += self.reassign(batch, ratio, random)?;
        }
        Ok(Step { mean_error: error / batch.total_weight(), sums, shift })
    }

    /// Moves the centres that have won too little to random rows. Returns the squared shift.
    fn reassign(&mut self, batch: &Problem, ratio: f64, random: &mut Random) -> Result<f64> {
        let threshold = ratio * self.counts.iter().copied().fold(0.0, f64::max);
        let starved = (0..self.counts.len()).filter(|&label| self.counts[label] < threshold);
        let (starved, rows) = (buffer::collect(starved)?, batch.counted_rows()?);
        let mut picks = random.subset(rows.len(), starved.len().min(rows.len() / 2))?;
        picks.iter_mut().for_each(|pick| *pick = rows[*pick as usize]);
        let points = batch.table.read(&picks)?;
        // A moved centre takes the least count of those that stay, or it would move again at once.
        let staying = self.counts.iter().copied().filter(|&count| count >= threshold);
        let least = staying.reduce(f64::min).unwrap_or(0.0);
        let mut shift = 0.0;
        for (&label, point) in starved.iter().zip(points.rows()) {
            shift += ((&point - &self.centres.row(label)) * batch.frame.scale()).pow2().sum();
            self.centres.row_mut(label).assign(&point);
            self.counts[label] = least;
        }
        Ok(shift)
    }
}
