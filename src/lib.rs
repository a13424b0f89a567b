//! Fast, accurate k-means, Leiden, PCA, t-SNE and UMAP on the CPU.
//!
//! Every kernel takes a [`Context`], which says where to run, and a [`Table`], which wraps an
//! ndarray view or a sparse matrix without copying it.
//!
//! ```
//! use nube::{Context, Table, Weights, kmeans};
//!
//! let rows = ndarray::array![[0.0, 1.0], [0.5, 1.0], [9.0, 8.0], [9.5, 8.0]];
//! let (context, table) = (Context::new(None)?, Table::from(rows.view()));
//! let fit = kmeans::fit(&context, &table, Weights::default(), &kmeans::Options::new(2))?;
//! assert_eq!(fit.inertia, 0.25);
//! # Ok::<(), nube::Error>(())
//! ```

#![deny(unsafe_code, clippy::undocumented_unsafe_blocks)]
// `!(a < b)` is written on purpose where NaN must take the careful branch.
#![allow(clippy::neg_cmp_op_on_partial_ord)]
// A loop over a constant range unrolls, and keeps several arrays of vectors in registers.
#![allow(clippy::needless_range_loop)]

// Each module imports only from those above it.
mod error;

pub mod tuning;

pub mod runtime;

#[allow(unsafe_code)]
pub mod simd;

#[allow(unsafe_code)]
pub mod data;

pub mod search;

#[allow(unsafe_code)]
pub mod linalg;

pub mod stats;

pub mod pca;

pub mod kmeans;

pub mod neighbors;

pub mod graph;

pub mod leiden;

pub mod tsne;

pub mod umap;

pub mod metrics;

#[cfg(feature = "python")]
mod bindings;

#[cfg(test)]
mod testing;

#[cfg(test)]
mod properties;

pub use data::{Csr, Table, Weights};
pub use error::{Error, Result};
pub use runtime::Context;
pub use simd::Real;
