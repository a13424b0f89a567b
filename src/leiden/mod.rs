//! Communities of a graph by the Leiden method (Traag, Waltman and van Eck 2019).
//!
//! They maximise modularity: the share of the weight that is inside communities, less `resolution`
//! times the share that a random graph of the same strengths would have there. `moves` sends single
//! nodes to better communities, `refine` cuts each community into connected parts, and `merged`
//! makes those the nodes of the next level.
//!
//! Nodes also move on the way back from each level (Rotta and Noack 2011), which gains more than a
//! second run would. That can disconnect a community, so each is cut into its pieces at the end.
//! The flat arrays, and revisiting only the nodes next to a move, follow GVE-Leiden (Sahu 2023).

mod communities;
mod labels;
mod merged;
mod moves;
mod refine;
mod tally;
mod vote;

pub use communities::{Options, communities};
pub use labels::{check_labels, modularity};
pub use merged::merged;
pub use vote::vote;
