//! The whole fit, from a sample of the rows to the labels of all.

use super::fill::fill_empty;
use super::groups::SEEN_CENTRES;
use super::train::{on_sample, train};
use crate::kmeans::fit::with_problem;
use crate::kmeans::options::Options;
use crate::kmeans::solution::{Fit, Solution};
use crate::runtime::Random;
use crate::search::Centres;
use crate::{Context, Real, Result, Table, Weights};

/// The sample's size. More rows a centre shorten the search of an index very little.
const ROWS_PER_CENTRE: usize = 160;
const LEAST_ROWS: usize = 20_000;
/// A small sample gets as many passes as take this many multiply-adds.
const PASSES: [usize; 2] = [3, 8];
const SPARE_WORK: usize = 55_000_000_000;

/// Reads only the number of clusters, the metric and the seed of the options. Without
/// `with_labels`, the labels are empty and the inertia is NaN, unless some list is empty.
pub fn fit<P: Real>(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
    with_labels: bool,
) -> Result<Fit<P>> {
    with_problem(context, table, weights, options, |problem, options, used| {
        problem.table.check_finite(context)?;
        let (clusters, random) = (options.clusters, &mut Random::new(options.seed));
        let size = (ROWS_PER_CENTRE * clusters).max(LEAST_ROWS);
        let work = size.min(problem.rows()) * SEEN_CENTRES * (problem.table.row_size() + 128);
        let iterations = (SPARE_WORK / work).clamp(PASSES[0], PASSES[1]);
        let (centres, is_full) = on_sample(problem, size, random, |sample, random| {
            let (centres, mut labels) = train(sample, clusters, iterations, random)?;
            let mut centres = sample.centres(centres)?;
            let is_full = fill_empty(sample, &mut centres, &mut labels)?;
            Ok((centres.exact, is_full))
        })?;
        let mut centres = Centres::new(problem, centres)?;
        // If the sample had too few distinct rows, the table may have more.
        let is_full = is_full || {
            let mut labels = problem.labels(&centres)?;
            fill_empty(problem, &mut centres, &mut labels)?
        };
        let (centres, labels, inertia) = if with_labels || !is_full {
            let all = Solution::labelled(problem, centres, iterations)?.into_fit(problem)?;
            (all.centres, all.labels, all.inertia)
        } else {
            (centres.exact, Vec::new(), f64::NAN)
        };
        Ok(Fit { centres: used.widen_rows(&centres)?, labels, inertia, iterations })
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::hostile;

    #[test]
    fn no_list_is_empty_whatever_the_data_and_the_threads() {
        let (one, three) = (&Context::serial(), &Context::new(Some(3)).unwrap());
        for kind in [0, 1, 2, 3, 6, 7] {
            let data = hostile(2000, [5, 40][kind % 2], kind);
            let (table, options) = (&data.view().into(), &Options::new(300));
            let with = fit::<f64>(one, table, Weights::default(), options, true).unwrap();
            let without = fit::<f64>(three, table, Weights::default(), options, false).unwrap();
            assert_eq!(with.centres, without.centres);
            assert!((0..300).all(|label| with.labels.contains(&label)), "kind {kind}");
        }
    }
}
