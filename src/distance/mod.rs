//! Distances in bulk: rows staged in blocks, the tiles that multiply them in
//! float32 and in small integers, and proven bounds on their errors.

mod block;
mod estimator;
mod in_place;
mod locality;
mod nonzeros;
mod panels;
mod quantised;
mod rounding;
mod scores;
mod screen;
mod shorts;
mod tile;

pub use block::{Block, TILE_ROWS};
pub use estimator::Estimator;
pub use in_place::fill_in_place;
pub use locality::by_locality;
pub use nonzeros::{PANEL_VECTORS, fill_by_nonzeros};
pub use panels::Panels;
pub use quantised::Quantised;
pub use rounding::Rounding;
pub use scores::{FAR, MOST_ROWS};
pub use screen::Screen;
pub use shorts::{ShortPoints, ShortRows, Standing};
pub use tile::{
    Form, Manhattan, Packed, Product, SquaredByDifference, SquaredByProduct, fill, sweep,
};
