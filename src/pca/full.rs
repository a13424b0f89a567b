//! The SVD of the table itself. It forms no scatter matrix, and so does not square the condition
//! number.

use super::gram::{Transposed, axes};
use super::model::Found;
use super::options::{Problem, Solver};
use super::standard::Standard;
use crate::Result;
use crate::linalg::singular;
use crate::stats::Centred;

pub fn solve(problem: Problem) -> Result<Found> {
    let Problem { context, table, weights, options } = problem;
    let (standard, wanted) = (Standard::of(problem)?, options.components.max(1));
    let mut spectrum = if table.rows() < table.columns()
        && let Some(transposed) = Transposed::new(problem, &standard)?
    {
        axes(problem, &standard, singular(context, &transposed)?.leading(wanted)?)?
    } else {
        let frame = &standard.frame(0..table.columns())?;
        singular(context, &Centred { table, weights, frame, with_ones: false })?.leading(wanted)?
    };
    spectrum.values.iter_mut().for_each(|value| *value *= *value);
    Ok(Found { standard, spectrum, solver: Solver::Full })
}
