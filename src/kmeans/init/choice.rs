//! The seeder that the options name.

use ndarray::Array2;

use super::given::Given;
use super::kumar_kannan::KumarKannan;
use super::plus_plus::PlusPlus;
use super::random::RandomRows;
use super::seeder::Seeder;
use crate::kmeans::options::Seeding;
use crate::kmeans::problem::Problem;
use crate::runtime::Random;
use crate::{Context, Result};

/// k-means++ may do at most the work of so many `passes` over the rows.
pub fn seeder(seeding: &Seeding, passes: f64) -> Box<dyn Seeder + '_> {
    match seeding {
        Seeding::Given(starts) => Box::new(Given(starts)),
        Seeding::Random => Box::new(RandomRows),
        Seeding::PlusPlus => Box::new(WithSpectral(PlusPlus { passes })),
        Seeding::Spectral => Box::new(KumarKannan { most_components: usize::MAX }),
    }
}

/// k-means++, with the spectral start to fall back on.
struct WithSpectral(PlusPlus);

impl Seeder for WithSpectral {
    fn start(
        &self,
        context: &Context,
        problem: &Problem,
        clusters: usize,
        restart: usize,
        random: &mut Random,
    ) -> Result<Array2<f64>> {
        self.0.start(context, problem, clusters, restart, random)
    }

    fn fallback(&self) -> Option<&dyn Seeder> {
        Some(&KumarKannan { most_components: 200 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Weights;
    use crate::kmeans::options::Metric;
    use crate::testing::{Thinned, cloud, tuned};
    use ndarray::Axis;

    #[test]
    fn careful_seeders_put_one_centre_in_each_far_cluster() {
        let mut data = cloud(1200, 12, 1);
        (0..1200).for_each(|row| data[(row, row % 12)] += 1000.0);
        let thinned = Thinned::new(&data, 500.0);
        let tables = [data.view().into(), thinned.sparse()];
        for (table, least_rows) in tables.iter().flat_map(|table| [(table, 200), (table, 1200)]) {
            let context = tuned(2, |tuning| {
                (tuning.seeding_rows_per_centre, tuning.seeding_least_rows) = (0, least_rows)
            });
            let problem =
                Problem::new(&context, table.clone(), Weights::default(), Metric::Euclidean)
                    .unwrap();
            for seeding in [Seeding::PlusPlus, Seeding::Spectral] {
                let start =
                    seeder(&seeding, 1e9).start(&context, &problem, 12, 0, &mut Random::new(1));
                assert!(
                    start
                        .unwrap()
                        .sum_axis(Axis(0))
                        .iter()
                        .all(|sum| (900.0..1100.0).contains(sum))
                );
            }
        }
    }
}
