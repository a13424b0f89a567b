//! Distances in bulk: rows staged in blocks, the tiles that multiply them in
//! float32 and in small integers, and proven bounds on their errors.

mod block;
mod estimator;
mod lanes;
mod panels;
mod quantised;
mod rounding;
mod scores;
mod screen;
mod shorts;
mod tile;

pub use block::{Block, TILE_ROWS};
pub use estimator::Estimator;
pub use lanes::{Around, LEAD, LaneCentres, QUAD, rank, within};
pub use panels::Panels;
pub use quantised::Quantised;
pub use rounding::Rounding;
pub use scores::{FAR, MOST_ROWS};
pub use screen::Screen;
pub use shorts::{ShortRows, Standing};
pub(crate) use tile::sweep;
pub use tile::{
    Form, Manhattan, Packed, Product, SquaredByDifference, SquaredByProduct, fill, for_each_vector,
};
