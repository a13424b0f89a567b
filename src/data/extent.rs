//! How far a table's rows lie from their middle: the usual ones, and the farthest.

use super::frame::{Frame, unit_of};
use super::table::Table;
use super::weights::Weights;
use crate::Result;
use crate::error::ensure;
use crate::runtime::{Context, buffer};

const SAMPLE_ROWS: usize = 1000;

pub struct Extent {
    frame: Frame,
    usual: f64,
    farthest: f64,
    farthest_row: usize,
}

impl Extent {
    /// Also checks that every value is finite.
    pub fn of(context: &Context, table: &Table) -> Result<Self> {
        let frame = Frame::sampled(context, table, Weights::default())?;
        let origin = frame.origin();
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
        let (farthest_row, farthest) = reaches
            .iter()
            .copied()
            .enumerate()
            .max_by(|a, b| a.1.total_cmp(&b.1))
            .unwrap_or((0, 0.0));
        let mut sample = buffer::collect(
            reaches
                .into_iter()
                .step_by(table.rows() / SAMPLE_ROWS + 1)
                .filter(|&reach| reach > 0.0),
        )?;
        sample.sort_unstable_by(f64::total_cmp);
        let usual = sample.get(sample.len().saturating_sub(1) / 2).copied().unwrap_or(farthest);
        Ok(Self { frame, usual, farthest, farthest_row })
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

    /// A uniform frame in which the farthest row is about `distance`, a power of two, out.
    pub fn enclosing(&self, distance: f64) -> Result<Frame> {
        self.frame.rescaled(unit_of(self.farthest) * distance)
    }

    /// A uniform frame in which the usual row is about one out.
    pub fn usual(&self) -> Result<Frame> {
        self.frame.rescaled(unit_of(self.usual))
    }
}
