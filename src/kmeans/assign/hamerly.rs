//! Hamerly's bound (2010): a row keeps its label until the centres have moved by its *lead*, the
//! gap between its distances to the nearest centre and to the second.
//!
//! A row whose lead is used up is *due*, and may then search only the centres around its own, as in
//! Exponion. Both shortcuts are used only while their counted work is below that of a plain scan.

use super::assigner::{Assigner, relabel};
use super::drift::Drift;
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Move;
use crate::runtime::buffer;
use crate::search::{CentreNeighbours, Centres, Found, Layout, Plan, Scorer, Search, Work, Worker};
use crate::simd::{select, with_simd};
use crate::tuning::Route;
use crate::{Context, Result};

pub struct Hamerly {
    plan: Plan,
    /// A row's label holds until its centre's `closing` reaches this.
    expiries: Vec<f32>,
    /// The distance to its centre, less that centre's drift.
    uppers: Vec<f32>,
    of_centre: Drift,
    /// For each centre: its own drift, and that of the fastest other centre.
    closing: Drift,
    /// How much the last step reduced a typical row's lead.
    pace: f32,
    valid: bool,
    /// True until a step shows that Exponion's lists cost more than they save.
    exponion: bool,
}

/// Stands for the expiry of a row whose bound is not kept.
const UNKNOWN: f32 = f32::NEG_INFINITY;

impl Hamerly {
    pub fn new(problem: &Problem, plan: Plan, clusters: usize) -> Result<Self> {
        Ok(Self {
            plan,
            expiries: buffer::zeros(problem.table.rows())?,
            uppers: buffer::zeros(problem.table.rows())?,
            of_centre: Drift::zeros(clusters)?,
            closing: Drift::zeros(clusters)?,
            pace: f32::INFINITY,
            valid: false,
            exponion: true,
        })
    }
}

impl Assigner for Hamerly {
    fn assign(
        &mut self,
        context: &Context,
        problem: &Problem,
        centres: &Centres,
        labels: &mut [u32],
    ) -> Result<Vec<Vec<Move>>> {
        let search = Search::planned(context, problem, centres, self.plan, None)?;
        let (route, costs) = (self.plan.route, problem.costs);
        let scoring = costs.scoring(route, centres.count() as f64);
        let (scan, listed) =
            (scoring + costs.handling(route), scoring + costs.handling(Route::RowLanes));
        let neighbours = match &search.layout {
            Layout::RowLanes(lanes) if self.valid && self.exponion => {
                CentreNeighbours::if_worthwhile(context, lanes, scoring, labels.len())?
            }
            _ => None,
        };
        let size = match &neighbours {
            Some(neighbours) => neighbours.piece_rows(context, labels.len()),
            None => search.piece_rows(context, labels.len()),
        };
        let scans = matches!(search.layout, Layout::RowLanes(_)) && neighbours.is_none();
        let step = Step {
            of_centre: &self.of_centre.0,
            closing: &self.closing.0,
            neighbours: neighbours.as_ref(),
            valid: self.valid,
            pace: self.pace,
            most_listed: if scans { scan / listed } else { 1.0 },
            most_due: if scans { (scan - context.tuning.bound_cost) / listed } else { 1.0 },
        };
        let bounds = self.expiries.chunks_mut(size).zip(self.uppers.chunks_mut(size));
        let pieces = (0..).step_by(size).zip(labels.chunks_mut(size).zip(bounds));
        let pieces =
            search.map(context, pieces, |worker, (first, (labels, (expiries, uppers)))| {
                step.assign(worker, first, labels, expiries, uppers)
            })?;
        let work: Work = pieces.iter().map(|piece| piece.1).sum();
        if neighbours.is_some() {
            self.exponion = costs.scoring(Route::RowLanes, work.pairs)
                + context.tuning.sorting_cost * work.rows
                + context.tuning.centre_pair_cost * (centres.count() as f64).powi(2)
                <= scoring * work.rows;
        }
        // Under cosine, a centre of zeros can come nearer to a row by more than it moves.
        self.valid = centres.undirected.is_empty();
        Ok(pieces.into_iter().map(|piece| piece.0).collect())
    }

