//! e-means (Bessa et al. 2026, arXiv 2611.09501): mini-batches with a moving average that cools.
//!
//! A centre that forgets its earlier rows is not held in place by them, so with many centres a few
//! passes end lower than Lloyd's iteration ever does. On the way, centres that would hardly be
//! missed are moved to split the clusters that are longest.

use std::collections::BinaryHeap;
use std::f64::consts::{FRAC_2_PI, PI};

use ndarray::Array2;

use crate::data::{Groups, Row, each_row, typed, unit_of};
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::Partition;
use crate::kmeans::sums::Sums;
use crate::runtime::{Aligned, Random, buffer};
use crate::search::{Centres, Goal, Plan, Search};
use crate::simd::{Isa, add_scaled, dot, lane_count, sum_pairs, with_simd};
use crate::{Real, Result};

/// The moving average's weight on the first batch, and the factor by which it has fallen at the
/// last.
const FIRST_STEP: f64 = 0.26;
const COOLING: f64 = 0.15;
/// The batch size, as a multiple of `sqrt(rows * centres)`. At first the moving average then spans
/// a little over the square root of a cluster's size.
const BATCH: f64 = 0.4;
/// A step of fewer multiply-adds than this is mostly overhead. Up to `MOST_STRIDE` steps are then
/// merged into one, as long as a pass keeps `LEAST_BATCHES` batches.
const LEAST_STEP_WORK: f64 = 3e7;
const MOST_STRIDE: f64 = 2.0;
const LEAST_BATCHES: f64 = 8.0;
/// A *revival* moves centres that would hardly be missed into the clusters best worth splitting.
const STEPS_BETWEEN_REVIVALS: f64 = 3.0;
/// A centre may move if its removal would cost less than this share of the median.
const WEAK: f64 = 0.22;
/// Values of the centres that one piece updates.
const PIECE_VALUES: usize = 1 << 14;
const PIECE_ROWS: usize = 4096;

/// A cluster's moving averages, in the frame's units.
#[derive(Clone, Copy, Default)]
struct Averages {
    mass: f64,
    /// The mass of the rows that found their second centres, and what they would lose there.
    probed: f64,
    loss: f64,
    /// What splitting it along its axis would gain.
    gain: f64,
}

struct Trainer<'a> {
    problem: &'a Problem<'a>,
    /// The plans for finding a row's two nearest centres, and its nearest alone.
    for_two: Plan,
    for_one: Plan,
    /// The factor that scales the mean weight to about one.
    weight_unit: f64,
    averages: Vec<Averages>,
    /// Each cluster's longest axis by Oja's rule, at length one.
    axes: Array2<f64>,
}

/// Some rows and their labels. The first few have *leads*: their squared distance to their second
/// centre, less that to their first.
struct Batch {
    rows: Vec<u32>,
    labels: Vec<u32>,
    leads: Vec<f64>,
}

