//! Nearest neighbours: an [`Index`] is built, then queried or turned into a graph.

mod batch;
mod cells;
mod exact;
mod graph;
mod index;
mod measure;
mod origin;
mod precomputed;
mod queries;
mod shortlist;
mod sparse;
mod ties;

pub use graph::{Graph, Neighbours};
pub use index::{Index, Search};
pub(crate) use measure::Measure;
pub use measure::Metric;
pub(crate) use origin::{SparseOrigin, for_each_gap};
pub(crate) use precomputed::check_distances;
pub use precomputed::{check_square, from_distances};
pub(crate) use sparse::{CANCELLED, InvertedIndex};
pub use ties::Ties;
