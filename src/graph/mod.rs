//! Weighted graphs of rows, from their neighbours or from a matrix, and placing new rows by theirs.

mod fuzzy;
mod network;
mod placing;
mod symmetric;

pub use fuzzy::memberships;
pub use network::Network;
pub use placing::{check_neighbours, inverse, is_copy, medoid};
pub use symmetric::{check_weights, fuzzy_union, merge, of_matrix};
