//! The weighted edges of some consecutive rows, each row padded to whole vectors.

use super::map::Point;
use crate::Result;
use crate::runtime::{Aligned, buffer};
use crate::simd::{Isa, Lanes, lane_count};

/// With more rows, a packed word would leave its weight under seven bits.
pub const MOST_PACKED_ROWS: usize = 1 << 24;

/// Edges as they are gathered, before they are laid out.
pub struct Listed {
    starts: Vec<usize>,
    entries: Vec<(u32, f32)>,
}

impl Listed {
    pub fn with_room(entries: usize) -> Result<Self> {
        Ok(Self { starts: vec![0], entries: buffer::with_capacity(entries)? })
    }

    #[inline(always)]
    pub fn push(&mut self, to: u32, weight: f32) {
        self.entries.push((to, weight));
    }

    pub fn end_row(&mut self) {
        self.starts.push(self.entries.len());
    }

    pub fn rows(&self) -> impl Iterator<Item = &[(u32, f32)]> {
        self.starts.windows(2).map(|ends| &self.entries[ends[0]..ends[1]])
    }
}

enum Weights {
    Apart(Aligned<f32>),
    /// Each word is a weight above an index, and all of it, times its row's unit, is the weight.
    Packed {
        units: Vec<f32>,
    },
}

pub struct Edges {
    starts: Vec<usize>,
    /// Under the mask, each is below `bound`. Padding leads back to its own row.
    words: Aligned<u32>,
    weights: Weights,
    mask: u32,
    bound: usize,
}

impl Edges {
    /// The rows are those from `first` on, of `bound` in all.
    pub fn new(listed: &Listed, first: usize, bound: usize, packed: bool) -> Result<Self> {
        let (lanes, mut starts) = (lane_count::<f32>(), vec![0]);
        for entries in listed.rows() {
            starts.push(starts[starts.len() - 1] + entries.len().next_multiple_of(lanes));
        }
        let (rows, length) = (starts.len() - 1, starts[starts.len() - 1]);
        assert!(first + rows <= bound && (!packed || bound <= MOST_PACKED_ROWS));
        assert!(listed.entries.iter().fold(0, |most, entry| most.max(entry.0 as usize)) < bound);
        let mask = if packed { bound.next_power_of_two() as u32 - 1 } else { u32::MAX };
        let mut words = Aligned::zeros(length)?;
        let mut weights = match packed {
            true => Weights::Packed { units: buffer::zeros(rows)? },
            false => Weights::Apart(Aligned::zeros(length)?),
        };
        for (row, entries) in listed.rows().enumerate() {
            let words = &mut words[starts[row]..starts[row + 1]];
            words[entries.len()..].fill((first + row) as u32);
            match &mut weights {
                Weights::Packed { units } => units[row] = pack(entries, mask, words),
                Weights::Apart(weights) => {
                    for ((word, weight), &entry) in
                        words.iter_mut().zip(&mut weights[starts[row]..]).zip(entries)
                    {
                        (*word, *weight) = entry;
                    }
                }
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
            Weights::Packed { units } => (None, units[row]),
        };
        Links { words: &self.words[span], weights, unit, mask: self.mask, bound: self.bound }
    }
}

/// Writes the word that comes nearest to each weight, and returns their unit.
fn pack(entries: &[(u32, f32)], mask: u32, words: &mut [u32]) -> f32 {
    let (bits, step) = (mask.count_ones(), f64::from(mask) + 1.0);
    let heaviest = entries.iter().fold(f32::MIN_POSITIVE, |most, entry| most.max(entry.1));
    let levels = f64::from((i32::MAX >> bits) - 1);
    let (per_weight, per_index) = (levels / f64::from(heaviest), step.recip());
    for (word, &(to, weight)) in words.iter_mut().zip(entries) {
        let level = f64::from(weight) * per_weight - f64::from(to) * per_index + 0.5;
        *word = (level as u32) << bits | to;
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

    /// Calls `each` with the weights and the far ends of a vector of edges at a time. Packed padding
    /// has a slight weight, and pulls nothing since its ends coincide.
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

    /// The weight of each lane of padding, and how many there are, for the row that these are of.
    pub fn padding(self, row: usize) -> (f32, usize) {
        let padded = self.words.iter().rev().take_while(|&&word| word == row as u32).count();
        (if self.weights.is_some() { 0.0 } else { row as f32 * self.unit }, padded)
    }
}
