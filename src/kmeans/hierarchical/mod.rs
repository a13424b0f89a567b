//! Many centres whose lists are of even length, as an inverted file needs.
//!
//! `train` divides the rows into `groups`, and gives each group centres in proportion to its rows.
//! In the passes that follow, a row also sees the centres near its group, and `balance` moves
//! centres from short lists to long ones. Last, `fill` proves that no list is empty.

mod balance;
mod fill;
mod fit;
mod groups;
mod train;

pub use fit::fit;
