//! A block of rows scored against some panels each, with the bounds that the scores prove.

use std::ops::Range;

use super::block::Block;
use super::panels::Panels;
use super::quantised::{Code, Quantised, Quantiser};
use super::rounding::Rounding;
use super::scores::{FAR, MOST_ROWS, SPARE_ROWS, Term, Terms};
use crate::data::Frame;
use crate::runtime::{Aligned, buffer};
use crate::simd::{MOST_LANES, for_each_wanted};
use crate::{Result, Table};

/// Terms of [`Rounding`] that cover the tag in a score's last bits.
const TAG_TERMS: usize = 32;
/// With more points, only each panel's least score is stored, and the few panels that a row has to
/// look into are scored again. All their scores would take 256 bytes a point for each thread.
const MOST_STORED: usize = 4096;

/// A block's rows, as the panels' kernel reads them.
enum Rows<'a> {
    Floats(Block<f32>),
    /// Quantised block by block.
    Fresh(Quantiser, Quantised),
    /// Every row of the table, quantised beforehand.
    Kept(&'a Quantised),
}

/// One thread's buffers. Rows are known by their positions in the block.
pub struct Screen<'a> {
    table: &'a Table<'a>,
    frame: &'a Frame,
    pub panels: &'a Panels,
    pub rounding: Rounding,
    rows: Rows<'a>,
    terms: Terms,
    codes: Vec<Code>,
    /// Each row's squared length.
    pub norms: Aligned<f32>,
    /// A panel's width of scores in each slot.
    scores: Aligned<f32>,
    /// How many panels have been scored, over all the rows.
    pub scored: usize,
    /// For each panel, each row's slot, unless all are filled in order. Empty if none are stored.
    slots: Vec<u32>,
    /// The place that has been taken out of each row's scores.
    taken: Vec<usize>,
    /// For each panel, each row's least score: infinity if they have not met.
    least: Aligned<f32>,
    listed_least: Vec<f32>,
    stride: usize,
    size: usize,
    /// Whether every row of the block has met every panel.
    complete: bool,
}

impl<'a> Screen<'a> {
    /// Blocks may have up to `capacity` rows. Those that are `kept` must suit the panels' kernel.
    pub fn new(
        table: &'a Table<'a>,
        frame: &'a Frame,
        kept: Option<&'a Quantised>,
        panels: &'a Panels,
        capacity: usize,
    ) -> Result<Self> {
        let (columns, count) = (table.columns(), panels.count());
        assert!((1..=MOST_ROWS).contains(&capacity) && panels.columns == columns);
        // The spare vector also keeps the panels' entries off each other's cache sets.
        let stride = capacity.next_multiple_of(MOST_LANES) + MOST_LANES;
        let stored = if count * panels.width() <= MOST_STORED { count } else { 0 };
        let rows = match (panels.kernel, kept) {
            (None, _) => Rows::Floats(Block::new(capacity, columns)?),
            (_, Some(kept)) => Rows::Kept(kept),
            (Some(kernel), None) => Rows::Fresh(
                Quantiser::for_rows(columns, kernel.format())?,
                Quantised::zeros(capacity, columns)?,
            ),
        };
        Ok(Self {
            table,
            frame,
            panels,
            rounding: Self::rounding(columns),
            rows,
            terms: Terms::default(),
            codes: vec![Code::default(); capacity],
            norms: Aligned::zeros(stride)?,
            scores: Aligned::zeros((stored.max(1) * capacity + SPARE_ROWS) * panels.width())?,
            scored: 0,
            slots: buffer::zeros(stored * stride)?,
            taken: vec![0; capacity],
            least: Aligned::zeros(count * stride)?,
            listed_least: vec![0.0; stride],
            stride,
            size: 0,
            complete: false,
        })
    }

    pub fn rounding(columns: usize) -> Rounding {
        Rounding::of(columns + TAG_TERMS)
    }

    /// Starts a block of `size` positions, with these rows at these positions.
    pub fn load(&mut self, rows: &[u32], positions: &[u16], size: usize) {
        assert!(!rows.is_empty() && rows.len() == positions.len());
        let depth = self.table.columns().div_ceil(4);
        let places = positions.iter().map(|&position| usize::from(position)).enumerate();
        (self.size, self.scored, self.complete) = (size, 0, false);
        self.taken.fill(usize::MAX);
        let (quantised, is_kept) = match &mut self.rows {
            Rows::Floats(staged) => {
                staged.stage(self.table, rows, self.frame);
                for (at, position) in places {
                    let offset = at * staged.stride;
                    self.terms.set(position, Term { offset, ..Term::default() });
                    self.norms[position] = staged.norms[at];
                }
                return;
            }
            Rows::Fresh(quantiser, fresh) => {
                let Quantised { words, codes } = fresh;
                quantiser.quantise_rows(self.table, rows, self.frame, words, codes);
                (&*fresh, false)
            }
            Rows::Kept(kept) => (*kept, true),
        };
        let words = &quantised.words[..];
        for (at, position) in places {
            let row = if is_kept { rows[at] as usize } else { at };
            buffer::prefetch(&words[row * depth..][..depth]);
            let code = quantised.codes[row];
            self.terms.set(position, self.panels.term(row * depth, &code));
            (self.codes[position], self.norms[position]) = (code, code.norm);
        }
    }

