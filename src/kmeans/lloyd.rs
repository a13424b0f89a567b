//! Lloyd's iteration: label every row, move every centre to its rows' mean, and repeat.

use ndarray::Array2;

use super::assign::{Assigner, assigner};
use super::options::{Metric, Options, Valid};
use super::problem::Problem;
use super::solution::{Partition, Solution};
use super::sums::{Move, Sums, UNLABELLED};
use crate::runtime::buffer;
use crate::search::Centres;
use crate::simd::{scaled_gap, sum_pairs, with_simd};
use crate::{Error, Result};

/// Values of the centres that one piece updates.
const PIECE_VALUES: usize = 1 << 13;
/// An error found by subtraction is trusted only above this share of the summed squared offsets.
const RESOLUTION: f64 = 1e-8;

/// The settings of one run of Lloyd's iteration.
#[derive(Clone, Copy)]
pub struct Descent {
    pub max_iter: usize,
    /// The run stops when the centres' squared shift is this share of the columns' mean variance.
    pub tolerance: f64,
    /// If set, the run stops at a step that removes less than this share of the error.
    pub least_gain: Option<f64>,
    /// Whether bounds may skip distances.
    pub accelerate: bool,
}

impl Descent {
    pub fn of(options: Valid) -> Self {
        let Options { max_iter, tolerance, accelerate, .. } = *options;
        Self { max_iter, tolerance, least_gain: None, accelerate }
    }

    /// About how often each row will be searched.
    pub fn passes(self) -> usize {
        self.max_iter.min(20) + 1
    }

    pub fn run<'a>(self, problem: &'a Problem<'a>, start: Array2<f64>) -> Result<Lloyd<'a>> {
        let centres = problem.centres(start)?;
        let bounds = self.accelerate && self.max_iter > 1;
        let assigner = assigner(problem, &centres, bounds, self.passes())?;
        Lloyd::descend(problem, centres, assigner, self)
    }

    pub fn solve(self, problem: &Problem, start: Array2<f64>) -> Result<Solution> {
        self.run(problem, start)?.solution()
    }
}

/// Centres, and labels and sums that agree with them.
pub struct Lloyd<'a> {
    problem: &'a Problem<'a>,
    centres: Centres,
    labels: Vec<u32>,
    assigner: Box<dyn Assigner + 'a>,
    sums: Sums,
    pub iterations: usize,
}

impl<'a> Lloyd<'a> {
    pub fn descend(
        problem: &'a Problem<'a>,
        centres: Centres,
        assigner: Box<dyn Assigner + 'a>,
        stop: Descent,
    ) -> Result<Self> {
        let (clusters, columns) = centres.exact.dim();
        let labels = buffer::filled(problem.rows(), UNLABELLED)?;
        let sums = Sums::empty(clusters, columns)?;
        let mut run = Self { problem, centres, labels, assigner, sums, iterations: 0 };
        run.assign()?;
        let least_shift =
            if stop.tolerance > 0.0 { stop.tolerance * run.sums.mean_variance() } else { 0.0 };
        let mut error = f64::INFINITY;
        while run.iterations < stop.max_iter {
            if stop.least_gain.is_none() {
                problem.context.report("k-means", run.iterations, stop.max_iter);
            }
            run.iterations += 1;
            let refilled = run.refill_empty()?;
            let shift = run.update()?;
            let moved = run.assign()?;
            if shift <= least_shift && !refilled {
                break;
            }
            if moved == 0 {
                // scikit-learn counts the step that would find nothing to do.
                run.iterations = stop.max_iter.min(run.iterations + 1);
                break;
            }
            if let Some(gain) = stop.least_gain {
                let before = std::mem::replace(&mut error, run.errors()?.iter().sum());
                if before - error <= gain * error {
                    break;
                }
            }
        }
        Ok(run)
    }

    /// Each cluster's squared error: from the sums, unless a far cluster's rounding would swamp it.
    fn errors(&self) -> Result<Vec<f64>> {
        let errors = self.sums.errors(self.problem, &self.centres.exact)?;
        if !(errors.iter().sum::<f64>() < RESOLUTION * self.sums.mass()) {
            return Ok(errors);
        }
        let distances = self.centres.distances(self.problem, Some(&self.labels))?;
        self.problem.errors(&self.labels, &distances, errors.len())
    }

    /// The clustering as its sums describe it, which spares a pass over the rows.
    pub fn partition(self) -> Result<Partition> {
        let (errors, weights) = (self.errors()?, self.sums.weights()?);
        Ok(Partition { centres: self.centres.exact, labels: self.labels, weights, errors })
    }

    /// The labels, and the means that one more step would give.
    pub fn into_means(mut self) -> (Array2<f64>, Vec<u32>) {
        self.sums.write_means(self.problem, &mut self.centres.exact);
        (self.centres.exact, self.labels)
    }

