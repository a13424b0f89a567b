//! e-means (Bessa et al. 2026, arXiv 2611.09501): mini-batches with a moving average that cools.
//!
//! A centre that forgets its earlier rows is not held in place by them, so with many centres a few
//! passes end lower than Lloyd's iteration ever does. On the way, centres that would hardly be
//! missed are moved to split the clusters that are longest.

use std::collections::BinaryHeap;
use std::f64::consts::{FRAC_2_PI, PI};

use ndarray::Array2;

use super::problem::Problem;
use super::sums::Sums;
use crate::data::{Row, sorted_places, typed, unit_of};
use crate::runtime::{Aligned, Random, buffer, spans};
use crate::search::{Centres, Rounding, nearest};
use crate::simd::{Isa, add_scaled, dot, lane_count, sum_pairs, with_simd};
use crate::{Context, Real, Result};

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
    /// What its rows would lose by going to their second centres.
    removal: f64,
    /// What splitting it along its axis would gain.
    gain: f64,
}

struct Trainer<'a> {
    problem: &'a Problem<'a>,
    /// The factor that scales the mean weight to about one.
    weight_unit: f64,
    averages: Vec<Averages>,
    /// Each cluster's longest axis by Oja's rule, at length one.
    axes: Array2<f64>,
}

/// Centres, and the weight of the rows that each is the mean of.
pub struct Annealed {
    pub centres: Array2<f64>,
    pub weights: Vec<f64>,
    /// Their squared error, in the frame's units.
    pub error: f64,
}

/// Makes so many `passes` over a dense problem's rows.
pub fn anneal(
    context: &Context,
    problem: &Problem,
    start: Array2<f64>,
    passes: usize,
    random: &mut Random,
) -> Result<Annealed> {
    let (clusters, columns) = start.dim();
    let mut rows = problem.weights.positive(0..problem.table.rows())?;

    let usual = (BATCH * (rows.len() as f64 * clusters as f64).sqrt()).max(256.0);
    let step_work = usual * (columns + 32) as f64 * (clusters + 64) as f64;
    let stride = (LEAST_STEP_WORK / step_work)
        .min(rows.len() as f64 / usual / LEAST_BATCHES)
        .clamp(1.0, MOST_STRIDE);
    let batches = (rows.len() as f64 / (usual * stride)).ceil() as usize;
    let (steps, mut step) = (passes * batches, 0);
    let mut trainer = Trainer {
        problem,
        weight_unit: unit_of(problem.weights.total(problem.table.rows()) / rows.len() as f64),
        averages: vec![Averages::default(); clusters],
        axes: buffer::matrix(clusters, columns)?,
    };
    let (mut centres, mut labels) =
        (problem.admit_all(context, start.view())?, buffer::zeros::<u32>(problem.table.rows())?);
    let mut route = problem.route;
    for pass in 1..=passes {
        shuffle_runs(context, &mut rows, batches, random)?;
        for first in 0..batches {
            let batch = &buffer::collect(rows[first..].iter().step_by(batches).copied())?[..];
            context.report("annealing", step, steps);
            let fixed = Centres::new(problem, centres);
            let (found, work) =
                nearest(context, (problem, route), &fixed, batch, |found, slack| {
                    let lead = found.lower.powi(2) - found.upper.powi(2) + slack;
                    [
                        found.label,
                        if lead > 0.0 { lead.min(Rounding::LARGEST_NORM) } else { 0.0 }.to_bits(),
                    ]
                })?;
            // The lane routes' counted work depends on the thread count, so it must not steer.
            if !route.in_lanes() {
                route = work.next_route(route);
            }
            if pass == passes {
                batch.iter().zip(&found).for_each(|(&row, found)| labels[row as usize] = found[0]);
            }
            let warmth = 0.5 + 0.5 * (PI * step as f64 / steps as f64).cos();
            let rate = FIRST_STEP * (COOLING + (1.0 - COOLING) * warmth);
            centres = fixed.exact;
            trainer.update(
                context,
                &mut centres,
                batch,
                &found,
                1.0 - (1.0 - rate).powf(stride),
                pass < passes,
            )?;
            step += 1;
            // No centre is relocated in the last pass, whose labels give the final means.
            if pass < passes
                && step.is_multiple_of((STEPS_BETWEEN_REVIVALS / stride).round() as usize)
            {
                trainer.revive(&mut centres);
            }
        }
    }
    let sums = Sums::of(context, problem, &labels, clusters)?;
    for (label, centre) in buffer::flat_mut(&mut centres).chunks_exact_mut(columns).enumerate() {
        sums.mean(problem, label, centre);
    }
    Ok(Annealed {
        error: sums.errors(context, problem, &centres)?.iter().sum(),
        centres,
        weights: sums.tallies.iter().map(|tally| tally.weight).collect(),
    })
}

/// Shuffles each run of so many rows. A batch takes one row from every run, so its rows ascend.
fn shuffle_runs(
    context: &Context,
    rows: &mut [u32],
    run: usize,
    random: &mut Random,
) -> Result<()> {
    let pieces =
        rows.chunks_mut(PIECE_ROWS.next_multiple_of(run)).map(|rows| (rows, random.seed()));
    context.for_each(pieces, |(rows, seed)| {
        let mut random = Random::new(seed);
        rows.chunks_mut(run).for_each(|run| random.shuffle(run));
        Ok(())
    })
}

