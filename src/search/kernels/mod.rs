//! Distances in bulk, with proven bounds on their errors. There are four families of kernel:
//! - `tile` gives every pair of a [`Block`] and some [`Packed`] points, in either float type.
//! - `scores` scores chosen rows against one of some [`Panels`], in float32 or eight bits. A
//!   [`Screen`] turns those scores into bounds, and an [`Estimator`] uses them as they are.
//! - `lanes` (float32) and `shorts` (sixteen bits) put one row in each lane, for few columns.
//! - `scattered` estimates from one query to rows anywhere in a table, in eight bits.

mod block;
mod estimator;
mod found;
mod lanes;
mod panels;
mod quantised;
mod rounding;
mod scattered;
mod scores;
mod screen;
mod shorts;
mod tile;

pub use block::{Block, TILE_ROWS};
pub use estimator::Estimator;
pub use found::{Found, Nearest};
pub use lanes::{Around, LEAD, LaneCentres, QUAD, rank, within};
pub use panels::Panels;
pub use quantised::Quantised;
pub use rounding::Rounding;
pub use scattered::Probe;
pub use scores::{EVERYONE, FAR, MOST_ROWS};
pub use screen::Screen;
pub use shorts::ShortRows;
pub(crate) use tile::sweep;
pub use tile::{
    Form, Manhattan, Packed, Product, SquaredByDifference, SquaredByProduct, fill, for_each_vector,
};
