//! Input data of any layout, read a row at a time and never copied whole.

use std::ops::Range;
use std::sync::Arc;

use half::f16;
use ndarray::{Array2, ArrayView2, s};

use super::csr::Csr;
use super::element::{Precision, Typed, typed};
use super::frame::unit_of;
use super::narrow::{Narrow, NarrowView, narrow};
use super::row::{Row, each_row};
use super::storage::Storage;
use super::strided::{GATHER_ROWS, RowList};
use crate::error::ensure;
use crate::runtime::{Context, buffer, spans};
use crate::simd::Real;
use crate::{Error, Result};

/// Values in one piece of a pass over the table: enough to outweigh handing the piece out.
const PIECE_VALUES: usize = 1 << 17;

/// A matrix with one observation a row: of float32 or float64, dense or sparse; or dense, of
/// float16, int8 or uint8.
#[derive(Clone)]
pub struct Table<'a> {
    pub(super) storage: Typed<Storage<'a, f32>, Storage<'a, f64>>,
    pub(super) rows: usize,
    pub(super) columns: usize,
    /// What each row is multiplied by as it is read.
    pub(super) factors: Option<Arc<Vec<f64>>>,
}

macro_rules! table_from {
    ($source:ty, |$value:ident| $storage:expr) => {
        impl<'a> From<$source> for Table<'a> {
            fn from($value: $source) -> Self {
                Self::new($storage)
            }
        }
    };
}

