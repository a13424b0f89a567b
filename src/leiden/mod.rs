//! Communities of a graph by the Leiden method (Traag, Waltman and van Eck 2019).
//!
//! They maximise modularity: the share of the weight that is inside communities, less `resolution`
//! times the share that a random graph of the same strengths would have there. `moves` sends single
//! nodes to better communities, `refine` cuts each community into connected parts, and `merged`
//! makes those the nodes of the next level. A community ends as one node, and so is connected.
//!
//! The flat arrays, and revisiting only the nodes next to a move, follow GVE-Leiden (Sahu 2023).

mod communities;
mod merged;
mod moves;
mod refine;
mod tally;
mod vote;

pub use communities::{Options, check_labels, communities, modularity};
pub use merged::merged;
pub use vote::vote;
