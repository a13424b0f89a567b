//! What a caller asks of PCA.

use std::ops::Deref;

use crate::error::{check_range, ensure};
use crate::{Context, Result, Table, Weights};

/// The least total weight: two rows, less rounding. A variance is divided by `weight - 1`, so a
/// weight near one would make it arbitrarily large.
const LEAST_WEIGHT: f64 = 2.0 - 1e-5;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Solver {
    Auto,
    /// Eigenvectors of the columns' covariance: one pass, for tall tables.
    Covariance,
    /// Eigenvectors of the rows' inner products, for wide dense tables.
    Gram,
    /// QR, then SVD: the slowest, and the only one that does not square the condition number.
    Full,
    /// Block Lanczos, for a few components of a large or sparse table.
    Iterative,
}

#[derive(Debug, Clone)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Options {
    pub components: usize,
    /// Subtracts each column's mean. Without that, every deviation is a root mean square.
    pub centre: bool,
    /// Divides each column by its standard deviation.
    pub scale: bool,
    pub solver: Solver,
    /// The iterative solver's relative residual; by default 1e-5 for float32 and 1e-13 for float64.
    pub tolerance: Option<f64>,
    pub seed: u64,
}

impl Options {
    pub fn new(components: usize) -> Self {
        let solver = Solver::Auto;
        Self { components, centre: true, scale: false, solver, tolerance: None, seed: 0 }
    }

    /// Checks the options against rows of this total weight.
    pub fn check(&self, weight: f64, columns: usize) -> Result<Valid<'_>> {
        ensure!(
            weight >= LEAST_WEIGHT || !self.centre,
            "a variance needs more than 1 sample, but the rows' total weight is {weight}. \
             sample_weight counts rows: scale relative weights to add up to the number of rows"
        );
        let count = self.components;
        ensure!(count <= columns, "n_components={count} is more than the {columns} columns of X");
        ensure!(self.centre || !self.scale, "only centred columns can be scaled");
        if let Some(tolerance) = self.tolerance {
            check_range("tol", tolerance, 0.0..=f64::MAX)?;
        }
        Ok(Valid(self))
    }
}

/// [`Options`] that have passed their check. The solvers take nothing else.
#[derive(Clone, Copy)]
pub struct Valid<'a>(&'a Options);

impl Deref for Valid<'_> {
    type Target = Options;

    fn deref(&self) -> &Options {
        self.0
    }
}

/// What every solver is given.
#[derive(Clone, Copy)]
pub struct Problem<'a> {
    pub context: &'a Context,
    pub table: &'a Table<'a>,
    pub weights: Weights<'a>,
    pub options: Valid<'a>,
}
