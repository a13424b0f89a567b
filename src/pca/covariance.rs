//! Eigenvectors of the columns' scatter matrix.

use super::model::Found;
use super::options::{Solver, Valid};
use super::standard::Standard;
use crate::linalg::leading_eigh;
use crate::stats::Moments;
use crate::{Context, Result};

pub fn solve(context: &Context, moments: &Moments, options: Valid) -> Result<Found> {
    let standard =
        Standard::new(moments.weight, moments.means.clone(), moments.spreads(), options.scale);
    let spectrum =
        leading_eigh(context, moments.rescaled(&standard.factors)?, options.components.max(1))?;
    Ok(Found { standard, spectrum, solver: Solver::Covariance })
}
