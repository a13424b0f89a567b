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
    /// A matrix with no rows yet, and room for so many rows and stored values.
    pub(crate) fn with_capacity(rows: usize, columns: usize, stored: usize) -> Result<Self> {
        let (indices, values) = (buffer::with_capacity(stored)?, buffer::with_capacity(stored)?);
        let mut starts = buffer::with_capacity(rows + 1)?;
        starts.push(0);
        Ok(Self { starts, indices, values, columns })
    }

    /// Adds a value to the row that is being built. For a table, columns must ascend.
    #[inline(always)]
    pub(crate) fn push(&mut self, column: u32, value: T) {
        self.indices.push(column);
        self.values.push(value);
    }

    pub(crate) fn end_row(&mut self) {
        self.starts.push(self.values.len() as u64);
    }

    /// Where each row starts, and the stored columns and values.
    pub fn parts(&self) -> (&[u64], &[u32], &[T]) {
        (&self.starts, &self.indices, &self.values)
    }

    /// The rows of some matrices, one after another.
    pub(crate) fn stacked(parts: Vec<Self>, columns: usize) -> Result<Self> {
        let rows = parts.iter().map(|part| part.starts.len() - 1).sum();
        let stored = parts.iter().map(|part| part.values.len()).sum();
        let mut all = Self::with_capacity(rows, columns, stored)?;
        for part in parts {
            let first = all.values.len() as u64;
            all.starts.extend(part.starts[1..].iter().map(|start| first + start));
            all.indices.extend(part.indices);
            all.values.extend(part.values);
        }
        Ok(all)
    }

    #[inline(always)]
    pub fn view(&self) -> Csr<'_, T> {
        let Self { starts, indices, values, columns } = self;
        Csr { starts, indices, values, columns: *columns }
    }
}

/// Whether the indices rise strictly. It has no early exit, so that it vectorises.
fn ascend(indices: &[u32]) -> bool {
    indices.iter().zip(&indices[indices.len().min(1)..]).fold(true, |all, (a, b)| all & (a < b))
}

impl<'a, T: bytemuck::Pod> Csr<'a, T> {
    /// Checks the arrays, in which row `i` takes up `starts[i]..starts[i + 1]`.
    pub fn new(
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
        let mut copy = CsrBuffers::with_capacity(rows.len(), self.columns, stored)?;
        for (indices, values) in rows.iter().map(|&row| self.row(row as usize)) {
            copy.indices.extend(indices);
            copy.values.extend(values);
            copy.end_row();
        }
        Ok(copy)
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
