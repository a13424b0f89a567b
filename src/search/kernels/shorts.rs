//! Rows in sixteen bits, one in each lane, ranked against points.
//!
//! All rows share one step, and all points another. With a row `q + r` and a point `w + v` in
//! those steps, where `q` and `w` are integers, Cauchy-Schwarz puts `q·w` within
//! `|q||v| + |r||w + v|` of the true product. That is so little that few rows are left in doubt.

use std::ops::Range;
use std::sync::OnceLock;

use pulp::Simd;

use super::block::Block;
use super::found::Found;
use super::quantised::ROUND_UP;
use super::rounding::Rounding;
use crate::data::Frame;
use crate::runtime::{Aligned, buffer, spans};
use crate::simd::{
    IntegerDot, IntegerKernel, IntegerTask, Isa, Lanes, ROUNDER, lane_count, with_simd,
};
use crate::{Context, Result, Table};

/// The greatest length of a row's integers.
const ROW_RANGE: f64 = 32_000.0;
/// Scores are integers in this span. Read as float32, they are then normal and in order.
const SPAN: Range<f64> = 1e7..2.1e9;
/// The error that float32 adds when it scales a row or a point, in quantisation steps.
const SCALING_ERROR: f32 = 0.01;
/// Points scored at once.
const QUAD: usize = 4;
/// The most points in a row of the grid that ranks them.
const MOST_GRID_COLUMNS: usize = 32;
const SAMPLE_ROWS: usize = 512;
/// The values of that sample in one piece of parallel work.
const SAMPLE_VALUES: usize = 1 << 14;

/// A table's quantisation step and, if they are kept, its quantised rows in batches of two vectors.
pub struct ShortRows {
    step: f32,
    columns: usize,
    /// For each batch: its words, two columns to each, then its rows' squared lengths, then `|r|`.
    kept: OnceLock<Aligned<f32>>,
}

impl ShortRows {
    pub fn new(context: &Context, table: &Table, frame: &Frame) -> Result<Self> {
        let sample: Vec<u32> =
            (0..table.rows() as u32).step_by(table.rows().div_ceil(SAMPLE_ROWS)).collect();
        let pieces = sample.chunks(SAMPLE_VALUES.div_ceil(table.columns()));
        let mut norms =
            context.map(pieces, |rows| Ok(Block::<f32>::of(table, rows, frame)?.norms))?.concat();
        norms.sort_unstable_by(f32::total_cmp);
        // The few rows beyond this reach are left in doubt, so that an outlier costs the rest nothing.
        let reach =
            (1.2 * norms[norms.len() - 1].sqrt()).min(2.0 * norms[norms.len() * 49 / 50].sqrt());
        let step = (if reach > 1e-10 { reach.min(1e10) } else { 1e-10 }) / ROW_RANGE as f32;
        Ok(Self { step, columns: table.columns(), kept: OnceLock::new() })
    }

    /// Quantises all the rows of the table and frame that this was made for.
    pub fn keep(&self, context: &Context, table: &Table, frame: &Frame) -> Result<()> {
        let (width, size) = (2 * lane_count::<f32>(), self.batch_size());
        let mut kept = Aligned::zeros(table.rows().div_ceil(width) * size)?;
        let batches = table.piece_rows().div_ceil(width);
        let pieces = spans(table.rows(), batches * width).zip(kept.chunks_mut(batches * size));
        let scratch = || Aligned::zeros(width * table.columns());
        context.map_with(pieces, scratch, |staged, (span, out)| {
            let rows = Vec::from_iter(span.map(|row| row as u32));
            for (at, (batch, out)) in rows.chunks(width).zip(out.chunks_mut(size)).enumerate() {
                table.prefetch(rows.chunks(width).nth(at + 1).unwrap_or_default());
                table.stage_columns(batch, frame, staged);
                self.round(staged, out);
            }
            Ok(())
        })?;
        _ = self.kept.set(kept);
        Ok(())
    }

    /// The values in a batch.
    pub fn batch_size(&self) -> usize {
        (self.columns.div_ceil(2) + 2) * 2 * lane_count::<f32>()
    }

    /// The batches from number `first` on, if they are kept.
    pub fn kept(&self, first: usize) -> Option<&[f32]> {
        self.kept.get().map(|kept| &kept[first * self.batch_size()..])
    }

