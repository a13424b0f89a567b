//! Keeps labels up to date as the centres move: one file for each [`Assigner`].

mod assigner;
mod brute;
mod choice;
mod drift;
mod hamerly;
mod transport;
mod yinyang;

pub use assigner::Assigner;
pub use choice::assigner;
pub use transport::{Prices, Transport};
