//! A table as the matrix that a decomposition reads.

use std::ops::Range;

use crate::data::{Frame, each_row};
use crate::linalg::Streamed;
use crate::simd::{Isa, Lanes, lane_count, with_simd};
use crate::{Real, Table, Weights};

/// Up to this many columns, reading a row takes a good part of the time that its products do.
const SHORT_ROW: usize = 96;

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
        let values: &[P] = self.source(rows.clone());
        if let Some(frame) = self.frame.held_as()
            && !values.is_empty()
            && self.weights.are_uniform()
            && self.table.columns() >= lane_count::<P>()
        {
            return with_simd!(|simd| stage_flat(simd, values, frame, out, width));
        }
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

    fn source(&self, rows: Range<usize>) -> &[P] {
        let columns = self.table.columns();
        self.table
            .flat()
            .filter(|_| columns <= SHORT_ROW)
            .map_or(&[], |values| &values[rows.start * columns..rows.end * columns])
    }
}

/// For a short row, visiting it and finishing it value by value would take longer than the rest.
#[inline(always)]
fn stage_flat<S: Isa, P: Real>(
    simd: S,
    values: &[P],
    [origin, scales]: [&[P]; 2],
    out: &mut [P],
    width: usize,
) {
    let (lanes, columns) = (Lanes::<S, P>::COUNT, origin.len());
    for (row, out) in values.chunks_exact(columns).zip(out.chunks_exact_mut(width)) {
        out[width - 1] = P::one();
        let inputs =
            row.chunks_exact(lanes).zip(origin.chunks_exact(lanes).zip(scales.chunks_exact(lanes)));
        for ((value, (origin, scale)), out) in inputs.zip(out.chunks_exact_mut(lanes)) {
            ((Lanes::load(simd, value) - Lanes::load(simd, origin)) * Lanes::load(simd, scale))
                .store(out);
        }
        // The last vector overlaps the others.
        let last = columns - lanes;
        let gap = Lanes::load(simd, &row[last..]) - Lanes::load(simd, &origin[last..]);
        (gap * Lanes::load(simd, &scales[last..])).store(&mut out[last..]);
    }
}
