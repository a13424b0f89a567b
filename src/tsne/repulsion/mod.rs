//! The repulsion between all the points of a map.

mod exact;
mod field;
mod p3m;

pub(super) use field::Field;
pub use field::Repulsion;