    pub fn solution(self) -> Result<Solution> {
        Solution::new(self.problem, self.centres, self.labels, self.iterations)
    }

    /// Returns how many rows changed cluster.
    fn assign(&mut self) -> Result<usize> {
        let moves = self.assigner.assign(&self.centres, &mut self.labels)?;
        let mut all = buffer::with_capacity(moves.iter().map(Vec::len).sum())?;
        moves.into_iter().for_each(|piece| all.extend(piece));
        self.apply(&all)?;
        Ok(all.len())
    }

    fn apply(&mut self, moves: &[Move]) -> Result<()> {
        self.sums.apply(self.problem, moves)?;
        if self.sums.have_lost_digits() {
            self.sums = Sums::of(self.problem, &self.labels, self.centres.count())?;
        }
        Ok(())
    }

    /// Moves the centres to the means, and returns the sum of their squared shifts.
    fn update(&mut self) -> Result<f64> {
        let (problem, (clusters, columns)) = (self.problem, self.centres.exact.dim());
        let mut means = std::mem::take(&mut self.centres.exact);
        let mut shifts = buffer::zeros(clusters)?;
        let (sums, size) = (&self.sums, PIECE_VALUES.div_ceil(columns));
        let pieces = buffer::bands(&mut means, size).zip(shifts.chunks_mut(size));
        let scratch = || buffer::zeros(columns);
        problem.context.map_with(pieces, scratch, |mean, ((labels, centres), shifts)| {
            let centres = labels.zip(centres.chunks_exact_mut(columns)).zip(shifts);
            with_simd!(|_| for ((label, centre), shift) in centres {
                mean.copy_from_slice(centre);
                sums.mean(problem, label, mean);
                if problem.constrain(mean) {
                    *shift = scaled_gap(mean, centre, problem.frame.scale()).sqrt();
                    centre.copy_from_slice(mean);
                }
            });
            Ok(())
        })?;
        if shifts.iter().any(|shift| shift.is_nan()) {
            return Err(Error::Overflow("the centres"));
        }
        self.centres = Centres::new(problem, means)?;
        self.assigner.centres_moved(&shifts);
        Ok(shifts.iter().map(|shift| shift * shift).sum())
    }

    /// Hands the rows farthest from their centres to empty clusters. Returns whether any moved.
    fn refill_empty(&mut self) -> Result<bool> {
        let problem = self.problem;
        let mut sizes = buffer::collect(self.sums.tallies.iter().map(|tally| tally.rows))?;
        let mut empty = buffer::collect((0..sizes.len()).rev().filter(|&label| sizes[label] == 0))?;
        if empty.is_empty() {
            return Ok(false);
        }
        let labels = &self.labels;
        let distances = self.centres.distances(problem, Some(labels))?;
        let noise = buffer::collect((0..sizes.len()).map(|label| self.rounding_noise(label)))?;
        let mut donors = problem.counted_rows()?;
        donors.retain(|&row| distances[row as usize] > noise[labels[row as usize] as usize]);
        let farthest_first = |a: &u32, b: &u32| {
            distances[*b as usize].total_cmp(&distances[*a as usize]).then(a.cmp(b))
        };
        let considered = 64 * sizes.len();
        if donors.len() > considered {
            donors.select_nth_unstable_by(considered, farthest_first);
            donors.truncate(considered);
        }
        donors.sort_unstable_by(farthest_first);
        // Copies of one row would only empty each other's clusters again.
        donors.dedup_by_key(|row| (distances[*row as usize], labels[*row as usize]));
        let mut moves = buffer::with_capacity(empty.len())?;
        for row in donors {
            let from = labels[row as usize];
            if sizes[from as usize] > 1
                && let Some(to) = empty.pop()
            {
                sizes[from as usize] -= 1;
                moves.push(Move { row, from, to: to as u32 });
            }
        }
        for step in &moves {
            self.labels[step.row as usize] = step.to;
            self.assigner.forget(step.row as usize);
        }
        self.apply(&moves)?;
        Ok(!moves.is_empty())
    }

    /// The squared distance that rounding alone can put between copies of one row and their mean.
    fn rounding_noise(&self, label: usize) -> f64 {
        let (frame, is_cosine) = (&self.problem.frame, self.problem.metric == Metric::Cosine);
        let summed = f64::EPSILON * (4 + self.sums.tallies[label].rows) as f64;
        let stored = if is_cosine { 2.0 * self.problem.table.precision().epsilon() } else { 0.0 };
        sum_pairs(self.centres.centre(label), frame.origin(), |at, origin| {
            ((summed * (at - origin).abs() + stored * at.abs()) * frame.scale()).powi(2)
        })
    }
}
