//! Input data of any layout, read a row at a time and never copied whole.

use std::ops::Range;
use std::sync::Arc;

use ndarray::{Array2, ArrayBase, ArrayView2, Ix2, ViewRepr};

use super::simd::with_simd;
use super::sparse::CsrBuffers;
use super::{Csr, Entries, Frame, Real, Row, buffer, unit_of};
use crate::error::ensure;
use crate::runtime::spans;
use crate::{Context, Error, Result};

/// Values in one piece of a pass over the table: enough to outweigh handing the piece out.
const PIECE_VALUES: usize = 1 << 17;
/// Rows gathered at once from a table whose rows are not contiguous.
const GATHER_ROWS: usize = 32;
const PREFETCH_BYTES: usize = 4096;

/// An `ArrayView2`, spelled out because that alias is not covariant in its lifetime.
type View<'a, T> = ArrayBase<ViewRepr<&'a T>, Ix2, T>;

#[derive(Clone, Copy)]
enum Storage<'a, T> {
    RowMajor(&'a [T], View<'a, T>),
    Strided(View<'a, T>),
    Sparse(Csr<'a, T>),
}

/// A dense or sparse matrix with one observation a row.
#[derive(Clone)]
pub struct Table<'a, T> {
    storage: Storage<'a, T>,
    rows: usize,
    columns: usize,
    /// What each row is multiplied by as it is read.
    factors: Option<Arc<Vec<f64>>>,
}

impl<'a, T: Real> From<ArrayView2<'a, T>> for Table<'a, T> {
    fn from(view: ArrayView2<'a, T>) -> Self {
        let storage = view
            .to_slice()
            .map_or(Storage::Strided(view), |values| Storage::RowMajor(values, view));
        Self { storage, rows: view.nrows(), columns: view.ncols(), factors: None }
    }
}

impl<'a, T: Real> From<Csr<'a, T>> for Table<'a, T> {
    fn from(matrix: Csr<'a, T>) -> Self {
        Self {
            storage: Storage::Sparse(matrix),
            rows: matrix.rows(),
            columns: matrix.columns,
            factors: None,
        }
    }
}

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

impl<'a, T: Real> Table<'a, T> {
    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn columns(&self) -> usize {
        self.columns
    }

