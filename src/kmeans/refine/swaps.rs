//! Random swap (Fränti and Kivijärvi 2000): move one centre to a row elsewhere, let Hartigan's
//! method settle the rows near both places, and keep the result if its error is lower.

use ndarray::Array2;

use super::hartigan::{Hartigan, Points};
use crate::Result;
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::is_lower;
use crate::runtime::{Random, buffer};
use crate::search::{Block, Packed, SquaredByDifference, TILE_ROWS, fill};
use crate::simd::{sum_pairs, with_simd};
use crate::tuning::knob;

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
    let mut current = Hartigan::new(&points, &labels, clusters)?;
    let first_error = current.error;
    if !first_error.is_normal() {
        return Ok(None);
    }
    let mut proposer = Proposer::new(&points, problem.table.columns())?;
    let mut spent = current.settle(&|_, _| false)?;
    let (mut best, mut trials, mut accepted) = (current.clone(), 0, 0);
    let (patience, heat) = (knob("PATIENCE", 10.0), knob("HEAT", 0.0));
    while spent < budget {
        problem.context.check()?;
        problem.context.report("swaps", (100.0 * spent / budget) as usize, 100);
        let mut trial = current.clone();
        spent += proposer.swap(&mut trial, random)?;
        let bar = current.error
            * (1.0 + heat / clusters as f64 * (1.0 - spent / budget).max(0.0) * random.uniform());
        spent += trial.settle(&|error, gain| error - bar > patience * gain)?;
        trials += 1;
        if is_lower(trial.error, bar) {
            accepted += 1;
            if is_lower(trial.error, best.error) {
                trial.wake();
                spent += trial.settle(&|_, _| false)?;
                best = trial.clone();
            }
            current = trial;
        }
    }
    if knob("SHOW", 0.0) > 0.0 {
        eprintln!("trials {trials} accepted {accepted}");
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
    knobs: [f64; 3],
}

impl<'a> Proposer<'a> {
    fn new(points: &'a Points, columns: usize) -> Result<Self> {
        let packed = Packed::from_block(&points.staged)?;
        let squares = buffer::zeros(TILE_ROWS * packed.padded())?;
        let knobs = [knob("CANDS", 3.0), knob("TOUR", 3.0), knob("POW", 1.0)];
        Ok(Self {
            points,
            packed,
            candidates: Block::new(TILE_ROWS, columns)?,
            squares,
            columns,
            knobs,
        })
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
        let drawn = (0..self.knobs[1] as usize).map(|_| random.below(clusters));
        let removed = drawn.min_by(|&a, &b| losses[a].total_cmp(&losses[b])).unwrap_or(0) as u32;
        // As in k-means++, rows are drawn in proportion to their costs, and the best is kept.
        self.candidates.clear();
        for _ in 0..self.knobs[0] as usize {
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
        let each = self.squares.chunks(self.packed.padded()).take(self.candidates.rows());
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
