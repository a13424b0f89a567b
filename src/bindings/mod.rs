//! The extension module `nube._nube`.
//!
//! `python/nube/_nube.pyi` documents the functions. The records that they take and return are the
//! classes in `python/nube/_kernels/records.py`, whose fields are read and written by name.

mod columns;
mod graph;
mod input;
mod kmeans;
mod metrics;
mod neighbors;
mod output;
mod pca;
mod run;
#[cfg(feature = "scaling")]
mod trace;
mod tsne;

use pyo3::prelude::*;

// Forking is safe only under the GIL (see `Run`), so a free-threaded Python turns that back on.
#[pymodule(gil_used = true)]
mod _nube {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::columns::{
        check_finite, check_unchanged, column_statistics, correlations, fingerprints,
        merge_moments, moments,
    };
    #[pymodule_export]
    use super::graph::{Network, memberships, umap_place, vote};
    #[pymodule_export]
    use super::kmeans::{
        hierarchical_fit, kmeans_costs, kmeans_distances, kmeans_fit, kmeans_labels,
        kmeans_nearest, kmeans_plusplus, kmeans_totals, minibatch_fit, minibatch_step,
    };
    #[pymodule_export]
    use super::metrics::{
        agreement, contingency, davies_bouldin, dispersion, encode_labels, rank_penalty,
        silhouettes,
    };
    #[pymodule_export]
    use super::neighbors::{Index, least_distances};
    #[pymodule_export]
    use super::pca::{
        pca_fit, pca_from_moments, project, project_uncentred, reconstruct, squared_residuals,
        truncated_svd,
    };
    #[pymodule_export]
    use super::run::{NotFiniteError, default_threads, set_thread_limit, simd_levels};
    #[cfg(feature = "scaling")]
    #[pymodule_export]
    use super::trace::{start_trace, stop_trace};
    #[pymodule_export]
    use super::tsne::{Optimiser, Placer, check_tsne_options, tsne_default_steps, tsne_repulsion};

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        crate::simd::Level::allowed()?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
