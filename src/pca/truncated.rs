//! The leading singular values and vectors of a table as it is, and the variance that they explain.

use ndarray::{Array2, Axis, aview1};

use super::fit::fit_compact;
use super::options::Options;
use super::project::project;
use crate::runtime::buffer;
use crate::stats::Columns;
use crate::{Context, Real, Result, Table, Weights};

/// It holds deviations, since variances could overflow. Their divisor is `n`, not `n - 1`.
#[derive(Debug, Clone)]
pub struct TruncatedSvd<P> {
    /// The right singular vectors as rows, each with its largest entry positive.
    pub axes: Array2<P>,
    /// Zero where it is within the solver's rounding.
    pub singular_values: Vec<f64>,
    /// The standard deviation of the scores on each axis.
    pub deviations: Vec<f64>,
    /// The root of the sum of the columns' variances.
    pub total_deviation: f64,
}

/// Nothing is centred, whatever the options say.
pub fn truncated_svd<P: Real>(
    context: &Context,
    table: &Table,
    options: &Options,
) -> Result<TruncatedSvd<P>> {
    let options = Options { centre: false, ..options.clone() };
    let model = fit_compact(context, table, Weights::default(), &options)?;
    let axes = model.wide_axes::<P>()?;
    let root_rows = (table.rows() as f64).sqrt();
    let means = model.means.iter().copied().enumerate();
    let nonzero_means = buffer::collect(means.filter(|&(_, mean)| mean != 0.0))?;
    // The root of the scores' sum of squared deviations, from rows that are centred first.
    let spread_along = |axis: &[P]| -> Result<f64> {
        let axis = buffer::collect(axis.iter().map(|entry| entry.wide()))?;
        let scores =
            project::<f64>(context, table, &model.means, aview1(&axis).insert_axis(Axis(0)))?;
        Ok(Columns::of_finite(context, &scores.view().into(), Weights::default())?.spreads[0])
    };
    let rows = buffer::flat(&axes).chunks_exact(table.columns());
    let deviations = rows.zip(&model.deviations).map(|(axis, &root_mean_square)| {
        context.check()?;
        if root_mean_square == 0.0 {
            return Ok(0.0);
        }
        let mean: f64 = nonzero_means.iter().map(|&(at, mean)| mean * axis[at].wide()).sum();
        // The variance is the mean square less the squared mean, which cancels if the mean
        // dominates. These shares add up to one at most, so at most one axis has to be measured
        // from the rows.
        match (mean / root_mean_square).powi(2) {
            share if share <= 0.5 => Ok(root_mean_square * (1.0 - share).sqrt()),
            _ => Ok(spread_along(axis)? / root_rows),
        }
    });
    let varying = model.column_deviations.iter().filter(|&&deviation| deviation > 0.0);
    Ok(TruncatedSvd {
        singular_values: buffer::collect(model.deviations.iter().map(|value| value * root_rows))?,
        deviations: deviations.collect::<Result<_>>()?,
        total_deviation: varying.fold(0.0, |total, deviation| deviation.hypot(total)),
        axes,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pca::Solver;
    use crate::testing::{Thinned, cloud, largest_gap};

    #[test]
    fn every_solver_gives_singular_vectors_and_their_variances() {
        for (rows, columns) in [(300, 140), (130, 290)] {
            let data = Thinned::new(&cloud(rows, columns, 6), 2.0);
            let dense = [Solver::Covariance, Solver::Gram, Solver::Iterative, Solver::Full]
                .map(|solver| (data.dense.view().into(), solver));
            let sparse = [Solver::Covariance, Solver::Iterative].map(|s| (data.sparse(), s));
            for (table, solver) in dense.into_iter().chain(sparse) {
                let options = Options { solver, ..Options::new(4) };
                let svd = truncated_svd::<f64>(&Context::serial(), &table, &options).unwrap();
                let scores = data.dense.dot(&svd.axes.t());
                let squares = aview1(&svd.singular_values).pow2();
                let expected = Array2::from_diag(&squares).dot(&svd.axes);
                assert!(largest_gap(&scores.t().dot(&data.dense), &expected) < 1e-8 * squares[3]);
                for (found, expected) in svd.deviations.iter().zip(scores.std_axis(Axis(0), 0.0)) {
                    assert!((found / expected - 1.0).abs() < 1e-10);
                }
            }
        }
    }
}
