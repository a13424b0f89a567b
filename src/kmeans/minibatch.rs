//! Mini-batch k-means (Sculley 2010): each centre is the running mean of the rows it has won.

use ndarray::Array2;

use super::init::seeder;
use super::lloyd::{Lloyd, Stop};
use super::nearest::Centres;
use super::options::{Metric, Options, Seeding, Valid};
use super::predict::{labels_in, solution_for};
use super::problem::Problem;
use super::solution::{Fit, Solution};
use super::sums::Sums;
use crate::error::{check_range, ensure};
use crate::runtime::{Random, buffer};
use crate::simd::scaled_gap;
use crate::{Context, Result, Table, Weights};

/// Lloyd steps on the seeding sample: far cheaper than the batches that they save.
const WARM_UP: usize = 30;

#[derive(Debug, Clone)]
pub struct Schedule {
    pub batch_size: usize,
    /// Rows on which the start is chosen.
    pub init_size: usize,
    /// Stops after this many batches without a fall in the smoothed error.
    pub max_no_improvement: Option<usize>,
    /// A centre that has won less than this share of the most that any has is moved to a random
    /// row.
    pub reassignment_ratio: f64,
    pub compute_labels: bool,
}

impl Schedule {
    fn check(&self) -> Result<()> {
        ensure!(self.batch_size > 0, "batch_size must be at least 1");
        check_range("reassignment_ratio", self.reassignment_ratio, 0.0..=f64::MAX)
    }
}

/// All that one batch hands on to the next.
#[derive(Debug, Clone)]
pub struct State {
    pub centres: Array2<f64>,
    /// The weight that each centre has won.
    pub counts: Vec<f64>,
    pub rows_since_reassignment: usize,
}

/// Fits on random batches. Without `compute_labels`, the fit has no labels and its inertia is the
/// batches' smoothed estimate. Its `iterations` counts batches.
pub fn fit(
    context: &Context,
    table: &Table,
    weights: Weights,
    options: &Options,
    schedule: &Schedule,
) -> Result<(Fit, State)> {
    let options = options.check(table)?;
    schedule.check()?;
    let mut random = Random::new(options.seed);
    let mut problem = Problem::new(context, table, weights, Metric::Euclidean)?;
    let mut state = State::seeded(context, &problem, options, schedule, &mut random)?;
    let counted = weights.positive(0..table.rows())?;
    let size = schedule.batch_size.min(counted.len());
    let most_steps = (options.max_iter.saturating_mul(counted.len()) / size).max(1);
    let smoothing = (2.0 * size as f64 / (counted.len() + 1) as f64).min(1.0);
    let (mut smoothed, mut least, mut stale, mut steps) = (0.0, f64::INFINITY, 0, 0);
    while steps < most_steps && schedule.max_no_improvement.is_none_or(|most| stale < most.max(1)) {
        context.report("batches", steps, most_steps);
        let rows: Vec<u32> = (0..size).map(|_| counted[random.below(counted.len())]).collect();
        let sample = problem.sample(
            context,
            &rows,
            rows.iter().map(|&row| weights.of(row as usize)).collect(),
        )?;
        let step = state.step(context, &sample.problem(&problem), schedule, &mut random)?;
        steps += 1;
        // The first batch judges the start, not the iteration.
        smoothed += (step.mean_error - smoothed) * if steps <= 2 { 1.0 } else { smoothing };
        if steps > 1 {
            (least, stale) = if smoothed < least { (smoothed, 0) } else { (least, stale + 1) };
            if options.tolerance > 0.0 && step.shift <= options.tolerance * step.mean_variance {
                break;
            }
        }
    }
    let centres = problem.admit_all(state.centres.view())?;
    if !schedule.compute_labels {
        table.check_finite(context)?;
        let inertia = problem.cost(0, smoothed) * weights.total(table.rows());
        return Ok((Fit { centres, labels: Vec::new(), inertia, iterations: steps }, state));
    }
    problem.project(context, options.clusters)?;
    let mut solution = solution_for(context, &problem, centres, steps)?;
    if has_empty_cluster(&solution) {
        let stop = Stop { max_iter: WARM_UP, tolerance: f64::MAX, least_gain: None };
        solution =
            Lloyd::descend(context, &problem, solution.centres, true, stop)?.solution(context)?;
        (state.centres, solution.iterations) = (solution.centres.clone(), steps);
    }
    Ok((solution.into_fit(&problem)?, state))
}

