//! The nearest of some fixed points, for k-means, `predict`, neighbours and the silhouette.
//!
//! A search has three parts. The [`Source`] is the rows to search for, and the route that the
//! [`CostModel`] chose for them. The [`Layout`] is the [`Centres`], packed once for that route. A
//! [`Search`] is one thread's buffers, and gives each row its nearest centre with bounds on the rest.
//!
//! The kernels only screen. Each has a proven bound on its error, and float64 differences decide
//! whatever that leaves open, so every route gives the same labels.
//!
//! To reduce distances in some other way, such as to their sum, hand a closure to [`sweep`].

mod centres;
mod clumps;
mod exponion;
mod few_rows;
#[allow(unsafe_code)]
mod kernels;
mod layout;
mod locality;
mod lows;
mod nearest;
mod plan;
mod row_lanes;
mod several;
mod source;
mod sparse;
mod split;
mod tie_break;
mod tiled;

pub use centres::{Centres, has_length_one};
pub use clumps::{Clump, Clumps};
pub use exponion::CentreNeighbours;
pub use few_rows::FewRows;
pub use kernels::{
    Block, Estimator, Form, MOST_ROWS, Manhattan, Packed, Panels, Product, Quantised, Rounding,
    Screen, SquaredByDifference, SquaredByProduct, TILE_ROWS, fill, sweep,
};
pub use layout::Layout;
pub use locality::by_locality;
pub use lows::Lows;
pub use nearest::{Close, Search, labels_in, nearest, piece_rows, shared_rows};
pub use plan::{CostModel, Work};
pub use several::Several;
pub use source::{FEW_ROWS, Source};
pub use tie_break::Found;
pub use tiled::Tiled;
