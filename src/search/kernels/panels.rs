//! Points in panels, in float32 or eight bits, for rows to be scored against.
//!
//! A *score* is a squared distance less the row's squared length. In eight bits it is a lower bound
//! on that. With the row `s (q + r)` and the point `t (w + v)`, where `q` and `w` are integers,
//! their product is `s t (q·w + q·v + r·(w + v))`, and by Cauchy-Schwarz the last two terms come
//! to at most `|q||v| + |r|(|w| + |v|)`.

use super::block::Block;
use super::quantised::{Code, Quantiser, ROUND_UP, RUN_WORDS};
use super::scores::{FAR, Floats, Sweep, Term, Terms};
use crate::runtime::{Aligned, buffer};
use crate::simd::{IntegerDot, IntegerKernel, IntegerTask, Lanes, lane_count, with_simd};
use crate::{Context, Result};

/// Values that one piece packs.
const PIECE_VALUES: usize = 1 << 13;

pub struct Panels {
    /// Each panel's points side by side, a word at a time. A word is a float32, or four bytes.
    words: Aligned<u32>,
    /// The initial sums for each panel and run of words. They cancel the offset that was added to
    /// make the rows' bytes unsigned.
    starts: Aligned<u32>,
    runs: usize,
    norms: Aligned<f32>,
    steps: Aligned<f32>,
    codes: Vec<Code>,
    pub(super) kernel: Option<IntegerKernel>,
    /// The greatest length of a point's quantisation error, and of a point, each in its own step.
    worst: (f32, f32),
    pub(super) columns: usize,
    depth: usize,
    width: usize,
}

impl Panels {
    /// How many of these `points` go in one panel.
    pub fn width_for(points: usize) -> usize {
        if points <= lane_count::<f32>() { lane_count::<f32>() } else { 2 * lane_count::<f32>() }
    }

    /// Packs the block's rows in the given order: in eight bits, if there is a kernel.
    pub fn new(
        context: &Context,
        points: &Block<f32>,
        order: &[u32],
        kernel: Option<IntegerKernel>,
    ) -> Result<Self> {
        let (columns, width) = (points.columns, Self::width_for(order.len()));
        let padded = order.len().next_multiple_of(width);
        let format = kernel.map(IntegerKernel::format);
        let depth = if kernel.is_some() { columns.div_ceil(4) } else { columns };
        let in_halves = format.is_some_and(|format| format.in_halves);
        let runs = if in_halves { depth.div_ceil(RUN_WORDS) } else { 1 };
        let mut words = Aligned::zeros(padded.saturating_mul(depth))?;
        let mut codes = buffer::filled(padded, Code { norm: FAR, ..Code::default() })?;
        let mut starts = Aligned::zeros(padded * runs)?;
        let size = PIECE_VALUES.div_ceil(columns).next_multiple_of(width);
        let outputs = words.chunks_mut(size * depth).zip(starts.chunks_mut(size * runs));
        let pieces = order.chunks(size).zip(codes.chunks_mut(size)).zip(outputs);
        let quantiser = || format.map(|format| Quantiser::for_points(columns, format)).transpose();
        let scratch = || Ok((quantiser()?, buffer::zeros::<u32>(depth)?));
        context.map_with(
            pieces,
            scratch,
            |(quantiser, point), ((order, codes), (words, starts))| {
                with_simd!(
                    |simd| for (place, (&row, code)) in order.iter().zip(codes).enumerate() {
                        let values = &points.row(row as usize)[..columns];
                        if let Some(quantiser) = quantiser {
                            quantiser.row[..columns].copy_from_slice(values);
                            *code = quantiser.quantise(simd, point);
                        } else {
                            let pairs = point.iter_mut().zip(values);
                            pairs.for_each(|(word, value)| *word = (-2.0 * value).to_bits());
                        }
                        code.norm = points.norms[row as usize];
                        let panel = &mut words[place / width * width * depth..][..width * depth];
                        for (column, &word) in panel.chunks_exact_mut(width).zip(&*point) {
                            column[place % width] = word;
                        }
                    }
                );
                if let Some(kernel) = kernel {
                    kernel.run(Starts { words, starts, width, depth });
                }
                Ok(())
            },
        )?;
        let (mut norms, mut steps) = (Aligned::zeros(padded)?, Aligned::zeros(padded)?);
        let mut worst = (0f32, 0f32);
        for (place, code) in codes.iter().enumerate() {
            (norms[place], steps[place]) = (code.norm, code.step);
            worst = (worst.0.max(code.residual), worst.1.max(code.length + code.residual));
        }
        Ok(Self { words, starts, runs, norms, steps, codes, kernel, worst, columns, depth, width })
    }

