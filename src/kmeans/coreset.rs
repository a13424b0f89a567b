//! Weighted samples that stand for a whole problem (Bachem, Lucic and Krause 2018).

use super::problem::Problem;
use crate::data::OwnedTable;
use crate::runtime::{Random, buffer};
use crate::{Context, Error, Result, Weights};

const PIECE_ROWS: usize = 4096;

impl Problem<'_> {
    /// `size` of the rows of positive weight, each as likely as any other.
    pub fn uniform_sample(
        &self,
        context: &Context,
        size: usize,
        random: &mut Random,
    ) -> Result<Coreset> {
        let counted = self.weights.positive(0..self.table.rows())?;
        let rows: Vec<u32> =
            random.subset(counted.len(), size).iter().map(|&pick| counted[pick as usize]).collect();
        self.sample(context, &rows, rows.iter().map(|&row| self.weights.of(row as usize)).collect())
    }

    /// About `size` rows, weighted to stand for all. A third are drawn evenly, a third by `share`,
    /// and a third by their weighted `distances`, so that small, far clusters are not missed.
    pub fn coreset(
        &self,
        context: &Context,
        size: usize,
        distances: &[f64],
        share: impl Fn(usize) -> f64 + Sync,
        random: &mut Random,
    ) -> Result<Coreset> {
        let error = self.weighted(distances).sum::<f64>();
        if !error.is_finite() {
            return Err(self.table.offending_row(context, "the distances"));
        }
        let counted = self.weights.positive(0..self.table.rows())?;
        let (even, per_error) = (1.0 / counted.len() as f64, 1.0 / error.max(f64::MIN_POSITIVE));
        let (mut rows, mut weights) = (Vec::new(), Vec::new());
        let chance = |&row: &u32| {
            let (row, weight) = (row as usize, self.weights.of(row as usize));
            size as f64 / 3.0 * (even + share(row) + weight * distances[row] * per_error)
        };
        let chances = context
            .map(counted.chunks(PIECE_ROWS), |rows| buffer::collect(rows.iter().map(chance)))?;
        for (counted, chances) in counted.chunks(PIECE_ROWS).zip(chances) {
            for (&row, chance) in counted.iter().zip(chances) {
                if random.uniform() < chance {
                    rows.push(row);
                    weights.push(self.weights.of(row as usize) / chance.min(1.0));
                }
            }
        }
        self.sample(context, &rows, weights)
    }

    pub fn sample(&self, context: &Context, rows: &[u32], weights: Vec<f64>) -> Result<Coreset> {
        let gathered = self.table.gather(context, rows)?;
        // An error must name the row of the whole table, not of the sample.
        match gathered.table().check_finite(context) {
            Err(Error::NotFinite { .. }) => Err(self.table.offending_row(context, "the distances")),
            outcome => outcome.map(|()| Coreset { rows: rows.to_vec(), gathered, weights }),
        }
    }
}

/// Weighted rows copied out of a [`Problem`].
pub struct Coreset {
    pub rows: Vec<u32>,
    gathered: OwnedTable,
    weights: Vec<f64>,
}

impl Coreset {
    pub fn problem(&self, context: &Context, whole: &Problem) -> Problem<'_> {
        let weights = Weights::trusted(&self.weights);
        Problem::in_frame(
            context,
            self.gathered.table(),
            weights,
            whole.metric,
            whole.frame.clone(),
        )
    }
}
