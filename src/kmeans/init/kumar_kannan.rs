//! Spectral seeding (Kumar and Kannan 2010; Awasthi and Sheffet 2012).
//!
//! The leading components keep the clusters' means and lose most of the noise, so clusters that
//! overlap in all the columns are found there.

use ndarray::Array2;

use super::centres::Centres;
use super::space::Space;
use super::sums::Sums;
use super::{Metric, Options, predict, seeding};
use crate::linalg::buffer;
use crate::runtime::Random;
use crate::{Context, Real, Result, Weights, pca};

/// A centre's core is the rows that are at least this many times as far from any other centre.
const CORE_RATIO: f32 = 3.0;

pub fn start<T: Real>(
    context: &Context,
    space: &Space<T>,
    clusters: usize,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let (table, rows) = (&space.table, space.table.rows());
    if rows < 2 {
        return seeding::plus_plus(context, space, clusters, random);
    }
    let components = clusters.min(table.columns()).min(rows);
    // A start needs the subspace only roughly. Weights are scaled so that they count as rows.
    let per_row = rows as f64 / space.weights.total(rows);
    let scaled = buffer::collect((0..rows).map(|row| space.weights.of(row) * per_row))?;
    let weights =
        if space.weights.are_uniform() { space.weights } else { Weights::trusted(&scaled) };
    let rough = pca::Options {
        tolerance: Some(1e-2),
        seed: random.seed(),
        ..pca::Options::new(components)
    };
    let model = pca::fit(context, table, weights, &rough)?;
    let scores = pca::project::<T, f64>(context, table, &model.means, model.axes.view())?;

    let options = Options { seed: random.seed(), ..Options::new(clusters) };
    let mut low = Space::new(context, &scores.view().into(), space.weights, Metric::Euclidean)?;
    let solution = super::solve(context, &mut low, &options, random)?;
    let centres = Centres::new(&low, solution.centres)?;
    let in_core = predict::nearest(context, &low, &centres, |nearest| {
        u8::from(CORE_RATIO * nearest.upper <= nearest.lower)
    })?;
    let core_weights = buffer::collect(
        in_core.iter().enumerate().map(|(row, &inside)| f64::from(inside) * space.weights.of(row)),
    )?;
    let cores = Space {
        table: table.clone(),
        weights: Weights::trusted(&core_weights),
        frame: space.frame.clone(),
        projection: None,
        ..*space
    };

    let mut start = buffer::matrix(clusters, table.columns())?;
    start.assign(&ndarray::aview1(&model.means));
    let cells = Sums::of(context, space, &solution.labels, clusters)?;
    let cores = Sums::of(context, &cores, &solution.labels, clusters)?;
    for (label, centre) in
        buffer::flat_mut(&mut start).chunks_exact_mut(table.columns()).enumerate()
    {
        // The mean of a few noisy rows would be a worse start than that of the whole cell.
        let ample = 2.0 * cores.tallies[label].weight >= cells.tallies[label].weight;
        if ample { &cores } else { &cells }.mean(space, label, centre);
    }
    Ok(start)
}