table_from!(ArrayView2<'a, f32>, |view| Typed::Single(view.into()));
table_from!(ArrayView2<'a, f64>, |view| Typed::Double(view.into()));
table_from!(Csr<'a, f32>, |matrix| Typed::Single(Storage::Sparse(matrix)));
table_from!(Csr<'a, f64>, |matrix| Typed::Double(Storage::Sparse(matrix)));
table_from!(ArrayView2<'a, f16>, |view| Typed::Single(Storage::Narrow(Narrow::Half(view))));
table_from!(ArrayView2<'a, i8>, |view| Typed::Single(Storage::Narrow(Narrow::Signed(view))));
table_from!(ArrayView2<'a, u8>, |view| Typed::Single(Storage::Narrow(Narrow::Unsigned(view))));

impl<'a> Table<'a> {
    fn new(storage: Typed<Storage<'a, f32>, Storage<'a, f64>>) -> Self {
        let (rows, columns) = typed!(&storage, |storage| storage.shape());
        Self { storage, rows, columns, factors: None }
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Whether the values, and so the results, are float32.
    pub fn is_single(&self) -> bool {
        self.value_bytes() == size_of::<f32>()
    }

    pub fn value_bytes(&self) -> usize {
        match &self.storage {
            Typed::Single(Storage::Narrow(values)) => values.value_bytes(),
            Typed::Single(_) => size_of::<f32>(),
            Typed::Double(_) => size_of::<f64>(),
        }
    }

    pub(super) fn narrow(&self) -> Option<NarrowView<'a>> {
        if let Typed::Single(Storage::Narrow(values)) = self.storage { Some(values) } else { None }
    }

    pub fn precision(&self) -> Precision {
        if self.is_single() { Precision::Float32 } else { Precision::Float64 }
    }

    pub fn is_sparse(&self) -> bool {
        typed!(&self.storage, |storage| storage.sparse().is_some())
    }

    /// Whether it pays to work on the stored values alone, rather than on every column.
    pub fn is_wide_and_sparse(&self) -> bool {
        self.is_sparse() && self.columns >= 256
    }

    /// Some of the columns of a dense table.
    pub fn slice_columns(&self, columns: Range<usize>) -> Option<Self> {
        let columns = s![.., columns];
        let band = match self.narrow() {
            Some(values) => narrow!(values, |view| view.slice_move(columns).into()),
            None => typed!(&self.storage, |storage| storage.dense()?.slice_move(columns).into()),
        };
        Some(Self { factors: self.factors.clone(), ..band })
    }

    /// The transpose, or `None` if the table is sparse or its rows have factors.
    pub fn transposed(&self) -> Option<Self> {
        let transposed = match self.narrow() {
            Some(values) => narrow!(values, |view| view.reversed_axes().into()),
            None => typed!(&self.storage, |storage| storage.dense()?.reversed_axes().into()),
        };
        self.factors.is_none().then_some(transposed)
    }

    /// Stored values in an average row.
    pub fn row_size(&self) -> usize {
        let stored = typed!(&self.storage, |storage| storage.sparse().map(|csr| csr.values.len()));
        stored.map_or(self.columns, |stored| stored / self.rows.max(1)).max(1)
    }

    /// How many rows a thread takes at a time, in a pass that does little work for each value.
    pub fn piece_rows(&self) -> usize {
        (PIECE_VALUES / (self.row_size() + 8)).max(GATHER_ROWS)
    }

    pub fn check_shape(&self) -> Result<()> {
        let (rows, columns) = (self.rows, self.columns);
        let (least, most) = (rows.min(columns), rows.max(columns));
        ensure!(least > 0, "X has {rows} rows and {columns} columns; it needs one of each");
        ensure!(most <= i32::MAX as usize, "X may have 2^31 - 1 rows and columns at most");
        Ok(())
    }

    /// Also fails unless the table has as many columns as each of the `expected` widths.
    pub fn check_columns<const N: usize>(&self, expected: [usize; N]) -> Result<()> {
        self.check_shape()?;
        for (found, expected) in expected.map(|width| (self.columns, width)) {
            ensure!(found == expected, "X has {found} columns, but {expected} are expected");
        }
        Ok(())
    }

    /// What row `index` is multiplied by as it is read.
    #[inline(always)]
    pub fn factor(&self, index: usize) -> f64 {
        self.factors.as_ref().map_or(1.0, |factors| factors[index])
    }

    /// Calls `each` with the position in `rows` and the contents of every listed row.
    #[inline(always)]
    pub fn visit(&self, rows: &(impl RowList + ?Sized), mut each: impl FnMut(usize, Row<'_>)) {
        let (mut singles, mut doubles) = (Vec::new(), Vec::new());
        for position in 0..rows.count() {
            let mut columns = None;
            let values = match &self.storage {
                Typed::Single(Storage::Narrow(values)) => {
                    Typed::Single(values.read(rows, position, &mut singles))
                }
                Typed::Single(storage) => {
                    Typed::Single(storage.read(rows, position, &mut columns, &mut singles))
                }
                Typed::Double(storage) => {
                    Typed::Double(storage.read(rows, position, &mut columns, &mut doubles))
                }
            };
            each(position, Row { values, columns, factor: self.factor(rows.at(position)) });
        }
    }

    /// What `read` returns for one row.
    pub fn with_row<O: Default>(&self, index: usize, mut read: impl FnMut(Row<'_>) -> O) -> O {
        let mut output = O::default();
        self.visit(&(index..index + 1), |_, row| output = read(row));
        output
    }

    /// Starts loading rows that are about to be read.
    #[inline(always)]
    pub fn prefetch(&self, rows: &[u32]) {
        typed!(&self.storage, |storage| storage.prefetch(rows))
    }

    /// Calls `measure` on every row, in parallel, and returns the outputs in order.
    #[inline(always)]
    pub fn measure_rows(
        &self,
        context: &Context,
        measure: impl Fn(usize, Row<'_>) -> f64 + Sync,
    ) -> Result<Vec<f64>> {
        let mut outputs = buffer::zeros(self.rows)?;
        context.for_each(buffer::pieces(&mut outputs, self.piece_rows()), |(rows, outputs)| {
            each_row!(self, &rows, |at, row| outputs[at] = measure(rows.start + at, row));
            Ok(())
        })?;
        Ok(outputs)
    }

    /// The listed rows as a dense float64 matrix.
    pub fn read(&self, rows: &[u32]) -> Result<Array2<f64>> {
        self.read_on(&Context::serial(), rows)
    }

    /// As [`read`](Self::read), on several threads.
    pub fn read_on(
        &self,
        context: &Context,
        rows: &(impl RowList + Sync + ?Sized),
    ) -> Result<Array2<f64>> {
        const PIECE_VALUES: usize = 1 << 13;
        let (columns, size) = (self.columns, PIECE_VALUES.div_ceil(self.columns));
        let mut matrix = buffer::matrix(rows.count(), columns)?;
        context.for_each(buffer::bands(&mut matrix, size), |(span, values)| {
            self.visit(&rows.listed(span)[..], |at, row| row.write_to(&mut values[at * columns..]));
            Ok(())
        })?;
        Ok(matrix)
    }

    /// The same table with every row read at length one. A row of zeros gets the factor zero.
    pub fn normalised(&self, context: &Context) -> Result<Self> {
        self.check_finite(context)?;
        let factors = self.measure_rows(
            context,
            #[inline(always)]
            |_, row| {
                let largest = typed!(row.values, |values| {
                    values.iter().fold(0.0, |most, value| value.wide().abs().max(most))
                });
                let scale = unit_of(largest);
                let length = row.squared_length(scale).sqrt();
                if length > 0.0 { scale / length } else { 0.0 }
            },
        )?;
        Ok(Self { factors: Some(Arc::new(factors)), ..self.clone() })
    }

    /// The factors that [`normalised`](Self::normalised) found. They can outlive the table.
    pub fn factors(&self) -> Option<Arc<Vec<f64>>> {
        self.factors.clone()
    }

    pub fn with_factors(&self, factors: Option<Arc<Vec<f64>>>) -> Self {
        assert!(factors.as_ref().is_none_or(|factors| factors.len() == self.rows));
        Self { factors, ..self.clone() }
    }

    /// Fails with the first NaN or infinity.
    pub fn check_finite(&self, context: &Context) -> Result<()> {
        context.for_each(spans(self.rows, self.piece_rows()), |rows| self.check_rows(&rows))
    }

    pub fn check_rows(&self, rows: &Range<usize>) -> Result<()> {
        let mut first = None;
        self.visit(rows, |position, row| {
            let is_finite = typed!(row.values, |values| {
                values.iter().fold(true, |all, value| all & value.is_finite())
            });
            if !is_finite {
                row.for_each_stored(|column, value| {
                    let (row, is_nan) = (rows.start + position, value.is_nan());
                    if !value.is_finite() {
                        first.get_or_insert(Error::NotFinite { row, column, is_nan });
                    }
                });
            }
        });
        first.map_or(Ok(()), Err)
    }

    /// Fails unless these values of a `result` are finite.
    #[inline(always)]
    pub fn check_result(
        &self,
        context: &Context,
        values: &[impl Real],
        result: &'static str,
    ) -> Result<()> {
        let is_finite = values.iter().fold(true, |all, value| all & value.is_finite());
        if is_finite { Ok(()) } else { Err(self.offending_row(context, result)) }
    }

    /// Why `result` is not finite: the first row that is not, or else overflow.
    pub fn offending_row(&self, context: &Context, result: &'static str) -> Error {
        self.check_finite(context).err().unwrap_or(Error::Overflow(result))
    }
}
