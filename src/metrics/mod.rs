//! How good a clustering or a map is.

mod agreement;
mod clusters;
mod dispersion;
mod labels;
mod members;
mod ranks;
mod silhouette;
mod sparse_clusters;

pub use agreement::Agreement;
pub use dispersion::{Dispersion, davies_bouldin, dispersion};
pub use labels::{Cell, contingency, encode};
pub use ranks::rank_penalty;
pub use silhouette::{Distance, silhouettes};
