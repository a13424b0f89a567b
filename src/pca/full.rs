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
    let transposed = if table.rows() < table.columns() {
        Transposed::new(table, weights, &standard)
    } else {
        None
    };
    let mut spectrum = match transposed {
        Some(transposed) => axes(
            context,
            table,
            weights,
            &standard,
            singular(context, &transposed)?.leading(wanted)?,
        )?,
        None => singular(
            context,
            &Centred {
                table,
                weights,
                frame: &standard.frame(0..table.columns()),
                with_ones: false,
            },
        )?
        .leading(wanted)?,
    };
    spectrum.values.iter_mut().for_each(|value| *value *= *value);
    Ok(Found { standard, spectrum, solver: Solver::Full })
}