    #[inline(always)]
    pub fn count(&self) -> usize {
        self.norms.len() >> self.width.trailing_zeros()
    }

    /// Points in a panel: a power of two.
    #[inline(always)]
    pub fn width(&self) -> usize {
        self.width
    }

    #[inline(always)]
    pub fn are_quantised(&self) -> bool {
        self.kernel.is_some()
    }

    #[inline(always)]
    pub(super) fn term(&self, offset: usize, row: &Code) -> Term {
        let factor = 2.0 * row.step;
        let slack = factor * ROUND_UP * (row.length * self.worst.0 + row.residual * self.worst.1);
        Term { offset, factor, slack }
    }

    /// How far above a row's score for the point at `place` the true one can be, rounding apart.
    #[inline(always)]
    pub(super) fn gap(&self, term: &Term, row: &Code, place: usize) -> f32 {
        let point = &self.codes[place];
        let error = row.length * point.residual + row.residual * (point.length + point.residual);
        point.step * (term.slack + term.factor * ROUND_UP * error)
    }

    /// Scores the rows at `positions` of `terms` against a panel. Writes each one's scores, tagged
    /// with their places in the panel, and its least.
    pub(super) fn sweep(
        &self,
        panel: usize,
        words: &[u32],
        terms: &Terms,
        positions: &[u16],
        scores: &mut [f32],
        least: &mut [f32],
    ) {
        let (width, depth, runs, first) = (self.width, self.depth, self.runs, panel * self.width);
        let points = &self.words[first * depth..][..width * depth];
        let (norms, steps) = (&self.norms[first..][..width], &self.steps[first..][..width]);
        let starts = match self.kernel {
            Some(_) => bytemuck::cast_slice(&self.starts[first * runs..][..width * runs]),
            None => norms,
        };
        let sweep =
            Sweep { points, starts, norms, steps, depth, words, terms, positions, scores, least };
        match self.kernel {
            Some(kernel) => kernel.run(sweep),
            None => with_simd!(|simd| sweep.tiles(simd, Floats)),
        }
    }
}

/// Works out the initial sums of some panels.
struct Starts<'a> {
    words: &'a [u32],
    starts: &'a mut [u32],
    width: usize,
    depth: usize,
}

impl IntegerTask for Starts<'_> {
    type Output = ();

    #[inline(always)]
    fn run<D: IntegerDot>(self, dot: D) {
        let (simd, width, depth) = (dot.simd(), self.width, self.depth);
        let bits = |bits: u32| Lanes::splat(simd, f32::from_bits(bits)).bits();
        let offsets = bits(D::OFFSET as u32 * 0x0101_0101);
        let length = if D::IN_HALVES { RUN_WORDS } else { depth };
        let mut starts = self.starts.chunks_exact_mut(width);
        for panel in bytemuck::cast_slice::<_, f32>(self.words).chunks_exact(width * depth) {
            for (run, starts) in panel.chunks(length * width).zip(&mut starts) {
                for first in (0..width).step_by(Lanes::<D::Simd>::COUNT) {
                    let mut total = bits(0);
                    for words in run.chunks_exact(width) {
                        total = dot.dot(total, offsets, Lanes::load(simd, &words[first..]).bits());
                    }
                    Lanes::from_bits(simd, total)
                        .store(bytemuck::cast_slice_mut(&mut starts[first..]));
                }
            }
        }
        if D::IN_HALVES {
            let halves = bytemuck::cast_slice_mut::<_, u16>(self.starts);
            halves.iter_mut().for_each(|half| *half = half.wrapping_neg());
        } else {
            self.starts.iter_mut().for_each(|start| *start = start.wrapping_neg());
        }
    }
}
