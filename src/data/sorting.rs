//! Ordering rows by integer keys.

use crate::Result;
use crate::runtime::buffer;

/// How many keys are loaded before their counts are stored. Under some Spectre defences a load must
/// wait for every earlier store's address, and loading one key at a time is several times slower.
const RUN: usize = 8;

/// The positions of some keys, sorted by key with a stable counting sort.
pub struct Groups {
    pub order: Vec<u32>,
    /// Where each key's positions start in the order, followed by the total.
    pub starts: Vec<u32>,
}

impl Groups {
    /// The keys are below `count`.
    pub fn new(keys: &[u32], count: usize) -> Result<Self> {
        let mut places = buffer::zeros::<u32>(keys.len())?;
        let mut starts = buffer::zeros::<u32>(count + 1)?;
        let sizes = &mut starts[1..];
        let mut rank = |key: u32| {
            sizes[key as usize] += 1;
            sizes[key as usize] - 1
        };
        let (runs, rest) = keys.as_chunks::<RUN>();
        let (place_runs, place_rest) = places.as_chunks_mut::<RUN>();
        for (&run, places) in runs.iter().zip(place_runs) {
            places.iter_mut().zip(run).for_each(|(place, key)| *place = rank(key));
        }
        place_rest.iter_mut().zip(rest).for_each(|(place, &key)| *place = rank(key));
        (0..count).for_each(|key| starts[key + 1] += starts[key]);
        places.iter_mut().zip(keys).for_each(|(place, &key)| *place += starts[key as usize]);
        let mut order = buffer::zeros(keys.len())?;
        places.iter().zip(0..).for_each(|(&place, position)| order[place as usize] = position);
        Ok(Self { order, starts })
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn size(&self, key: usize) -> f64 {
        self.of(key).len() as f64
    }

    /// The ascending positions that have this key.
    pub fn of(&self, key: usize) -> &[u32] {
        &self.order[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}

/// A key whose integer order is by score, then by index. Negative scores count as zero.
#[inline(always)]
pub fn sort_key(score: f32, index: u32) -> u64 {
    u64::from(if score > 0.0 { score.to_bits() } else { 0 }) << 32 | u64::from(index)
}

#[inline(always)]
pub fn score_of(key: u64) -> f32 {
    f32::from_bits((key >> 32) as u32)
}
