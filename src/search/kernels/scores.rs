//! The tile that scores rows against one panel, in float32 or eight bits.

use super::quantised::RUN_WORDS;
use crate::simd::{IntegerDot, IntegerTask, Isa, Lanes};

/// The score of padding: above every true one, and finite, so that it can be *tagged*. A score's
/// last bits are replaced by its point's place in the panel, so a minimum also names its point.
pub const FAR: f32 = 1e37;
/// The most rows in a block.
pub const MOST_ROWS: usize = 512;
/// The most rows in a tile. Outputs need this much room to spare.
pub const SPARE_ROWS: usize = 8;

/// Every position of a block, in order.
pub static EVERYONE: [u16; MOST_ROWS] = {
    let (mut positions, mut at) = ([0; MOST_ROWS], 0);
    while at < MOST_ROWS {
        (positions[at], at) = (at as u16, at + 1);
    }
    positions
};

/// What the tile needs to know of a row.
#[derive(Clone, Copy, Default)]
pub struct Term {
    /// Where its words start.
    pub offset: usize,
    /// A score is `norm - step * (factor * sum + slack)`, with the point's norm and step.
    pub factor: f32,
    pub slack: f32,
}

/// The terms of a block's rows, by position.
pub struct Terms {
    terms: Box<[Term; MOST_ROWS]>,
    /// No term's offset is greater. The tile's unchecked loads rely on this.
    last_offset: usize,
}

impl Default for Terms {
    fn default() -> Self {
        Self { terms: Box::new([Term::default(); MOST_ROWS]), last_offset: 0 }
    }
}

impl Terms {
    #[inline(always)]
    pub fn get(&self, position: usize) -> &Term {
        &self.terms[position % MOST_ROWS]
    }

    #[inline(always)]
    pub fn set(&mut self, position: usize, term: Term) {
        (self.terms[position], self.last_offset) = (term, self.last_offset.max(term.offset));
    }
}

/// The arithmetic of a score, in float32 or in eight bits.
pub trait Arithmetic<S: Isa>: Copy {
    /// Whether the sums are taken in runs of words, and widened after each.
    const IN_RUNS: bool = false;

    #[inline(always)]
    fn widen(self, total: Lanes<S>) -> Lanes<S> {
        total
    }

    fn step(self, total: Lanes<S>, points: Lanes<S>, row: Lanes<S>) -> Lanes<S>;
    fn finish(self, total: Lanes<S>, term: &Term, norms: Lanes<S>, steps: Lanes<S>) -> Lanes<S>;
}

#[derive(Clone, Copy)]
pub struct Floats;

impl<S: Isa> Arithmetic<S> for Floats {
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
    const IN_RUNS: bool = D::IN_HALVES;

    #[inline(always)]
    fn widen(self, total: Lanes<S>) -> Lanes<S> {
        Lanes::from_bits(self.0.simd(), self.0.widen(total.bits()))
    }

    #[inline(always)]
    fn step(self, total: Lanes<S>, points: Lanes<S>, row: Lanes<S>) -> Lanes<S> {
        Lanes::from_bits(self.0.simd(), self.0.dot(total.bits(), row.bits(), points.bits()))
    }

    #[inline(always)]
    fn finish(self, total: Lanes<S>, term: &Term, norms: Lanes<S>, steps: Lanes<S>) -> Lanes<S> {
        let product =
            total.converted().mul_add(total.constant(term.factor), total.constant(term.slack));
        product.mul_add(steps * -1.0, norms)
    }
}

