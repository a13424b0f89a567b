//! Buffers for vector loads.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::buffer::{CACHE_LINE, zeros};
use super::cleared::zeros_on;
use crate::{Context, Result};

/// Zeros that start on a cache line, so that no vector load straddles two.
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Pod> Aligned<T> {
    const SPARE: usize = CACHE_LINE / size_of::<T>();

    pub fn zeros(len: usize) -> Result<Self> {
        zeros(len.saturating_add(Self::SPARE)).map(Self::within)
    }

    /// For a buffer that is made at every step, which the allocator would clear on one thread.
    pub fn zeros_on(context: &Context, len: usize) -> Result<Self>
    where
        T: Send,
    {
        zeros_on(context, len.saturating_add(Self::SPARE)).map(Self::within)
    }

    fn within(storage: Vec<T>) -> Self {
        let start = storage.as_ptr().align_offset(CACHE_LINE).min(Self::SPARE);
        Self { len: storage.len() - Self::SPARE, storage, start }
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
