//! Which of several equally near rows a query keeps.
//!
//! Keeping the lowest numbers would make a table's first rows the neighbours of all the others,
//! so each query puts the rows in a pseudo-random order of its own.

use crate::data::Row;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Ties {
    Spread,
    /// The lowest numbers win, which is needed to rebuild a graph that was made that way.
    Lowest,
}

/// The seed of one query's order. Without one, the rows keep their own.
#[derive(Default, Clone, Copy)]
pub struct TieOrder(Option<u64>);

/// SplitMix64's step.
fn mix(state: u64) -> u64 {
    let state = state.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let state = (state ^ state >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let state = (state ^ state >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    state ^ state >> 31
}

impl Ties {
    /// For one of the rows searched. Its number sets it apart from its copies.
    pub fn of_member(self, row: usize) -> TieOrder {
        self.order(row as u64)
    }

    /// For a new row. Only its values count: not its batch, layout or float width.
    pub fn of_new(self, row: Row) -> TieOrder {
        let mut total = 0u64;
        row.for_each_stored(|column, value| {
            if value != 0.0 {
                total = total.wrapping_add(mix(mix(column as u64) ^ value.to_bits()));
            }
        });
        self.order(total)
    }

    fn order(self, seed: u64) -> TieOrder {
        TieOrder((self == Self::Spread).then(|| mix(seed)))
    }
}

impl TieOrder {
    /// The row's place in the order. Each step can be undone, so no two rows share one.
    #[inline(always)]
    pub fn place(self, row: u32) -> u32 {
        let Some(seed) = self.0 else { return row };
        let state = (row ^ seed as u32).wrapping_mul(0x9e37_79b1);
        let state = (state ^ state >> 15).wrapping_add((seed >> 32) as u32);
        state.wrapping_mul(0x85eb_ca6b)
    }
}