impl Trainer<'_> {
    /// Moves each centre towards its rows in the batch. `found` has their labels and leads.
    fn update(
        &mut self,
        context: &Context,
        centres: &mut Array2<f64>,
        batch: &[u32],
        found: &[[u32; 2]],
        rate: f64,
        with_axes: bool,
    ) -> Result<()> {
        let (problem, unit, (clusters, columns)) = (self.problem, self.weight_unit, centres.dim());
        let (places, starts) =
            sorted_places(&buffer::collect(found.iter().map(|found| found[0]))?, clusters)?;
        let mut order = buffer::zeros::<u32>(batch.len())?;
        places.iter().zip(0..).for_each(|(&place, at)| order[place as usize] = at);
        let size =
            context.share(clusters, 1..=PIECE_VALUES.div_ceil(columns).min(clusters.div_ceil(8)));
        let values = buffer::flat_mut(centres)
            .chunks_mut(size * columns)
            .zip(buffer::flat_mut(&mut self.axes).chunks_mut(size * columns));
        context.map_with(
            spans(clusters, size).zip(self.averages.chunks_mut(size).zip(values)),
            || Pulls::new(columns),
            |pulls, (span, (averages, (centres, axes)))| {
                let (first, end) = (starts[span.start] as usize, starts[span.end] as usize);
                let order = &order[first..end];
                let rows = buffer::collect(order.iter().map(|&at| batch[at as usize]))?;
                for average in averages.iter_mut() {
                    *average = Averages {
                        mass: average.mass * (1.0 - rate),
                        removal: average.removal * (1.0 - rate),
                        gain: average.gain * (1.0 - rate),
                    };
                }
                with_simd!(|simd| problem.table.visit(
                    &rows[..],
                    #[inline(always)]
                    |at, row| {
                        let ([label, lead], weight) = (
                            found[order[at] as usize],
                            rate * (unit * problem.weights.of(rows[at] as usize)),
                        );
                        let local = label as usize - span.start;
                        let (centre, axis) = (
                            &mut centres[local * columns..][..columns],
                            &mut axes[local * columns..][..columns],
                        );
                        let average = &mut averages[local];
                        average.mass += weight;
                        average.removal += weight * f64::from(f32::from_bits(lead));
                        pulls.add(
                            simd,
                            row,
                            weight,
                            (centre, axis),
                            problem.frame.scale(),
                            with_axes,
                        );
                        if first + at + 1 == starts[label as usize + 1] as usize {
                            pulls.apply(simd, average, (centre, axis), problem);
                        }
                    }
                ));
                Ok(())
            },
        )?;
        Ok(())
    }

    /// Pairs the cheapest centres to remove with the best clusters to split, while that gains.
    fn revive(&mut self, centres: &mut Array2<f64>) {
        let (averages, problem) = (&mut self.averages, self.problem);
        // Floats that are not negative sort as their bits do.
        let keyed = |key: fn(&Averages) -> f64| -> Vec<(u64, usize)> {
            averages.iter().map(|average| key(average).to_bits()).zip(0..).collect()
        };
        let mut weakest = keyed(|average| average.removal);
        let median = f64::from_bits(weakest.select_nth_unstable(averages.len() / 2).1.0);
        weakest.retain(|&(_, label)| averages[label].removal <= WEAK * median);
        weakest.sort_unstable();
        let mut donors = BinaryHeap::from(keyed(|average| average.gain));
        let mut touched = vec![false; averages.len()];
        for (_, weak) in weakest {
            if touched[weak] {
                continue;
            }
            let Some(donor) = std::iter::from_fn(|| Some(donors.pop()?.1))
                .find(|&donor| donor != weak && !touched[donor])
            else {
                break;
            };
            let (removal, Averages { mass, gain, .. }) = (averages[weak].removal, averages[donor]);
            if !(gain > removal) {
                break;
            }
            // The offset of each half's mean, if the cluster is Gaussian.
            let reach = (gain / mass).sqrt() / problem.frame.scale();
            let half = Averages {
                mass: mass / 2.0,
                removal: gain.max(median),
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
                problem.admit(centre);
            });
        }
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
}

impl Pulls {
    fn new(columns: usize) -> Result<Self> {
        let zeros = || Aligned::zeros(columns.next_multiple_of(lane_count::<f64>()));
        Ok(Self { offset: zeros()?, on_centre: zeros()?, on_axis: zeros()? })
    }

    #[inline(always)]
    fn add<S: Isa>(
        &mut self,
        simd: S,
        row: Row,
        weight: f64,
        (centre, axis): (&[f64], &[f64]),
        scale: f64,
        with_axis: bool,
    ) {
        let offset = &mut self.offset[..];
        typed!(row.values, |values| for ((offset, value), at) in
            offset.iter_mut().zip(values).zip(centre)
        {
            *offset = (value.wide() * row.factor - at) * scale;
        });
        add_scaled(&mut self.on_centre, offset, weight);
        if with_axis {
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
        (centre, axis): (&mut [f64], &mut [f64]),
        problem: &Problem,
    ) {
        let step = (average.mass * problem.frame.scale()).recip();
        // If the cluster's weight is too small to divide by, its centre stays until the end.
        if step.is_finite() {
            add_scaled(centre, &self.on_centre, step);
        }
        problem.admit(centre);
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
    use crate::Weights;
    use crate::kmeans::options::Metric;
    use crate::testing::cloud;
    use ndarray::s;

    #[test]
    fn centres_that_start_in_one_cluster_spread_to_all_on_any_number_of_threads() {
        let mut data = cloud(6000, 12, 1);
        (0..6000).for_each(|row| data[(row, row % 12)] += 30.0);
        let [one, three] = [1, 3].map(|threads| {
            let context = Context::new(Some(threads)).unwrap();
            let problem =
                Problem::new(&context, data.view().into(), Weights::default(), Metric::Euclidean)
                    .unwrap();
            let start = data.slice(s![..144;12, ..]).to_owned();
            anneal(&context, &problem, start, 5, &mut Random::new(0)).unwrap()
        });
        assert_eq!(one.centres, three.centres);
        assert_eq!(one.weights, [500.0; 12]);
    }
}