    pub fn sparse(&self) -> Option<Csr<'a, T>> {
        if let Storage::Sparse(matrix) = self.storage { Some(matrix) } else { None }
    }

    #[inline(always)]
    fn dense(&self) -> Option<ArrayView2<'a, T>> {
        match self.storage {
            Storage::RowMajor(_, view) | Storage::Strided(view) => Some(view),
            Storage::Sparse(_) => None,
        }
    }

    /// Some of the columns of a dense table.
    pub fn slice_columns(&self, columns: Range<usize>) -> Option<Self> {
        let view = self.dense()?.slice_move(ndarray::s![.., columns]);
        Some(Self { factors: self.factors.clone(), ..view.into() })
    }

    /// The transpose of a dense table.
    pub fn transposed(&self) -> Option<Self> {
        self.dense().filter(|_| self.factors.is_none()).map(|view| view.reversed_axes().into())
    }

    /// Stored values in an average row.
    pub fn row_size(&self) -> usize {
        self.sparse().map_or(self.columns, |matrix| matrix.values.len() / self.rows.max(1)).max(1)
    }

    /// Rows in one piece of a plain pass.
    pub fn piece_rows(&self) -> usize {
        (PIECE_VALUES / (self.row_size() + 8)).max(GATHER_ROWS)
    }

    pub fn check_shape(&self) -> Result<()> {
        let (rows, columns) = (self.rows, self.columns);
        ensure!(
            rows > 0 && columns > 0,
            "X has {rows} rows and {columns} columns; it needs one of each"
        );
        ensure!(
            rows.max(columns) <= i32::MAX as usize,
            "X may have 2^31 - 1 rows and columns at most"
        );
        Ok(())
    }

    /// What row `index` is multiplied by as it is read.
    #[inline(always)]
    pub fn factor(&self, index: usize) -> f64 {
        self.factors.as_ref().map_or(1.0, |factors| factors[index])
    }

    /// Calls `each` with the position in `rows` and the contents of every listed row.
    #[inline(always)]
    pub fn visit(&self, rows: &(impl RowList + ?Sized), mut each: impl FnMut(usize, Row<'_, T>)) {
        let (count, columns) = (rows.count(), self.columns);
        let row_bytes = columns * size_of::<T>();
        let ahead = (PREFETCH_BYTES / 2).div_ceil(row_bytes.max(1));
        let mut gathered = Vec::new();
        for position in 0..count {
            let index = rows.at(position);
            let entries = match &self.storage {
                Storage::RowMajor(values, _) => {
                    if row_bytes >= 64 && position + ahead < count {
                        let coming = &values[rows.at(position + ahead) * columns..];
                        buffer::prefetch(&coming[..columns.min(PREFETCH_BYTES / size_of::<T>())]);
                    }
                    Entries::Dense(&values[index * columns..][..columns])
                }
                Storage::Strided(view) if view.strides()[1] == 1 => Entries::Dense(
                    view.index_axis_move(ndarray::Axis(0), index).to_slice().unwrap_or_default(),
                ),
                Storage::Strided(view) => {
                    if position % GATHER_ROWS == 0 {
                        gather_strided(
                            view,
                            rows,
                            position..count.min(position + GATHER_ROWS),
                            &mut gathered,
                        );
                    }
                    Entries::Dense(&gathered[position % GATHER_ROWS * columns..][..columns])
                }
                Storage::Sparse(matrix) => {
                    let (indices, values) = matrix.row(index);
                    Entries::Sparse(indices, values)
                }
            };
            each(position, Row { entries, factor: self.factor(index) });
        }
    }

    /// Starts loading rows that are about to be read, if they are long enough to gain by it.
    #[inline(always)]
    pub fn prefetch(&self, rows: &[u32]) {
        if let Storage::RowMajor(values, _) = self.storage
            && self.columns * size_of::<T>() >= 32
        {
            for &row in rows {
                let values = &values[row as usize * self.columns..][..self.columns];
                buffer::prefetch(values);
                buffer::prefetch(&values[self.columns - 1..]);
            }
        }
    }

    /// Writes up to `width` rows of a dense table, in the frame's coordinates, column by column.
    /// The last row fills any spare places.
    #[inline(always)]
    pub fn stage_columns(&self, rows: &[u32], frame: &Frame, width: usize, out: &mut [f32]) {
        let view = self.dense().expect("sparse rows are never staged by column");
        let (group, single) =
            (width.min(8), frame.single().filter(|_| T::IS_SINGLE && self.factors.is_none()));
        for first in (0..width).step_by(group) {
            let (mut listed, mut factors) = ([0; 8], [1.0; 8]);
            for lane in 0..group {
                listed[lane] = rows[(first + lane).min(rows.len() - 1)] as usize;
                assert!(listed[lane] < view.nrows());
            }
            if let Some(all) = &self.factors {
                factors = listed.map(|row| all[row]);
            }
            for column in 0..view.ncols() {
                let (mut values, out) =
                    ([T::zero(); 8], &mut out[column * width + first..][..group]);
                for lane in 0..group {
                    // SAFETY: the assertion covers the row, and the loop's range the column.
                    values[lane] = unsafe { *view.uget((listed[lane], column)) };
                }
                if let Some((origin, scales)) = single {
                    let (origin, scale) = (origin[column], scales[column]);
                    (0..group)
                        .for_each(|lane| out[lane] = (values[lane].wide() as f32 - origin) * scale);
                } else {
                    let (origin, scale) = (frame.origin()[column], frame.scales()[column]);
                    (0..group).for_each(|lane| {
                        out[lane] = ((values[lane].wide() * factors[lane] - origin) * scale) as f32
                    });
                }
            }
        }
    }

    /// Calls `measure` on every row, in parallel, and returns the outputs in order.
    #[inline(always)]
    pub fn measure_rows(
        &self,
        context: &Context,
        measure: impl Fn(usize, Row<'_, T>) -> f64 + Sync,
    ) -> Result<Vec<f64>> {
        let (mut outputs, size) = (buffer::zeros(self.rows)?, self.piece_rows());
        context.for_each(
            spans(self.rows, size).zip(outputs.chunks_mut(size)),
            |(rows, outputs)| {
                with_simd!(|_| self.visit(
                    &rows,
                    #[inline(always)]
                    |position, row| {
                        outputs[position] = measure(rows.start + position, row);
                    }
                ));
                Ok(())
            },
        )?;
        Ok(outputs)
    }

    /// The listed rows as a dense float64 matrix.
    pub fn read(&self, rows: &[u32]) -> Result<Array2<f64>> {
        let mut matrix = buffer::matrix(rows.len(), self.columns)?;
        let values = buffer::flat_mut(&mut matrix);
        self.visit(rows, |position, row| {
            row.for_each_stored(|column, value| values[position * self.columns + column] = value);
        });
        Ok(matrix)
    }

    /// A compact copy of the listed rows.
    pub fn gather(&self, rows: &[u32]) -> Result<Gathered<T>> {
        let factors = match &self.factors {
            Some(all) => {
                Some(Arc::new(buffer::collect(rows.iter().map(|&row| all[row as usize]))?))
            }
            None => None,
        };
        if let Some(matrix) = self.sparse() {
            return Ok(Gathered { values: Owned::Sparse(matrix.gather(rows)?), factors });
        }
        let mut matrix = buffer::matrix(rows.len(), self.columns)?;
        let values = buffer::flat_mut(&mut matrix);
        self.visit(rows, |position, row| {
            if let Entries::Dense(row) = row.entries {
                values[position * self.columns..][..self.columns].copy_from_slice(row);
            }
        });
        Ok(Gathered { values: Owned::Dense(matrix), factors })
    }

    /// The same table with every row read at length one. A row of zeros gets the factor zero.
    pub fn normalised(&self, context: &Context) -> Result<Self> {
        self.check_finite(context)?;
        let factors = self.measure_rows(
            context,
            #[inline(always)]
            |_, row| {
                let values = row.stored();
                let scale = unit_of(
                    values.iter().fold(T::zero(), |most, value| most.max(value.abs())).wide(),
                );
                let length =
                    super::vector::sum_pairs(values, values, |a, _| (a.wide() * scale).powi(2))
                        .sqrt();
                if length > 0.0 { scale / length } else { 0.0 }
            },
        )?;
        Ok(Self { factors: Some(Arc::new(factors)), ..self.clone() })
    }

    /// Fails with the first NaN or infinity.
    pub fn check_finite(&self, context: &Context) -> Result<()> {
        context.for_each(spans(self.rows, self.piece_rows()), |rows| self.check_rows(&rows))
    }

    pub fn check_rows(&self, rows: &Range<usize>) -> Result<()> {
        let mut first = None;
        self.visit(rows, |position, row| {
            if row.stored().iter().fold(false, |any, value| any | !value.is_finite()) {
                row.for_each_stored(|column, value| {
                    if !value.is_finite() {
                        let is_nan = value.is_nan();
                        first.get_or_insert(Error::NotFinite {
                            row: rows.start + position,
                            column,
                            is_nan,
                        });
                    }
                });
            }
        });
        first.map_or(Ok(()), Err)
    }

    /// Explains why `result` is not finite: by a value that is not, else by overflow.
    pub fn blame(&self, context: &Context, result: &'static str) -> Error {
        self.check_finite(context).err().unwrap_or(Error::Overflow(result))
    }
}

/// Reads down the columns, which for a column-major table touches each cache line once.
fn gather_strided<T: Real>(
    view: &ArrayView2<T>,
    rows: &(impl RowList + ?Sized),
    positions: Range<usize>,
    gathered: &mut Vec<T>,
) {
    const GROUP: usize = 8;
    let (columns, mut listed) = (view.ncols(), [0; GATHER_ROWS]);
    let listed = &mut listed[..positions.len()];
    listed.iter_mut().zip(positions).for_each(|(index, position)| *index = rows.at(position));
    assert!(listed.iter().all(|&index| index < view.nrows()));
    gathered.resize(listed.len() * columns, T::zero());
    for group in spans(columns, GROUP) {
        for (&index, row) in listed.iter().zip(gathered.chunks_exact_mut(columns)) {
            for (column, value) in group.clone().zip(&mut row[group.clone()]) {
                // SAFETY: the assertion covers `index`, and `group` lies within the columns.
                *value = unsafe { *view.uget((index, column)) };
            }
        }
    }
}

enum Owned<T> {
    Dense(Array2<T>),
    Sparse(CsrBuffers<T>),
}

/// Rows copied out of a [`Table`].
pub struct Gathered<T> {
    values: Owned<T>,
    factors: Option<Arc<Vec<f64>>>,
}

impl<T: Real> Gathered<T> {
    pub fn table(&self) -> Table<'_, T> {
        let table = match &self.values {
            Owned::Dense(matrix) => Table::from(matrix.view()),
            Owned::Sparse(buffers) => Table::from(buffers.view()),
        };
        Table { factors: self.factors.clone(), ..table }
    }
}
