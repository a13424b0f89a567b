//! Points in panels, and the tile that scores rows against one panel, in float32 or eight bits.
//!
//! A *score* is a squared distance less the row's squared length. In eight bits it is a lower bound
//! on that. With the row `s (q + r)` and the point `t (w + v)`, where `q` and `w` are integers,
//! their product is `s t (q·w + q·v + r·(w + v))`, and by Cauchy-Schwarz the last two terms come
//! to at most `|q||v| + |r|(|w| + |v|)`.

use super::block::Block;
use super::quantised::{Code, Quantiser, ROUND_UP};
use crate::runtime::{Aligned, buffer};
use crate::simd::{IntegerDot, IntegerKernel, IntegerTask, Isa, Lanes, lane_count, with_simd};
use crate::{Context, Result};

/// The score of no point: above every true one, and finite, so that it can be tagged.
pub const FAR: f32 = 1e37;
/// The most rows in a block.
pub const MOST_ROWS: usize = 512;
/// The most rows in a tile. Outputs need this much room to spare.
pub const SPARE_ROWS: usize = 8;
/// Values that one piece packs.
const PIECE_VALUES: usize = 1 << 15;

/// What the tile needs to know of a row.
#[derive(Clone, Copy, Default)]
pub struct Term {
    /// Where its words start.
    pub offset: usize,
    /// Takes the packed values' offset out of the integer sum.
    start: i32,
    /// A score is `norm - step * (factor * sum + slack)`, with the point's norm and step.
    factor: f32,
    slack: f32,
}

pub struct Panels {
    /// Each panel's points side by side, a word at a time. A word is a float32, or four bytes.
    words: Aligned<u32>,
    norms: Aligned<f32>,
    steps: Aligned<f32>,
    codes: Vec<Code>,
    kernel: Option<(IntegerKernel, i32)>,
    /// The longest rest, and the longest point, in their own steps.
    worst: (f32, f32),
    pub(super) columns: usize,
    depth: usize,
    width: usize,
}

impl Panels {
    /// The points in a panel, when there are so many in all.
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
        let (padded, format) =
            (order.len().next_multiple_of(width), kernel.map(IntegerKernel::format));
        let depth = if kernel.is_some() { columns.div_ceil(4) } else { columns };
        let mut words = Aligned::zeros(padded.saturating_mul(depth))?;
        let mut codes = buffer::filled(padded, Code { norm: FAR, ..Code::default() })?;
        let size = PIECE_VALUES.div_ceil(columns).next_multiple_of(width);
        context.map_with(
            order.chunks(size).zip(words.chunks_mut(size * depth).zip(codes.chunks_mut(size))),
            || {
                Ok((
                    Quantiser::new(if kernel.is_some() { columns } else { 0 })?,
                    buffer::zeros::<u32>(depth)?,
                ))
            },
            |(quantiser, point), (order, (words, codes))| {
                with_simd!(
                    |simd| for (place, (&row, code)) in order.iter().zip(codes).enumerate() {
                        let values = &points.row(row as usize)[..columns];
                        if let Some(format) = format {
                            quantiser.row[..columns].copy_from_slice(values);
                            *code = quantiser.quantise(simd, format.range, point);
                            for byte in bytemuck::cast_slice_mut::<_, u8>(point) {
                                *byte = byte.wrapping_add(format.offset as u8);
                            }
                        } else {
                            point
                                .iter_mut()
                                .zip(values)
                                .for_each(|(word, value)| *word = (-2.0 * value).to_bits());
                        }
                        code.norm = points.norms[row as usize];
                        let panel = &mut words[place / width * width * depth..][..width * depth];
                        for (column, &word) in panel.chunks_exact_mut(width).zip(&*point) {
                            column[place % width] = word;
                        }
                    }
                );
                Ok(())
            },
        )?;
        let (mut norms, mut steps, mut worst) =
            (Aligned::zeros(padded)?, Aligned::zeros(padded)?, (0f32, 0f32));
        for (place, code) in codes.iter().enumerate() {
            (norms[place], steps[place]) = (code.norm, code.step);
            worst = (worst.0.max(code.residual), worst.1.max(code.length + code.residual));
        }
        let kernel = kernel.zip(format.map(|format| format.offset));
        Ok(Self { words, norms, steps, codes, kernel, worst, columns, depth, width })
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
        let (factor, packed_offset) = (2.0 * row.step, self.kernel.map_or(0, |kernel| kernel.1));
        let slack = factor * ROUND_UP * (row.length * self.worst.0 + row.residual * self.worst.1);
        Term { offset, start: -packed_offset * row.sum, factor, slack }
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
    ///
    /// # Safety
    ///
    /// The words must hold a whole row at each term's offset.
    pub(super) unsafe fn sweep(
        &self,
        panel: usize,
        rows: (&[u32], &[Term; MOST_ROWS]),
        positions: &[u16],
        scores: &mut [f32],
        least: &mut [f32],
    ) {
        let (width, first) = (self.width, panel * self.width);
        let sweep = Sweep {
            points: &self.words[first * self.depth..][..width * self.depth],
            norms: &self.norms[first..][..width],
            steps: &self.steps[first..][..width],
            depth: self.depth,
            words: rows.0,
            terms: rows.1,
            positions,
            scores,
            least,
        };
        match self.kernel {
            Some((kernel, _)) => kernel.run(sweep),
            None => with_simd!(|simd| sweep.tiles(simd, Floats)),
        }
    }
}

/// The three steps of a score.
trait Arithmetic<S: Isa>: Copy {
    fn start(self, term: &Term, norms: Lanes<S>) -> Lanes<S>;
    fn step(self, total: Lanes<S>, points: Lanes<S>, row: Lanes<S>) -> Lanes<S>;
    fn finish(self, total: Lanes<S>, term: &Term, norms: Lanes<S>, steps: Lanes<S>) -> Lanes<S>;
}

