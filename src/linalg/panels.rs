//! A few vectors interleaved, so that a sparse product touches one cache line for each value.

use std::ops::{Deref, DerefMut};

use ndarray::{Array2, ArrayView2, ArrayViewMut2, Axis};

use crate::runtime::{Aligned, spans};
use crate::simd::{Isa, Lanes};
use crate::{Context, Result};

pub const WIDTH: usize = 8;
/// Lines that stay in the first-level cache while they are transposed.
const TRANSPOSED_LINES: usize = 256;

/// The same entry of each vector.
pub type Line = [f64; WIDTH];

/// A positive semi-definite operator that one thread applies to one panel.
pub trait PanelOperator: Sync {
    /// `out += scale A of`.
    fn add_product(&self, context: &Context, of: &Panel, scale: f64, out: &mut Panel)
    -> Result<()>;
}

pub struct Panel(Aligned<f64>);

impl Panel {
    pub fn zeros(size: usize) -> Result<Self> {
        Aligned::zeros(size * WIDTH).map(Self)
    }

    /// From at most [`WIDTH`] rows. Any other vectors are zero.
    pub fn of(vectors: ArrayView2<f64>) -> Result<Self> {
        let mut panel = Self::zeros(vectors.ncols())?;
        for span in spans(vectors.ncols(), TRANSPOSED_LINES) {
            let lines = &mut panel.lines_mut()[span.clone()];
            for (at, vector) in vectors.rows().into_iter().enumerate() {
                let entries = &vector.to_slice().expect("row-major")[span.clone()];
                lines.iter_mut().zip(entries).for_each(|(line, &entry)| line[at] = entry);
            }
        }
        Ok(panel)
    }

    /// The reverse of [`of`](Self::of).
    pub fn write(&self, mut vectors: ArrayViewMut2<f64>) {
        for span in spans(vectors.ncols(), TRANSPOSED_LINES) {
            let lines = &self.lines()[span.clone()];
            for (at, vector) in vectors.rows_mut().into_iter().enumerate() {
                let entries = &mut vector.into_slice().expect("row-major")[span.clone()];
                entries.iter_mut().zip(lines).for_each(|(entry, line)| *entry = line[at]);
            }
        }
    }

    /// For each vector, the sum of `term(its place, its entry, the other panel's entry)`.
    pub fn sums(&self, other: &Self, term: impl Fn(usize, f64, f64) -> f64) -> Line {
        let mut totals = [0.0; WIDTH];
        for (ours, theirs) in self.lines().iter().zip(other.lines()) {
            (0..WIDTH).for_each(|at| totals[at] += term(at, ours[at], theirs[at]));
        }
        totals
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

impl Deref for Panel {
    type Target = [f64];

    #[inline(always)]
    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl DerefMut for Panel {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.0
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

/// Hands out the vectors a panel's worth at a time, each with its rows of `out`.
pub fn for_each_panel(
    context: &Context,
    vectors: ArrayView2<f64>,
    out: &mut Array2<f64>,
    work: impl Fn(ArrayView2<f64>, ArrayViewMut2<f64>) -> Result<()> + Sync,
) -> Result<()> {
    context.for_each(
        vectors.axis_chunks_iter(Axis(0), WIDTH).zip(out.axis_chunks_iter_mut(Axis(0), WIDTH)),
        |(vectors, out)| work(vectors, out),
    )
}
