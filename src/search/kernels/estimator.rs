//! Scores in eight bits, as estimates and not as bounds: for searches that need not be exact.

use super::block::Block;
use super::panels::Panels;
use super::quantised::{Quantised, Quantiser};
use super::scores::{MOST_ROWS, SPARE_ROWS, Term, Terms};
use crate::Result;
use crate::runtime::Aligned;
use crate::simd::{IntegerKernel, MOST_LANES, with_simd};

/// One thread's buffers. Rows are known by their positions in the block.
pub struct Estimator {
    quantiser: Quantiser,
    rows: Quantised,
    terms: Terms,
    columns: usize,
    scores: Aligned<f32>,
    least: Vec<f32>,
}

impl Estimator {
    pub fn new(capacity: usize, columns: usize, kernel: IntegerKernel) -> Result<Self> {
        assert!((1..=MOST_ROWS).contains(&capacity));
        Ok(Self {
            quantiser: Quantiser::for_rows(columns, kernel.format())?,
            rows: Quantised::zeros(capacity, columns)?,
            terms: Terms::default(),
            columns,
            scores: Aligned::zeros((capacity + SPARE_ROWS) * 2 * MOST_LANES)?,
            least: vec![0.0; capacity + SPARE_ROWS],
        })
    }

    pub fn load(&mut self, block: &Block<f32>) {
        let (columns, depth) = (self.columns, self.columns.div_ceil(4));
        with_simd!(|simd| for position in 0..block.rows() {
            self.quantiser.row[..columns].copy_from_slice(&block.row(position)[..columns]);
            let offset = position * depth;
            let code = self.quantiser.quantise(simd, &mut self.rows.words[offset..][..depth]);
            self.rows.codes[position] = code;
            self.terms.set(position, Term { offset, factor: 2.0 * code.step, slack: 0.0 });
        });
    }

    /// The typical error of a row's estimates, as a share of its squared length.
    pub fn deviation(&self, position: usize) -> f32 {
        self.rows.codes[position].deviation(self.columns)
    }

    /// The scores of some rows against a panel, one row after another, and each row's least.
    pub fn scores(&mut self, panels: &Panels, panel: usize, positions: &[u16]) -> (&[f32], &[f32]) {
        assert!(panels.are_quantised() && panels.columns == self.columns);
        let Self { rows, terms, scores, least, .. } = self;
        panels.sweep(panel, &rows.words, terms, positions, scores, least);
        (&self.scores, &self.least[..positions.len()])
    }
}