/// Makes this many `passes` over a dense problem's rows.
pub fn anneal(
    problem: &Problem,
    start: Array2<f64>,
    passes: usize,
    random: &mut Random,
) -> Result<Partition> {
    let (clusters, columns) = start.dim();
    let mut rows = problem.counted_rows()?;
    let usual = (BATCH * (rows.len() as f64 * clusters as f64).sqrt()).max(256.0);
    let step_work = usual * (columns + 32) as f64 * (clusters + 64) as f64;
    let stride = (LEAST_STEP_WORK / step_work)
        .min(rows.len() as f64 / usual / LEAST_BATCHES)
        .clamp(1.0, MOST_STRIDE);
    let batches = (rows.len() as f64 / (usual * stride)).ceil() as usize;
    let (steps, mut step) = (passes * batches, 0);
    let mut centres = problem.centres(start)?;
    let mut labels = buffer::zeros(problem.rows())?;
    // About one row a centre in each batch is a probe: it also finds its second centre.
    let every = (rows.len() / batches / clusters).max(1);
    let mut trainer = Trainer {
        problem,
        for_two: Search::new(problem, &centres, Goal::Several, passes.div_ceil(every))?.plan,
        for_one: Search::new(problem, &centres, Goal::Nearest, 1)?.plan,
        weight_unit: unit_of(problem.total_weight() / rows.len() as f64),
        averages: buffer::filled(clusters, Averages::default())?,
        axes: buffer::matrix(clusters, columns)?,
    };
    for pass in 1..=passes {
        // Shuffles each run of `batches` rows. A batch takes one row of every run, so it ascends.
        let pieces = rows.chunks_mut(PIECE_ROWS.next_multiple_of(batches));
        problem.context.for_each(pieces.map(|rows| (rows, random.seed())), |(rows, seed)| {
            let mut random = Random::new(seed);
            rows.chunks_mut(batches).for_each(|run| random.shuffle(run));
            Ok(())
        })?;
        // No centre is relocated in the last pass, whose labels give the final means.
        let revives = pass < passes;
        for first in 0..batches {
            problem.context.report("annealing", step, steps);
            let (mut probes, mut others) = (Vec::new(), Vec::new());
            for (at, &row) in (step..).zip(rows[first..].iter().step_by(batches)) {
                if revives && at % every == 0 { &mut probes } else { &mut others }.push(row);
            }
            let batch = trainer.label(&centres, probes, others)?;
            if !revives {
                for (&row, &label) in batch.rows.iter().zip(&batch.labels) {
                    labels[row as usize] = label;
                }
            }
            let warmth = 0.5 + 0.5 * (PI * step as f64 / steps as f64).cos();
            let rate = 1.0 - (1.0 - FIRST_STEP * (COOLING + (1.0 - COOLING) * warmth)).powf(stride);
            trainer.update(&mut centres.exact, &batch, rate, revives)?;
            step += 1;
            if revives && step.is_multiple_of((STEPS_BETWEEN_REVIVALS / stride).round() as usize) {
                trainer.revive(&mut centres.exact)?;
            }
            centres = Centres::new(problem, centres.exact)?;
        }
    }
    let (sums, mut centres) = (Sums::of(problem, &labels, clusters)?, centres.exact);
    sums.write_means(problem, &mut centres);
    let (weights, errors) = (sums.weights()?, sums.errors(problem, &centres)?);
    Ok(Partition { centres, labels, weights, errors })
}

