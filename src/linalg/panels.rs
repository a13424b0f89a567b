//! A few vectors interleaved, so that a sparse product touches one cache line for each value.

use ndarray::{ArrayView2, ArrayViewMut2, Axis};

use crate::runtime::Aligned;
use crate::simd::{Isa, Lanes, with_simd};
use crate::{Context, Result};

pub const WIDTH: usize = 8;
/// Lines in one piece: they stay in the first-level cache while they are transposed.
const PIECE_LINES: usize = 256;

/// The same entry of each vector.
pub type Line = [f64; WIDTH];

/// A positive semi-definite operator `A` on panels.
pub trait PanelOperator: Sync {
    /// `out = a A of + b of + c out`, given `[a, b, c]`.
    fn apply(&self, context: &Context, of: &Panel, by: [f64; 3], out: &mut Panel) -> Result<()>;
}

pub struct Panel(Aligned<f64>);

impl Panel {
    pub fn zeros(size: usize) -> Result<Self> {
        Aligned::zeros(size * WIDTH).map(Self)
    }

    /// Takes at most [`WIDTH`] rows. Any other vectors become zero.
    pub fn load(&mut self, context: &Context, vectors: ArrayView2<f64>) -> Result<()> {
        let bands = vectors.axis_chunks_iter(Axis(1), PIECE_LINES);
        context.for_each(self.lines_mut().chunks_mut(PIECE_LINES).zip(bands), |(lines, band)| {
            lines.fill(Line::default());
            for (at, vector) in band.rows().into_iter().enumerate().take(WIDTH) {
                let entries = vector.to_slice().expect("row-major");
                lines.iter_mut().zip(entries).for_each(|(line, &entry)| line[at] = entry);
            }
            Ok(())
        })
    }

    /// Adds each of the first vectors to a row.
    pub fn add_to(&self, context: &Context, mut rows: ArrayViewMut2<f64>) -> Result<()> {
        let bands = rows.axis_chunks_iter_mut(Axis(1), PIECE_LINES);
        context.for_each(self.lines().chunks(PIECE_LINES).zip(bands), |(lines, mut band)| {
            for (at, row) in band.rows_mut().into_iter().enumerate().take(WIDTH) {
                let entries = row.into_slice().expect("row-major");
                entries.iter_mut().zip(lines).for_each(|(entry, line)| *entry += line[at]);
            }
            Ok(())
        })
    }

    /// For each vector `j`, the sum over `i` of `term(j, its entry i, beside[i])`.
    pub fn sums<B: Sync>(
        &self,
        context: &Context,
        beside: &[B],
        term: impl Fn(usize, f64, &B) -> f64 + Sync,
    ) -> Result<Line> {
        let pieces = self.lines().chunks(4 * PIECE_LINES).zip(beside.chunks(4 * PIECE_LINES));
        let totals = context.map(pieces, |(lines, beside)| {
            Ok(with_simd!(|_| {
                let mut totals = Line::default();
                for (line, beside) in lines.iter().zip(beside) {
                    (0..WIDTH).for_each(|at| totals[at] += term(at, line[at], beside));
                }
                totals
            }))
        })?;
        Ok(sum_lines(&totals))
    }

    #[inline(always)]
    pub fn lines(&self) -> &[Line] {
        self.0.as_chunks().0
    }

    #[inline(always)]
    pub fn lines_mut(&mut self) -> &mut [Line] {
        self.0.as_chunks_mut().0
    }
}

/// `total += factor line`.
#[inline(always)]
pub fn add_line<S: Isa>(simd: S, total: &mut Line, line: &Line, factor: f64) {
    let (lanes, factor) = (Lanes::<S, f64>::COUNT, Lanes::splat(simd, factor));
    for vector in 0..line.len() / lanes {
        let (total, line) = (&mut total[vector * lanes..], &line[vector * lanes..]);
        factor.mul_add(Lanes::load(simd, line), Lanes::load(simd, total)).store(total);
    }
}

pub fn sum_lines<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Line {
    let add = |total: Line, line: &Line| std::array::from_fn(|at| total[at] + line[at]);
    lines.into_iter().fold(Line::default(), add)
}
