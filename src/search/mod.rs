//! The nearest of some fixed points, for k-means, `predict`, neighbours and the silhouette.
//!
//! A [`Search`] joins a [`Source`] of rows to some [`Centres`]. Its [`Plan`] is made once, and says
//! how the centres are packed and which kernel scores them. Each thread then has a [`Worker`], which
//! gives a row its nearest centre, its few nearest, or a bound on every distance.
//!
//! The kernels only screen. Each has a proven bound on its error, and float64 differences decide
//! whatever that leaves open, so every route gives the same result.
//!
//! To reduce distances in some other way, such as to their sum, hand a closure to `sweep!`.

mod centres;
mod clumps;
mod costs;
mod exponion;
mod few_rows;
#[allow(unsafe_code)]
mod kernels;
mod layout;
mod locality;
mod plan;
mod row_lanes;
#[allow(clippy::module_inception)]
mod search;
mod several;
mod source;
mod sparse;
mod split;
mod tie_break;
mod tiled;
mod worker;

pub use centres::{Centres, has_length_one};
pub use clumps::{Clump, Clumps};
pub use costs::Work;
pub use exponion::CentreNeighbours;
pub use few_rows::FewRows;
pub(crate) use kernels::sweep;
pub use kernels::{
    Block, Estimator, Form, MOST_ROWS, Manhattan, Packed, Panels, Product, Quantised, Rounding,
    Screen, SquaredByDifference, SquaredByProduct, TILE_ROWS, fill, for_each_vector,
};
pub use layout::Layout;
pub use locality::by_locality;
pub use plan::{Goal, Plan};
pub use search::Search;
pub use several::Close;
pub use source::{FEW_ROWS, Source};
pub use tie_break::Found;
pub use tiled::Tiled;
pub use worker::{Scorer, Worker};
