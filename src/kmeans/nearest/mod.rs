//! Rows against fixed centres, for fitting and predicting alike.

mod centres;
mod cost;
mod exponion;
mod few_rows;
mod lane_scores;
mod layout;
mod locality;
mod row_lanes;
mod search;
mod sparse;
mod tie_break;
mod tiled;

pub use centres::{Centres, has_length_one};
pub use cost::{CostModel, Work};
pub use exponion::CentreNeighbours;
pub use few_rows::labels_of_few;
pub use layout::Layout;
pub use locality::by_locality;
pub use search::{Close, Search, labels_in, nearest, piece_rows};
pub use tie_break::Found;
pub use tiled::Tiled;
