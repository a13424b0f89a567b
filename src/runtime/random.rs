//! A seeded generator whose stream is the same on every platform.

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

#[derive(Clone)]
pub struct Random(Xoshiro256PlusPlus);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(Xoshiro256PlusPlus::seed_from_u64(seed))
    }

    pub fn seed(&mut self) -> u64 {
        self.0.random()
    }

    /// Uniform in `[0, 1)`.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// Uniform in `0..count`.
    pub fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count as u64) as usize
    }

    /// Puts the items in a random order (Fisher and Yates).
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        (1..items.len()).rev().for_each(|last| items.swap(last, self.below(last + 1)));
    }

    /// `count` different numbers of `0..total`, ascending, every choice equally likely.
    pub fn subset(&mut self, total: usize, count: usize) -> Vec<u32> {
        // Floyd's method.
        let mut chosen = std::collections::BTreeSet::new();
        for last in total - count.min(total)..total {
            if !chosen.insert(self.below(last + 1) as u32) {
                chosen.insert(last as u32);
            }
        }
        chosen.into_iter().collect()
    }
}
