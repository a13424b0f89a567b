//! How batches are drawn, and when they stop.

use crate::Result;
use crate::error::{check_range, ensure};

#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Schedule {
    pub batch_size: usize,
    /// Rows on which the start is chosen.
    pub init_size: usize,
    /// Stops after this many batches without a fall in the smoothed error.
    pub max_no_improvement: Option<usize>,
    /// A centre that has won less than this share of the most that any has is moved to a random
    /// row. By default 0.01, but a start that [`fit`](super::fit) has trained keeps its small clusters.
    pub reassignment_ratio: Option<f64>,
    pub compute_labels: bool,
}

impl Schedule {
    pub(super) fn check(&self) -> Result<()> {
        ensure!(self.batch_size > 0, "batch_size must be at least 1");
        check_range("reassignment_ratio", self.reassignment_ratio.unwrap_or(0.0), 0.0..=f64::MAX)
    }
}
