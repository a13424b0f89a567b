//! Eigenvectors of the columns' scatter matrix.

use super::model::Found;
use super::options::{Problem, Solver, Valid};
use super::second_pass;
use super::standard::Standard;
use crate::linalg::{add_outer_product, leading_eigh};
use crate::runtime::buffer;
use crate::stats::Moments;
use crate::{Context, Real, Result};

pub fn solve<P: Real>(Problem { context, table, weights, options }: Problem) -> Result<Found> {
    let moments = Moments::of::<P>(context, table, weights)?;
    let standard = Standard::of_moments(&moments, options)?.without_rounding(table, options.scale);
    decompose::<P>(context, &moments, standard, options)
}

/// `P` is the type of the products that the moments were made from.
pub fn decompose<P: Real>(
    context: &Context,
    moments: &Moments,
    standard: Standard,
    options: Valid,
) -> Result<Found> {
    let mut scatter = moments.rescaled(&standard.factors)?;
    if !standard.centre {
        let means = standard.means.iter().zip(&standard.factors).map(|(mean, by)| mean * by);
        add_outer_product(&mut scatter, &buffer::collect(means)?, |mean| mean * standard.weight);
    }
    let spectrum = leading_eigh::<P>(context, scatter.view(), options.components.max(1))?;
    let mut found = Found { standard, spectrum, solver: Solver::Covariance };
    // If float32 products leave a component that needs a second pass, the fit is redone in float64.
    if !P::IS_SINGLE {
        second_pass::on_scatter(context, scatter, &mut found)?;
    }
    Ok(found)
}
