//! Which of several equally near rows a query keeps.
//!
//! Keeping the lowest numbers would make a table's first rows the neighbours of all the others,
//! so each query puts the rows in a pseudo-random order of its own.

use crate::data::Row;
use crate::runtime::mix;

/// The seed of one query's order.
#[derive(Default, Clone, Copy)]
pub struct TieOrder(u64);

impl TieOrder {
    /// For one of the rows searched. Its number sets it apart from its copies.
    pub fn of_member(row: usize) -> Self {
        Self(mix(row as u64))
    }

    /// For a new row. Only its values count: not its batch, layout or float width.
    pub fn of_new(row: Row) -> Self {
        let mut total = 0u64;
        row.for_each_stored(|column, value| {
            if value != 0.0 {
                total = total.wrapping_add(mix(mix(column as u64) ^ value.to_bits()));
            }
        });
        Self(mix(total))
    }

    /// The row's place in the order. The hash is a bijection, so no two rows share a place.
    #[inline(always)]
    pub fn place(self, row: u32) -> u32 {
        let state = (row ^ self.0 as u32).wrapping_mul(0x9e37_79b1);
        let state = (state ^ state >> 15).wrapping_add((self.0 >> 32) as u32);
        state.wrapping_mul(0x85eb_ca6b)
    }
}
