//! Spectral seeding (Kumar and Kannan 2010; Awasthi and Sheffet 2012).
//!
//! The leading components keep the clusters' means and lose most of the noise, so clusters that
//! overlap in all the columns are found there.

use ndarray::Array2;

use super::plus_plus::plus_plus;
use crate::kmeans::lloyd::Descent;
use crate::kmeans::options::{Metric, Options};
use crate::kmeans::problem::Problem;
use crate::kmeans::refine::refined;
use crate::kmeans::sums::Sums;
use crate::runtime::{Random, buffer};
use crate::search::{Centres, Goal, Search};
use crate::{Result, Table, Weights, pca};

/// A centre's core is the rows that are at least this many times as far from any other centre.
const CORE_RATIO: f64 = 3.0;

/// It takes a component for each cluster, up to `most_components`.
pub fn kumar_kannan(
    problem: &Problem,
    clusters: usize,
    most_components: usize,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let (context, table, rows) = (problem.context, &problem.table, problem.rows());
    if rows < 2 {
        return plus_plus(problem, clusters, f64::INFINITY, random);
    }
    let model = components(problem, clusters.min(most_components), random.seed())?;
    let (singles, doubles);
    let scores = if table.is_single() {
        singles = pca::project::<f32>(context, table, &model.means, model.axes.view())?;
        Table::from(singles.view())
    } else {
        doubles = pca::project::<f64>(context, table, &model.means, model.axes.view())?;
        Table::from(doubles.view())
    };
    let reduced = &Problem::new(context, scores, problem.weights, Metric::Euclidean)?;
    let options = Options::new(clusters);
    let options = options.check(&reduced.table)?;
    let start = plus_plus(reduced, clusters, f64::INFINITY, random)?;
    let found = Descent::of(options).solve(reduced, start)?;
    let found = refined(reduced, found, options, 0, random)?.partition;

    let (centres, count) = (Centres::new(reduced, found.centres)?, clusters.min(2));
    let search = Search::new(reduced, &centres, Goal::Several, 1)?;
    let pairs = search.several(&(0..rows), count, |_| f64::INFINITY)?;
    let mut in_core = buffer::zeros(rows)?;
    for pair in pairs.iter().flat_map(|piece| piece.chunks(count)) {
        if CORE_RATIO.powi(2) * pair[0].squared <= pair[count - 1].squared {
            in_core[pair[0].position as usize] = problem.weights.of(pair[0].position as usize);
        }
    }
    let cores = problem.reweighted(Weights::trusted(&in_core));
    let cores = Sums::of(&cores, &found.labels, clusters)?;
    let cells = Sums::of(problem, &found.labels, clusters)?;
    let mut start = buffer::matrix(clusters, table.columns())?;
    start.assign(&ndarray::aview1(&model.means));
    for (label, centre) in buffer::flat_mut(&mut start).chunks_mut(table.columns()).enumerate() {
        // The mean of a few noisy rows would be a worse start than that of the whole cell.
        let ample = 2.0 * cores.tallies[label].weight >= cells.tallies[label].weight;
        if ample { &cores } else { &cells }.mean(problem, label, centre);
    }
    Ok(start)
}

/// The leading components, as roughly as a start needs them.
fn components(problem: &Problem, count: usize, seed: u64) -> Result<pca::Model> {
    let (rows, columns) = (problem.rows(), problem.table.columns());
    // PCA counts weights as rows, so they are scaled to add up to those.
    let per_row = rows as f64 / problem.total_weight();
    let scaled = buffer::collect((0..rows).map(|row| problem.weights.of(row) * per_row))?;
    let weights =
        if problem.weights.are_uniform() { problem.weights } else { Weights::trusted(&scaled) };
    // The Gram solver, which wide tables would get, cannot read rows at length one.
    let avoids_gram = problem.metric == Metric::Cosine && rows < columns;
    let solver = if avoids_gram { pca::Solver::Iterative } else { pca::Solver::Auto };
    let usual = pca::Options::new(count.min(columns).min(rows));
    let options = pca::Options { tolerance: Some(1e-2), solver, seed, ..usual };
    pca::fit(problem.context, &problem.table, weights, &options)
}