    /// Makes a batch of rows that are staged by column. One out of reach gets NaN for its length.
    pub fn round(&self, staged: &[f32], batch: &mut [f32]) {
        let (per_step, reach) = (self.step.recip(), (self.step * ROW_RANGE as f32).powi(2) * 0.98);
        with_simd!(|simd| {
            let zero = Lanes::splat(simd, 0f32);
            let (lanes, mut norms, mut rests) = (zero.values().len(), [zero; 2], [zero; 2]);
            let (words, lengths) = batch.split_at_mut(self.columns.div_ceil(2) * 2 * lanes);
            for (pair, words) in staged.chunks(4 * lanes).zip(words.chunks_exact_mut(2 * lanes)) {
                for half in 0..2 {
                    let even = Lanes::load(simd, &pair[half * lanes..]);
                    let has_odd = pair.len() == 4 * lanes;
                    let odd =
                        if has_odd { Lanes::load(simd, &pair[(2 + half) * lanes..]) } else { zero };
                    norms[half] = even.mul_add(even, odd.mul_add(odd, norms[half]));
                    let (even, odd) = (even * per_step, odd * per_step);
                    let (low, high) = (even + ROUNDER, odd + ROUNDER);
                    let (even, odd) = (even - (low - ROUNDER), odd - (high - ROUNDER));
                    rests[half] = even.mul_add(even, odd.mul_add(odd, rests[half]));
                    low.paired_with(high).store(&mut words[half * lanes..]);
                }
            }
            for half in 0..2 {
                let (norm, rest) = (norms[half], rests[half].sqrt() * ROUND_UP + SCALING_ERROR);
                let norm = norm.if_below(zero.constant(reach), norm, zero.constant(f32::NAN));
                norm.store(&mut lengths[half * lanes..]);
                rest.store(&mut lengths[(2 + half) * lanes..]);
            }
        })
    }
}

/// Points in sixteen bits, scaled to suit some [`ShortRows`].
pub struct ShortPoints {
    kernel: IntegerKernel,
    /// For each quad of points: where their scores start, then their words.
    quads: Vec<[u32; QUAD]>,
    depth: usize,
    /// The bits of a score that hold its point's number.
    tag: u32,
    /// A squared distance is the row's squared length plus `(score - level) * unit`, give or take
    /// the rounding and `error`: a constant, a share of the row's length, and one of its rest.
    level: u32,
    unit: f32,
    error: [f32; 3],
    rounding: Rounding,
}

impl ShortPoints {
    /// Returns `None` if the points are too many, too wide or too far out for these rows.
    pub fn new(
        points: &Block<f32>,
        rows: &ShortRows,
        kernel: IntegerKernel,
    ) -> Result<Option<Self>> {
        let (count, columns, row_step) = (points.rows(), rows.columns, f64::from(rows.step));
        let reach =
            f64::from(points.norms.iter().copied().fold(0.0, f32::max)).sqrt().max(row_step) * 1.01;
        let (ratio, rest) = (reach / (row_step * ROW_RANGE), (columns as f64).sqrt() * 0.505);
        if count >= 1 << 14 || columns > 1 << 12 || ratio > 100.0 {
            return Ok(None);
        }
        // A product can have either sign, and the point's squared length is added to it.
        let range =
            (0.98 * (SPAN.end - SPAN.start) / (ROW_RANGE * (2.0 + ratio / 2.0))).min(ROW_RANGE);
        let (step, depth) = (reach / range, columns.div_ceil(2));
        let unit = 2.0 * row_step * step;
        let level = (SPAN.start + ROW_RANGE * (range + rest)) as u32;
        let mut worst = 0f32;
        let mut quads = buffer::zeros::<[u32; QUAD]>(count.div_ceil(QUAD) * (depth + 1))?;
        let per_step = (-1.0 / step) as f32;
        let mut shorts = buffer::zeros::<u32>(points.row(0).len().max(2 * depth))?;
        let numbered = (0..).step_by(QUAD).zip(quads.chunks_exact_mut(depth + 1));
        with_simd!(|simd| for (first, quad) in numbered {
            quad[0] = [FAR_SCORE; QUAD];
            for (slot, point) in (first..count.min(first + QUAD)).enumerate() {
                quad[0][slot] = level + (f64::from(points.norms[point]) / unit) as u32;
                let mut squares = Lanes::splat(simd, 0f32);
                let lanes = squares.values().len();
                let values = points.row(point).chunks_exact(lanes);
                for (values, shorts) in values.zip(shorts.chunks_exact_mut(lanes)) {
                    let scaled = Lanes::load(simd, values) * per_step;
                    let rounded = scaled + ROUNDER;
                    let rest = scaled - (rounded - ROUNDER);
                    squares = rest.mul_add(rest, squares);
                    rounded.store(bytemuck::cast_slice_mut(shorts));
                }
                for (word, pair) in quad[1..].iter_mut().zip(shorts.as_chunks::<2>().0) {
                    word[slot] = pair[0] & 0xffff | pair[1] << 16;
                }
                worst = worst.max(squares.sum());
            }
        });
        let tag = count.next_multiple_of(2 * QUAD).next_power_of_two() as u32 - 1;
        let worst = f64::from((worst.sqrt() + SCALING_ERROR) * ROUND_UP);
        // The constant also covers the tag, the start's truncation and the score's conversion.
        let error = [rest * worst + f64::from(tag) + 300.0, worst / row_step, range]
            .map(|error| (unit * error) as f32);
        let (unit, rounding) = (unit as f32, Rounding::of(columns));
        Ok(Some(Self { kernel, quads, depth, tag, level, unit, error, rounding }))
    }

