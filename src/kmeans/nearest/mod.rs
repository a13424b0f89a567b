//! Rows against fixed centres, for fitting and predicting alike.

mod centres;
mod exponion;
mod projection;
mod row_lanes;
mod search;
mod tie_break;

pub use centres::{Centres, Layout, Wide};
pub use exponion::CentreNeighbours;
pub use projection::Projection;
pub use row_lanes::{Queue, suits};
pub use search::{Found, SINGLE_COST, Search, piece_rows};
pub use tie_break::{Nearest, TieBreaker};
