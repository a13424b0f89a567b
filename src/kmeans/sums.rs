//! Each cluster's running totals, updated only for the rows that move.

use ndarray::{Array2, Axis};

use super::problem::Problem;
use crate::runtime::buffer;
use crate::simd::{for_each_wanted, sum_pairs, with_simd};
use crate::{Context, Result};

pub const UNLABELLED: u32 = u32::MAX;
/// Totals that have been this many times larger have lost too many digits to subtraction.
const MOST_SHRINKAGE: f64 = 1e5;
/// With fewer values than this to add, a second thread costs more than it saves.
const LEAST_SHARED_WORK: usize = 1 << 15;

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
        Ok(Self {
            offsets: buffer::matrix(clusters, columns)?,
            tallies: vec![Tally::default(); clusters],
        })
    }

    pub fn of(
        context: &Context,
        problem: &Problem,
        labels: &[u32],
        clusters: usize,
    ) -> Result<Self> {
        let mut sums = Self::empty(clusters, problem.table.columns())?;
        let arrivals = buffer::collect(labels.iter().enumerate().map(|(row, &to)| Move {
            row: row as u32,
            from: UNLABELLED,
            to,
        }))?;
        sums.apply(
            context,
            problem,
            &arrivals.chunks(problem.table.piece_rows()).collect::<Vec<_>>(),
        )?;
        Ok(sums)
    }

    /// Threads take whole clusters and meet the moves in order, so their number changes no bit.
    pub fn apply(
        &mut self,
        context: &Context,
        problem: &Problem,
        moves: &[impl AsRef<[Move]> + Sync],
    ) -> Result<()> {
        let (columns, origin, scale) =
            (problem.table.columns(), problem.frame.origin(), problem.frame.scale());
        let work = moves.iter().map(|moves| moves.as_ref().len()).sum::<usize>()
            * (problem.table.row_size() + 8);
        let size = self.tallies.len().div_ceil(context.threads().min(work / LEAST_SHARED_WORK + 1));
        let shares = self
            .tallies
            .chunks_mut(size)
            .zip(buffer::flat_mut(&mut self.offsets).chunks_mut(size * columns));
        context.for_each(shares.enumerate(), |(index, (tallies, offsets))| {
            let (mut rows, mut changes) = (Vec::new(), Vec::new());
            for moves in moves.iter().map(AsRef::as_ref) {
                context.check()?;
                rows.clear();
                changes.clear();
                // Each move is a departure and an arrival.
                let local = |at: usize| {
                    if at.is_multiple_of(2) { moves[at / 2].from } else { moves[at / 2].to }
                        .wrapping_sub((index * size) as u32)
                };
                for_each_wanted(
                    2 * moves.len(),
                    |at| (local(at) as usize) < tallies.len(),
                    |at| {
                        rows.push(moves[at / 2].row);
                        changes.push((local(at), 2 * (at % 2) as i32 - 1));
                    },
                );
                with_simd!(|_| problem.table.visit(
                    &rows[..],
                    #[inline(always)]
                    |position, row| {
                        let (local, sign) = (changes[position].0 as usize, changes[position].1);
                        let weight = problem.weights.of(rows[position] as usize) * f64::from(sign);
                        if weight != 0.0 {
                            let tally = &mut tallies[local];
                            tally.mass += weight
                                * row.add_to(
                                    &mut offsets[local * columns..][..columns],
                                    weight,
                                    origin,
                                    scale,
                                );
                            tally.weight += weight;
                            tally.rows += sign as isize;
                            if sign > 0 {
                                tally.peak_mass = if tally.mass > tally.peak_mass {
                                    tally.mass
                                } else {
                                    tally.peak_mass
                                };
                                tally.peak_weight = if tally.weight > tally.peak_weight {
                                    tally.weight
                                } else {
                                    tally.peak_weight
                                };
                            }
                        }
                    }
                ));
            }
            Ok(())
        })
    }

    /// Whether subtraction has eaten so many digits that the totals should be summed afresh.
    pub fn are_worn(&self) -> bool {
        let worn = |tally: &Tally| {
            tally.peak_mass > MOST_SHRINKAGE * tally.mass
                || tally.peak_weight > MOST_SHRINKAGE * tally.weight
        };
        self.tallies.iter().any(worn)
    }

    fn offset(&self, label: usize) -> &[f64] {
        let columns = self.offsets.ncols();
        &buffer::flat(&self.offsets)[label * columns..][..columns]
    }

    /// Writes a cluster's mean. Leaves `out` alone if the cluster is empty.
    #[inline(always)]
    pub fn mean(&self, problem: &Problem, label: usize, out: &mut [f64]) {
        let (tally, inverse_scale) = (self.tallies[label], problem.frame.scale().recip());
        if tally.rows > 0 {
            for ((out, offset), origin) in
                out.iter_mut().zip(self.offset(label)).zip(problem.frame.origin())
            {
                *out = origin + offset / tally.weight * inverse_scale;
            }
        }
    }

    /// Each cluster's squared error about its centre, in the frame's units. Good enough to steer
    /// a search, but not to report.
    pub fn errors(&self, problem: &Problem, centres: &Array2<f64>) -> Vec<f64> {
        let (origin, scale) = (problem.frame.origin(), problem.frame.scale());
        let centres = buffer::flat(centres).chunks_exact(origin.len());
        let mut staged = vec![0.0; origin.len()];
        let error = |(label, (tally, centre)): (usize, (&Tally, &[f64]))| {
            staged
                .iter_mut()
                .zip(centre)
                .zip(origin)
                .for_each(|((out, value), origin)| *out = (value - origin) * scale);
            (tally.mass
                + sum_pairs(&staged, self.offset(label), |at, sum| {
                    at * (tally.weight * at - 2.0 * sum)
                }))
            .max(0.0)
        };
        self.tallies.iter().zip(centres).enumerate().map(error).collect()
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
