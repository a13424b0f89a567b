//! Values of one type in one layout, and how to read a row of each layout.

use ndarray::ArrayView2;

use super::csr::Csr;
use super::narrow::{NarrowView, narrow};
use super::strided::{GATHER_ROWS, RowList, View, gather};
use crate::runtime::buffer;
use crate::simd::Real;

const PREFETCH_BYTES: usize = 4096;

#[derive(Clone, Copy)]
pub enum Storage<'a, T> {
    RowMajor(&'a [T], View<'a, T>),
    Strided(View<'a, T>),
    Sparse(Csr<'a, T>),
    /// Occurs only with `T = f32`, the type that its rows are read as.
    Narrow(NarrowView<'a>),
}

impl<'a, T> From<ArrayView2<'a, T>> for Storage<'a, T> {
    fn from(view: ArrayView2<'a, T>) -> Self {
        view.to_slice().map_or(Self::Strided(view), |values| Self::RowMajor(values, view))
    }
}

impl<'a, T: Real> Storage<'a, T> {
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Self::RowMajor(_, view) | Self::Strided(view) => view.dim(),
            Self::Sparse(matrix) => (matrix.rows(), matrix.columns),
            Self::Narrow(values) => narrow!(values, |view| view.dim()),
        }
    }

    #[inline(always)]
    pub fn dense(&self) -> Option<ArrayView2<'a, T>> {
        match *self {
            Self::RowMajor(_, view) | Self::Strided(view) => Some(view),
            Self::Sparse(_) | Self::Narrow(_) => None,
        }
    }

    pub fn sparse(&self) -> Option<Csr<'a, T>> {
        if let Self::Sparse(matrix) = *self { Some(matrix) } else { None }
    }

    /// The values of the row at `position` of the list and, if it is sparse, their columns.
    /// Positions must come in order, with the same `gathered`.
    #[inline(always)]
    pub fn read<'b>(
        &'b self,
        rows: &(impl RowList + ?Sized),
        position: usize,
        columns: &mut Option<&'b [u32]>,
        gathered: &'b mut Vec<T>,
    ) -> &'b [T] {
        match self {
            Self::Narrow(_) => unreachable!("it has a `read` of its own"),
            Self::RowMajor(values, view) => {
                let width = view.ncols();
                if width * size_of::<T>() >= 64 {
                    // A shift in place of a division, which would cost more than a short row.
                    let ahead = ((PREFETCH_BYTES / 2 / size_of::<T>()) >> width.ilog2()).max(1);
                    if let Some(row) = rows.foreseen(position + ahead)
                        && row < view.nrows()
                    {
                        let coming = &values[row * width..];
                        buffer::prefetch(&coming[..width.min(PREFETCH_BYTES / size_of::<T>())]);
                    }
                }
                &values[rows.at(position) * width..][..width]
            }
            Self::Strided(view) => read_strided(view, rows, position, gathered),
            Self::Sparse(matrix) => {
                let (indices, values) = matrix.row(rows.at(position));
                *columns = Some(indices);
                values
            }
        }
    }

    /// Starts loading rows that are about to be read, if they are long enough to gain by it.
    #[inline(always)]
    pub fn prefetch(&self, rows: &[u32]) {
        if let Self::RowMajor(values, view) = self
            && view.ncols() * size_of::<T>() >= 32
        {
            for &row in rows {
                let values = &values[row as usize * view.ncols()..][..view.ncols()];
                buffer::prefetch(values);
                buffer::prefetch(&values[view.ncols() - 1..]);
            }
        }
    }
}

#[inline(never)]
fn read_strided<'b, T: Real>(
    view: &'b View<T>,
    rows: &(impl RowList + ?Sized),
    position: usize,
    gathered: &'b mut Vec<T>,
) -> &'b [T] {
    if view.strides()[1] == 1 {
        // The hardware prefetcher does not predict the jump to the next row.
        if let Some(next) = rows.foreseen(position + 1).filter(|&next| next < view.nrows()) {
            let coming = view.row(next).to_slice().unwrap_or_default();
            buffer::prefetch(&coming[..coming.len().min(PREFETCH_BYTES / size_of::<T>())]);
        }
        return view.row(rows.at(position)).to_slice().unwrap_or_default();
    }
    if position.is_multiple_of(GATHER_ROWS) {
        let mut listed = [0; GATHER_ROWS];
        let listed = &mut listed[..GATHER_ROWS.min(rows.count() - position)];
        listed.iter_mut().zip(position..).for_each(|(row, at)| *row = rows.at(at));
        gather(view, listed, gathered, |value| value);
    }
    &gathered[position % GATHER_ROWS * view.ncols()..][..view.ncols()]
}
