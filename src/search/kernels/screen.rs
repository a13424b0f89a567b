//! A block of rows scored against some panels each, with the bounds that the scores prove.

use std::ops::Range;

use super::block::Block;
use super::panels::Panels;
use super::quantised::{Code, Coding, Quantised, Quantiser, quantise_rows};
use super::rounding::Rounding;
use super::scores::{MOST_ROWS, SPARE_ROWS, Term, Terms};
use crate::data::Frame;
use crate::runtime::{Aligned, buffer};
use crate::simd::MOST_LANES;
use crate::{Result, Table};

/// Terms of [`Rounding`] that cover the tag in a score's last bits.
const TAG_TERMS: usize = 32;

/// One thread's buffers. Rows are known by their positions in the block.
pub struct Screen<'a> {
    table: &'a Table<'a>,
    frame: &'a Frame,
    /// Every row of the table, if they were quantised beforehand for the panels' kernel.
    kept: Option<&'a Quantised>,
    pub panels: &'a Panels,
    pub rounding: Rounding,
    staged: Option<Block<f32>>,
    fresh: Option<(Quantiser, Quantised)>,
    terms: Terms,
    codes: Vec<Code>,
    /// Each row's squared length.
    pub norms: Aligned<f32>,
    /// A panel's width of scores in each slot.
    scores: Aligned<f32>,
    /// The slots in use.
    pub filled: usize,
    /// For each panel, each row's slot, unless all are filled in order.
    slots: Vec<u32>,
    /// For each panel, each row's least score: infinity if they have not met.
    least: Aligned<f32>,
    listed_least: Vec<f32>,
    stride: usize,
    rows: usize,
    complete: bool,
}

impl<'a> Screen<'a> {
    /// Blocks may have up to `capacity` rows.
    pub fn new(
        table: &'a Table<'a>,
        frame: &'a Frame,
        kept: Option<&'a Quantised>,
        panels: &'a Panels,
        capacity: usize,
    ) -> Result<Self> {
        assert!((1..=MOST_ROWS).contains(&capacity) && panels.columns == table.columns());
        // The spare vector also keeps the panels' entries off each other's cache sets.
        let (stride, count) = (capacity.next_multiple_of(MOST_LANES) + MOST_LANES, panels.count());
        Ok(Self {
            table,
            frame,
            kept,
            panels,
            rounding: Self::rounding(table.columns()),
            staged: None,
            fresh: None,
            terms: Terms::default(),
            codes: vec![Code::default(); capacity],
            norms: Aligned::zeros(stride)?,
            scores: Aligned::zeros((count * capacity + SPARE_ROWS) * panels.width())?,
            filled: 0,
            slots: buffer::zeros(count * stride)?,
            least: Aligned::zeros(count * stride)?,
            listed_least: vec![0.0; stride],
            stride,
            rows: 0,
            complete: false,
        })
    }

    pub fn rounding(columns: usize) -> Rounding {
        Rounding::of(columns + TAG_TERMS)
    }

    /// Starts a block of `size` positions, with these rows at these positions.
    pub fn load(&mut self, rows: &[u32], positions: &[u16], size: usize) -> Result<()> {
        assert!(!rows.is_empty() && rows.len() == positions.len());
        let (columns, capacity) = (self.table.columns(), self.codes.len());
        let (depth, places) =
            (columns.div_ceil(4), positions.iter().map(|&position| usize::from(position)));
        (self.rows, self.filled, self.complete) = (size, 0, false);
        let Some(kernel) = self.panels.kernel else {
            let staged = match &mut self.staged {
                Some(staged) => staged,
                None => self.staged.insert(Block::new(capacity, columns)?),
            };
            staged.stage(self.table, rows, self.frame);
            for (at, position) in places.enumerate() {
                self.terms.set(position, Term { offset: at * staged.stride, ..Term::default() });
                self.norms[position] = staged.norms[at];
            }
            return Ok(());
        };
        let quantised = match (self.kept, &mut self.fresh) {
            (Some(kept), _) => kept,
            (None, fresh) => {
                let (quantiser, fresh) = match fresh {
                    Some(fresh) => fresh,
                    None => fresh.insert((
                        Quantiser::new(columns, Coding::of_rows(kernel.format()))?,
                        Quantised::zeros(capacity, columns)?,
                    )),
                };
                quantise_rows(
                    quantiser,
                    self.table,
                    rows,
                    self.frame,
                    &mut fresh.words,
                    &mut fresh.codes,
                );
                fresh
            }
        };
        let words = &quantised.words[..];
        for (at, position) in places.enumerate() {
            let row = if self.kept.is_some() { rows[at] as usize } else { at };
            buffer::prefetch(&words[row * depth..][..depth]);
            let code = quantised.codes[row];
            self.terms.set(position, self.panels.term(row * depth, &code));
            (self.codes[position], self.norms[position]) = (code, code.norm);
        }
        Ok(())
    }

    /// Scores every row, whose positions must be all of the block's in order, against every panel.
    pub fn score_all(&mut self, positions: &[u16]) {
        self.complete = true;
        (0..self.panels.count()).for_each(|panel| self.sweep(panel, positions));
    }

    /// Readies the block for [`score`](Self::score).
    pub fn clear(&mut self) {
        self.least.fill(f32::INFINITY);
    }

