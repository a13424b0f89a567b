//! The rows from which centres are picked.

use crate::Result;
use crate::kmeans::problem::Problem;
use crate::runtime::buffer;

pub struct Pool<'a> {
    pub problem: &'a Problem<'a>,
    /// The rows of positive weight, and their weights as shares of the heaviest.
    pub rows: Vec<u32>,
    pub weights: Vec<f64>,
    /// Each centre is the best of this many candidates.
    pub trials: usize,
}

impl<'a> Pool<'a> {
    pub fn new(problem: &'a Problem<'a>, trials: usize) -> Result<Self> {
        let rows = problem.counted_rows()?;
        let weights = rows.iter().map(|&row| problem.weights.of(row as usize));
        let heaviest = weights.clone().fold(0.0, f64::max);
        let weights = buffer::collect(weights.map(|weight| weight / heaviest))?;
        Ok(Self { problem, rows, weights, trials })
    }
}
