//! Copies made from a table: some of its rows, or a sparse table's transpose.

use std::sync::Arc;

use ndarray::Array2;

use super::csr::CsrBuffers;
use super::element::{Typed, typed};
use super::narrow::{NarrowArray, narrow};
use super::storage::Storage;
use super::table::Table;
use crate::Result;
use crate::runtime::{Context, buffer};
use crate::simd::Real;

const PIECE_VALUES: usize = 1 << 16;

enum Owned<T> {
    Dense(Array2<T>),
    Sparse(CsrBuffers<T>),
    Narrow(NarrowArray),
}

/// The owner of a [`Table`]'s values.
pub struct OwnedTable {
    values: Typed<Owned<f32>, Owned<f64>>,
    factors: Option<Arc<Vec<f64>>>,
}

impl OwnedTable {
    pub fn table(&self) -> Table<'_> {
        let table = typed!(&self.values, |owned| match owned {
            Owned::Dense(matrix) => Table::from(matrix.view()),
            Owned::Sparse(buffers) => Table::from(buffers.view()),
            Owned::Narrow(values) => narrow!(values, |matrix| Table::from(matrix.view())),
        });
        Table { factors: self.factors.clone(), ..table }
    }
}

impl Table<'_> {
    /// A compact copy of the listed rows.
    pub fn gather(&self, context: &Context, rows: &[u32]) -> Result<OwnedTable> {
        let chosen =
            |all: &Arc<Vec<f64>>| buffer::collect(rows.iter().map(|&row| all[row as usize]));
        let factors = self.factors.as_ref().map(chosen).transpose()?.map(Arc::new);
        let values = typed!(map & self.storage, |storage| copy_rows(context, storage, rows)?);
        Ok(OwnedTable { values, factors })
    }

    /// A sparse table's stored values column by column, without the rows' factors.
    pub fn inverted(&self, context: &Context) -> Result<OwnedTable> {
        let values = typed!(map & self.storage, |storage| {
            Owned::Sparse(storage.sparse().expect("the table is sparse").transposed(context)?)
        });
        Ok(OwnedTable { values, factors: None })
    }
}

fn copy_rows<T: Real>(context: &Context, storage: &Storage<T>, rows: &[u32]) -> Result<Owned<T>> {
    if let Some(matrix) = storage.sparse() {
        return matrix.gather(rows).map(Owned::Sparse);
    }
    if let Storage::Narrow(values) = storage {
        return values.copy_rows(rows).map(Owned::Narrow);
    }
    let columns = storage.shape().1;
    let (mut matrix, size) = (buffer::matrix(rows.len(), columns)?, PIECE_VALUES.div_ceil(columns));
    context.for_each(buffer::bands(&mut matrix, size), |(span, out)| {
        let (rows, mut gathered) = (&rows[span], Vec::new());
        for (position, out) in out.chunks_exact_mut(columns).enumerate() {
            out.copy_from_slice(storage.read(rows, position, &mut None, &mut gathered));
        }
        Ok(())
    })?;
    Ok(Owned::Dense(matrix))
}
