//! Random swap (Fränti and Kivijärvi 2000): move one centre to a row elsewhere, let Hartigan's
//! method settle the rows near both places, and keep the result if its error is lower.

use ndarray::Array2;

use super::hartigan::{Hartigan, Points};
use crate::Result;
use crate::kmeans::options::Valid;
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::is_lower;
use crate::runtime::{Random, buffer};
use crate::search::{Block, Packed, SquaredByDifference, TILE_ROWS, fill};
use crate::simd::{sum_pairs, with_simd};

/// The search may take so many multiply-adds for each centre, and so many sweeps over all the rows.
/// Together that is about what scikit-learn's whole fit takes.
const CENTRE_WORK: f64 = 6e5;
const SWEEPS: f64 = 12.0;
/// With fewer sweeps in the budget, not one swap could be settled.
const LEAST_SWEEPS: f64 = 5.0;
/// Each restart that the caller asks for adds up to this many budgets.
const RESTART_BUDGETS: usize = 3;
/// A sweep is never longer than this many budgets, which also bounds the copy of the rows.
const LONGEST_SWEEP: f64 = 6.0;
/// The centre that moves is the cheapest to lose of so many, and its row the best of so many.
const DRAWS: usize = 3;

/// The multiply-adds that the search may take, unless the table is too large for it.
pub fn swap_budget(problem: &Problem, options: Valid) -> Option<f64> {
    let sweep =
        problem.rows() as f64 * Points::visit_work(problem.table.columns(), options.clusters);
    let once = (CENTRE_WORK * options.clusters as f64 + SWEEPS * sweep)
        .min(problem.context.tuning.spare_work);
    let budget = once * options.restarts as f64 * options.restarts.min(RESTART_BUDGETS) as f64;
    (LEAST_SWEEPS * sweep <= budget && sweep <= LONGEST_SWEEP * once).then_some(budget)
}

/// The centres of the best clustering that about `budget` multiply-adds find from these labels.
pub fn swap_search(
    problem: &Problem,
    labels: &[u32],
    clusters: usize,
    budget: f64,
    random: &mut Random,
) -> Result<Option<Array2<f64>>> {
    let rows = problem.counted_rows()?;
    let labels = buffer::collect(rows.iter().map(|&row| labels[row as usize]))?;
    let points = Points::new(problem, &rows)?;
    let mut best = Hartigan::new(&points, &labels, clusters)?;
    let first_error = best.error;
    if !first_error.is_normal() {
        return Ok(None);
    }
    let mut proposer = Proposer::new(&points, problem.table.columns())?;
    let context = problem.context;
    let mut spent = best.settle(context, budget, f64::INFINITY)?;
    while spent < budget {
        context.report("swaps", (100.0 * spent / budget) as usize, 100);
        let mut trial = best.clone();
        spent += proposer.swap(&mut trial, random)? + trial.settle(context, budget, best.error)?;
        if is_lower(trial.error, best.error) {
            best = trial;
            best.wake();
            spent += best.settle(context, budget, f64::INFINITY)?;
        }
    }
    is_lower(best.error, first_error).then(|| best.centres(problem)).transpose()
}

/// Picks swaps that are likelier than most to gain.
struct Proposer<'a> {
    points: &'a Points,
    packed: Packed<f32>,
    candidates: Block<f32>,
    /// Each candidate's squared distance to every row.
    squares: Vec<f32>,
    columns: usize,
}

impl<'a> Proposer<'a> {
    fn new(points: &'a Points, columns: usize) -> Result<Self> {
        let packed = Packed::from_block(&points.staged)?;
        let squares = buffer::zeros(DRAWS * packed.padded())?;
        Ok(Self { points, packed, candidates: Block::new(DRAWS, columns)?, squares, columns })
    }

    /// Empties a cluster that is cheap to lose, and fills it with the rows near some far row.
    /// Returns the work done.
    fn swap(&mut self, state: &mut Hartigan, random: &mut Random) -> Result<f64> {
        let Points { staged, weights, .. } = self.points;
        let (rows, clusters) = (weights.len(), state.clusters());
        let (mut losses, mut total) = (buffer::zeros::<f64>(clusters)?, 0.0);
        let running = buffer::collect(state.places.iter().zip(weights).map(|(place, weight)| {
            losses[place.own as usize] += weight * f64::from(place.next_cost - place.own_cost);
            total += weight * f64::from(place.own_cost);
            total
        }))?;
        let drawn = (0..DRAWS).map(|_| random.below(clusters));
        let removed = drawn.min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap_or(0) as u32;
        // As in k-means++, rows are drawn in proportion to their costs, and the best is kept.
        self.candidates.clear();
        for _ in 0..DRAWS {
            let mark = total * random.uniform();
            let row = running.partition_point(|&sum| sum < mark).min(rows - 1);
            self.candidates.push(staged.row(row), staged.norms[row]);
        }
        fill(SquaredByDifference, &self.candidates, &self.packed, &mut self.squares);
        let costs = state
            .places
            .iter()
            .map(|at| if at.own == removed { at.next_cost } else { at.own_cost });
        let costs = buffer::collect(costs)?;
        let gain = |squares: &[f32]| {
            with_simd!(|_| sum_pairs(&costs, squares, |cost, squared| f64::from(
                (cost - squared).max(0.0)
            )))
        };
        let each = self.squares.chunks(self.packed.padded());
        let best = each.map(|squares| (gain(squares), squares)).max_by(|a, b| a.0.total_cmp(&b.0));
        let (squares, mut moves) = (best.expect("there are candidates").1, 0);
        with_simd!(|_| {
            for row in 0..rows {
                let place = state.places[row];
                if place.own == removed && squares[row] >= costs[row] {
                    state.transfer(row, place.next as usize);
                    moves += 1;
                }
            }
            for row in 0..rows {
                if squares[row] < costs[row] && state.places[row].own != removed {
                    state.transfer(row, removed as usize);
                    moves += 1;
                } else if squares[row] < state.places[row].next_cost {
                    state.reconsider(row);
                }
            }
        });
        Ok((rows * (TILE_ROWS * self.columns + 150) + moves * (32 * self.columns + 600)) as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::testing::cloud;

    #[test]
    fn swaps_find_every_cluster_from_labels_that_split_one() {
        let (data, context) = (cloud(600, 30, 20), Context::serial());
        let problem = &Problem::plain(&context, data.view());
        // The first two clusters share a label, and the third has two.
        let label = |row: u32| if row % 40 == 2 { 1 } else { row % 20 * u32::from(row % 20 != 1) };
        let labels = Vec::from_iter((0..600).map(label));
        let centres = swap_search(problem, &labels, 20, 1e8, &mut Random::new(0)).unwrap().unwrap();
        let found = problem.labels(&problem.centres(centres).unwrap()).unwrap();
        assert!((0..600).all(|row| found[row] == found[row % 20]));
        assert!((0..20).all(|label| found.contains(&label)));
    }
}
