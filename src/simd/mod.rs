//! Run-time dispatch, vectors with ordinary operators, and reductions.

mod dispatch;
mod integers;
mod isa;
mod lanes;
mod level;
mod real;
mod reductions;

pub(crate) use dispatch::with_simd;
pub use dispatch::{lane_count, vectorize};
pub use integers::{IntegerDot, IntegerFormat, IntegerKernel, IntegerTask};
pub use isa::{Isa, set_bits};
pub use lanes::{Lanes, MOST_LANES, ROUNDER};
pub use level::Level;
pub use real::Real;
pub use reductions::{
    add_scaled, count_at_most, covering, dot, for_each_at_most, for_each_wanted, least, least_two,
    scaled_gap, select, squared_distance, sum_pairs,
};
