//! Rows quantised to eight bits, each with the length of its quantisation error, or *rest*.
//!
//! A row is first turned by a fixed rotation (random signs, then a Walsh-Hadamard transform). That
//! keeps every distance, and spreads a few large columns over all, so that one step suits them.

use bytemuck::{Pod, Zeroable};

use super::rounding::Rounding;
use crate::data::{Frame, RowList, each_row};
use crate::runtime::{Aligned, Random, buffer, spans};
use crate::simd::{IntegerFormat, Isa, Lanes, MOST_LANES, ROUNDER, dot, lane_count};
use crate::{Context, Result, Table};

/// Covers the rounding of a sum of squares, and of the few operations on its root.
pub const ROUND_UP: f32 = 1.002;
/// The rounding of the rotation, as a share of the row's length.
const ROTATION_ERROR: f32 = 2e-5;
/// A row this small counts as zero: its products are below [`Rounding::FLOOR`].
const LEAST_PEAK: f32 = 1e-22;

/// Words whose products a kernel [in halves](IntegerFormat::in_halves) adds before it widens them.
pub const RUN_WORDS: usize = 16;
/// The greatest Euclidean length of the integers that one half-lane sums in a run, for rows and for
/// points. By Cauchy-Schwarz their inner product then fits sixteen bits, even if partial sums wrap.
const HALF_LENGTHS: (f32, f32) = (230.0, 142.0);
/// An upper bound on what rounding adds to such a length.
const HALF_ROUNDING: f32 = 3.0;

/// A rotated row is `step * (integers + rest)`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Code {
    /// The row's own squared length.
    pub norm: f32,
    pub step: f32,
    /// At least the length of the integers.
    pub length: f32,
    /// At least the length of the rest.
    pub residual: f32,
}

impl Code {
    /// The typical error of the row's estimates, as a share of its squared length. It assumes that
    /// the quantisation errors of the row and the point have random directions.
    pub fn deviation(&self, columns: usize) -> f32 {
        (8.0 / columns as f32).sqrt() * self.residual / self.length.max(1.0)
    }
}

/// One thread's buffers for quantising rows of one width.
pub struct Quantiser {
    /// The next row, in its frame's coordinates and padded with zeros.
    pub row: Aligned<f32>,
    signs: Aligned<f32>,
    bytes: Vec<u32>,
    columns: usize,
    /// The integers lie within this of zero, and are stored with `offset` added.
    range: i32,
    offset: i32,
    /// One of [`HALF_LENGTHS`], if the kernel sums in halves.
    half_length: Option<f32>,
}

impl Quantiser {
    pub fn for_rows(columns: usize, format: IntegerFormat) -> Result<Self> {
        Self::new(columns, 127, format.offset, format.in_halves.then_some(HALF_LENGTHS.0))
    }

    pub fn for_points(columns: usize, format: IntegerFormat) -> Result<Self> {
        Self::new(columns, format.range, 0, format.in_halves.then_some(HALF_LENGTHS.1))
    }

    fn new(columns: usize, range: i32, offset: i32, half_length: Option<f32>) -> Result<Self> {
        let (padded, mut random) = (columns.next_multiple_of(MOST_LANES), Random::new(0));
        let (row, mut signs) = (Aligned::zeros(padded)?, Aligned::zeros(padded)?);
        let size = (lane_count::<f32>() as f32).sqrt().recip();
        signs.fill_with(|| if random.seed() & 1 == 0 { size } else { -size });
        let bytes = buffer::zeros(padded / 4)?;
        Ok(Self { row, signs, bytes, columns, range, offset, half_length })
    }

    /// Writes the listed rows' words, and their codes.
    pub fn quantise_rows(
        &mut self,
        table: &Table,
        rows: &[u32],
        frame: &Frame,
        words: &mut [u32],
        codes: &mut [Code],
    ) {
        let depth = self.columns.div_ceil(4);
        each_row!(table, rows, |simd, position, row| {
            row.stage(frame, &mut self.row);
            codes[position] = self.quantise(simd, &mut words[position * depth..][..depth]);
        });
    }

