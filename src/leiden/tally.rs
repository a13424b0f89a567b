//! The weight that a node's edges carry to each label.

use crate::Result;
use crate::runtime::buffer;

const FREE: u32 = u32::MAX;
/// A table this empty seldom makes two labels share a slot, and still fits the first-level cache.
const LEAST_SLOTS: usize = 512;
const SLOTS_PER_LABEL: usize = 4;
const RUN: usize = 4;

/// A hash table, so that a thread's memory follows the degrees and not the number of nodes.
#[derive(Default)]
pub struct Tally {
    slots: Vec<(u32, f32)>,
    /// The slots in use are the first `count` of these, in the order of their first edges.
    used: Vec<u32>,
    count: usize,
}

impl Tally {
    /// Makes room for this many labels. The tally must be empty.
    #[inline(always)]
    pub fn reserve(&mut self, labels: usize) -> Result<()> {
        if labels >= self.used.len() {
            let size = (SLOTS_PER_LABEL * (labels + 1)).next_power_of_two().max(LEAST_SLOTS);
            self.slots = buffer::filled(size, (FREE, 0.0))?;
            self.used = buffer::zeros(size / SLOTS_PER_LABEL)?;
        }
        Ok(())
    }

    /// Adds each edge's weight to the label of its other end.
    #[inline(always)]
    pub fn add_edges(
        &mut self,
        (ends, weights): (&[u32], &[f32]),
        label_of: impl Fn(usize) -> u32,
    ) {
        let (slots, used, mut count) = (&mut self.slots[..], &mut self.used[..], self.count);
        let mask = slots.len() - 1;
        let mut add = |label: u32, weight: f32| {
            let mut at =
                (u64::from(label).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) as usize & mask;
            // One test for both cases, since which of them holds cannot be predicted.
            while (slots[at].0 ^ label).min(slots[at].0 ^ FREE) != 0 {
                at = (at + 1) & mask;
            }
            let (held, sum) = slots[at];
            (slots[at], used[count]) = ((label, sum + weight), at as u32);
            count += usize::from(held == FREE);
        };
        // A run's labels are loaded before any is stored, so that the loads overlap.
        let ((ends, last_ends), (weights, last_weights)) =
            (ends.as_chunks::<RUN>(), weights.as_chunks::<RUN>());
        for (ends, weights) in ends.iter().zip(weights) {
            let labels = ends.map(|end| label_of(end as usize));
            (0..RUN).for_each(|at| add(labels[at], weights[at]));
        }
        last_ends
            .iter()
            .zip(last_weights)
            .for_each(|(&end, &weight)| add(label_of(end as usize), weight));
        self.count = count;
    }

    /// Calls `each` with every label and its weight, and leaves the tally empty.
    #[inline(always)]
    pub fn drain(&mut self, mut each: impl FnMut(u32, f32)) {
        for &at in &self.used[..std::mem::take(&mut self.count)] {
            let (label, weight) = std::mem::replace(&mut self.slots[at as usize], (FREE, 0.0));
            each(label, weight);
        }
    }
}
