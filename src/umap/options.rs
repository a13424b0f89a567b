//! What a caller asks of a layout.

use std::ops::Deref;

use crate::Result;
use crate::error::check_range;

/// Two rows at distance `d` on the map count as joined with probability `1 / (1 + d^(2 b))`.
/// UMAP's `a` only sets the unit of `d`, so the caller scales the map by it.
#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Options {
    pub b: f64,
    pub epochs: usize,
    pub learning_rate: f64,
    /// The weight of the rows that push a row away, for each unit of weight on its edges.
    pub repulsion: f64,
    pub seed: u64,
}

impl Options {
    pub(super) fn check(self) -> Result<Valid> {
        check_range("b", self.b, 0.01..=100.0)?;
        check_range("learning_rate", self.learning_rate, f64::MIN_POSITIVE..=1e6)?;
        check_range("repulsion_strength times negative_sample_rate", self.repulsion, 0.0..=1e9)?;
        Ok(Valid(self))
    }
}

/// [`Options`] that have been checked.
#[derive(Clone, Copy)]
pub struct Valid(Options);

impl Deref for Valid {
    type Target = Options;

    fn deref(&self) -> &Options {
        &self.0
    }
}
