//! Where the centres start: one file for each way.

mod choice;
mod kumar_kannan;
mod noise;
mod plus_plus;
mod random;

pub use choice::{second_start, start};
pub use plus_plus::{Effort, TRIALS, plus_plus_rows};
pub use random::random_rows;
