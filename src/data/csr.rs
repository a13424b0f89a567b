//! Compressed sparse rows.

use std::ops::Range;

use crate::Result;
use crate::error::ensure;
use crate::runtime::{Context, buffer, spans};

const PIECE_VALUES: usize = 1 << 17;

/// A borrowed matrix of compressed sparse rows, with ascending columns in each row.
#[derive(Clone, Copy)]
pub struct Csr<'a, T> {
    pub(super) starts: &'a [u64],
    pub(super) indices: &'a [u32],
    pub(super) values: &'a [T],
    pub(super) columns: usize,
}

/// The owner of a [`Csr`]'s arrays.
pub struct CsrBuffers<T> {
    starts: Vec<u64>,
    indices: Vec<u32>,
    values: Vec<T>,
    columns: usize,
}

impl<T> CsrBuffers<T> {
    pub fn view(&self) -> Csr<'_, T> {
        let Self { starts, indices, values, columns } = self;
        Csr { starts, indices, values, columns: *columns }
    }
}

/// Without an early exit, so that it runs in vectors.
fn ascend(indices: &[u32]) -> bool {
    indices.iter().zip(&indices[indices.len().min(1)..]).fold(true, |all, (a, b)| all & (a < b))
}

impl<'a, T: bytemuck::Pod> Csr<'a, T> {
    /// Checks the arrays, in which row `i` takes up `starts[i]..starts[i + 1]`.
    pub fn new(
        starts: &'a [u64],
        indices: &'a [u32],
        values: &'a [T],
        columns: usize,
    ) -> Result<Self> {
        Self::new_on(&Context::serial(), starts, indices, values, columns)
    }

    /// As [`new`](Self::new), on several threads.
    pub fn new_on(
        context: &Context,
        starts: &'a [u64],
        indices: &'a [u32],
        values: &'a [T],
        columns: usize,
    ) -> Result<Self> {
        let stored = indices.len().min(values.len()) as u64;
        let spans_fit = starts.is_sorted() && starts.last().is_some_and(|&end| end <= stored);
        ensure!(spans_fit, "X is a damaged sparse matrix: its row offsets do not fit its entries");
        let matrix = Self { starts, indices, values, columns };
        let size = (PIECE_VALUES * matrix.rows()).div_ceil(indices.len().max(1));
        context.for_each(spans(matrix.rows(), size), |rows| {
            for row in rows {
                let indices = &indices[starts[row] as usize..starts[row + 1] as usize];
                ensure!(
                    ascend(indices) && indices.last().is_none_or(|&last| (last as usize) < columns),
                    "X is a damaged sparse matrix: the columns of row {row} are out of order or range"
                );
            }
            Ok(())
        })?;
        Ok(matrix)
    }

    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    fn span(&self, row: usize) -> Range<usize> {
        self.starts[row] as usize..self.starts[row + 1] as usize
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> (&'a [u32], &'a [T]) {
        (&self.indices[self.span(row)], &self.values[self.span(row)])
    }

    pub(super) fn gather(&self, rows: &[u32]) -> Result<CsrBuffers<T>> {
        let stored = rows.iter().map(|&row| self.span(row as usize).len()).sum();
        let mut starts = buffer::with_capacity(rows.len() + 1)?;
        let (mut indices, mut values) =
            (buffer::with_capacity(stored)?, buffer::with_capacity(stored)?);
        starts.push(0);
        for &row in rows {
            indices.extend(self.row(row as usize).0);
            values.extend(self.row(row as usize).1);
            starts.push(values.len() as u64);
        }
        Ok(CsrBuffers { starts, indices, values, columns: self.columns })
    }

    pub fn transposed(&self, context: &Context) -> Result<CsrBuffers<T>> {
        let mut starts = buffer::zeros::<u64>(self.columns + 1)?;
        for row in 0..self.rows() {
            self.row(row).0.iter().for_each(|&column| starts[column as usize + 1] += 1);
        }
        (0..self.columns).for_each(|column| starts[column + 1] += starts[column]);
        let stored = starts[self.columns] as usize;
        let (mut indices, mut values) = (buffer::zeros(stored)?, buffer::zeros(stored)?);
        let mut next = buffer::collect(starts.iter().map(|&start| start as usize))?;
        for row in 0..self.rows() {
            context.check()?;
            let (columns, entries) = self.row(row);
            for (&column, &value) in columns.iter().zip(entries) {
                let slot = &mut next[column as usize];
                (indices[*slot], values[*slot]) = (row as u32, value);
                *slot += 1;
            }
        }
        Ok(CsrBuffers { starts, indices, values, columns: self.rows() })
    }
}
