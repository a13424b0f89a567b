//! Sparse rows against centres that are stored column by column.

use super::centres::Centres;
use super::kernels::{Found, Nearest, Rounding};
use super::source::Source;
use super::tie_break::TieBreaker;
use crate::Result;
use crate::runtime::{Aligned, buffer, spans};
use crate::simd::{Isa, lane_count, least_two, with_simd};

pub struct ByColumn {
    values: Aligned<f32>,
    /// Squared lengths, padded with infinity to a whole number of pairs of vectors.
    norms: Vec<f32>,
}

/// Columns transposed by one piece.
const PIECE_COLUMNS: usize = 1024;

impl ByColumn {
    /// Returns `None` if a centre is too far out for float32.
    pub fn new(source: &Source, centres: &Centres) -> Result<Option<Self>> {
        let mut norms = buffer::collect(centres.lengths.iter().map(|&length| length as f32))?;
        if !norms.iter().all(|&norm| norm < Rounding::LARGEST_NORM) {
            return Ok(None);
        }
        let (scale, columns) = (source.frame.scale(), centres.exact.ncols());
        let width = norms.len().next_multiple_of(2 * lane_count::<f32>());
        norms.resize(width, f32::INFINITY);
        let mut values = Aligned::zeros(columns.saturating_mul(width))?;
        let pieces = spans(columns, PIECE_COLUMNS).zip(values.chunks_mut(PIECE_COLUMNS * width));
        source.context.for_each(pieces, |(band, out)| {
            for (span, out) in spans(band.len(), 32).zip(out.chunks_mut(32 * width)) {
                for label in 0..centres.count() {
                    let values = &centres.centre(label)[band.start..][span.clone()];
                    let columns = out.chunks_exact_mut(width).zip(values);
                    columns.for_each(|(out, value)| out[label] = (value * scale) as f32);
                }
            }
            Ok(())
        })?;
        Ok(Some(Self { values, norms }))
    }
}

/// One thread's buffer.
pub struct SparseScorer<'a> {
    tie_breaker: TieBreaker<'a>,
    centres: &'a ByColumn,
    squares: Aligned<f32>,
}

impl<'a> SparseScorer<'a> {
    pub fn new(tie_breaker: TieBreaker<'a>, centres: &'a ByColumn) -> Result<Self> {
        Ok(Self { tie_breaker, centres, squares: Aligned::zeros(centres.norms.len())? })
    }

    /// Works out the row's squared distances. Returns their rounding and its squared length,
    /// unless float32 cannot be trusted with it.
    #[inline(always)]
    fn score<S: Isa>(&mut self, simd: S, index: u32) -> Option<(Rounding, f32)> {
        let (source, squares, mut norm, mut terms) =
            (self.tie_breaker.source, &mut self.squares[..], 0.0, 0);
        source.table.visit(
            &[index][..],
            #[inline(always)]
            |_, row| {
                let length = row.squared_length(row.factor * source.frame.scale()) as f32;
                (norm, terms) = (if row.factor == 0.0 { f32::NAN } else { length }, row.stored());
                row.times(simd, &self.centres.values, source.frame.scale(), squares);
            },
        );
        for (square, length) in squares.iter_mut().zip(&self.centres.norms) {
            *square = norm + length - 2.0 * *square;
        }
        let rounding = Rounding::of(terms);
        (rounding.is_usable() && norm < Rounding::LARGEST_NORM).then_some((rounding, norm))
    }

    pub fn nearest(&mut self, rows: &[u32], found: &mut Found) -> Result<()> {
        with_simd!(|simd| {
            for (at, &row) in rows.iter().enumerate() {
                let Some((rounding, norm)) = self.score(simd, row) else {
                    found.set(at, self.tie_breaker.among_all(row)?);
                    continue;
                };
                let (label, first, second) = least_two(simd, &self.squares);
                let high = rounding.interval(first, norm).1;
                let low = rounding.interval(second, norm).0;
                let is_open =
                    |&label: &usize| rounding.interval(self.squares[label], norm).0 <= high;
                let mut open = (0..self.tie_breaker.centres.count()).filter(is_open);
                let nearest = match high < low {
                    true => Nearest { label: label as u32, upper: high.sqrt(), lower: low.sqrt() },
                    false => self.tie_breaker.among(row, &mut open, high.sqrt())?,
                };
                found.set(at, nearest);
            }
            Ok(())
        })
    }

    /// Writes a lower bound on each row's squared distance to every centre.
    pub fn lows(&mut self, rows: &[u32], out: &mut [f32]) {
        let count = self.tie_breaker.centres.count();
        with_simd!(|simd| for (&row, out) in rows.iter().zip(out.chunks_exact_mut(count)) {
            let bound = self.score(simd, row);
            for (out, &square) in out.iter_mut().zip(&self.squares[..]) {
                *out = bound.map_or(0.0, |(rounding, norm)| rounding.interval(square, norm).0);
            }
        })
    }
}
