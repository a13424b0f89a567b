//! Spectral seeding (Kumar and Kannan 2010; Awasthi and Sheffet 2012).
//!
//! The leading components keep the clusters' means and lose most of the noise, so clusters that
//! overlap in all the columns are found there.

use ndarray::Array2;

use super::plus_plus::{PlusPlus, plus_plus};
use super::seeder::Seeder;
use crate::kmeans::options::{Metric, Options};
use crate::kmeans::problem::Problem;
use crate::kmeans::solve::solve;
use crate::kmeans::sums::Sums;
use crate::runtime::{Random, buffer};
use crate::search::{Centres, nearest};
use crate::tuning::Route;
use crate::{Context, Result, Weights};
use crate::{Table, pca};

/// A centre's core is the rows that are at least this many times as far from any other centre.
const CORE_RATIO: f32 = 3.0;

pub struct KumarKannan {
    /// It takes a component for each cluster, up to this many. The time grows as their square.
    pub most_components: usize,
}

impl Seeder for KumarKannan {
    fn start(
        &self,
        context: &Context,
        problem: &Problem,
        clusters: usize,
        _restart: usize,
        random: &mut Random,
    ) -> Result<Array2<f64>> {
        let (table, rows) = (&problem.table, problem.table.rows());
        if rows < 2 {
            return plus_plus(context, problem, clusters, random);
        }
        let components = clusters.min(self.most_components).min(table.columns()).min(rows);
        // A start needs the subspace only roughly. Weights are scaled so that they count as rows.
        let per_row = rows as f64 / problem.weights.total(rows);
        let scaled = buffer::collect((0..rows).map(|row| problem.weights.of(row) * per_row))?;
        let weights =
            if problem.weights.are_uniform() { problem.weights } else { Weights::trusted(&scaled) };
        let rough = pca::Options {
            tolerance: Some(1e-2),
            // The Gram solver, which wide tables would get, cannot read rows at length one.
            solver: if problem.metric == Metric::Cosine && rows < table.columns() {
                pca::Solver::Iterative
            } else {
                pca::Solver::Auto
            },
            seed: random.seed(),
            ..pca::Options::new(components)
        };
        let model = pca::fit(context, table, weights, &rough)?;
        let (singles, doubles);
        let (means, axes) = (&model.means, model.axes.view());
        let low_table = if table.is_single() {
            singles = pca::project::<f32>(context, table, means, axes)?;
            Table::from(singles.view())
        } else {
            doubles = pca::project::<f64>(context, table, means, axes)?;
            Table::from(doubles.view())
        };

        let options = Options { seed: random.seed(), ..Options::new(clusters) };
        let mut low = Problem::new(context, low_table.clone(), problem.weights, Metric::Euclidean)?;
        let solution = solve(
            context,
            &mut low,
            options.check(&low_table)?,
            &PlusPlus { passes: f64::INFINITY },
            random,
        )?;
        let centres = Centres::new(&low, solution.centres);
        // The cores need tighter bounds than eight bits give.
        low.plan_among(context, &[Route::RowLanes, Route::Tiled], clusters, 1)?;
        let rows = 0..low.table.rows();
        let (in_core, _) = nearest(context, (&low, low.route), &centres, &rows, |nearest, _| {
            u8::from(CORE_RATIO * nearest.upper <= nearest.lower)
        })?;
        let core_weights = buffer::collect(
            in_core
                .iter()
                .enumerate()
                .map(|(row, &inside)| f64::from(inside) * problem.weights.of(row)),
        )?;
        let cores = Problem::in_frame(
            context,
            table.clone(),
            Weights::trusted(&core_weights),
            problem.metric,
            problem.frame.clone(),
        );

        let mut start = buffer::matrix(clusters, table.columns())?;
        start.assign(&ndarray::aview1(&model.means));
        let cells = Sums::of(context, problem, &solution.labels, clusters)?;
        let cores = Sums::of(context, &cores, &solution.labels, clusters)?;
        for (label, centre) in
            buffer::flat_mut(&mut start).chunks_exact_mut(table.columns()).enumerate()
        {
            // The mean of a few noisy rows would be a worse start than that of the whole cell.
            let ample = 2.0 * cores.tallies[label].weight >= cells.tallies[label].weight;
            if ample { &cores } else { &cells }.mean(problem, label, centre);
        }
        Ok(start)
    }
}
