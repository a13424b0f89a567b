//! The rows whose neighbours are wanted.

use super::measure::Measure;
use super::ties::TieOrder;
use crate::data::Row;
use crate::runtime::buffer;
use crate::{Context, Result, Table};

/// A search for the neighbours of some queries among dense rows.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub context: &'a Context,
    pub measure: &'a Measure<'a>,
    pub queries: Queries<'a>,
}

#[derive(Clone, Copy)]
pub struct Queries<'a> {
    pub table: &'a Table<'a>,
    /// The queries are the rows searched, and none is its own neighbour.
    pub skip_self: bool,
    pub count: usize,
}

impl Queries<'_> {
    /// The row that a query must not find.
    #[inline(always)]
    pub fn own(&self, query: u32) -> u32 {
        if self.skip_self { query } else { u32::MAX }
    }

    /// The number of every query.
    pub fn all(&self) -> Result<Vec<u32>> {
        buffer::collect(0..self.table.rows() as u32)
    }

    pub fn tie_order(&self, query: usize) -> TieOrder {
        if self.skip_self {
            return TieOrder::of_member(query);
        }
        // Without the factor, whose last bit depends on the layout.
        self.table.with_row(query, |row| TieOrder::of_new(Row { factor: 1.0, ..row }))
    }
}