    /// Scores some rows against one panel.
    pub fn score(&mut self, panel: usize, positions: &[u16]) {
        if positions.is_empty() {
            return;
        }
        let (first_slot, entries) =
            (self.filled as u32, panel * self.stride..(panel + 1) * self.stride);
        self.sweep(panel, positions);
        let (least, slots) = (&mut self.least[entries.clone()], &mut self.slots[entries]);
        for ((&position, &score), slot) in
            positions.iter().zip(&self.listed_least).zip(first_slot..)
        {
            (least[usize::from(position)], slots[usize::from(position)]) = (score, slot);
        }
    }

    fn sweep(&mut self, panel: usize, positions: &[u16]) {
        let words: &[u32] =
            match (self.panels.are_quantised(), &self.staged, self.kept, &self.fresh) {
                (false, Some(staged), ..) => bytemuck::cast_slice(&staged.values),
                (true, _, Some(quantised), _) | (true, _, None, Some((_, quantised))) => {
                    &quantised.words
                }
                _ => unreachable!("a block is loaded first"),
            };
        let least = if self.complete {
            &mut self.least[panel * self.stride..]
        } else {
            &mut self.listed_least[..]
        };
        let scores = &mut self.scores[self.filled * self.panels.width()..];
        self.panels.sweep(panel, (words, &self.terms), positions, scores, least);
        self.filled += positions.len();
    }

    /// The least scores, and the distance from one panel's to the next.
    #[inline(always)]
    pub fn least(&self) -> (&[f32], usize) {
        (&self.least, self.stride)
    }

    #[inline(always)]
    pub fn set_least(&mut self, panel: usize, position: usize, score: f32) {
        self.least[panel * self.stride + position] = score;
    }

    /// A row's scores for a panel that it has met.
    #[inline(always)]
    pub fn scores(&mut self, panel: usize, position: usize) -> &mut [f32] {
        let slot = if self.complete {
            panel * self.rows + position
        } else {
            self.slots[panel * self.stride + position] as usize
        };
        &mut self.scores[slot * self.panels.width()..][..self.panels.width()]
    }

    /// The place, among all the points, that a panel's tagged score belongs to.
    #[inline(always)]
    pub fn place(&self, panel: usize, score: f32) -> usize {
        panel * self.panels.width() + (score.to_bits() as usize & (self.panels.width() - 1))
    }

    /// An upper bound on a row's squared distance to the nearest point of some panels it has met.
    #[inline(always)]
    pub fn high(&self, panels: Range<usize>, position: usize) -> f32 {
        let (norm, mut best) = (self.norms[position], (f32::INFINITY, panels.start));
        for panel in panels {
            let score = self.least[panel * self.stride + position];
            best = if score < best.0 { (score, panel) } else { best };
        }
        self.rounding
            .interval(best.0 + self.gap(position, self.place(best.1, best.0)) + norm, norm)
            .1
    }

    /// How far above a row's score for a point the true one can be, rounding apart.
    #[inline(always)]
    pub fn gap(&self, position: usize, place: usize) -> f32 {
        if self.panels.are_quantised() {
            self.panels.gap(self.terms.get(position), &self.codes[position], place)
        } else {
            0.0
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::{IntegerKernel, Level};
    use crate::testing::hostile;
    use crate::{Context, Weights};

    #[test]
    fn every_kernel_brackets_the_true_distances_of_hostile_data() {
        let context = Context::serial();
        let kernels: Vec<_> =
            IntegerKernel::all_at(Level::current()).map(Some).chain([None]).collect();
        for (seed, columns) in [1, 3, 16, 37, 64, 100, 400].into_iter().cycle().take(56).enumerate()
        {
            let (data, count) = (hostile(90, columns, seed), [5, 16, 45][seed % 3]);
            let table = Table::from(data.view());
            let frame =
                Frame::sampled(&crate::Context::serial(), &table, Weights::default()).unwrap();
            let (rows, positions): (Vec<u32>, Vec<u16>) =
                (0..90u16).map(|row| (u32::from(row), row)).unzip();
            let points = Block::of(&table, &rows[..count], &frame).unwrap();
            for &kernel in &kernels {
                let panels = Panels::new(&context, &points, &rows[..count], kernel).unwrap();
                let mut screen = Screen::new(&table, &frame, None, &panels, 90).unwrap();
                screen.load(&rows, &positions, 90).unwrap();
                screen.score_all(&positions);
                for (row, point) in ndarray::indices((90, count)) {
                    let exact = ((&data.row(row) - &data.row(point)) * frame.scale()).pow2().sum();
                    let (panel, norm) = (point / panels.width(), screen.norms[row]);
                    let score = screen.scores(panel, row)[point % panels.width()];
                    let low = screen.rounding.interval(score + norm, norm).0;
                    let high =
                        screen.rounding.interval(score + screen.gap(row, point) + norm, norm).1;
                    assert_eq!(screen.place(panel, score), point);
                    assert!(
                        (low.into()..=high.into()).contains(&exact),
                        "{seed}: {low} {exact} {high}"
                    );
                    // The bound must also be tight enough to rule points out.
                    assert!(high - low <= 0.25 * (norm + points.norms[point]) + 1e-30);
                }
            }
        }
    }
}
