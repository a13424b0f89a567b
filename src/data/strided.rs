//! Lists of rows, and reading them from an array whose rows are not contiguous.

use std::ops::Range;

use crate::runtime::buffer::{CACHE_LINE, prefetch};
use crate::runtime::spans;

/// Rows gathered at once.
pub const GATHER_ROWS: usize = 32;

/// An `ArrayView2`, spelled out because that alias is not covariant in its lifetime.
pub type View<'a, T> = ndarray::ArrayBase<ndarray::ViewRepr<&'a T>, ndarray::Ix2, T>;

/// Row numbers: a range or a list.
pub trait RowList {
    fn count(&self) -> usize;
    fn at(&self, position: usize) -> usize;
    /// The row likely to be read at a position, which may lie past the list's end.
    fn foreseen(&self, position: usize) -> Option<usize>;

    /// The rows at some positions.
    fn listed(&self, positions: Range<usize>) -> Vec<u32> {
        positions.map(|position| self.at(position) as u32).collect()
    }
}

impl RowList for Range<usize> {
    #[inline(always)]
    fn count(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at(&self, position: usize) -> usize {
        self.start + position
    }

    #[inline(always)]
    fn foreseen(&self, position: usize) -> Option<usize> {
        Some(self.at(position))
    }
}

impl RowList for [u32] {
    #[inline(always)]
    fn count(&self) -> usize {
        self.len()
    }

    #[inline(always)]
    fn at(&self, position: usize) -> usize {
        self[position] as usize
    }

    #[inline(always)]
    fn foreseen(&self, position: usize) -> Option<usize> {
        self.get(position).map(|&row| row as usize)
    }
}

/// Reads down the columns, which for a column-major table touches each cache line once.
pub fn gather<S: Copy, T: bytemuck::Pod>(
    view: &View<S>,
    rows: &[usize],
    gathered: &mut Vec<T>,
    convert: impl Fn(S) -> T,
) {
    const GROUP: usize = 8;
    const AHEAD: usize = 2 * GROUP;
    let columns = view.ncols();
    assert!(rows.iter().all(|&index| index < view.nrows()));
    gathered.resize(rows.len() * columns, T::zeroed());
    for group in spans(columns, GROUP) {
        // The hardware prefetcher follows only a few streams, and here each column is one.
        for column in (group.start + AHEAD..columns).take(GROUP) {
            for &index in rows.iter().step_by(CACHE_LINE / size_of::<S>()).chain(rows.last()) {
                prefetch(std::slice::from_ref(&view[(index, column)]));
            }
        }
        for (&index, row) in rows.iter().zip(gathered.chunks_exact_mut(columns)) {
            for (column, value) in group.clone().zip(&mut row[group.clone()]) {
                // SAFETY: the assertion covers `index`, and `group` lies within the columns.
                *value = convert(unsafe { *view.uget((index, column)) });
            }
        }
    }
}