    /// Writes the nearest points of the first `rows` rows in the batches, from position `at` on.
    pub fn rank(&self, batches: &[f32], rows: usize, out: &mut Found, at: usize) {
        self.kernel.run(Rank { points: self, batches, rows, out, at })
    }
}

/// The score of padding: above the span, and finite as a float32.
const FAR_SCORE: u32 = 0x7f00_0000;

/// Starts on a cache line. A vector that straddles two is slow to read back once it is stored.
#[repr(align(64))]
struct OnLine<T>(T);

struct Rank<'a> {
    points: &'a ShortPoints,
    batches: &'a [f32],
    rows: usize,
    out: &'a mut Found,
    at: usize,
}

impl IntegerTask for Rank<'_> {
    type Output = ();

    /// Keeping the two best scores and a label would take five instructions for each score. So the
    /// points are seen as a grid, and a score only enters the minima of its row and of its column.
    /// The best score is where the best row meets the best column. The second best is outside one
    /// of the two, and so is the second best minimum of the rows or of the columns.
    #[inline(always)]
    fn run<D: IntegerDot>(self, dot: D) {
        let (simd, points, lanes) = (dot.simd(), self.points, Lanes::<D::Simd>::COUNT);
        let (size, bits) = (points.depth + 1, |bits: u32| Lanes::splat(simd, f32::from_bits(bits)));
        let (far, mask) = (bits(FAR_SCORE), bits(!points.tag));
        let width = (points.tag as usize + 1).isqrt().next_power_of_two();
        let width = width.clamp(2 * QUAD, MOST_GRID_COLUMNS);
        let mut minima = OnLine([[[far; 2]; QUAD]; MOST_GRID_COLUMNS / QUAD]);
        let minima = &mut minima.0[..(width / QUAD).min(points.quads.len() / size)];
        let batches = self.batches.chunks_exact((points.depth + 2) * 2 * lanes);
        for (top, batch) in (self.at..self.at + self.rows).step_by(2 * lanes).zip(batches) {
            let (words, norms) = batch.split_at(points.depth * 2 * lanes);
            let (mut by_row, mut by_column) = ([[far; 2]; 2], [[far; 2]; 2]);
            minima.fill([[far; 2]; QUAD]);
            let grid_rows = points.quads.chunks(width / QUAD * size);
            for (first, mut quads) in (0..).step_by(width).zip(grid_rows) {
                let (mut least, mut minima) = ([far; 2], &mut *minima);
                while D::Simd::ROOMY && quads.len() >= 2 * size {
                    offer::<D, 2>(dot, words, quads, size, &mut least, minima);
                    (quads, minima) = (&quads[2 * size..], &mut minima[2..]);
                }
                while !quads.is_empty() {
                    offer::<D, 1>(dot, words, quads, size, &mut least, minima);
                    (quads, minima) = (&quads[size..], &mut minima[1..]);
                }
                keep_two(&mut by_row, least, mask, bits(first));
            }
            for (column, &least) in (0..).zip(minima.as_flattened()) {
                keep_two(&mut by_column, least, mask, bits(column));
            }
            for half in 0..2 {
                let (first, second) = (by_row[half][0], by_row[half][1].min(by_column[half][1]));
                let (norm, at) = (Lanes::load(simd, &norms[half * lanes..]), top + half * lanes);
                let rest = Lanes::load(simd, &norms[(2 + half) * lanes..]);
                let error = norm.root_below() * points.error[1]
                    + (rest * points.error[2] + points.error[0]);
                let (level, unit) = (bits(points.level.wrapping_neg()), norm.constant(points.unit));
                let high = first.add_integers(level).converted().mul_add(unit, norm + error);
                let low = second.add_integers(level).converted().mul_add(unit, norm - error);
                let tag = bits(points.tag);
                let label = first.masked(tag, by_column[half][0].masked(tag, bits(0)));
                label.store(bytemuck::cast_slice_mut(&mut self.out.labels[at..]));
                let high = points.rounding.high(high, norm);
                let low = points.rounding.low(low, norm);
                (high.root_below() * 1.00002).store(&mut self.out.uppers[at..]);
                low.max(norm.constant(0.0)).root_below().store(&mut self.out.lowers[at..]);
            }
        }
    }
}

