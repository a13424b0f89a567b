//! k-means: seeding, Lloyd's iteration and a local search past its minimum.
//!
//! A fit starts in `fit`, which makes a `Problem` of the table. `solve` takes a start from `init`,
//! runs `lloyd` from it, and hands the result to `refine`, which searches on.
//! Each step of Lloyd's labels the rows with an assigner from `assign`, and updates the `sums`.
//! Under size limits, `balanced` leads instead of `solve`. `minibatch` and `hierarchical` are fits
//! of their own, made from the same parts.
//!
//! Distances are screened in float32 with a proven margin, and whatever the margin leaves open is
//! settled in float64. Labels are therefore exact, and the same on every route.

mod assign;
mod balanced;
mod coreset;
mod fit;
pub mod hierarchical;
mod init;
mod lloyd;
pub mod minibatch;
mod one_column;
mod options;
mod predict;
mod predictor;
mod problem;
mod refine;
mod solution;
mod solve;
mod sums;

pub(crate) use fit::partition;
pub use fit::{fit, fit_in, seed_rows};
pub use options::{Metric, Options, Seeding};
pub use predict::Totals;
pub use predictor::Predictor;
pub use solution::Fit;
