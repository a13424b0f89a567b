//! Hartigan's method: move one row at a time, whenever that lowers the error.
//!
//! Both means follow the row. So a row of weight `w` saves `w d² W / (W - w)` by leaving a cluster
//! of weight `W`, and costs `w d² W / (W + w)` in the one that it joins. Where clusters are small,
//! that finds gains which Lloyd's iteration cannot see.
//!
//! It compares in float32, and skips rows by a rule of thumb. Its result is only a proposal, which
//! the caller checks.

use ndarray::Array2;

use crate::kmeans::problem::Problem;
use crate::runtime::{Aligned, buffer};
use crate::search::Block;
use crate::simd::{Isa, Lanes, MOST_LANES, for_each_wanted, least_two, sum_pairs, with_simd};
use crate::{Context, Result};

/// A move must save more of the row's cost than float32's rounding could.
const LEAST_SAVING: f32 = 1e-5;
/// A row stays if the rest of its cluster has less than this share of the weight.
const LEAST_REST: f64 = 1e-9;
/// A search is given up once it trails its rival by this many times what its last sweep gained.
const PATIENCE: f64 = 10.0;

/// The rows of positive weight, staged in the problem's frame.
pub struct Points {
    pub staged: Block<f32>,
    /// Scaled to a mean of one.
    pub weights: Vec<f64>,
    columns: usize,
    /// How much of a mean's travel is taken to change a row's distance to it. In many columns, most
    /// is at right angles to the row.
    drift: f32,
}

/// A row's cluster, and the cheapest other one when the row was last visited.
#[derive(Clone, Copy, Default)]
pub struct Place {
    pub own: u32,
    pub next: u32,
    /// What a unit of the row's weight then cost in each.
    pub own_cost: f32,
    pub next_cost: f32,
    /// The row is visited again once those two means have travelled this far between them.
    due: f32,
}

#[derive(Clone)]
pub struct Hartigan<'a> {
    points: &'a Points,
    pub places: Vec<Place>,
    /// In the frame's coordinates.
    means: Vec<f64>,
    weights: Vec<f64>,
    /// The same in float32, with the means column by column, and padded to whole vectors.
    by_column: Vec<f32>,
    lane_weights: Vec<f32>,
    /// How far each mean has travelled.
    travel: Vec<f32>,
    pub error: f64,
}

impl Points {
    pub fn new(problem: &Problem, rows: &[u32]) -> Result<Self> {
        let mean = problem.total_weight() / rows.len() as f64;
        Ok(Self {
            staged: Block::of(&problem.table, rows, &problem.frame)?,
            weights: buffer::collect(
                rows.iter().map(|&row| problem.weights.of(row as usize) / mean),
            )?,
            columns: problem.table.columns(),
            drift: (problem.table.columns() as f32).powf(-0.25),
        })
    }

    /// What it costs to compare one row with this many centres, in multiply-adds.
    pub fn visit_work(columns: usize, clusters: usize) -> f64 {
        ((columns + 6) * (clusters + 24) + 400) as f64
    }
}

impl<'a> Hartigan<'a> {
    pub fn new(points: &'a Points, labels: &[u32], clusters: usize) -> Result<Self> {
        let padded = clusters.next_multiple_of(2 * MOST_LANES);
        let mut all = Self {
            points,
            places: buffer::filled(labels.len(), Place::default())?,
            means: buffer::zeros(clusters * points.columns)?,
            weights: buffer::zeros(clusters)?,
            by_column: buffer::zeros(padded * points.columns)?,
            lane_weights: buffer::zeros(padded)?,
            travel: buffer::zeros(clusters)?,
            error: 0.0,
        };
        for (row, &label) in labels.iter().enumerate() {
            all.places[row].own = label;
            all.add(row, label as usize, points.weights[row]);
        }
        Ok(all)
    }

    pub fn clusters(&self) -> usize {
        self.weights.len()
    }

    /// The means, in the table's own units.
    pub fn centres(&self, problem: &Problem) -> Result<Array2<f64>> {
        let (origin, scale) = (problem.frame.origin(), problem.frame.scale());
        let mut centres = buffer::matrix(self.clusters(), origin.len())?;
        for ((out, mean), origin) in centres.iter_mut().zip(&self.means).zip(origin.iter().cycle())
        {
            *out = origin + mean / scale;
        }
        Ok(centres)
    }

    /// Makes every row due for a visit.
    pub fn wake(&mut self) {
        self.travel.fill(0.0);
        self.places.iter_mut().for_each(|place| place.due = 0.0);
    }

    /// Makes one row due.
    #[inline(always)]
    pub fn reconsider(&mut self, row: usize) {
        self.places[row].due = 0.0;
    }