/// Enters two vectors of scores, with a `tag` in place of their lowest bits, among the two `best`.
#[inline(always)]
fn keep_two<S: Isa>(
    best: &mut [[Lanes<S>; 2]; 2],
    scores: [Lanes<S>; 2],
    mask: Lanes<S>,
    tag: Lanes<S>,
) {
    for half in 0..2 {
        let (score, [first, second]) = (scores[half].masked(mask, tag), best[half]);
        best[half] = [first.min(score), second.min(score.max(first))];
    }
}

/// Scores the first `N` quads, and lowers the `least` of their row and the `minima` of their columns.
#[inline(always)]
fn offer<D: IntegerDot, const N: usize>(
    dot: D,
    words: &[f32],
    quads: &[[u32; QUAD]],
    size: usize,
    least: &mut [Lanes<D::Simd>; 2],
    minima: &mut [[[Lanes<D::Simd>; 2]; QUAD]],
) {
    let (simd, lanes, depth) = (dot.simd(), Lanes::<D::Simd>::COUNT, size - 1);
    let (mut points, mut totals) = ([&quads[..0]; N], [[[least[0].bits(); 2]; QUAD]; N]);
    for quad in 0..N {
        points[quad] = &quads[quad * size + 1..][..depth];
        for slot in 0..QUAD {
            totals[quad][slot] = [simd.splat_u32s(quads[quad * size][slot]); 2];
        }
    }
    for (word, pair) in (0..depth).zip(words[..depth * 2 * lanes].chunks_exact(2 * lanes)) {
        let rows = [Lanes::load(simd, pair).bits(), Lanes::load(simd, &pair[lanes..]).bits()];
        for quad in 0..N {
            // SAFETY: each quad was cut to `depth` words above.
            let values = unsafe { points[quad].get_unchecked(word) };
            for slot in 0..QUAD {
                let (value, totals) = (simd.splat_u32s(values[slot]), &mut totals[quad][slot]);
                for half in 0..2 {
                    totals[half] = dot.dot_pairs(totals[half], rows[half], value);
                }
            }
        }
    }
    for (minima, totals) in minima[..N].iter_mut().zip(totals) {
        for half in 0..2 {
            let mut scores = [least[half]; QUAD];
            for slot in 0..QUAD {
                scores[slot] = Lanes::from_bits(simd, totals[slot][half]);
                minima[slot][half] = minima[slot][half].min(scores[slot]);
            }
            least[half] = least[half].min(scores[0].min(scores[1]).min(scores[2].min(scores[3])));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Weights;
    use crate::simd::Level;
    use crate::testing::hostile;

    #[test]
    fn every_kernel_brackets_the_true_distances_of_hostile_data() {
        let (mut proved, mut all) = (0, 0);
        for (seed, columns) in [1, 2, 3, 16, 37, 100, 400].into_iter().cycle().take(56).enumerate()
        {
            let (data, count) = (hostile(90, columns, seed), [3, 16, 45][seed % 3]);
            let (context, table) = (&Context::serial(), &Table::from(data.view()));
            let frame = &Frame::sampled(context, table, Weights::default()).unwrap();
            let rows = ShortRows::new(context, table, frame);
            let staged = Block::of(table, &(0..count), frame);
            let (rows, staged) = (rows.unwrap(), staged.unwrap());
            rows.keep(context, table, frame).unwrap();
            for kernel in IntegerKernel::all_at(Level::current()) {
                let Some(points) = ShortPoints::new(&staged, &rows, kernel).unwrap() else {
                    continue;
                };
                let mut found = Found::with_room(90).unwrap();
                points.rank(rows.kept(0).unwrap(), 90, &mut found, 0);
                all += found.uppers[..90].iter().filter(|upper| !upper.is_nan()).count();
                for row in (0..90).filter(|&row| found.uppers[row] < found.lowers[row]) {
                    for point in 0..count {
                        let gaps = (&data.row(row) - &data.row(point)) * frame.scale();
                        let exact = gaps.pow2().sum().sqrt();
                        match point == found.labels[row] as usize {
                            true => assert!(exact <= found.uppers[row].into(), "{seed}"),
                            false => assert!(exact >= found.lowers[row].into(), "{seed}"),
                        }
                    }
                    proved += 1;
                }
            }
        }
        assert!(3 * proved > all, "the bounds must also be of use");
    }
}
