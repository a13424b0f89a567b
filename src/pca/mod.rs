//! Principal component analysis, and the truncated SVD, which is the same without centring.
//!
//! The quickest solver for the table's shape runs first: in float32 products if the table is large
//! and float32, and in float64 if those prove too rough. Components that are too small beside the
//! first even for float64 are then found by a second pass, without the large ones.

mod bands;
mod covariance;
mod filtered;
mod fit;
mod full;
mod gram;
mod iterative;
mod model;
mod options;
mod project;
mod residuals;
mod second_pass;
mod sparse_scatter;
mod standard;
mod truncated;

pub use fit::{fit, fit_compact, fit_moments};
pub use model::Model;
pub use options::{Options, Solver};
pub use project::{project, project_uncentred, reconstruct};
pub use residuals::squared_residuals;
pub use truncated::{TruncatedSvd, truncated_svd};
