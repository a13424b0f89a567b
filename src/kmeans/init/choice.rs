//! The start that the options name, and the one to fall back on.

use ndarray::Array2;

use super::kumar_kannan::kumar_kannan;
use super::noise::noise_may_hide_clusters;
use super::plus_plus::plus_plus;
use super::random::random_rows;
use crate::Result;
use crate::kmeans::options::{Seeding, Valid};
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::Partition;
use crate::runtime::{Random, buffer};

/// The most components of a second start. Its time grows as their square.
const MOST_COMPONENTS: usize = 200;

/// The centres, one a row, from which attempt number `restart` starts. `passes` is the budget of
/// k-means++.
pub fn start(
    problem: &Problem,
    options: Valid,
    restart: usize,
    passes: f64,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let clusters = options.clusters;
    match &options.seeding {
        Seeding::Given(starts) => buffer::copy(starts[restart % starts.len()].view()),
        Seeding::Random => random_rows(problem, clusters, random),
        Seeding::PlusPlus => plus_plus(problem, clusters, passes, random),
        Seeding::Spectral => kumar_kannan(problem, clusters, clusters, random),
    }
}

/// The spectral start, if noise may have hidden clusters from the k-means++ run that `found` these.
pub fn second_start(
    problem: &Problem,
    options: Valid,
    found: &Partition,
    random: &mut Random,
) -> Result<Option<Array2<f64>>> {
    if !matches!(options.seeding, Seeding::PlusPlus) || !noise_may_hide_clusters(problem, found)? {
        return Ok(None);
    }
    kumar_kannan(problem, options.clusters, MOST_COMPONENTS, random).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kmeans::Options;
    use crate::testing::{Thinned, cloud, tuned};
    use ndarray::Axis;

    #[test]
    fn careful_starts_put_one_centre_in_each_far_cluster() {
        let mut data = cloud(1200, 12, 1);
        (0..1200).for_each(|row| data[(row, row % 12)] += 1000.0);
        let thinned = Thinned::new(&data, 500.0);
        let tables = [data.view().into(), thinned.sparse()];
        for (table, least_rows) in tables.iter().flat_map(|table| [(table, 200), (table, 1200)]) {
            let context = &tuned(2, |tuning| {
                (tuning.seeding_rows_per_centre, tuning.seeding_least_rows) = (0, least_rows)
            });
            let problem = &Problem::plain(context, table.clone());
            for seeding in [Seeding::PlusPlus, Seeding::Spectral] {
                let options = Options { seeding, ..Options::new(12) };
                let random = &mut Random::new(1);
                let centres = start(problem, options.check(table).unwrap(), 0, 1e9, random);
                let sums = centres.unwrap().sum_axis(Axis(0));
                assert!(sums.iter().all(|sum| (900.0..1100.0).contains(sum)));
            }
        }
    }
}
