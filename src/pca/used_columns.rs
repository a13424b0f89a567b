//! The columns of a wide sparse table that matter, so that work follows them and not the width.

use ndarray::{Array2, ArrayView2};

use crate::data::Compacted;
use crate::runtime::buffer;
use crate::{Context, Error, Real, Result, Table};

/// A narrower table has too little to gain from a copy of its indices.
const LEAST_WIDTH: usize = 256;

pub fn is_wide_and_sparse(table: &Table) -> bool {
    table.is_sparse() && table.columns() >= LEAST_WIDTH
}

pub struct UsedColumns<'a> {
    whole: &'a Table<'a>,
    compacted: Compacted<'a>,
}

impl<'a> UsedColumns<'a> {
    /// The columns that hold a value or are `needed`; `None` unless a quarter of all are spared.
    pub fn of(table: &'a Table<'a>, needed: impl Fn(usize) -> bool) -> Result<Option<Self>> {
        if !is_wide_and_sparse(table) {
            return Ok(None);
        }
        let also = buffer::collect((0..table.columns() as u32).filter(|&at| needed(at as usize)))?;
        let compacted = Compacted::up_to(table, &also, 3 * table.columns() / 4)?;
        Ok(compacted.map(|compacted| Self { whole: table, compacted }))
    }

    /// Runs `job` on the narrow table. An error gives the whole table's column number.
    pub fn run<O>(&self, context: &Context, job: impl FnOnce(&Table) -> Result<O>) -> Result<O> {
        job(&self.compacted.table()).map_err(|error| match error {
            Error::NotFinite { .. } => self.whole.check_finite(context).err().unwrap_or(error),
            other => other,
        })
    }

    /// One value for each column of the narrow table, whose last, empty column gets `spare`.
    pub fn pick(&self, values: &[f64], spare: f64) -> Vec<f64> {
        self.kept().map(|column| values[column]).chain([spare]).collect()
    }

    pub fn pick_columns<P: Real>(&self, matrix: ArrayView2<P>) -> Result<Array2<P>> {
        let mut picked = buffer::matrix(matrix.nrows(), self.compacted.columns.len() + 1)?;
        for (mut out, row) in picked.rows_mut().into_iter().zip(matrix.rows()) {
            out.iter_mut().zip(self.kept()).for_each(|(out, column)| *out = row[column]);
        }
        Ok(picked)
    }

    pub fn whole_width(&self) -> usize {
        self.whole.columns()
    }

    /// The reverse of [`pick`](Self::pick): the empty columns get zero.
    pub fn widen(&self, values: &[f64]) -> Result<Vec<f64>> {
        let mut wide = buffer::zeros(self.whole.columns())?;
        self.widen_into(values, &mut wide);
        Ok(wide)
    }

    /// Leaves the empty columns of `out` as they are.
    pub fn widen_into<P: Real>(&self, values: &[f64], out: &mut [P]) {
        self.kept().zip(values).for_each(|(column, &value)| out[column] = P::of(value));
    }

    pub fn kept(&self) -> impl Iterator<Item = usize> {
        self.compacted.columns.iter().map(|&column| column as usize)
    }
}
