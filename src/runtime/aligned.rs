//! Buffers for vector loads.

use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};

use bytemuck::Pod;

use super::buffer::{CACHE_LINE, with_capacity, zeros};
use crate::{Context, Result};

const CLEARED_BYTES: usize = 1 << 17;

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
        let total = len.saturating_add(Self::SPARE);
        let (mut storage, size) = (with_capacity::<T>(total)?, CLEARED_BYTES / size_of::<T>());
        context.for_each(storage.spare_capacity_mut()[..total].chunks_mut(size), |piece| {
            piece.fill(MaybeUninit::zeroed());
            Ok(())
        })?;
        // SAFETY: every piece has been zeroed, or `for_each` would have failed, and `T` is `Pod`.
        unsafe { storage.set_len(total) };
        Ok(Self::within(storage))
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
