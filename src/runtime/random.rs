//! A seeded generator whose stream is the same on every platform.

use std::collections::HashSet;

use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::buffer;
use crate::Result;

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
    pub fn subset(&mut self, total: usize, count: usize) -> Result<Vec<u32>> {
        let (count, mut chosen) = (count.min(total), HashSet::new());
        chosen.try_reserve(count).map_err(|_| buffer::refusal::<u32>(count))?;
        // Floyd's method.
        for last in total - count..total {
            if !chosen.insert(self.below(last + 1) as u32) {
                chosen.insert(last as u32);
            }
        }
        let mut chosen = buffer::collect(chosen.into_iter())?;
        chosen.sort_unstable();
        Ok(chosen)
    }
}

/// Scrambles an integer, by SplitMix64's step.
#[inline(always)]
pub fn mix(state: u64) -> u64 {
    let state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}
