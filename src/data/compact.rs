//! A sparse table without its empty columns, so that work follows the values and not the width.

use super::csr::Csr;
use super::element::typed;
use super::table::Table;
use crate::Result;
use crate::runtime::buffer;
use crate::simd::set_bits;

/// Renumbered column indices beside the table's own values.
pub struct Compacted<'a> {
    whole: Table<'a>,
    indices: Vec<u32>,
    /// The original numbers of the columns kept, ascending.
    pub columns: Vec<u32>,
}

impl<'a> Compacted<'a> {
    /// Keeps the columns that the sparse `table` uses, and those in `also`.
    pub fn new(table: &Table<'a>, also: &[u32]) -> Result<Self> {
        Ok(Self::up_to(table, also, usize::MAX)?.expect("there is no limit"))
    }

    /// As [`new`](Self::new), unless that would keep more than `most` columns.
    pub fn up_to(table: &Table<'a>, also: &[u32], most: usize) -> Result<Option<Self>> {
        let stored = typed!(&table.storage, |storage| {
            let matrix = storage.sparse().expect("the table is sparse");
            &matrix.indices[..matrix.starts[matrix.rows()] as usize]
        });
        // A bit for each column, and how many are set before each word.
        let mut used = buffer::zeros::<u64>(table.columns().div_ceil(64))?;
        let mut kept = 0;
        for &column in also.iter().chain(stored) {
            if let Some(word) = used.get_mut(column as usize / 64) {
                kept += usize::from(*word >> (column % 64) & 1 == 0);
                *word |= 1 << (column % 64);
            }
            if kept > most {
                return Ok(None);
            }
        }
        let (mut before, mut columns) = (buffer::with_capacity(used.len())?, Vec::new());
        for (first, &word) in (0..).step_by(64).zip(&used) {
            before.push(columns.len() as u32);
            columns.extend(set_bits(word).map(|bit| first + bit as u32));
        }
        let renumbered = |&column: &u32| {
            let word = (column as usize / 64).min(used.len() - 1);
            before[word] + (used[word] & ((1 << (column % 64)) - 1)).count_ones()
        };
        let indices = buffer::collect(stored.iter().map(renumbered))?;
        Ok(Some(Self { whole: table.clone(), indices, columns }))
    }

    /// The columns kept, and a last, empty one that stands for all the others.
    pub fn table(&self) -> Table<'_> {
        let mut table: Table = typed!(&self.whole.storage, |storage| {
            let matrix = storage.sparse().expect("the table is sparse");
            Csr { indices: &self.indices, columns: self.columns.len() + 1, ..matrix }.into()
        });
        table.factors = self.whole.factors.clone();
        table
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Thinned;
    use ndarray::{Array2, Axis};

    #[test]
    fn keeps_the_used_and_the_named_columns() {
        let mut matrix = Array2::zeros((3, 200));
        [(0, 130), (1, 3), (1, 64), (2, 130)]
            .iter()
            .zip(1..)
            .for_each(|(&at, value)| matrix[at] = f64::from(value));
        let data = Thinned::new(&matrix, 0.5);
        let compacted = Compacted::new(&data.sparse(), &[63]).unwrap();
        assert_eq!(compacted.columns, [3, 63, 64, 130]);
        let expected = matrix.select(Axis(1), &[3, 63, 64, 130, 0]);
        assert_eq!(compacted.table().read(&[0, 1, 2]).unwrap(), expected);
    }
}
