//! Principal component analysis.
//!
//! The quickest solver for the table's shape runs first. If the variances it finds are near its
//! rounding, a more careful one takes over: float32 products, then float64, then QR and SVD.

mod covariance;
mod fit;
mod full;
mod gram;
mod iterative;
mod model;
mod options;
mod project;
mod residuals;
mod standard;
mod used_columns;

pub use fit::{fit, fit_moments};
pub use model::Model;
pub use options::{Options, Solver};
pub use project::{project, reconstruct};
pub use residuals::squared_residuals;
