//! How far a table's rows lie from their median: the typical row, and the farthest.

use super::frame::{Frame, unit_of};
use super::table::Table;
use super::weights::Weights;
use crate::error::ensure;
use crate::runtime::buffer;
use crate::{Context, Result};

const SAMPLE_ROWS: usize = 1000;

pub struct Extent {
    origin: Vec<f64>,
    usual: f64,
    farthest: f64,
    farthest_row: usize,
}

impl Extent {
    /// Also checks that every value is finite.
    pub fn of(context: &Context, table: &Table) -> Result<Self> {
        let origin = buffer::to_vec(Frame::sampled(context, table, Weights::default())?.origin())?;
        let reaches = table.measure_rows(
            context,
            #[inline(always)]
            |_, row| {
                let mut reach = 0.0;
                row.for_each_stored(|column, value| reach += (value - origin[column]).abs());
                reach
            },
        )?;
        if reaches.iter().any(|reach| !reach.is_finite()) {
            return Err(table.offending_row(context, "the distances"));
        }
        Ok(Self { origin, ..Self::of_reaches(&reaches) })
    }

    /// From each row's finite distance to an origin that the caller keeps, so it gives no frames.
    pub fn of_reaches(reaches: &[f64]) -> Self {
        let farthest = reaches.iter().copied().enumerate().max_by(|a, b| a.1.total_cmp(&b.1));
        let (farthest_row, farthest) = farthest.unwrap_or((0, 0.0));
        let sample = reaches.iter().copied().step_by(reaches.len() / SAMPLE_ROWS + 1);
        let mut sample: Vec<f64> = sample.filter(|&reach| reach > 0.0).collect();
        sample.sort_unstable_by(f64::total_cmp);
        let usual = sample.get(sample.len().saturating_sub(1) / 2).copied().unwrap_or(farthest);
        Self { origin: Vec::new(), usual, farthest, farthest_row }
    }

    /// Whether float32 squares can hold both the farthest row's distances and the usual rows'.
    pub fn suits_single(&self) -> bool {
        self.farthest <= 1e10 * self.usual
    }

    /// Fails if the farthest row is over `ratio` times as far out as the usual one.
    pub fn within(self, ratio: f64) -> Result<Self> {
        ensure!(
            self.farthest <= ratio * self.usual,
            "row {} of X is an outlier over {ratio:e} times as far out as the rest, which leaves \
             their distances no digits; if it holds a fill value, drop or replace it",
            self.farthest_row
        );
        Ok(self)
    }

    /// The power of two that brings the farthest row to a distance of about one.
    pub fn unit(&self) -> f64 {
        unit_of(self.farthest)
    }

    /// A uniform frame that puts the farthest row at about `distance`, a power of two.
    pub fn enclosing(&self, distance: f64) -> Result<Frame> {
        Frame::uniform(buffer::to_vec(&self.origin)?, self.unit() * distance)
    }

    /// A uniform frame that puts the typical row at a distance of about one.
    pub fn usual(&self) -> Result<Frame> {
        Frame::uniform(buffer::to_vec(&self.origin)?, unit_of(self.usual))
    }
}
