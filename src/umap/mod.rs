//! UMAP's layout (McInnes, Healy and Melville 2018): the edges of a graph pull rows together on a
//! map, and a few random rows push each one away.
//!
//! In an epoch, every row moves by its own edges against the last epoch's positions. So no two
//! threads write one row, and a seed gives the same map on any number of them.

mod layout;
mod options;
mod slabs;

pub use layout::{lay_out, place};
pub use options::Options;
