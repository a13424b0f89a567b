//! Scores in eight bits, as estimates and not as bounds: for searches that need not be exact.

use super::block::Block;
use super::panels::Panels;
use super::quantised::{Quantised, Quantiser};
use super::scores::{EVERYONE, MOST_ROWS, SPARE_ROWS, Term, Terms};
use crate::Result;
use crate::runtime::{Aligned, buffer};
use crate::simd::{IntegerKernel, MOST_LANES, with_simd};

/// One thread's buffers. Rows are known by their positions in the block.
pub struct Estimator {
    quantiser: Quantiser,
    rows: Quantised,
    /// Those of the chosen rows, and how many they are.
    terms: Terms,
    chosen: usize,
    columns: usize,
    scores: Aligned<f32>,
    least: Vec<f32>,
}

impl Estimator {
    pub fn new(capacity: usize, columns: usize, kernel: IntegerKernel) -> Result<Self> {
        let most_chosen = capacity.min(MOST_ROWS) + SPARE_ROWS;
        Ok(Self {
            quantiser: Quantiser::for_rows(columns, kernel.format())?,
            rows: Quantised::zeros(capacity, columns)?,
            terms: Terms::default(),
            chosen: 0,
            columns,
            scores: Aligned::zeros(most_chosen * 2 * MOST_LANES)?,
            least: vec![0.0; most_chosen],
        })
    }

    pub fn load(&mut self, block: &Block<f32>) {
        let (columns, depth) = (self.columns, self.columns.div_ceil(4));
        with_simd!(|simd| for position in 0..block.rows() {
            self.quantiser.row[..columns].copy_from_slice(&block.row(position)[..columns]);
            let words = &mut self.rows.words[position * depth..][..depth];
            self.rows.codes[position] = self.quantiser.quantise(simd, words);
        });
    }

    /// Picks the rows that [`scores`](Self::scores) is for: [`MOST_ROWS`] at most.
    pub fn choose(&mut self, positions: &[u16]) {
        let depth = self.columns.div_ceil(4);
        for (at, position) in positions.iter().map(|&position| usize::from(position)).enumerate() {
            let (offset, factor) = (position * depth, 2.0 * self.rows.codes[position].step);
            buffer::prefetch(&self.rows.words[offset..][..depth]);
            self.terms.set(at, Term { offset, factor, slack: 0.0 });
        }
        self.chosen = positions.len();
    }

    /// The typical error of a row's estimates, as a share of its squared length.
    pub fn deviation(&self, position: usize) -> f32 {
        self.rows.codes[position].deviation(self.columns)
    }

    /// The scores of the chosen rows against a panel, one row after another, and each row's least.
    pub fn scores(&mut self, panels: &Panels, panel: usize) -> (&[f32], &[f32]) {
        assert!(panels.are_quantised() && panels.columns == self.columns);
        let Self { rows, terms, chosen, scores, least, .. } = self;
        panels.sweep(panel, &rows.words, terms, &EVERYONE[..*chosen], scores, least);
        (&self.scores, &self.least[..self.chosen])
    }
}
