//! A checksum of each row, by which a model that keeps its caller's array notices a change.
//!
//! It is the sum of the row's 32-bit words times fixed pseudo-random keys, whatever the table's
//! layout. A change goes unseen about once in four billion times. Saved models hold these, so the
//! formula must stay as it is.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::element::typed;
use super::row::each_row;
use super::strided::RowList;
use super::table::Table;
use crate::runtime::{Context, buffer, mix};
use crate::{Error, Result};

pub struct Fingerprints {
    pub of_rows: Vec<u32>,
    /// The key for each word of a dense row.
    keys: Vec<u32>,
}

#[inline(always)]
fn key(word: usize) -> u32 {
    mix(word as u64) as u32 | 1
}

fn words_per_value(table: &Table) -> usize {
    table.value_bytes().div_ceil(size_of::<u32>())
}

impl Fingerprints {
    pub fn of(context: &Context, table: &Table) -> Result<Self> {
        let words = if table.is_sparse() { 0 } else { table.columns() * words_per_value(table) };
        let keys = buffer::collect((0..words).map(key))?;
        let mut of_rows = buffer::zeros(table.rows())?;
        context.for_each(buffer::pieces(&mut of_rows, table.piece_rows()), |(rows, out)| {
            for_each_fingerprint(table, &rows, &keys, &mut |position, print| out[position] = print);
            Ok(())
        })?;
        Ok(Self { of_rows, keys })
    }

    /// Fails unless the rows had these fingerprints before.
    pub fn check(&self, before: &[u32]) -> Result<()> {
        let rows = 0..self.of_rows.len().max(before.len());
        unchanged(rows.into_iter().find(|&row| self.of_rows.get(row) != before.get(row)))
    }
}

fn for_each_fingerprint(
    table: &Table,
    rows: &(impl RowList + ?Sized),
    keys: &[u32],
    each: &mut dyn FnMut(usize, u32),
) {
    let add =
        |sum: u64, (&word, key): (&u32, u32)| sum.wrapping_add(u64::from(word) * u64::from(key));
    let width = words_per_value(table);
    each_row!(table, rows, |position, row| {
        let words: &[u32] = typed!(row.values, |values| bytemuck::cast_slice(values));
        let sum = match row.columns {
            None => words.iter().zip(keys.iter().copied()).fold(0, add),
            Some(columns) => {
                let places = columns.iter().flat_map(|&at| (at as usize * width..).take(width));
                words.iter().zip(places.map(key)).fold(0, add)
            }
        };
        each(position, mix(sum) as u32);
    });
}

fn unchanged(changed: Option<usize>) -> Result<()> {
    let Some(row) = changed else { return Ok(()) };
    Err(Error::Invalid(format!(
        "the X given to fit has been changed since, at row {row}. The model reads that array and \
         keeps no copy, so undo the change, or fit on X.copy()"
    )))
}

/// Checks the rows that one call reads, which may be far fewer than all.
pub struct Witness<'a> {
    fingerprints: &'a Fingerprints,
    first_changed: AtomicUsize,
}

impl<'a> Witness<'a> {
    pub fn new(fingerprints: &'a Fingerprints) -> Self {
        Self { fingerprints, first_changed: AtomicUsize::new(usize::MAX) }
    }

    pub fn see(&self, table: &Table, rows: &[u32]) {
        for_each_fingerprint(table, rows, &self.fingerprints.keys, &mut |position, print| {
            if print != self.fingerprints.of_rows[rows[position] as usize] {
                self.first_changed.fetch_min(rows[position] as usize, Ordering::Relaxed);
            }
        });
    }

    /// Fails if a row that it has seen has changed.
    pub fn verdict(&self) -> Result<()> {
        unchanged(Some(self.first_changed.load(Ordering::Relaxed)).filter(|&row| row < usize::MAX))
    }
}
