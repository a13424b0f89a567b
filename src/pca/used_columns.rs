//! The columns of a wide sparse table that matter, so that work follows them and not the width.

use ndarray::{Array2, ArrayView2};

use super::model::Found;
use crate::data::Compacted;
use crate::runtime::buffer;
use crate::{Context, Error, Result, Table};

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
        let pays = |kept: usize| 4 * kept <= 3 * table.columns();
        if !pays(also.len()) {
            return Ok(None);
        }
        let compacted = Compacted::new(table, &also)?;
        Ok(pays(compacted.columns.len()).then_some(Self { whole: table, compacted }))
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

    pub fn pick_columns(&self, matrix: ArrayView2<f64>) -> Result<Array2<f64>> {
        let mut picked = buffer::matrix(matrix.nrows(), self.compacted.columns.len() + 1)?;
        for (mut out, row) in picked.rows_mut().into_iter().zip(matrix.rows()) {
            out.iter_mut().zip(self.kept()).for_each(|(out, column)| *out = row[column]);
        }
        Ok(picked)
    }

    /// Puts the empty columns back into what a solver found in the narrow table.
    pub fn widened(&self, mut found: Found) -> Result<Found> {
        let (standard, narrow) = (&mut found.standard, &found.spectrum.vectors);
        for values in [&mut standard.means, &mut standard.spreads, &mut standard.factors] {
            let mut wide = buffer::zeros(self.whole.columns())?;
            self.kept().zip(&*values).for_each(|(column, &value)| wide[column] = value);
            *values = wide;
        }
        let mut vectors = buffer::matrix(narrow.nrows(), self.whole.columns())?;
        for (mut out, row) in vectors.rows_mut().into_iter().zip(narrow.rows()) {
            self.kept().zip(row).for_each(|(column, &value)| out[column] = value);
        }
        found.spectrum.vectors = vectors;
        Ok(found)
    }

    fn kept(&self) -> impl Iterator<Item = usize> {
        self.compacted.columns.iter().map(|&column| column as usize)
    }
}
