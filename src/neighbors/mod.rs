//! Nearest neighbours: an [`Index`] is built, then queried or turned into a graph.

mod batch;
mod calibration;
mod cells;
mod dense;
mod descent;
mod graph;
mod index;
mod links;
mod measure;
mod origin;
mod pack;
mod parts;
mod postings;
mod precomputed;
mod queries;
mod ranking;
mod sample;
mod shell;
mod shortlist;
mod sparse;
mod ties;
mod two_stage;
mod walk;

pub use calibration::Aim;
pub use graph::{Graph, Neighbours};
pub use index::Index;
pub use measure::Metric;
pub(crate) use measure::{Measure, handicap};
pub(crate) use origin::{SparseOrigin, for_each_gap};
pub(crate) use postings::Postings;
pub(crate) use precomputed::check_distances;
pub use precomputed::from_distances;
pub(crate) use sparse::{CANCELLED, InvertedIndex};