    /// Sweeps over the rows that are due, until none moves, the `budget` is used up, or the error is
    /// not going to fall below the `rival`. Returns the work done, in multiply-adds.
    pub fn settle(&mut self, context: &Context, budget: f64, rival: f64) -> Result<f64> {
        let (rows, mut work) = (self.places.len(), 0.0);
        let mut costs = Aligned::zeros(self.lane_weights.len())?;
        let mut due = buffer::with_capacity(rows)?;
        while work < budget {
            context.check()?;
            let (before, travel) = (self.error, |label: u32| self.travel[label as usize]);
            let is_due = |Place { own, next, due, .. }| travel(own) + travel(next) >= due;
            due.clear();
            for_each_wanted(rows, |row| is_due(self.places[row]), |row| due.push(row));
            let mut moves = 0;
            with_simd!(|simd| for &row in &due {
                moves += usize::from(self.visit(simd, row, &mut costs));
            });
            let visit = Points::visit_work(self.points.columns, self.clusters());
            work += 20.0 * rows as f64 + visit * (due.len() + moves) as f64;
            if moves == 0 || self.error - rival > PATIENCE * (before - self.error) {
                break;
            }
        }
        Ok(work)
    }

    /// Moves the row if that lowers the error, and returns whether it did.
    #[inline(always)]
    fn visit<S: Isa>(&mut self, simd: S, row: usize, costs: &mut [f32]) -> bool {
        let (lanes, clusters, padded) = (Lanes::<S>::COUNT, self.clusters(), costs.len());
        let point = &self.points.staged.row(row)[..self.points.columns];
        let (weight, own) = (self.points.weights[row], self.places[row].own as usize);
        let costs = &mut costs[..clusters.next_multiple_of(2 * lanes)];
        for (panel, out) in costs.chunks_exact_mut(2 * lanes).enumerate() {
            let (first, mut totals) = (2 * lanes * panel, [Lanes::splat(simd, 0.0); 2]);
            for (&value, column) in point.iter().zip(self.by_column.chunks_exact(padded)) {
                let column = &column[first..][..2 * lanes];
                for part in 0..2 {
                    let gap = Lanes::load(simd, &column[part * lanes..]) - value;
                    totals[part] = gap.mul_add(gap, totals[part]);
                }
            }
            for part in 0..2 {
                let at = first + part * lanes;
                let held = Lanes::load(simd, &self.lane_weights[at..]);
                let (cost, far) =
                    (totals[part] * held / (held + weight as f32), held.constant(f32::INFINITY));
                let labels = Lanes::steps(simd) + at as f32;
                let cost = labels.if_below(held.constant(clusters as f32), cost, far);
                let apart = (labels - own as f32).abs();
                apart.if_below(held.constant(0.5), far, cost).store(&mut out[part * lanes..]);
            }
        }
        let (mut next, mut next_cost, _) = least_two(simd, costs);
        let mut own_cost = (self.squared(row, own) * self.leverage(own, -weight)) as f32;
        let moves = next_cost < own_cost * (1.0 - LEAST_SAVING);
        if moves {
            self.transfer(row, next);
            (next, next_cost, own_cost) = (own, own_cost, next_cost);
        }
        let (own, next) = (self.places[row].own, next.min(clusters - 1));
        let margin = (next_cost.sqrt() - own_cost.sqrt()).max(1e-4 * next_cost.sqrt());
        let due = self.travel[own as usize] + self.travel[next] + margin / self.points.drift;
        self.places[row] = Place { own, next: next as u32, own_cost, next_cost, due };
        moves
    }

    #[inline(always)]
    pub fn transfer(&mut self, row: usize, to: usize) {
        let from = std::mem::replace(&mut self.places[row].own, to as u32) as usize;
        self.add(row, from, -self.points.weights[row]);
        self.add(row, to, self.points.weights[row]);
        self.places[row].due = 0.0;
    }

    /// `W / (W + w)`, or zero if the cluster would be left empty.
    #[inline(always)]
    fn leverage(&self, label: usize, weight: f64) -> f64 {
        let held = self.weights[label];
        if held + weight > LEAST_REST * held { held / (held + weight) } else { 0.0 }
    }

    #[inline(always)]
    fn squared(&self, row: usize, label: usize) -> f64 {
        let mean = &self.means[label * self.points.columns..][..self.points.columns];
        sum_pairs(mean, self.points.staged.row(row), |at, value| (f64::from(value) - at).powi(2))
    }

    /// Adds a row to a cluster or, with a negative weight, takes it out.
    #[inline(always)]
    fn add(&mut self, row: usize, label: usize, weight: f64) {
        let (squared, leverage) = (self.squared(row, label), self.leverage(label, weight));
        let is_emptied = weight < 0.0 && leverage == 0.0;
        let held = if is_emptied { 0.0 } else { self.weights[label] + weight };
        let step = if is_emptied { 0.0 } else { weight / held };
        let mean = &mut self.means[label * self.points.columns..][..self.points.columns];
        let lanes = self.by_column.chunks_exact_mut(self.lane_weights.len());
        for ((at, &value), column) in mean.iter_mut().zip(self.points.staged.row(row)).zip(lanes) {
            *at += (f64::from(value) - *at) * step;
            column[label] = *at as f32;
        }
        (self.weights[label], self.lane_weights[label]) = (held, held as f32);
        self.travel[label] += (squared.sqrt() * step.abs()) as f32;
        self.error += weight * squared * leverage;
    }
}
