//! A sparse table without its empty columns, so that the work depends on the stored values and not
//! on the width.

use std::borrow::Cow;

use ndarray::{Array2, ArrayView2, CowArray, Ix2};

use super::csr::Csr;
use super::element::typed;
use super::table::Table;
use crate::runtime::{Context, buffer};
use crate::simd::{Real, set_bits};
use crate::{Error, Result};

/// A table with its columns renumbered, and the mapping back to the original's.
pub struct UsedColumns<'a> {
    pub whole: Table<'a>,
    /// The original numbers of the columns kept, ascending, unless all are.
    pub kept: Option<Vec<u32>>,
    /// The stored values' columns, renumbered.
    indices: Vec<u32>,
}

impl<'a> UsedColumns<'a> {
    /// Keeps the columns that hold a value or are `needed`. It keeps all of them unless the table
    /// is wide and sparse, and at least a quarter can be dropped.
    pub fn of(table: &Table<'a>, needed: impl Fn(usize) -> bool) -> Result<Self> {
        match table.is_wide_and_sparse() {
            true => Self::up_to(table, needed, 3 * table.columns() / 4),
            false => Ok(Self { whole: table.clone(), kept: None, indices: Vec::new() }),
        }
    }

    /// Drops a sparse table's empty columns, however few they are.
    pub fn only(table: &Table<'a>) -> Result<Self> {
        Self::up_to(table, |_| false, usize::MAX)
    }

    fn up_to(table: &Table<'a>, needed: impl Fn(usize) -> bool, most: usize) -> Result<Self> {
        let stored = typed!(&table.storage, |storage| {
            let matrix = storage.sparse().expect("the table is sparse");
            &matrix.indices[..matrix.starts[matrix.rows()] as usize]
        });
        // A bit for each column, and how many are set before each word.
        let (mut used, mut count) = (buffer::zeros::<u64>(table.columns().div_ceil(64))?, 0);
        let also = (0..table.columns() as u32).filter(|&column| needed(column as usize));
        for column in stored.iter().copied().chain(also) {
            if let Some(word) = used.get_mut(column as usize / 64) {
                count += usize::from(*word >> (column % 64) & 1 == 0);
                *word |= 1 << (column % 64);
            }
            if count > most {
                return Ok(Self { whole: table.clone(), kept: None, indices: Vec::new() });
            }
        }
        let mut before = buffer::with_capacity(used.len())?;
        let mut kept = buffer::with_capacity(count)?;
        for (first, &word) in (0..).step_by(64).zip(&used) {
            before.push(kept.len() as u32);
            kept.extend(set_bits(word).map(|bit| first + bit as u32));
        }
        let renumbered = |&column: &u32| {
            let word = (column as usize / 64).min(used.len() - 1);
            before[word] + (used[word] & ((1 << (column % 64)) - 1)).count_ones()
        };
        let indices = buffer::collect(stored.iter().map(renumbered))?;
        Ok(Self { whole: table.clone(), kept: Some(kept), indices })
    }

    /// The columns kept. If any were dropped, a last, empty one stands for all of those.
    pub fn table(&self) -> Table<'_> {
        let Some(kept) = &self.kept else { return self.whole.clone() };
        let table: Table = typed!(&self.whole.storage, |storage| {
            let matrix = storage.sparse().expect("the table is sparse");
            Csr { indices: &self.indices, columns: kept.len() + 1, ..matrix }.into()
        });
        table.with_factors(self.whole.factors())
    }

    /// Runs `job` on that [`table`](Self::table). An error names the column by its original number.
    pub fn run<O>(&self, context: &Context, job: impl FnOnce(&Table) -> Result<O>) -> Result<O> {
        job(&self.table()).map_err(|error| match error {
            Error::NotFinite { .. } if self.kept.is_some() => {
                self.whole.check_finite(context).err().unwrap_or(error)
            }
            other => other,
        })
    }

    /// The values of the columns kept, and `spare` for the empty one.
    pub fn pick<'b>(&self, values: &'b [f64], spare: f64) -> Result<Cow<'b, [f64]>> {
        let Some(kept) = &self.kept else { return Ok(values.into()) };
        Ok(buffer::collect(kept.iter().map(|&at| values[at as usize]).chain([spare]))?.into())
    }

    /// As [`pick`](Self::pick) for each row, with zero for the empty column.
    pub fn pick_columns<'b, P: Real>(
        &self,
        matrix: ArrayView2<'b, P>,
    ) -> Result<CowArray<'b, P, Ix2>> {
        let Some(kept) = &self.kept else { return Ok(matrix.into()) };
        let mut picked = buffer::matrix(matrix.nrows(), kept.len() + 1)?;
        for (mut out, row) in picked.rows_mut().into_iter().zip(matrix.rows()) {
            out.iter_mut().zip(kept).for_each(|(out, &column)| *out = row[column as usize]);
        }
        Ok(picked.into())
    }

    /// The reverse of [`pick`](Self::pick): each dropped column gets the empty one's value.
    pub fn widen(&self, values: Vec<f64>) -> Result<Vec<f64>> {
        let Some(kept) = &self.kept else { return Ok(values) };
        let mut wide = buffer::filled(self.whole.columns(), values[kept.len()])?;
        kept.iter().zip(values).for_each(|(&column, value)| wide[column as usize] = value);
        Ok(wide)
    }

    /// The reverse of [`pick_columns`](Self::pick_columns), in type `P`.
    pub fn widen_rows<P: Real>(&self, matrix: &Array2<f64>) -> Result<Array2<P>> {
        widen_rows(matrix, self.kept.as_deref(), self.whole.columns())
    }
}

/// Spreads the matrix over `width` columns: its own go to those that are `kept`, if any are listed.
pub fn widen_rows<P: Real>(
    matrix: &Array2<f64>,
    kept: Option<&[u32]>,
    width: usize,
) -> Result<Array2<P>> {
    let mut wide = buffer::matrix(matrix.nrows(), width)?;
    for (mut out, row) in wide.rows_mut().into_iter().zip(matrix.rows()) {
        match kept {
            Some(kept) => kept.iter().zip(row).for_each(|(&at, &x)| out[at as usize] = P::of(x)),
            None => out.zip_mut_with(&row, |out, &value| *out = P::of(value)),
        }
    }
    Ok(wide)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Thinned;
    use ndarray::Axis;

    #[test]
    fn keeps_the_used_and_the_needed_columns() {
        let mut matrix = Array2::zeros((3, 300));
        for (value, at) in (1..).zip([(0, 130), (1, 3), (1, 64), (2, 130)]) {
            matrix[at] = f64::from(value);
        }
        let data = Thinned::new(&matrix, 0.5);
        let used = UsedColumns::of(&data.sparse(), |column| column == 63).unwrap();
        let narrow = used.table().read(&[0, 1, 2]).unwrap();
        assert_eq!(narrow, matrix.select(Axis(1), &[3, 63, 64, 130, 0]));
        assert_eq!(used.pick_columns(matrix.view()).unwrap(), narrow);
        assert_eq!(used.widen_rows::<f64>(&narrow).unwrap(), matrix);
    }
}
