//! Buffers for vector loads.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::buffer::{CACHE_LINE, zeros};
use crate::Result;

/// Zeros that start on a cache line, so that no vector load straddles two.
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Pod> Aligned<T> {
    const SPARE: usize = CACHE_LINE / size_of::<T>();

    pub fn zeros(len: usize) -> Result<Self> {
        let storage = zeros::<T>(len.saturating_add(Self::SPARE))?;
        let start = storage.as_ptr().align_offset(CACHE_LINE).min(Self::SPARE);
        Ok(Self { storage, start, len })
    }
}

impl<T> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.storage[self.start..][..self.len]
    }
}

impl<T> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.storage[self.start..][..self.len]
    }
}