    fn centres_moved(&mut self, shifts: &[f64]) {
        let (mut largest, mut second) = (0f64, 0f64);
        for &shift in shifts {
            (largest, second) = (largest.max(shift), second.max(shift.min(largest)));
        }
        let closing =
            shifts.iter().map(|&shift| shift + if shift == largest { second } else { largest });
        self.pace = (closing.clone().sum::<f64>() / shifts.len() as f64) as f32;
        self.valid &= self.of_centre.add(shifts.iter().copied()) & self.closing.add(closing);
    }

    fn forget(&mut self, row: usize) {
        (self.expiries[row], self.uppers[row]) = (UNKNOWN, f32::INFINITY);
    }
}

struct Step<'a> {
    of_centre: &'a [f32],
    closing: &'a [f32],
    neighbours: Option<&'a CentreNeighbours>,
    valid: bool,
    pace: f32,
    /// Up to this share of the rows, gathering the due ones is quicker than scanning all in place.
    most_listed: f64,
    /// If more than this share of the rows come due in a step, bounds are not worth keeping.
    most_due: f64,
}

impl Step<'_> {
    fn assign(
        &self,
        worker: &mut Worker,
        first: usize,
        labels: &mut [u32],
        expiries: &mut [f32],
        uppers: &mut [f32],
    ) -> Result<(Vec<Move>, Work)> {
        let (count, closing, of_centre) = (labels.len(), self.closing, self.of_centre);
        let (expiries, uppers) = (&mut expiries[..count], &mut uppers[..count]);
        let unkept = !self.valid || (expiries[0] == UNKNOWN && expiries[count - 1] == UNKNOWN);
        let is_due = |at: usize| !(expiries[at] > closing[labels[at] as usize]);
        let due =
            (!unkept).then(|| with_simd!(|_| select(count, is_due, |at| (first + at) as u32)));
        let due = due.filter(|due| due.len() as f64 <= self.most_listed * count as f64);
        let mut rows = due.unwrap_or_else(|| (first as u32..(first + count) as u32).collect());
        let mut found;
        if let (Scorer::RowLanes(ranker), Some(neighbours)) = (&mut worker.scorer, self.neighbours)
        {
            let ends;
            (rows, ends) = neighbours.sort(&rows, |row| {
                let label = labels[row as usize - first] as usize;
                (label, uppers[row as usize - first] + of_centre[label])
            })?;
            found = Found::with_room(rows.len())?;
            let around = |label| Some(neighbours.around(label));
            ranker.nearest_in_runs(&rows, &ends, &around, &mut found)?;
        } else {
            found = worker.nearest(&rows)?;
        }
        found.work.rows = rows.len() as f64;
        let (standing, listed) = (&found.standing, rows.len());
        let bounds = standing.uppers[..listed].iter().zip(&standing.lowers[..listed]);
        if listed == count && self.most_due < 1.0 {
            let soon_due = with_simd!(|_| bounds
                .clone()
                .filter(|&(upper, lower)| lower - upper <= self.pace)
                .count());
            if soon_due as f64 > self.most_due * count as f64 {
                expiries.fill(UNKNOWN);
                return Ok((relabel(first, labels, &standing.labels), found.work));
            }
        }
        let mut new = labels.to_vec();
        for ((&row, &label), (upper, lower)) in rows.iter().zip(&standing.labels).zip(bounds) {
            let at = row as usize - first;
            (new[at], uppers[at]) = (label, upper - of_centre[label as usize]);
            expiries[at] = lower - upper + closing[label as usize];
        }
        Ok((relabel(first, labels, &new), found.work))
    }
}
