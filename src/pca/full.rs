//! The singular value decomposition of the table itself, which squares nothing.

use super::gram::{Transposed, axes};
use super::model::Found;
use super::options::{Solver, Valid};
use super::standard::Standard;
use crate::linalg::singular;
use crate::stats::Centred;
use crate::{Context, Result, Table, Weights};

pub fn solve(context: &Context, table: &Table, weights: Weights, options: Valid) -> Result<Found> {
    let (standard, wanted) =
        (Standard::of(context, table, weights, options)?, options.components.max(1));
    let mut spectrum = if table.rows() < table.columns()
        && let Some(transposed) = Transposed::new(table, weights, &standard)?
    {
        axes(context, table, weights, &standard, singular(context, &transposed)?.leading(wanted)?)?
    } else {
        let frame = &standard.frame(0..table.columns())?;
        singular(context, &Centred { table, weights, frame, with_ones: false })?.leading(wanted)?
    };
    spectrum.values.iter_mut().for_each(|value| *value *= *value);
    Ok(Found { standard, spectrum, solver: Solver::Full })
}
