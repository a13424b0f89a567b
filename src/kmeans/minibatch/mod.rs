//! Mini-batch k-means (Sculley 2010): each centre is the running mean of the rows it has won.

mod fit;
mod schedule;
mod start;
mod state;

pub use fit::{fit, partial_fit};
pub use schedule::Schedule;
pub use state::State;
