//! Exact silhouettes without a matrix of distances.

mod pairs;
mod routes;

pub use routes::{Distance, silhouettes};
