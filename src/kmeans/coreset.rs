//! Weighted samples that stand for a whole problem (Bachem, Lucic and Krause 2018).

use super::problem::Problem;
use crate::data::{Frame, OwnedTable};
use crate::runtime::{Random, buffer};
use crate::{Error, Result, Weights};

const PIECE_ROWS: usize = 4096;
/// The rows whose medians are the origin of a sample.
const ORIGIN_ROWS: usize = 9;

impl Problem<'_> {
    /// `size` of the rows of positive weight, each as likely as any other.
    pub fn uniform_sample(&self, size: usize, random: &mut Random) -> Result<Coreset> {
        let counted = self.counted_rows()?;
        let mut rows = random.subset(counted.len(), size)?;
        rows.iter_mut().for_each(|row| *row = counted[*row as usize]);
        self.sample(rows)
    }

    /// The listed rows, with their own weights.
    pub fn sample(&self, rows: Vec<u32>) -> Result<Coreset> {
        let weights = buffer::collect(rows.iter().map(|&row| self.weights.of(row as usize)))?;
        self.gather(rows, weights)
    }

    /// As [`sample`](Self::sample), for rows that are known to be finite.
    pub fn copied(&self, rows: &[u32]) -> Result<Coreset> {
        let weights = buffer::collect(rows.iter().map(|&row| self.weights.of(row as usize)))?;
        Ok(Coreset {
            rows: buffer::to_vec(rows)?,
            gathered: self.table.gather(self.context, rows)?,
            weights,
        })
    }

    /// About `size` rows, weighted to stand for all. A third are drawn evenly, a third by `share`,
    /// and a third by their weighted `distances`, so that small, far clusters are not missed.
    pub fn coreset(
        &self,
        size: usize,
        distances: &[f64],
        share: impl Fn(usize) -> f64 + Sync,
        random: &mut Random,
    ) -> Result<Coreset> {
        let error = self.total(distances);
        if !error.is_finite() {
            return Err(self.table.offending_row(self.context, "the distances"));
        }
        let counted = self.counted_rows()?;
        let (even, per_error) = (1.0 / counted.len() as f64, 1.0 / error.max(f64::MIN_POSITIVE));
        let pieces = counted.chunks(PIECE_ROWS).map(|rows| (rows, random.seed()));
        let drawn = self.context.map(pieces, |(rows, seed)| {
            let mut random = Random::new(seed);
            let draw = |&row: &u32| {
                let (at, weight) = (row as usize, self.weights.of(row as usize));
                let chance =
                    size as f64 / 3.0 * (even + share(at) + weight * distances[at] * per_error);
                (random.uniform() < chance).then(|| (row, weight / chance.min(1.0)))
            };
            Ok(Vec::from_iter(rows.iter().filter_map(draw)))
        })?;
        let count = drawn.iter().map(Vec::len).sum();
        let mut kept = (buffer::with_capacity(count)?, buffer::with_capacity(count)?);
        kept.extend(drawn.into_iter().flatten());
        self.gather(kept.0, kept.1)
    }

    fn gather(&self, rows: Vec<u32>, weights: Vec<f64>) -> Result<Coreset> {
        let gathered = self.table.gather(self.context, &rows)?;
        // An error must name the row of the whole table, not of the sample.
        match gathered.table().check_finite(self.context) {
            Err(Error::NotFinite { .. }) => {
                Err(self.table.offending_row(self.context, "the distances"))
            }
            outcome => outcome.map(|()| Coreset { rows, gathered, weights }),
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
    pub fn problem<'a>(&'a self, whole: &Problem<'a>) -> Problem<'a> {
        whole.with_rows(self.gathered.table(), Weights::trusted(&self.weights))
    }

    /// As [`problem`](Self::problem), about an origin among these rows. That keeps the kernels'
    /// bounds tight for rows that are close together.
    pub fn recentred<'a>(&'a self, whole: &Problem<'a>) -> Result<Problem<'a>> {
        let mut own = self.problem(whole);
        if !own.table.is_sparse() {
            let few =
                Vec::from_iter((0..own.rows() as u32).step_by(own.rows().div_ceil(ORIGIN_ROWS)));
            let frame =
                Frame::around(own.context, own.table.read(&few)?.view(), own.table.precision())?;
            own.source.frame = frame.rescaled(whole.frame.scale())?;
        }
        Ok(own)
    }
}
