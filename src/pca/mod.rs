//! Principal component analysis, and the truncated SVD, which is the same without centring.
//!
//! The quickest solver for the table's shape runs first. If the variances it finds are near its
//! rounding, a more careful one takes over: float32 products, then float64, then QR and SVD.

mod bands;
mod covariance;
mod filtered;
mod fit;
mod full;
mod gram;
mod iterative;
mod model;
mod options;
mod origin;
mod project;
mod residuals;
mod sparse_scatter;
mod standard;
mod truncated;
mod used_columns;

pub use fit::{fit, fit_compact, fit_moments};
pub use model::Model;
pub use options::{Options, Solver};
pub use project::{project, project_uncentred, project_with_deviations, reconstruct};
pub use residuals::squared_residuals;
pub use truncated::{TruncatedSvd, truncated_svd};