impl Trainer<'_> {
    /// Searches the probes for two centres, and the other rows for one.
    fn label(&self, centres: &Centres, probes: Vec<u32>, others: Vec<u32>) -> Result<Batch> {
        let Self { problem, for_two, for_one, .. } = *self;
        let count = centres.count().min(2);
        let search = |plan| Search::planned(problem, centres, plan, None);
        let two = |search: &Search| search.several(&probes[..], count, |_| f64::INFINITY);
        let one = |search: &Search| search.labels(&others[..]);
        // Where it can, one packing of the centres serves both.
        let can_share = probes.is_empty() || others.is_empty() || for_two.route == for_one.route;
        let (pairs, rest) = if can_share {
            let both = &search(if probes.is_empty() { for_one } else { for_two })?;
            problem.context.join(|| two(both), || one(both))?
        } else {
            problem.context.join(|| two(&search(for_two)?), || one(&search(for_one)?))?
        };
        let pairs = pairs.iter().flat_map(|piece| piece.chunks(count));
        let (mut labels, leads): (Vec<_>, _) =
            pairs.map(|pair| (pair[0].label, pair[count - 1].squared - pair[0].squared)).unzip();
        labels.extend(rest);
        Ok(Batch { rows: [probes, others].concat(), labels, leads })
    }

    /// Moves each centre towards its rows in the batch.
    fn update(
        &mut self,
        centres: &mut Array2<f64>,
        batch: &Batch,
        rate: f64,
        with_axes: bool,
    ) -> Result<()> {
        let (problem, unit, (clusters, columns)) = (self.problem, self.weight_unit, centres.dim());
        let Groups { order, starts } = Groups::new(&batch.labels, clusters)?;
        let most = PIECE_VALUES.div_ceil(columns).min(clusters.div_ceil(8));
        let (context, size) = (problem.context, problem.context.share(clusters, 1..=most));
        let axes = buffer::flat_mut(&mut self.axes).chunks_mut(size * columns);
        let pieces = buffer::bands(centres, size).zip(axes.zip(self.averages.chunks_mut(size)));
        let scratch = || Pulls::new(columns, problem.frame.scale(), with_axes);
        context.map_with(pieces, scratch, |pulls, ((span, centres), (axes, averages))| {
            let (first, end) = (starts[span.start] as usize, starts[span.end] as usize);
            let rows =
                buffer::collect(order[first..end].iter().map(|&at| batch.rows[at as usize]))?;
            for Averages { mass, probed, loss, gain } in averages.iter_mut() {
                [mass, probed, loss, gain].into_iter().for_each(|average| *average *= 1.0 - rate);
            }
            each_row!(problem.table, &rows[..], |simd, at, row| {
                let place = order[first + at] as usize;
                let label = batch.labels[place] as usize;
                let weight = rate * (unit * problem.weights.of(rows[at] as usize));
                let average = &mut averages[label - span.start];
                let own = (label - span.start) * columns;
                let (centre, axis) = (&mut centres[own..][..columns], &mut axes[own..][..columns]);
                average.mass += weight;
                if let Some(lead) = batch.leads.get(place) {
                    average.probed += weight;
                    average.loss += weight * lead;
                }
                pulls.add(simd, row, weight, centre, axis);
                if first + at + 1 == starts[label + 1] as usize {
                    pulls.apply(simd, average, centre, axis, problem);
                }
            });
            Ok(())
        })?;
        Ok(())
    }

    /// What each cluster's rows would lose by going to their second centres. A cluster that has had
    /// no probe is given the mean lead of all.
    fn removals(&self) -> Result<Vec<f64>> {
        let sum = |field: fn(&Averages) -> f64| self.averages.iter().map(field).sum::<f64>();
        let usual =
            sum(|average| average.loss) / sum(|average| average.probed).max(f64::MIN_POSITIVE);
        buffer::collect(self.averages.iter().map(|&Averages { mass, probed, loss, .. }| {
            mass * if probed > 0.0 { loss / probed } else { usual }
        }))
    }

    /// Pairs the cheapest centres to remove with the best clusters to split, while that gains.
    fn revive(&mut self, centres: &mut Array2<f64>) -> Result<()> {
        let (removals, averages, problem) = (self.removals()?, &mut self.averages, self.problem);
        // Floats that are not negative sort as their bits do.
        let mut weakest =
            buffer::collect(removals.iter().map(|cost| cost.to_bits()).zip(0usize..))?;
        let median = f64::from_bits(weakest.select_nth_unstable(averages.len() / 2).1.0);
        weakest.retain(|&(_, label)| removals[label] <= WEAK * median);
        weakest.sort_unstable();
        let gains = averages.iter().map(|average| average.gain.to_bits());
        let mut donors = BinaryHeap::from(buffer::collect(gains.zip(0usize..))?);
        let mut touched = buffer::filled(averages.len(), false)?;
        for (_, weak) in weakest {
            if touched[weak] {
                continue;
            }
            let mut by_gain = std::iter::from_fn(|| Some(donors.pop()?.1));
            let Some(donor) = by_gain.find(|&donor| donor != weak && !touched[donor]) else {
                break;
            };
            let Averages { mass, probed, gain, .. } = averages[donor];
            if !(gain > removals[weak]) {
                break;
            }
            // The offset of each half's mean, if the cluster is Gaussian.
            let reach = (gain / mass).sqrt() / problem.frame.scale();
            let half = Averages {
                mass: mass / 2.0,
                probed: probed / 2.0,
                loss: gain.max(median) * (probed / mass),
                gain: gain * (1.0 - FRAC_2_PI) / 2.0,
            };
            for label in [weak, donor] {
                (averages[label], touched[label]) = (half, true);
            }
            let columns = centres.ncols();
            let (moved, split) = two_rows(buffer::flat_mut(centres), columns, [weak, donor]);
            let (copy, axis) = two_rows(buffer::flat_mut(&mut self.axes), columns, [weak, donor]);
            copy.copy_from_slice(axis);
            moved.copy_from_slice(split);
            with_simd!(|_| for (centre, reach) in [(moved, reach), (split, -reach)] {
                add_scaled(centre, axis, reach);
                problem.constrain(centre);
            });
        }
        Ok(())
    }
}

