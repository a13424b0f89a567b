//! Keeps labels up to date as the centres move.

mod yinyang;

pub use yinyang::Bounds;
