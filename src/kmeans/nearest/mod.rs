//! Rows against fixed centres, for fitting and predicting alike.

mod centres;
mod cost;
mod exponion;
mod few_rows;
mod lane_scores;
mod layout;
mod lows;
mod row_lanes;
mod search;
mod several;
mod sparse;
mod tie_break;
mod tiled;

pub use centres::{Centres, has_length_one};
pub use cost::{CostModel, Work};
pub use exponion::CentreNeighbours;
pub use few_rows::FewRows;
pub use layout::Layout;
pub use lows::Lows;
pub use search::{Close, Search, labels_in, nearest, piece_rows, shared_rows};
pub use several::Several;
pub use tie_break::Found;
pub use tiled::Tiled;
