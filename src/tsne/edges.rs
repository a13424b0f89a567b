//! The weighted edges of some consecutive rows, each row padded to whole vectors.

use super::map::Point;
use crate::runtime::{Aligned, buffer};
use crate::simd::{Isa, Lanes, lane_count};
use crate::{Csr, Result};

/// With more rows, a packed word would leave its weight under seven bits.
pub const MOST_PACKED_ROWS: usize = 1 << 24;

enum Weights {
    Apart(Aligned<f32>),
    /// Each word has a weight in its high bits and an index in its low bits. The whole word, times
    /// its row's unit, which is held here, is read as the weight.
    Packed(Vec<f32>),
}

pub struct Edges {
    starts: Vec<usize>,
    /// `word & mask` is the edge's far row, which is below `bound`. Padding points to its own row.
    words: Aligned<u32>,
    weights: Weights,
    mask: u32,
    bound: usize,
}

impl Edges {
    /// The rows are those from `first` on, of `bound` in all.
    pub fn new(listed: Csr<f32>, first: usize, bound: usize, packed: bool) -> Result<Self> {
        let (rows, lanes) = (listed.rows(), lane_count::<f32>());
        assert!(first + rows <= bound && (!packed || bound <= MOST_PACKED_ROWS));
        let mut starts = buffer::zeros::<usize>(rows + 1)?;
        for row in 0..rows {
            starts[row + 1] = starts[row] + listed.row(row).0.len().next_multiple_of(lanes);
        }
        let mask = if packed { bound.next_power_of_two() as u32 - 1 } else { u32::MAX };
        let mut words = Aligned::zeros(starts[rows])?;
        let mut weights = match packed {
            true => Weights::Packed(buffer::zeros(rows)?),
            false => Weights::Apart(Aligned::zeros(starts[rows])?),
        };
        for row in 0..rows {
            let ((ends, values), start) = (listed.row(row), starts[row]);
            assert!(ends.iter().fold(0, |most, &end| most.max(end as usize)) < bound);
            let (words, padding) = words[start..starts[row + 1]].split_at_mut(ends.len());
            words.copy_from_slice(ends);
            padding.fill((first + row) as u32);
            match &mut weights {
                Weights::Packed(units) => units[row] = pack(values, mask, words),
                Weights::Apart(weights) => weights[start..][..ends.len()].copy_from_slice(values),
            }
        }
        Ok(Self { starts, words, weights, mask, bound })
    }

    pub fn stored(&self) -> usize {
        self.words.len()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> Links<'_> {
        let span = self.starts[row]..self.starts[row + 1];
        let (weights, unit) = match &self.weights {
            Weights::Apart(weights) => (Some(&weights[span.clone()]), 1.0),
            Weights::Packed(units) => (None, units[row]),
        };
        Links { words: &self.words[span], weights, unit, mask: self.mask, bound: self.bound }
    }
}

/// Sets the high bits above each index so that the word comes nearest to its weight, and returns
/// the weights' unit.
fn pack(weights: &[f32], mask: u32, words: &mut [u32]) -> f32 {
    let (bits, step) = (mask.count_ones(), f64::from(mask) + 1.0);
    let heaviest = weights.iter().fold(f32::MIN_POSITIVE, |most, &weight| most.max(weight));
    let levels = f64::from((i32::MAX >> bits) - 1);
    let (per_weight, per_index) = (levels / f64::from(heaviest), step.recip());
    for (word, &weight) in words.iter_mut().zip(weights) {
        let level = f64::from(weight) * per_weight - f64::from(*word) * per_index + 0.5;
        *word |= (level as u32) << bits;
    }
    (per_weight * step).recip() as f32
}

/// One row's edges.
#[derive(Clone, Copy)]
pub struct Links<'a> {
    words: &'a [u32],
    weights: Option<&'a [f32]>,
    /// What the weights must be multiplied by.
    pub unit: f32,
    mask: u32,
    bound: usize,
}

impl<'a> Links<'a> {
    pub fn new(indices: &'a [u32], weights: &'a [f32]) -> Self {
        let bound = indices.iter().max().map_or(0, |&most| most as usize + 1);
        Self { words: indices, weights: Some(weights), unit: 1.0, mask: u32::MAX, bound }
    }

    /// Calls `each` with the weights and the far ends of a vector of edges at a time. Packed
    /// padding has a slight weight, and pulls nothing since its ends coincide.
    #[inline(always)]
    pub fn for_each<S: Isa, const D: usize>(
        self,
        simd: S,
        map: &[Point<D>],
        mut each: impl FnMut(Lanes<S>, [Lanes<S>; D]),
    ) {
        assert!(self.bound <= map.len());
        let lanes = Lanes::<S>::COUNT;
        let weights = self.weights.unwrap_or(bytemuck::cast_slice(self.words));
        for (words, weights) in self.words.chunks_exact(lanes).zip(weights.chunks_exact(lanes)) {
            let ends = Lanes::gather(
                simd,
                #[inline(always)]
                // SAFETY: both constructors see to it that a masked word is below `bound`.
                |lane| unsafe { map.get_unchecked((words[lane] & self.mask) as usize) },
            );
            let weights = Lanes::load(simd, weights);
            each(if self.weights.is_some() { weights } else { weights.converted() }, ends);
        }
    }

    /// The weight of a lane of padding, and the number of such lanes. `row` is these edges' own
    /// row.
    pub fn padding(self, row: usize) -> (f32, usize) {
        let padded = self.words.iter().rev().take_while(|&&word| word == row as u32).count();
        (if self.weights.is_some() { 0.0 } else { row as f32 * self.unit }, padded)
    }
}
