//! Lists of rows, and reading them from an array whose rows are not contiguous.

use std::ops::Range;

use crate::runtime::spans;

/// Rows gathered at once.
pub const GATHER_ROWS: usize = 32;

/// An `ArrayView2`, spelled out because that alias is not covariant in its lifetime.
pub type View<'a, T> = ndarray::ArrayBase<ndarray::ViewRepr<&'a T>, ndarray::Ix2, T>;

/// Row numbers: a range or a list.
pub trait RowList {
    fn count(&self) -> usize;
    fn at(&self, position: usize) -> usize;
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
}

/// Reads down the columns, which for a column-major table touches each cache line once.
pub fn gather<S: Copy, T: bytemuck::Pod>(
    view: &View<S>,
    rows: &[usize],
    gathered: &mut Vec<T>,
    convert: impl Fn(S) -> T,
) {
    const GROUP: usize = 8;
    let columns = view.ncols();
    assert!(rows.iter().all(|&index| index < view.nrows()));
    gathered.resize(rows.len() * columns, T::zeroed());
    for group in spans(columns, GROUP) {
        for (&index, row) in rows.iter().zip(gathered.chunks_exact_mut(columns)) {
            for (column, value) in group.clone().zip(&mut row[group.clone()]) {
                // SAFETY: the assertion covers `index`, and `group` lies within the columns.
                *value = convert(unsafe { *view.uget((index, column)) });
            }
        }
    }
}
