//! Mini-batch k-means (Sculley 2010): each centre is the running mean of the rows it has won.

mod fit;
mod start;
mod state;

pub use fit::{Schedule, fit, partial_fit};
pub use state::State;
