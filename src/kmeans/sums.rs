//! Each cluster's running totals, updated only for the rows that move.

use ndarray::{Array2, Axis};

use super::problem::Problem;
use crate::data::{Frame, each_row, typed};
use crate::linalg::{add_partials, parts};
use crate::runtime::buffer;
use crate::simd::{Isa, Lanes, MOST_LANES, for_each_wanted, sum_pairs};
use crate::{Real, Result};

pub const UNLABELLED: u32 = u32::MAX;
/// A total that has shrunk by this factor has lost too many digits to cancellation.
const MOST_SHRINKAGE: f64 = 1e5;
/// The fewest values to add that justify separate partial totals, and that justify a thread.
const LEAST_PART: usize = 1 << 15;
const LEAST_SHARE: usize = 1 << 12;
/// Partial totals larger than this cost more to clear and merge than they save.
const MOST_PART_VALUES: usize = 1 << 18;
const PIECE_VALUES: usize = 1 << 14;
/// From this many moves a cluster, the moves are cut into parts with partial totals. Each row is
/// then read once, and not once for each of its two clusters.
const MOVES_PER_CLUSTER: usize = 8;

/// A row that changes cluster. At first it comes from [`UNLABELLED`].
#[derive(Clone, Copy)]
pub struct Move {
    pub row: u32,
    pub from: u32,
    pub to: u32,
}

#[derive(Clone, Copy, Default)]
pub struct Tally {
    /// Rows of positive weight.
    pub rows: isize,
    pub weight: f64,
    /// The weighted sum of squared offsets from the frame's origin.
    mass: f64,
    /// The greatest values so far, which show how much has cancelled since.
    peak_weight: f64,
    peak_mass: f64,
}

pub struct Sums {
    /// Weighted sums of offsets from the frame's origin, in its units.
    offsets: Array2<f64>,
    pub tallies: Vec<Tally>,
}

impl Sums {
    pub fn empty(clusters: usize, columns: usize) -> Result<Self> {
        let tallies = buffer::filled(clusters, Tally::default())?;
        Ok(Self { offsets: buffer::matrix(clusters, columns)?, tallies })
    }

    pub fn of(problem: &Problem, labels: &[u32], clusters: usize) -> Result<Self> {
        let mut sums = Self::empty(clusters, problem.table.columns())?;
        let arrival = |(&to, row)| Move { row, from: UNLABELLED, to };
        let arrivals = buffer::collect(labels.iter().zip(0..).map(arrival))?;
        sums.apply(problem, &arrivals)?;
        Ok(sums)
    }

    /// The moves are cut by their count alone, so the number of threads changes no bit.
    pub fn apply(&mut self, problem: &Problem, moves: &[Move]) -> Result<()> {
        let context = problem.context;
        let ((clusters, columns), size) = (self.offsets.dim(), problem.table.row_size() + 16);
        let least = (LEAST_PART / size).max(MOVES_PER_CLUSTER * clusters * columns / size).max(1);
        if moves.len() < 2 * least || clusters * columns > MOST_PART_VALUES {
            return self.apply_in_order(problem, moves, context.width());
        }
        let cuts = parts(moves.len(), least, 4 * clusters * columns);
        let threads = context.width().div_ceil(cuts.len());
        let parts = context.map(cuts, |span| {
            let mut part = Self::empty(clusters, columns)?;
            part.apply_in_order(problem, &moves[span], threads).map(|()| part)
        })?;
        let offsets: Vec<_> = parts.iter().map(|part| buffer::flat(&part.offsets)).collect();
        add_partials(context, buffer::flat_mut(&mut self.offsets), &offsets)?;
        for part in parts {
            for (tally, change) in self.tallies.iter_mut().zip(part.tallies) {
                tally.peak_mass = tally.peak_mass.max(tally.mass + change.peak_mass);
                tally.peak_weight = tally.peak_weight.max(tally.weight + change.peak_weight);
                tally.add(change.rows, change.weight, change.mass);
            }
        }
        Ok(())
    }

    /// Divides the clusters among the threads. Each applies its clusters' moves in order.
    fn apply_in_order(&mut self, problem: &Problem, moves: &[Move], threads: usize) -> Result<()> {
        let (clusters, columns) = self.offsets.dim();
        let work = moves.len() * (problem.table.row_size() + 16);
        // Clusters differ in size, so more shares than threads balance the load.
        let shares = match threads {
            ..=2 => threads.min(work / LEAST_SHARE + 1),
            _ if work < LEAST_SHARE => 1,
            _ => (2 * threads).min(4 * work / LEAST_SHARE),
        };
        let size = clusters.div_ceil(shares);
        let offsets = buffer::flat_mut(&mut self.offsets).chunks_mut(size * columns);
        let pieces = (0..).step_by(size).zip(self.tallies.chunks_mut(size).zip(offsets));
        problem.context.for_each(pieces, |(first, (tallies, offsets))| {
            add(problem, moves, first, tallies, offsets)
        })
    }

