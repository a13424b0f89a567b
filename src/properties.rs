//! The contract on numbers, for every route, on tables that are drawn to be awkward.
//!
//! Routes that only large tables take are forced here by their thresholds. `make test-long` draws
//! many more cases.

use ndarray::{Array2, ArrayView1, Axis};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::neighbors::{Index, Metric};
use crate::pca::Solver;
use crate::runtime::Random;
use crate::simd::scaled_gap;
use crate::testing::{Thinned, largest_gap, tuned};
use crate::tuning::Route;
use crate::{Context, Table, Weights, kmeans, pca};

fn config() -> ProptestConfig {
    let mut config = ProptestConfig { failure_persistence: None, ..ProptestConfig::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        (config.cases, config.rng_seed) = (64, RngSeed::Fixed(0));
    }
    config
}

/// What is done to a cloud of rows. Each `f64` is a power of ten, and zero leaves the cloud plain.
#[derive(Debug, Clone)]
struct Recipe {
    shape: (usize, usize),
    seed: u64,
    scale: f64,
    offset: f64,
    huge_column: f64,
    clumps: f64,
    outlier: f64,
    has_copies: bool,
}

prop_compose! {
    fn recipes()(
        shape in (30..400usize, 1..70usize),
        seed in any::<u64>(),
        scale in prop_oneof![Just(0.0), -12.0..8.0],
        offset in prop_oneof![Just(0.0), 0.0..6.0],
        huge_column in prop_oneof![Just(0.0), 0.0..12.0],
        clumps in prop_oneof![Just(0.0), 0.0..5.0],
        outlier in prop_oneof![Just(0.0), 0.0..5.0],
        has_copies in any::<bool>(),
    ) -> Recipe {
        Recipe { shape, seed, scale, offset, huge_column, clumps, outlier, has_copies }
    }
}

impl Recipe {
    /// The table in float32, and the same values in float64.
    fn tables(&self) -> (Array2<f32>, Array2<f64>) {
        let ((rows, columns), mut random) = (self.shape, Random::new(self.seed));
        let mut noise = |rows| {
            Array2::from_shape_simple_fn((rows, columns), || random.uniform() - random.uniform())
        };
        let (mut data, means) = (noise(rows), noise(4) * (10f64.powf(self.clumps) - 1.0));
        for (at, mut row) in data.rows_mut().into_iter().enumerate() {
            row += &means.row(at % 4);
        }
        data.row_mut(7).mapv_inplace(|value| value * 10f64.powf(self.outlier));
        data += 10f64.powf(self.offset) - 1.0;
        data.column_mut(columns / 2).mapv_inplace(|value| value * 10f64.powf(self.huge_column));
        let sources = (0..rows).map(|at| if self.has_copies && at % 3 == 0 { at % 12 } else { at });
        let single = data
            .select(Axis(0), &Vec::from_iter(sources))
            .mapv(|value| (value * 10f64.powf(self.scale)) as f32);
        let double = single.mapv(f64::from);
        (single, double)
    }
}

fn squared_gaps(row: ArrayView1<f64>, points: &Array2<f64>) -> Vec<f64> {
    points.rows().into_iter().map(|point| scaled_gap(&row.to_vec(), &point.to_vec(), 1.0)).collect()
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn every_route_of_k_means_gives_the_nearest_centres(
        recipe in recipes(),
        clusters in 1..30usize,
        is_single in any::<bool>(),
    ) {
        let (single, double) = recipe.tables();
        let table = if is_single { Table::from(single.view()) } else { double.view().into() };
        let fit = |route, accelerate, refine| {
            let context = tuned(2, |tuning| {
                (tuning.route, tuning.spare_work) = (route, 0.0);
                tuning.annealing_least_values = 200;
            });
            let options = kmeans::Options { accelerate, refine, ..kmeans::Options::new(clusters) };
            kmeans::fit(&context, &table, Weights::default(), &options).unwrap()
        };
        let (plain, refined) = (fit(None, false, false), fit(None, false, true));
        for (row, &label) in double.rows().into_iter().zip(&plain.labels) {
            let gaps = squared_gaps(row, &plain.centres);
            prop_assert!(gaps.iter().all(|&gap| gaps[label as usize] <= gap));
        }
        for route in [Route::RowLanes, Route::ShortLanes, Route::Tiled, Route::Screened] {
            prop_assert_eq!(&fit(Some(route), true, false), &plain);
            prop_assert_eq!(&fit(Some(route), true, true), &refined);
        }
    }

    #[test]
    fn exact_neighbours_are_those_of_a_plain_sort(recipe in recipes(), count in 1..25usize) {
        let ((single, double), context) = (recipe.tables(), &Context::serial());
        let stored = Thinned::new(&double, f64::NEG_INFINITY);
        for table in &[single.view().into(), double.view().into(), stored.sparse()] {
            let index = Index::build(context, table, Metric::Euclidean, None).unwrap();
            let found = index.graph(context, table, count).unwrap().neighbours.indices;
            for (row, found) in double.rows().into_iter().zip(found.rows()) {
                let mut gaps = squared_gaps(row, &double);
                let farthest = found.iter().map(|&at| gaps[at as usize]).fold(0.0, f64::max);
                gaps.sort_by(f64::total_cmp);
                prop_assert!(farthest <= gaps[count] * (1.0 + 2e-7));
            }
        }
    }

    #[test]
    fn float32_products_cost_no_solver_its_digits(recipe in recipes(), count in 1..6usize) {
        let (single, double) = recipe.tables();
        let context = tuned(2, |tuning| tuning.single_products_least_work = 0.0);
        let fit = |table: Table, solver| {
            let options = pca::Options { solver, ..pca::Options::new(count.min(recipe.shape.1)) };
            pca::fit(&context, &table, Weights::default(), &options).unwrap()
        };
        let expected = fit(double.view().into(), Solver::Full).deviations;
        for solver in [Solver::Covariance, Solver::Gram, Solver::Iterative] {
            let model = fit(single.view().into(), solver);
            let scores = (&double - &ndarray::aview1(&model.means)).dot(&model.axes.t());
            let measured = scores.std_axis(Axis(0), 1.0);
            for ((found, measured), expected) in model.deviations.iter().zip(measured).zip(&expected) {
                prop_assert!((found - expected).abs() <= 2e-5 * expected, "{solver:?}: {found} {expected}");
                prop_assert!(*expected == 0.0 || (measured / expected - 1.0).abs() <= 2e-5, "{solver:?}");
            }
            let overlaps = model.axes.dot(&model.axes.t());
            prop_assert!(largest_gap(&overlaps, &Array2::eye(expected.len())) < 1e-9);
        }
    }
}
