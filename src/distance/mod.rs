//! Distances in bulk: rows staged in blocks, the tile that multiplies them, and its rounding.

mod block;
mod rounding;
mod tile;

pub use block::{Block, TILE_ROWS};
pub use rounding::Rounding;
pub use tile::{
    Form, Manhattan, Packed, Product, SquaredByDifference, SquaredByProduct, fill, sweep,
};
