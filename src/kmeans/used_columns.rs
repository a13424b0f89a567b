//! Sparse rows are clustered in the columns that they use.

use ndarray::Array2;

use super::options::{Options, Seeding, Valid};
use crate::data::Compacted;
use crate::runtime::{buffer, spans};
use crate::simd::select;
use crate::{Context, Error, Real, Result, Table};

/// A table as it is clustered, and the way between its centres and those of the original.
pub struct UsedColumns<'a> {
    whole: &'a Table<'a>,
    compacted: Option<Compacted<'a>>,
}

impl<'a> UsedColumns<'a> {
    /// Also keeps the columns in which any of the `starts` is not zero.
    pub fn new(whole: &'a Table<'a>, starts: &[Array2<f64>]) -> Result<Self> {
        if !whole.is_sparse() {
            return Ok(Self { whole, compacted: None });
        }
        let mut also = buffer::zeros::<u8>(if starts.is_empty() { 0 } else { whole.columns() })?;
        for centre in starts.iter().flat_map(|start| start.rows()) {
            also.iter_mut().zip(centre).for_each(|(used, &value)| *used |= u8::from(value != 0.0));
        }
        let compacted = Compacted::new(
            whole,
            &select(also.len(), |column| also[column] != 0, |column| column as u32),
        )?;
        let shrinks = 2 * compacted.columns.len() < whole.columns() - 1;
        Ok(Self { whole, compacted: shrinks.then_some(compacted) })
    }

    pub fn table(&self) -> Table<'_> {
        self.compacted.as_ref().map_or_else(|| self.whole.clone(), Compacted::table)
    }

    /// Names a bad value by its column in the original.
    pub fn explain(&self, context: &Context, error: Error) -> Error {
        match error {
            Error::NotFinite { .. } if self.compacted.is_some() => {
                self.whole.offending_row(context, "the distances")
            }
            other => other,
        }
    }

    /// The same request, for the table as it is clustered.
    pub fn options(&self, context: &Context, options: Valid) -> Result<Options> {
        let seeding = match &options.seeding {
            Seeding::Given(starts) => Seeding::Given(
                starts
                    .iter()
                    .map(|start| self.narrowed(context, &start.view().into()))
                    .collect::<Result<_>>()?,
            ),
            named => named.clone(),
        };
        // The tolerance is a share of the mean variance of all the columns.
        let share = self.table().columns() as f64 / self.whole.columns() as f64;
        Ok(Options { seeding, tolerance: options.tolerance * share, ..*options })
    }

    /// Dense centres in float64, in the used columns. One extra column holds each centre's length
    /// in all the unused ones.
    pub fn narrowed(&self, context: &Context, centres: &Table) -> Result<Array2<f64>> {
        let width = self.table().columns();
        let (mut narrowed, size) =
            (buffer::matrix(centres.rows(), width)?, (1 << 17) / centres.columns() + 1);
        context.for_each(
            spans(centres.rows(), size)
                .zip(buffer::flat_mut(&mut narrowed).chunks_mut(size * width)),
            |(span, out)| {
                centres.visit(&span, |position, centre| {
                    let out = &mut out[position * width..][..width];
                    let Some(compacted) = &self.compacted else {
                        return centre.for_each_stored(|column, value| out[column] = value);
                    };
                    let mut next = 0;
                    centre.for_each_stored(|column, value| {
                        if compacted.columns.get(next) == Some(&(column as u32)) {
                            (out[next], next) = (value, next + 1);
                        } else if value != 0.0 {
                            out[width - 1] = out[width - 1].hypot(value);
                        }
                    });
                });
                Ok(())
            },
        )?;
        Ok(narrowed)
    }

    /// Centres in the original's columns, and in type `P`.
    pub fn widened<P: Real>(&self, centres: &Array2<f64>) -> Result<Array2<P>> {
        let mut widened = buffer::matrix(centres.nrows(), self.whole.columns())?;
        for (mut out, centre) in widened.rows_mut().into_iter().zip(centres.rows()) {
            match &self.compacted {
                Some(compacted) => compacted
                    .columns
                    .iter()
                    .zip(centre)
                    .for_each(|(&column, &value)| out[column as usize] = P::of(value)),
                None => out.zip_mut_with(&centre, |out, &value| *out = P::of(value)),
            }
        }
        Ok(widened)
    }
}
