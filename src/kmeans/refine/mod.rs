//! Searches past Lloyd's first minimum: one file for each method, and `search` to choose among them.

mod breathing;
mod e_means;
mod hartigan;
mod search;
mod strays;
mod swaps;

pub use breathing::breathe;
pub use e_means::anneal;
pub use search::{refined, suits_e_means};
