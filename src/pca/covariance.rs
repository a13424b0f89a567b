//! Eigenvectors of the columns' scatter matrix.

use ndarray::aview1;

use super::model::Found;
use super::options::{Solver, Valid};
use super::second_pass;
use super::standard::Standard;
use crate::linalg::leading_eigh;
use crate::stats::Moments;
use crate::{Context, Real, Result, Table, Weights};

pub fn solve<P: Real>(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: Valid,
) -> Result<Found> {
    let moments = Moments::of::<P>(context, table, weights)?;
    let standard = standard(&moments, options)?.without_rounding(table, options.scale);
    decompose::<P>(context, &moments, standard, options)
}

pub fn solve_moments(context: &Context, moments: &Moments, options: Valid) -> Result<Found> {
    decompose::<f64>(context, moments, standard(moments, options)?, options)
}

fn standard(moments: &Moments, options: Valid) -> Result<Standard> {
    Standard::new(moments.weight, moments.means.clone(), moments.spreads(), options)
}

fn decompose<P: Real>(
    context: &Context,
    moments: &Moments,
    standard: Standard,
    options: Valid,
) -> Result<Found> {
    let mut scatter = moments.rescaled(&standard.factors)?;
    if !standard.centre {
        let means = &aview1(&standard.means) * &aview1(&standard.factors);
        for (mut row, mean) in scatter.rows_mut().into_iter().zip(&means) {
            row.scaled_add(mean * standard.weight, &means);
        }
    }
    let spectrum = leading_eigh::<P>(context, scatter.view(), options.components.max(1))?;
    let mut found = Found { standard, spectrum, solver: Solver::Covariance };
    // After float32 products, a component that needs this is found again in float64 anyway.
    if !P::IS_SINGLE {
        second_pass::on_scatter(context, scatter, &mut found)?;
    }
    Ok(found)
}