    /// Scores every row, whose positions must be all of the block's in order, against every panel.
    pub fn score_all(&mut self, positions: &[u16]) {
        (self.complete, self.scored) = (true, self.panels.count() * positions.len());
        for panel in 0..self.panels.count() {
            self.sweep(panel, positions, panel * positions.len(), Some(panel));
        }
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
        self.sweep(panel, positions, self.scored, None);
        let least = &mut self.least[panel * self.stride..];
        let slots = self.slots.get_mut(panel * self.stride..).unwrap_or_default();
        let listed = positions.iter().zip(&self.listed_least);
        for ((&position, &score), slot) in listed.zip(self.scored..) {
            least[usize::from(position)] = score;
            if let Some(own) = slots.get_mut(usize::from(position)) {
                *own = slot as u32;
            }
        }
        self.scored += positions.len();
    }

    /// Writes scores from `slot` on, and their least to a panel's entries or else to the list.
    fn sweep(&mut self, panel: usize, positions: &[u16], slot: usize, entries: Option<usize>) {
        let words: &[u32] = match &self.rows {
            Rows::Floats(staged) => bytemuck::cast_slice(&staged.values),
            Rows::Fresh(_, quantised) => &quantised.words,
            Rows::Kept(quantised) => &quantised.words,
        };
        let least = match entries {
            Some(panel) => &mut self.least[panel * self.stride..],
            None => &mut self.listed_least[..],
        };
        let first = if self.slots.is_empty() { 0 } else { slot * self.panels.width() };
        self.panels.sweep(panel, words, &self.terms, positions, &mut self.scores[first..], least);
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

    /// Lists the panels in which a row has a score of at most `limit`.
    #[inline(always)]
    pub fn list_open(&self, position: usize, limit: f32, open: &mut Vec<usize>) {
        let (least, stride) = self.least();
        open.clear();
        let is_open = |panel| least[panel * stride + position] <= limit;
        for_each_wanted(self.panels.count(), is_open, |panel| open.push(panel));
    }

    /// A row's scores for a panel that it has met.
    #[inline(always)]
    pub fn scores(&mut self, panel: usize, position: usize) -> &mut [f32] {
        let width = self.panels.width();
        let slot = if self.slots.is_empty() {
            self.sweep(panel, &[position as u16], 0, None);
            if self.taken[position] / width == panel {
                self.scores[self.taken[position] % width] = FAR;
            }
            0
        } else if self.complete {
            panel * self.size + position
        } else {
            self.slots[panel * self.stride + position] as usize
        };
        &mut self.scores[slot * width..][..width]
    }

    /// Takes the point at `place`, in this panel, out of a row's scores.
    #[inline(always)]
    pub fn take(&mut self, panel: usize, position: usize, place: usize) {
        let lane = place & (self.panels.width() - 1);
        match self.slots.is_empty() {
            true => self.taken[position] = place,
            false => self.scores(panel, position)[lane] = FAR,
        }
    }

    /// The place, among all the points, that a panel's tagged score belongs to.
    #[inline(always)]
    pub fn place(&self, panel: usize, score: f32) -> usize {
        panel * self.panels.width() + (score.to_bits() as usize & (self.panels.width() - 1))
    }

    /// An upper bound on a row's squared distance to the nearest point of some panels it has met.
    #[inline(always)]
    pub fn high(&self, panels: Range<usize>, position: usize) -> f32 {
        let mut best = (f32::INFINITY, panels.start);
        for panel in panels {
            let score = self.least[panel * self.stride + position];
            best = if score < best.0 { (score, panel) } else { best };
        }
        self.high_of_score(position, self.place(best.1, best.0), best.0)
    }

    /// An upper bound on the squared distance behind a row's score for the point at `place`.
    #[inline(always)]
    pub fn high_of_score(&self, position: usize, place: usize, score: f32) -> f32 {
        let gap = match self.panels.are_quantised() {
            true => self.panels.gap(self.terms.get(position), &self.codes[position], place),
            false => 0.0,
        };
        self.rounding.interval(score + gap + self.norms[position], self.norms[position]).1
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
            let frame = Frame::sampled(&context, &table, Weights::default()).unwrap();
            let (rows, positions): (Vec<u32>, Vec<u16>) =
                (0..90u16).map(|row| (u32::from(row), row)).unzip();
            let points = Block::of(&table, &rows[..count], &frame).unwrap();
            for &kernel in &kernels {
                let panels = Panels::new(&context, &points, &rows[..count], kernel).unwrap();
                let mut screen = Screen::new(&table, &frame, None, &panels, 90).unwrap();
                screen.load(&rows, &positions, 90);
                screen.score_all(&positions);
                for (row, point) in ndarray::indices((90, count)) {
                    let exact = ((&data.row(row) - &data.row(point)) * frame.scale()).pow2().sum();
                    let (panel, norm) = (point / panels.width(), screen.norms[row]);
                    let score = screen.scores(panel, row)[point % panels.width()];
                    let low = screen.rounding.interval(score + norm, norm).0;
                    let high = screen.high_of_score(row, point, score);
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
