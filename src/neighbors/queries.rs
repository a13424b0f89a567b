//! The rows whose neighbours are wanted.

use super::measure::Measure;
use super::shortlist::Rescore;
use super::ties::TieOrder;
use crate::Table;
use crate::data::Row;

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

    pub fn tie_order(&self, query: usize) -> TieOrder {
        let mut order = TieOrder::of_member(query);
        if !self.skip_self {
            // Without the factor, whose last bit depends on the layout.
            self.table.visit(&(query..query + 1), |_, row| {
                order = TieOrder::of_new(Row { factor: 1.0, ..row })
            });
        }
        order
    }

    pub fn rescore(&self, measure: &Measure, query: u32) -> impl Rescore {
        move |rows: &[u32], each: &mut dyn FnMut(usize, f64)| {
            let (mut point, query) = (vec![0.0; self.table.columns()], query as usize);
            self.table.visit(&(query..query + 1), |_, row| {
                row.for_each_stored(|column, value| point[column] = value)
            });
            measure.exact_scores(&point, rows, each);
        }
    }
}
