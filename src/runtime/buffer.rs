//! Allocation that fails with an error instead of aborting, and hints to the memory system.

use std::ops::{Deref, DerefMut, Range};

use bytemuck::Pod;
use ndarray::Array2;

use crate::{Error, Result};

pub(crate) const CACHE_LINE: usize = 64;

pub(crate) fn refusal<T>(len: usize) -> Error {
    Error::OutOfMemory(format!("{:.0} MB", len as f64 * size_of::<T>() as f64 / 1e6))
}

pub fn zeros<T: Pod>(len: usize) -> Result<Vec<T>> {
    let mut values = bytemuck::try_zeroed_vec(len).map_err(|()| refusal::<T>(len))?;
    prefer_huge_pages(&mut values);
    Ok(values)
}

pub fn with_capacity<T>(len: usize) -> Result<Vec<T>> {
    let mut values = Vec::new();
    values.try_reserve_exact(len).map_err(|_| refusal::<T>(len))?;
    prefer_huge_pages(values.spare_capacity_mut());
    Ok(values)
}

/// Asks for memory that is about to be taken in many small parts. Running out among those could
/// fail an allocation that cannot report it.
pub fn check_room(bytes: usize) -> Result<()> {
    with_capacity::<u8>(bytes).map(|room| drop(std::hint::black_box(room)))
}

pub fn filled<T: Clone>(len: usize, value: T) -> Result<Vec<T>> {
    collect(std::iter::repeat_n(value, len))
}

/// Collects into room for as many items as the iterator can yield.
pub fn collect<T>(items: impl Iterator<Item = T>) -> Result<Vec<T>> {
    let (least, most) = items.size_hint();
    let mut values = with_capacity(most.unwrap_or(least))?;
    values.extend(items);
    Ok(values)
}

pub fn to_vec<T: Copy>(values: &[T]) -> Result<Vec<T>> {
    collect(values.iter().copied())
}

/// The values, `size` at a time, with their positions.
pub fn pieces<T>(values: &mut [T], size: usize) -> impl Iterator<Item = (Range<usize>, &mut [T])> {
    let pieces = values.chunks_mut(size).enumerate();
    pieces.map(move |(index, piece)| (index * size..index * size + piece.len(), piece))
}

/// A row-major matrix of zeros.
pub fn matrix<T: Pod>(rows: usize, columns: usize) -> Result<Array2<T>> {
    let values = zeros(rows.saturating_mul(columns))?;
    Ok(Array2::from_shape_vec((rows, columns), values).expect("the length is the product"))
}

/// A row-major copy.
pub fn copy<T: Pod>(source: ndarray::ArrayView2<T>) -> Result<Array2<T>> {
    let mut copy = matrix(source.nrows(), source.ncols())?;
    copy.assign(&source);
    Ok(copy)
}

/// The values of a matrix that [`matrix`] made.
pub fn flat<T>(matrix: &Array2<T>) -> &[T] {
    matrix.as_slice().expect("row-major")
}

pub fn flat_mut<T>(matrix: &mut Array2<T>) -> &mut [T] {
    matrix.as_slice_mut().expect("row-major")
}

#[inline(always)]
pub fn row<T>(matrix: &Array2<T>, index: usize) -> &[T] {
    &flat(matrix)[index * matrix.ncols()..][..matrix.ncols()]
}

/// The rows of such a matrix, so many at a time, with their numbers.
pub fn bands<T>(
    matrix: &mut Array2<T>,
    rows: usize,
) -> impl Iterator<Item = (Range<usize>, &mut [T])> {
    let (count, columns) = matrix.dim();
    let span = move |first: usize| first..count.min(first + rows);
    (0..count).step_by(rows).map(span).zip(flat_mut(matrix).chunks_mut((rows * columns).max(1)))
}

/// Zeros that start on a cache line, so that no vector load straddles two.
pub struct Aligned<T> {
    storage: Vec<T>,
    start: usize,
    len: usize,
}

impl<T: Pod> Aligned<T> {
    pub fn zeros(len: usize) -> Result<Self> {
        let spare = CACHE_LINE / size_of::<T>();
        let storage = zeros::<T>(len.saturating_add(spare))?;
        let start = storage.as_ptr().align_offset(CACHE_LINE).min(spare);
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

/// Large buffers fault in several times faster on huge pages. NumPy asks for them too.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(values: &mut [T]) {
    const HUGE_PAGE: usize = 2 << 20;
    let (start, bytes) = (values.as_mut_ptr().cast::<u8>(), size_of_val(values));
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().next_multiple_of(HUGE_PAGE) - start.addr();
        let whole_pages = (bytes - skipped) / HUGE_PAGE * HUGE_PAGE;
        // SAFETY: the range lies inside `values`, and this advice changes no contents.
        unsafe { libc::madvise(start.add(skipped).cast(), whole_pages, libc::MADV_HUGEPAGE) };
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut [T]) {}

/// Starts loading values that are about to be read.
#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    for line in values.chunks(CACHE_LINE / size_of::<T>()) {
        prefetch_at(line.as_ptr());
    }
}

/// Starts loading one cache line. The address need not be valid.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), allow(unused_variables))]
pub(crate) fn prefetch_at<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        // SAFETY: every x86-64 processor has SSE, and a prefetch neither faults nor writes.
        unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) };
    }
}