    /// Whether cancellation has cost so many digits that the totals should be summed afresh.
    pub fn have_lost_digits(&self) -> bool {
        let worn = |tally: &Tally| {
            tally.peak_mass > MOST_SHRINKAGE * tally.mass
                || tally.peak_weight > MOST_SHRINKAGE * tally.weight
        };
        self.tallies.iter().any(worn)
    }

    /// The weight of each cluster's rows.
    pub fn weights(&self) -> Result<Vec<f64>> {
        buffer::collect(self.tallies.iter().map(|tally| tally.weight))
    }

    /// Moves each centre to its cluster's mean, unless that is empty.
    pub fn write_means(&self, problem: &Problem, centres: &mut Array2<f64>) {
        buffer::bands(centres, 1)
            .for_each(|(label, centre)| self.mean(problem, label.start, centre));
    }

    /// Writes a cluster's mean. Leaves `out` alone if the cluster is empty.
    #[inline(always)]
    pub fn mean(&self, problem: &Problem, label: usize, out: &mut [f64]) {
        let (tally, inverse_scale) = (self.tallies[label], problem.frame.scale().recip());
        if tally.rows > 0 {
            let offsets = buffer::row(&self.offsets, label).iter().zip(problem.frame.origin());
            for (out, (offset, origin)) in out.iter_mut().zip(offsets) {
                *out = origin + offset / tally.weight * inverse_scale;
            }
        }
    }

    /// Each cluster's squared error about its centre, in the frame's units. Good enough to steer
    /// a search, but not to report.
    pub fn errors(&self, problem: &Problem, centres: &Array2<f64>) -> Result<Vec<f64>> {
        let (origin, scale) = (problem.frame.origin(), problem.frame.scale());
        let mut errors = buffer::zeros(self.tallies.len())?;
        let size = PIECE_VALUES.div_ceil(origin.len());
        let pieces = (0..).step_by(size).zip(errors.chunks_mut(size));
        let scratch = || buffer::with_capacity::<f64>(origin.len());
        problem.context.map_with(pieces, scratch, |staged, (first, errors)| {
            for (label, out) in (first..).zip(errors) {
                let (centre, tally) = (buffer::row(centres, label), self.tallies[label]);
                staged.clear();
                staged.extend(centre.iter().zip(origin).map(|(at, origin)| (at - origin) * scale));
                let term = |at: f64, sum: f64| at * (tally.weight * at - 2.0 * sum);
                let error = tally.mass + sum_pairs(staged, buffer::row(&self.offsets, label), term);
                *out = if tally.rows == 0 { 0.0 } else { error.max(0.0) };
            }
            Ok(())
        })?;
        Ok(errors)
    }

    /// The weighted sum of all the rows' squared offsets.
    pub fn mass(&self) -> f64 {
        self.tallies.iter().map(|tally| tally.mass).sum()
    }

    /// The mean of the columns' variances, in the frame's units.
    pub fn mean_variance(&self) -> f64 {
        let weight: f64 = self.tallies.iter().map(|tally| tally.weight).sum();
        let mean = self.offsets.sum_axis(Axis(0)) / weight;
        (self.mass() / weight - mean.dot(&mean)).max(0.0) / mean.len() as f64
    }
}