fn two_rows(values: &mut [f64], columns: usize, rows: [usize; 2]) -> (&mut [f64], &mut [f64]) {
    let spans = rows.map(|row| row * columns..(row + 1) * columns);
    values.get_disjoint_mut(spans).expect("the rows differ").into()
}

/// One thread's sums over one cluster's rows in a batch, padded to whole vectors.
struct Pulls {
    offset: Aligned<f64>,
    on_centre: Aligned<f64>,
    on_axis: Aligned<f64>,
    scale: f64,
    with_axis: bool,
}

impl Pulls {
    fn new(columns: usize, scale: f64, with_axis: bool) -> Result<Self> {
        let zeros = || Aligned::zeros(columns.next_multiple_of(lane_count::<f64>()));
        Ok(Self { offset: zeros()?, on_centre: zeros()?, on_axis: zeros()?, scale, with_axis })
    }

    #[inline(always)]
    fn add<S: Isa>(&mut self, simd: S, row: Row, weight: f64, centre: &[f64], axis: &[f64]) {
        let (offset, scale) = (&mut self.offset[..], self.scale);
        let pairs = offset.iter_mut().zip(centre);
        typed!(row.values, |values| for ((offset, at), value) in pairs.zip(values) {
            *offset = (value.wide() * row.factor - at) * scale;
        });
        add_scaled(&mut self.on_centre, offset, weight);
        if self.with_axis {
            let along = match sum_pairs(axis, offset, |a, b| a * b) {
                // A cluster without an axis takes its first row's direction.
                0.0 => dot(simd, offset, offset).sqrt() * 1e-3,
                along => along,
            };
            add_scaled(&mut self.on_axis, offset, weight * along);
        }
    }

    #[inline(always)]
    fn apply<S: Isa>(
        &mut self,
        simd: S,
        average: &mut Averages,
        centre: &mut [f64],
        axis: &mut [f64],
        problem: &Problem,
    ) {
        let step = (average.mass * self.scale).recip();
        // If the cluster's weight is too small to divide by, its centre stays until the end.
        if step.is_finite() {
            add_scaled(centre, &self.on_centre, step);
        }
        problem.constrain(centre);
        add_scaled(&mut self.on_axis, axis, average.gain / FRAC_2_PI);
        let length = dot(simd, &self.on_axis, &self.on_axis).sqrt();
        if length.is_normal() {
            axis.fill(0.0);
            add_scaled(axis, &self.on_axis, length.recip());
            average.gain = FRAC_2_PI * length;
        }
        self.on_centre.fill(0.0);
        self.on_axis.fill(0.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::testing::cloud;
    use ndarray::s;

    #[test]
    fn centres_that_start_in_one_cluster_spread_to_all_on_any_number_of_threads() {
        let mut data = cloud(6000, 12, 1);
        (0..6000).for_each(|row| data[(row, row % 12)] += 30.0);
        let [one, three] = [1, 3].map(|threads| {
            let context = Context::new(Some(threads)).unwrap();
            let problem = Problem::plain(&context, data.view());
            let start = data.slice(s![..144;12, ..]).to_owned();
            anneal(&problem, start, 5, &mut Random::new(0)).unwrap()
        });
        assert_eq!(one.centres, three.centres);
        assert_eq!(one.weights, [500.0; 12]);
    }
}
