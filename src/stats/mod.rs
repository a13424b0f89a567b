//! Statistics of columns: summaries, moments and correlations.

mod centred;
mod columns;
mod correlation;
mod moments;

pub use centred::Centred;
pub use columns::Columns;
pub use correlation::correlations;
pub use moments::Moments;