/// Takes one step on all the rows given, from `state` or from a start chosen among them.
pub fn partial_fit(
    context: &Context,
    table: &Table,
    weights: Weights,
    state: Option<State>,
    options: &Options,
    schedule: &Schedule,
) -> Result<State> {
    schedule.check()?;
    let mut random = Random::new(options.seed);
    let mut state = match state {
        Some(state) => state,
        None => {
            let options = options.check(table)?;
            State::seeded(
                context,
                &Problem::new(context, table, weights, Metric::Euclidean)?,
                options,
                schedule,
                &mut random,
            )?
        }
    };
    ensure!(state.counts.len() == state.centres.nrows(), "there must be one count for each centre");
    let problem =
        Problem::around(context, table, weights, Metric::Euclidean, state.centres.view())?;
    state.step(context, &problem, schedule, &mut random)?;
    Ok(state)
}

fn has_empty_cluster(solution: &Solution) -> bool {
    let mut used = vec![false; solution.centres.nrows()];
    solution.labels.iter().for_each(|&label| used[label as usize] = true);
    used.contains(&false)
}

/// What a step saw, in the frame's units.
struct Step {
    mean_error: f64,
    mean_variance: f64,
    shift: f64,
}

impl State {
    fn seeded(
        context: &Context,
        problem: &Problem,
        options: Valid,
        schedule: &Schedule,
        random: &mut Random,
    ) -> Result<Self> {
        let sample =
            problem.uniform_sample(context, schedule.init_size.max(options.clusters), random)?;
        let sample = sample.problem(problem);
        let warm_up = if matches!(options.seeding, Seeding::Given(_)) { 0 } else { WARM_UP };
        let attempt = |restart, random: &mut Random| {
            let start = seeder(&options.seeding).start(
                context,
                &sample,
                options.clusters,
                restart,
                random,
            )?;
            Lloyd::descend(
                context,
                &sample,
                start,
                true,
                Stop { max_iter: warm_up, tolerance: 1e-4, least_gain: None },
            )?
            .solution(context)
        };
        let mut best = attempt(0, random)?;
        for restart in 1..options.restarts {
            best = best.better(attempt(restart, random)?);
        }
        // Rows that shaped the start count as won, or the first batch would overwrite it.
        let mut counts = vec![0.0; options.clusters];
        if warm_up > 0 {
            best.labels
                .iter()
                .enumerate()
                .for_each(|(row, &label)| counts[label as usize] += sample.weights.of(row));
        }
        Ok(Self { centres: best.centres, counts, rows_since_reassignment: 0 })
    }

    fn step(
        &mut self,
        context: &Context,
        batch: &Problem,
        schedule: &Schedule,
        random: &mut Random,
    ) -> Result<Step> {
        let (clusters, columns) = self.centres.dim();
        let before = Centres::new(batch, buffer::copy(self.centres.view())?)?;
        let sums = Sums::of(context, batch, &labels_in(context, batch, &before)?, clusters)?;
        self.centres = buffer::copy(self.centres.view())?;
        let mut mean = vec![0.0; columns];
        for (label, centre) in
            buffer::flat_mut(&mut self.centres).chunks_exact_mut(columns).enumerate()
        {
            let won = sums.tallies[label].weight;
            if won > 0.0 {
                self.counts[label] += won;
                sums.mean(batch, label, &mut mean);
                let rate = won / self.counts[label];
                centre
                    .iter_mut()
                    .zip(&mean)
                    .for_each(|(value, mean)| *value += rate * (mean - *value));
            }
        }
        self.rows_since_reassignment =
            self.rows_since_reassignment.saturating_add(batch.table.rows());
        if self.rows_since_reassignment >= 10 * clusters {
            self.rows_since_reassignment = 0;
            self.reassign(batch, schedule.reassignment_ratio, random)?;
        }
        Ok(Step {
            mean_error: sums.errors(batch, &before.exact).iter().sum::<f64>()
                / batch.weights.total(batch.table.rows()),
            mean_variance: sums.mean_variance(),
            shift: scaled_gap(
                buffer::flat(&self.centres),
                buffer::flat(&before.exact),
                batch.frame.scale(),
            ),
        })
    }

    fn reassign(&mut self, batch: &Problem, ratio: f64, random: &mut Random) -> Result<()> {
        let threshold = ratio * self.counts.iter().copied().fold(0.0, f64::max);
        let starved: Vec<usize> =
            (0..self.counts.len()).filter(|&label| self.counts[label] < threshold).collect();
        let rows = batch.weights.positive(0..batch.table.rows())?;
        let picks = random.subset(rows.len(), starved.len().min(rows.len() / 2));
        let points =
            batch.table.read(&picks.iter().map(|&pick| rows[pick as usize]).collect::<Vec<_>>())?;
        // Starting from the least count that survives keeps it from being moved again at once.
        let least = self
            .counts
            .iter()
            .copied()
            .filter(|&count| count >= threshold)
            .reduce(f64::min)
            .unwrap_or(0.0);
        for (&label, point) in starved.iter().zip(points.rows()) {
            self.centres.row_mut(label).assign(&point);
            self.counts[label] = least;
        }
        Ok(())
    }
}
