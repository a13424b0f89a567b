//! How good a clustering or a map is.

mod agreement;
mod clusters;
mod labels;
mod ranks;
mod silhouette;

pub use agreement::Agreement;
pub use clusters::{Dispersion, davies_bouldin, dispersion};
pub use labels::{Cell, contingency, encode};
pub use ranks::rank_penalty;
pub use silhouette::{Distance, silhouettes};
