//! What a caller asks of k-means.

use std::ops::Deref;

use ndarray::Array2;

use crate::error::{check_range, ensure};
use crate::tuning::Tuning;
use crate::{Result, Table};

/// Labels are counted in float32 lanes, which hold whole numbers up to this.
pub const MOST_CLUSTERS: usize = 1 << 24;

/// Where the centres start.
#[derive(Debug, Clone)]
pub enum Seeding {
    /// Different rows, drawn in proportion to their weights.
    Random,
    /// Greedy k-means++.
    PlusPlus,
    /// Kumar and Kannan's: clusters of the leading principal components. Suits many noisy columns.
    Spectral,
    /// These starts, taken in turn.
    Given(Vec<Array2<f64>>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Metric {
    Euclidean,
    /// Spherical k-means: rows and centres have length one, and a row costs one minus its cosine.
    Cosine,
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Options {
    pub clusters: usize,
    pub seeding: Seeding,
    /// Starts to try; the best is kept.
    pub restarts: usize,
    /// The most steps of one run of Lloyd's iteration.
    pub max_iter: usize,
    /// A run stops when the centres' squared shift is this share of the columns' mean variance.
    pub tolerance: f64,
    #[cfg_attr(feature = "python", pyo3(attribute("cosine")))]
    pub metric: Metric,
    /// Skips distances that bounds rule out. Changes the time and memory, never the result.
    pub accelerate: bool,
    /// Searches on past Lloyd's minimum. Takes longer, and never gives a worse result.
    pub refine: bool,
    /// Fits on at most this many rows, then labels them all.
    pub max_samples: Option<usize>,
    pub seed: u64,
    /// The fewest and the most rows that a cluster may have, whatever their weights.
    pub size_min: Option<usize>,
    pub size_max: Option<usize>,
}

/// Limits on a cluster's rows that can be met.
#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    pub least: usize,
    pub most: usize,
}

impl Seeding {
    pub(super) fn given(&self) -> &[Array2<f64>] {
        if let Self::Given(starts) = self { starts } else { &[] }
    }
}

impl Options {
    pub fn new(clusters: usize) -> Self {
        Self {
            clusters,
            seeding: Seeding::PlusPlus,
            restarts: 1,
            max_iter: 300,
            tolerance: 1e-4,
            metric: Metric::Euclidean,
            accelerate: true,
            refine: true,
            max_samples: None,
            seed: 0,
            size_min: None,
            size_max: None,
        }
    }

    pub(super) fn check(&self, table: &Table) -> Result<Valid<'_>> {
        table.check_shape()?;
        let (clusters, rows) = (self.clusters, table.rows());
        let is_countable = (1..=MOST_CLUSTERS).contains(&clusters);
        ensure!(is_countable, "n_clusters must be between 1 and {MOST_CLUSTERS}");
        ensure!(rows >= clusters, "n_samples={rows} should be >= n_clusters={clusters}");
        ensure!(self.restarts > 0 && self.max_iter > 0, "n_init and max_iter must be at least 1");
        let is_enough = self.max_samples.is_none_or(|most| most >= clusters);
        ensure!(is_enough, "max_samples must be at least n_clusters={clusters}");
        check_range("tol", self.tolerance, 0.0..=f64::MAX)?;
        self.check_sizes(rows)?;
        if let Seeding::Given(starts) = &self.seeding {
            ensure!(!starts.is_empty(), "init holds no centres");
            for start in starts {
                let (found, expected) = (start.dim(), (clusters, table.columns()));
                ensure!(
                    found == expected,
                    "init has shape {found:?}, but (n_clusters, n_features) is {expected:?}"
                );
                let is_finite = |&value: &f64| table.precision().round(value).is_finite();
                ensure!(start.iter().all(is_finite), "init contains NaN or infinity");
            }
        }
        Ok(Valid(self))
    }

    fn check_sizes(&self, rows: usize) -> Result<()> {
        let (least, most) = (self.size_min.unwrap_or(0), self.size_max.unwrap_or(usize::MAX));
        let clusters = self.clusters;
        ensure!(least <= most, "size_min={least} is more than size_max={most}");
        let [needed, room] = [least, most].map(|size| size as u128 * clusters as u128);
        ensure!(
            needed <= rows as u128,
            "n_clusters={clusters} times size_min={least} is {needed} rows, but X has only {rows}; \
         size_min can be {} at most",
            rows / clusters
        );
        ensure!(
            room >= rows as u128,
            "n_clusters={clusters} times size_max={most} is room for {room} rows, but X has {rows}; \
         size_max must be at least {}",
            rows.div_ceil(clusters)
        );
        Ok(())
    }
}

/// [`Options`] that have been checked against a table. The rest of the module takes only these.
#[derive(Clone, Copy)]
pub struct Valid<'a>(&'a Options);

impl Valid<'_> {
    /// The size limits for this many rows, unless every clustering meets them.
    pub fn sizes(self, rows: usize) -> Option<Sizes> {
        let (least, most) = (self.size_min.unwrap_or(0), self.size_max.unwrap_or(rows).min(rows));
        (least > 0 || most < rows).then_some(Sizes { least, most })
    }

    /// The budget of k-means++, in passes of all the rows over all the centres.
    pub fn seeding_passes(self, tuning: &Tuning) -> f64 {
        self.max_iter as f64 * tuning.seeding_share
    }
}

impl Deref for Valid<'_> {
    type Target = Options;

    fn deref(&self) -> &Options {
        self.0
    }
}