/// Applies the moves to the clusters from `first` on, for which there are `tallies`.
fn add(
    problem: &Problem,
    moves: &[Move],
    first: u32,
    tallies: &mut [Tally],
    offsets: &mut [f64],
) -> Result<()> {
    let (table, frame) = (&problem.table, &problem.frame);
    let (count, columns) = (tallies.len() as u32, offsets.len() / tallies.len());
    let (mut rows, mut ends) = (Vec::new(), Vec::new());
    for moves in moves.chunks(table.piece_rows()) {
        problem.context.check()?;
        rows.clear();
        ends.clear();
        let local =
            |at: usize| [moves[at].from.wrapping_sub(first), moves[at].to.wrapping_sub(first)];
        let is_wanted = |at: usize| {
            local(at)[0].min(local(at)[1]) < count
                && problem.weights.of(moves[at].row as usize) != 0.0
        };
        for_each_wanted(moves.len(), is_wanted, |at| {
            rows.push(moves[at].row);
            ends.push(local(at));
        });
        if table.is_sparse() {
            table.visit(&rows[..], |at, row| {
                for (local, sign) in ends[at].into_iter().zip([-1, 1]).filter(|end| end.0 < count) {
                    let weight = problem.weights.of(rows[at] as usize) * sign as f64;
                    let sum = &mut offsets[local as usize * columns..][..columns];
                    let squared = row.add_to(sum, weight, &[], frame.scale());
                    tallies[local as usize].add(sign, weight, weight * squared);
                }
            });
            continue;
        }
        each_row!(table, &rows[..], |simd, at, row| {
            let (weight, [from, to]) = (problem.weights.of(rows[at] as usize), ends[at]);
            let start = |local: u32| (local < count).then_some(local as usize * columns);
            let ends = [start(from), start(to)];
            let squared = typed!(row.values, |values| {
                transfer(simd, values, row.factor, weight, frame, offsets, ends)
            });
            for (local, sign) in [(from, -1), (to, 1)] {
                if let Some(tally) = tallies.get_mut(local as usize) {
                    tally.add(sign, weight * sign as f64, weight * sign as f64 * squared);
                }
            }
        });
    }
    Ok(())
}

/// Takes a dense row's weighted offset out of the sums that begin at `from`, and adds it to those
/// at `to`. Returns its squared length.
#[inline(always)]
fn transfer<S: Isa, T: Real>(
    simd: S,
    values: &[T],
    factor: f64,
    weight: f64,
    frame: &Frame,
    sums: &mut [f64],
    [from, to]: [Option<usize>; 2],
) -> f64 {
    let (lanes, origin, scale) =
        (Lanes::<S, f64>::COUNT, &frame.origin()[..values.len()], frame.scale());
    let (whole, mut squares, mut squared) =
        (values.len() / lanes * lanes, Lanes::splat(simd, 0.0), 0.0);
    let mut column = 0;
    while column < whole {
        let mut wide = [0.0; MOST_LANES];
        for (wide, value) in wide.iter_mut().zip(&values[column..column + lanes]) {
            *wide = value.wide();
        }
        let offset =
            (Lanes::load(simd, &wide) * factor - Lanes::load(simd, &origin[column..])) * scale;
        squares = offset.mul_add(offset, squares);
        if let Some(from) = from {
            (Lanes::load(simd, &sums[from + column..]) - offset * weight)
                .store(&mut sums[from + column..]);
        }
        if let Some(to) = to {
            (Lanes::load(simd, &sums[to + column..]) + offset * weight)
                .store(&mut sums[to + column..]);
        }
        column += lanes;
    }
    for column in whole..values.len() {
        let offset = (values[column].wide() * factor - origin[column]) * scale;
        squared += offset * offset;
        from.into_iter().for_each(|from| sums[from + column] -= offset * weight);
        to.into_iter().for_each(|to| sums[to + column] += offset * weight);
    }
    if whole == 0 { squared } else { squared + squares.sum() }
}

impl Tally {
    #[inline(always)]
    fn add(&mut self, rows: isize, weight: f64, mass: f64) {
        self.rows += rows;
        self.weight += weight;
        self.mass += mass;
        self.peak_mass = if self.mass > self.peak_mass { self.mass } else { self.peak_mass };
        self.peak_weight =
            if self.weight > self.peak_weight { self.weight } else { self.peak_weight };
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::testing::cloud;

    #[test]
    fn few_and_many_moves_leave_the_plain_means() {
        let (context, data) = (Context::new(Some(3)).unwrap(), cloud(9000, 11, 5) + 1e6);
        let problem = Problem::plain(&context, data.view());
        let mut labels: Vec<u32> = (0..9000).map(|row| row % 7).collect();
        let mut sums = Sums::of(&problem, &labels, 7).unwrap();
        for every in [2, 5, 900] {
            let step = |row: u32| Move { row, from: labels[row as usize], to: row / 10 % 7 };
            let moves: Vec<Move> = (0..9000).step_by(every).map(step).collect();
            moves.iter().for_each(|step| labels[step.row as usize] = step.to);
            sums.apply(&problem, &moves).unwrap();
            for label in 0..7 {
                let (rows, mut mean) = (
                    (0..9000).filter(|&row| labels[row] == label as u32).collect::<Vec<_>>(),
                    [0.0; 11],
                );
                sums.mean(&problem, label, &mut mean);
                let plain = data.select(Axis(0), &rows).mean_axis(Axis(0)).unwrap();
                assert!(plain.iter().zip(mean).all(|(plain, mean)| (plain - mean).abs() < 1e-8));
            }
        }
    }
}