pub struct Sweep<'a> {
    pub points: &'a [u32],
    pub starts: &'a [f32],
    pub norms: &'a [f32],
    pub steps: &'a [f32],
    pub depth: usize,
    pub words: &'a [u32],
    pub terms: &'a Terms,
    pub positions: &'a [u16],
    pub scores: &'a mut [f32],
    pub least: &'a mut [f32],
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
    pub fn tiles<S: Isa>(mut self, simd: S, arithmetic: impl Arithmetic<S>) {
        assert!(self.terms.last_offset.saturating_add(self.depth) <= self.words.len());
        let (count, mut top) = (self.positions.len(), 0);
        if self.norms.len() == Lanes::<S>::COUNT {
            while top < count {
                top += self.tile::<S, _, 8, 1>(simd, arithmetic, top);
            }
        }
        while top + 3 < count {
            top += if S::ROOMY {
                self.tile::<S, _, 8, 2>(simd, arithmetic, top)
            } else {
                self.tile::<S, _, 6, 2>(simd, arithmetic, top)
            };
        }
        if top < count {
            self.tile::<S, _, 3, 2>(simd, arithmetic, top);
        }
    }

    /// `R` rows against `V` vectors of points. Returns `R`.
    #[inline(always)]
    fn tile<S: Isa, A: Arithmetic<S>, const R: usize, const V: usize>(
        &mut self,
        simd: S,
        arithmetic: A,
        top: usize,
    ) -> usize {
        let (lanes, depth, far) = (Lanes::<S>::COUNT, self.depth, Lanes::splat(simd, FAR));
        let (norms, steps) = (&self.norms[..V * lanes], &self.steps[..V * lanes]);
        let (mut terms, mut rows) = ([self.terms.get(0); R], [&[][..]; R]);
        let positions = self.positions[top..].first_chunk::<R>().copied().unwrap_or_else(|| {
            // A short last tile repeats its final row.
            std::array::from_fn(|row| self.positions[(top + row).min(self.positions.len() - 1)])
        });
        for row in 0..R {
            terms[row] = self.terms.get(positions[row].into());
            // SAFETY: `tiles` has checked that a whole row follows the greatest offset.
            rows[row] =
                unsafe { self.words.get_unchecked(terms[row].offset..terms[row].offset + depth) };
        }
        let mut totals = self.run_of::<S, A, R, V>(simd, arithmetic, &rows, 0);
        let mut first = RUN_WORDS;
        while A::IN_RUNS && first < depth {
            let more = self.run_of::<S, A, R, V>(simd, arithmetic, &rows, first);
            for row in 0..R {
                for part in 0..V {
                    totals[row][part] = totals[row][part].add_integers(more[row][part]);
                }
            }
            first += RUN_WORDS;
        }
        let (out, mut least) = (&mut self.scores[top * V * lanes..][..R * V * lanes], [far; 8]);
        for row in 0..R {
            for part in 0..V {
                let norms = Lanes::load(simd, &norms[part * lanes..]);
                let steps = Lanes::load(simd, &steps[part * lanes..]);
                let scores = arithmetic.finish(totals[row][part], terms[row], norms, steps);
                let scores = scores.tagged(part * lanes);
                scores.store(&mut out[(row * V + part) * lanes..]);
                least[row] = if part == 0 { scores } else { least[row].min(scores) };
            }
        }
        self.least[top..][..SPARE_ROWS].copy_from_slice(&Lanes::least_of_each(least));
        R
    }

    /// The sums of one run of words, from word `first` on. The rows must have `depth` words each.
    #[inline(always)]
    fn run_of<S: Isa, A: Arithmetic<S>, const R: usize, const V: usize>(
        &self,
        simd: S,
        arithmetic: A,
        rows: &[&[u32]; R],
        first: usize,
    ) -> [[Lanes<S>; V]; R] {
        let (lanes, far) = (Lanes::<S>::COUNT, Lanes::splat(simd, FAR));
        let end = if A::IN_RUNS { self.depth.min(first + RUN_WORDS) } else { self.depth };
        let (mut starts, given) =
            ([far; V], &self.starts[first / RUN_WORDS * V * lanes..][..V * lanes]);
        for part in 0..V {
            starts[part] = Lanes::load(simd, &given[part * lanes..]);
        }
        let mut totals = [starts; R];
        let packed =
            bytemuck::cast_slice::<_, f32>(&self.points[first * V * lanes..end * V * lanes]);
        for (word, packed) in (first..end).zip(packed.chunks_exact(V * lanes)) {
            let mut points = [far; V];
            for part in 0..V {
                points[part] = Lanes::load(simd, &packed[part * lanes..]);
            }
            for row in 0..R {
                // SAFETY: `tile` cut each row to `depth` words, and `end` is no more.
                let value = far.constant(f32::from_bits(unsafe { *rows[row].get_unchecked(word) }));
                for part in 0..V {
                    totals[row][part] = arithmetic.step(totals[row][part], points[part], value);
                }
            }
        }
        for row in 0..R {
            for part in 0..V {
                totals[row][part] = arithmetic.widen(totals[row][part]);
            }
        }
        totals
    }
}