#[derive(Clone, Copy)]
struct Floats;

impl<S: Isa> Arithmetic<S> for Floats {
    #[inline(always)]
    fn start(self, _: &Term, norms: Lanes<S>) -> Lanes<S> {
        norms
    }

    #[inline(always)]
    fn step(self, total: Lanes<S>, points: Lanes<S>, row: Lanes<S>) -> Lanes<S> {
        row.mul_add(points, total)
    }

    #[inline(always)]
    fn finish(self, total: Lanes<S>, _: &Term, _: Lanes<S>, _: Lanes<S>) -> Lanes<S> {
        total
    }
}

#[derive(Clone, Copy)]
struct Bytes<D>(D);

impl<S: Isa, D: IntegerDot<Simd = S>> Arithmetic<S> for Bytes<D> {
    #[inline(always)]
    fn start(self, term: &Term, norms: Lanes<S>) -> Lanes<S> {
        norms.constant(f32::from_bits(term.start as u32))
    }

    #[inline(always)]
    fn step(self, total: Lanes<S>, points: Lanes<S>, row: Lanes<S>) -> Lanes<S> {
        Lanes::from_bits(self.0.simd(), self.0.dot(total.bits(), points.bits(), row.bits()))
    }

    #[inline(always)]
    fn finish(self, total: Lanes<S>, term: &Term, norms: Lanes<S>, steps: Lanes<S>) -> Lanes<S> {
        let product =
            total.converted().mul_add(total.constant(term.factor), total.constant(term.slack));
        product.mul_add(steps * -1.0, norms)
    }
}

struct Sweep<'a> {
    points: &'a [u32],
    norms: &'a [f32],
    steps: &'a [f32],
    depth: usize,
    words: &'a [u32],
    terms: &'a [Term; MOST_ROWS],
    positions: &'a [u16],
    scores: &'a mut [f32],
    least: &'a mut [f32],
}

impl IntegerTask for Sweep<'_> {
    type Output = ();

    #[inline(always)]
    fn run<D: IntegerDot>(self, dot: D) {
        self.tiles(dot.simd(), Bytes(dot))
    }
}

impl Sweep<'_> {
    #[inline(always)]
    fn tiles<S: Isa>(mut self, simd: S, arithmetic: impl Arithmetic<S>) {
        let (count, mut top) = (self.positions.len(), 0);
        if self.norms.len() == Lanes::<S>::COUNT {
            while top < count {
                top += self.tile::<S, 8, 1>(simd, arithmetic, top);
            }
        }
        while top + 3 < count {
            top += if S::ROOMY {
                self.tile::<S, 8, 2>(simd, arithmetic, top)
            } else {
                self.tile::<S, 6, 2>(simd, arithmetic, top)
            };
        }
        if top < count {
            self.tile::<S, 3, 2>(simd, arithmetic, top);
        }
    }

    /// `R` rows against `V` vectors of points. Returns `R`.
    #[inline(always)]
    fn tile<S: Isa, const R: usize, const V: usize>(
        &mut self,
        simd: S,
        arithmetic: impl Arithmetic<S>,
        top: usize,
    ) -> usize {
        let (lanes, depth, far) = (Lanes::<S>::COUNT, self.depth, Lanes::splat(simd, FAR));
        let (norms, steps) = (&self.norms[..V * lanes], &self.steps[..V * lanes]);
        let (mut terms, mut rows, mut totals) = ([&self.terms[0]; R], [&[][..]; R], [[far; V]; R]);
        let positions = self.positions[top..].first_chunk::<R>().copied().unwrap_or_else(|| {
            // A short last tile repeats its final row.
            std::array::from_fn(|row| self.positions[(top + row).min(self.positions.len() - 1)])
        });
        for row in 0..R {
            terms[row] = &self.terms[usize::from(positions[row]) % MOST_ROWS];
            // SAFETY: `sweep`'s caller vouches for every term's words.
            rows[row] =
                unsafe { self.words.get_unchecked(terms[row].offset..terms[row].offset + depth) };
            for part in 0..V {
                totals[row][part] =
                    arithmetic.start(terms[row], Lanes::load(simd, &norms[part * lanes..]));
            }
        }
        let packed = bytemuck::cast_slice::<_, f32>(&self.points[..depth * V * lanes]);
        for (word, packed) in (0..depth).zip(packed.chunks_exact(V * lanes)) {
            let mut points = [far; V];
            for part in 0..V {
                points[part] = Lanes::load(simd, &packed[part * lanes..]);
            }
            for row in 0..R {
                // SAFETY: each row was cut to `depth` words above.
                let value = far.constant(f32::from_bits(unsafe { *rows[row].get_unchecked(word) }));
                for part in 0..V {
                    totals[row][part] = arithmetic.step(totals[row][part], points[part], value);
                }
            }
        }
        let (out, mut least) = (&mut self.scores[top * V * lanes..][..R * V * lanes], [far; 8]);
        for row in 0..R {
            for part in 0..V {
                let (norms, steps) = (
                    Lanes::load(simd, &norms[part * lanes..]),
                    Lanes::load(simd, &steps[part * lanes..]),
                );
                let scores = arithmetic
                    .finish(totals[row][part], terms[row], norms, steps)
                    .tagged(part * lanes);
                scores.store(&mut out[(row * V + part) * lanes..]);
                least[row] = if part == 0 { scores } else { least[row].min(scores) };
            }
        }
        self.least[top..][..SPARE_ROWS].copy_from_slice(&Lanes::least_of_each(least));
        R
    }
}