    /// Writes the row as integers, four to a word.
    #[inline(always)]
    pub fn quantise<S: Isa>(&mut self, simd: S, out: &mut [u32]) -> Code {
        let (lanes, zero) = (Lanes::<S>::COUNT, Lanes::splat(simd, 0.0));
        let Self { range, offset, half_length, .. } = *self;
        let (row, signs) = (&mut self.row[..], &self.signs[..]);
        let norm = dot(simd, row, row);
        rotate(simd, &mut row[..self.columns / lanes * lanes], signs);
        let mut lowest = zero;
        for values in row.chunks_exact(lanes) {
            lowest = lowest.min(zero - Lanes::load(simd, values).abs());
        }
        let peak = -lowest.least();
        if !(peak > LEAST_PEAK && norm < Rounding::LARGEST_NORM) {
            out.fill(offset as u32 * 0x0101_0101);
            return Code { norm, ..Code::default() };
        }
        let (mut per_step, [mut squares, mut rest]) = (range as f32 / peak, [zero; 2]);
        if let Some(most) = half_length {
            per_step *= ((most - HALF_ROUNDING) / longest_half(simd, row, per_step)).min(1.0);
        }
        let rounder = ROUNDER + offset as f32;
        let bytes = bytemuck::cast_slice_mut::<_, u8>(&mut self.bytes);
        for (values, bytes) in row.chunks_exact(lanes).zip(bytes.chunks_exact_mut(lanes)) {
            let scaled = Lanes::load(simd, values) * per_step;
            let shifted = scaled + rounder;
            let whole = shifted - rounder;
            squares = whole.mul_add(whole, squares);
            rest = (scaled - whole).mul_add(scaled - whole, rest);
            for lane in 0..lanes {
                bytes[lane] = shifted.values()[lane].to_bits() as u8;
            }
        }
        out.copy_from_slice(&self.bytes[..out.len()]);
        let (length, rest) = (squares.sum().sqrt() * ROUND_UP, rest.sum().sqrt() * ROUND_UP);
        let residual = rest + ROTATION_ERROR * length;
        Code { norm, step: per_step.recip(), length, residual }
    }
}

/// The greatest length, times `scale`, of the values that one half of a lane meets in a run.
#[inline(always)]
fn longest_half<S: Isa>(simd: S, row: &[f32], scale: f32) -> f32 {
    const LOWER: [f32; MOST_LANES] =
        [1., 1., 0., 0., 1., 1., 0., 0., 1., 1., 0., 0., 1., 1., 0., 0.];
    let (lower, mut longest) = (Lanes::load(simd, &LOWER), 0f32);
    for run in row.chunks(4 * RUN_WORDS) {
        let mut squares = lower.constant(0.0);
        for values in run.chunks_exact(Lanes::<S>::COUNT) {
            let scaled = Lanes::load(simd, values) * scale;
            squares = scaled.mul_add(scaled, squares);
        }
        longest = longest.max((squares * lower).sum()).max((squares - squares * lower).sum());
    }
    longest.sqrt()
}

/// The Walsh-Hadamard butterflies: within each vector, then between pairs of vectors. An unpaired
/// vector skips that round.
#[inline(always)]
fn rotate<S: Isa>(simd: S, row: &mut [f32], signs: &[f32]) {
    let lanes = Lanes::<S>::COUNT;
    for (values, signs) in row.chunks_exact_mut(lanes).zip(signs.chunks_exact(lanes)) {
        (Lanes::load(simd, values) * Lanes::load(simd, signs)).hadamard().store(values);
    }
    let mut apart = lanes;
    while apart < row.len() {
        let mut rest = &mut *row;
        while rest.len() > apart {
            let (pair, following) = rest.split_at_mut(rest.len().min(2 * apart));
            let (left, right) = pair.split_at_mut(apart);
            for (left, right) in left.chunks_exact_mut(lanes).zip(right.chunks_exact_mut(lanes)) {
                let (a, b) = (Lanes::load(simd, left), Lanes::load(simd, right));
                ((a + b) * std::f32::consts::FRAC_1_SQRT_2).store(left);
                ((a - b) * std::f32::consts::FRAC_1_SQRT_2).store(right);
            }
            rest = following;
        }
        apart *= 2;
    }
}

/// Some rows, in a quarter of float32's bytes.
pub struct Quantised {
    pub(super) words: Aligned<u32>,
    pub(super) codes: Vec<Code>,
}

impl Quantised {
    /// With more columns, a sum of products could overflow 32 bits.
    pub const MOST_COLUMNS: usize = 1 << 14;

    /// A spare vector follows the last row, so that any row can be read in whole vectors.
    pub fn zeros(rows: usize, columns: usize) -> Result<Self> {
        let words = Aligned::zeros(rows * columns.div_ceil(4) + MOST_LANES)?;
        Ok(Self { words, codes: buffer::zeros(rows)? })
    }

    /// Adds to a row's squared length, as if it had one more coordinate that every query lacks.
    pub fn lengthen(&mut self, row: usize, squared: f32) {
        self.codes[row].norm += squared;
    }

    /// The listed rows of a dense table.
    pub fn of(
        context: &Context,
        table: &Table,
        rows: &(impl RowList + Sync + ?Sized),
        frame: &Frame,
        format: IntegerFormat,
    ) -> Result<Self> {
        let (size, depth) = (table.piece_rows(), table.columns().div_ceil(4));
        let mut all = Self::zeros(rows.count(), table.columns())?;
        let outputs = all.words.chunks_mut(size * depth).zip(all.codes.chunks_mut(size));
        let pieces = spans(rows.count(), size).zip(outputs);
        let scratch = || Quantiser::for_rows(table.columns(), format);
        context.map_with(pieces, scratch, |quantiser, (span, (words, codes))| {
            quantiser.quantise_rows(table, &rows.listed(span), frame, words, codes);
            Ok(())
        })?;
        Ok(all)
    }
}
