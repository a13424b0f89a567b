//! Eigenvectors of the columns' scatter matrix.

use super::standard::Standard;
use super::{Found, Options, Solver};
use crate::linalg::krylov::leading_eigen;
use crate::linalg::moments::Moments;
use crate::{Context, Result};

pub fn solve(context: &Context, moments: &Moments, options: &Options) -> Result<Found> {
    let standard =
        Standard::new(moments.weight, moments.means.clone(), moments.spreads(), options.scale);
    let spectrum =
        leading_eigen(context, moments.rescaled(&standard.factors)?, options.components.max(1))?;
    Ok(Found { standard, spectrum, solver: Solver::Covariance })
}
