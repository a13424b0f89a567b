//! k-means: seeding, Lloyd's iteration and a local search past its minimum.
//!
//! Distances are screened in float32 with a proven margin, and whatever the margin leaves open is
//! settled in float64. Labels are therefore exact, and the same on every route.

mod assign;
mod balanced;
mod breathing;
mod coreset;
mod e_means;
mod fit;
mod fixed;
mod init;
mod lloyd;
pub mod minibatch;
mod one_column;
mod options;
mod predict;
mod problem;
mod ranked;
mod refine;
mod solution;
mod solve;
mod sums;

pub(crate) use fit::partition;
pub use fit::{fit, fit_in, seed_rows};
pub use fixed::Fixed;
pub use options::{Metric, Options, Seeding};
pub use predict::{Totals, costs, distances, labels, totals};
pub use ranked::nearest_centres;
pub use solution::Fit;
