//! A table as the matrix that a decomposition reads.

use std::ops::Range;

use crate::data::{Frame, each_row};
use crate::linalg::Streamed;
use crate::{Real, Table, Weights};

/// A table's rows in a frame, each times the root of its weight.
pub struct Centred<'a> {
    pub table: &'a Table<'a>,
    pub weights: Weights<'a>,
    pub frame: &'a Frame,
    /// Appends a column of ones, so that a scatter matrix also holds the sums.
    pub with_ones: bool,
}

impl<P: Real> Streamed<P> for Centred<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.table.rows(), self.table.columns() + usize::from(self.with_ones))
    }

    fn fill(&self, rows: Range<usize>, out: &mut [P]) {
        let width = Streamed::<P>::shape(self).1;
        each_row!(self.table, &rows, |position, row| {
            let out = &mut out[position * width..][..width];
            out[width - 1] = P::one();
            row.stage(self.frame, out);
            match self.weights.of(rows.start + position) {
                1.0 => {}
                0.0 => out.fill(P::zero()),
                weight => out.iter_mut().for_each(|value| *value *= P::of(weight.sqrt())),
            }
        });
    }
}
