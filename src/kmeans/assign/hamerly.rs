//! Hamerly's bound (2010): a row keeps its label until the centres have moved by its *lead*, the
//! gap between its distances to the nearest centre and to the second.
//!
//! A row whose lead is used up is *due*, and may then search only the centres around its own, as in
//! Exponion. Both shortcuts are used only while their counted work is below that of a plain scan.

use super::assigner::{Assigner, Moves, relabel};
use super::drift::add_drift;
use crate::Result;
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Move;
use crate::runtime::buffer;
use crate::search::{CentreNeighbours, Centres, Found, Layout, Plan, Scorer, Search, Worker};
use crate::simd::{select, with_simd};
use crate::tuning::Route;

pub struct Hamerly<'a> {
    problem: &'a Problem<'a>,
    plan: Plan,
    /// A row's label holds until its centre's `closing` reaches this.
    expiries: Vec<f32>,
    /// An upper bound on each row's distance to its centre, less that centre's drift.
    uppers: Vec<f32>,
    of_centre: Vec<f32>,
    /// For each centre: its own drift, and that of the fastest other centre.
    closing: Vec<f32>,
    /// How much the last step reduced a typical row's lead.
    pace: f32,
    /// Whether the stored bounds hold.
    valid: bool,
    /// True until a step shows that Exponion's lists cost more than they save.
    exponion: bool,
}

/// Stands for the expiry of a row whose bound is not kept.
const UNKNOWN: f32 = f32::NEG_INFINITY;

impl<'a> Hamerly<'a> {
    pub fn new(problem: &'a Problem, plan: Plan, clusters: usize) -> Result<Self> {
        Ok(Self {
            problem,
            plan,
            expiries: buffer::zeros(problem.rows())?,
            uppers: buffer::zeros(problem.rows())?,
            of_centre: buffer::zeros(clusters)?,
            closing: buffer::zeros(clusters)?,
            pace: f32::INFINITY,
            valid: false,
            exponion: true,
        })
    }
}

impl Assigner for Hamerly<'_> {
    fn assign(&mut self, centres: &Centres, labels: &mut [u32]) -> Result<Moves> {
        let search = Search::planned(self.problem, centres, self.plan, None)?;
        let (context, route, costs) = (self.problem.context, self.plan.route, self.problem.costs);
        let scoring = costs.scoring(route, centres.count() as f64);
        let scan = scoring + costs.handling(route);
        let listed = scoring + costs.handling(Route::RowLanes);
        let neighbours = match &search.layout {
            Layout::RowLanes(lanes) if self.valid && self.exponion => {
                CentreNeighbours::if_worthwhile(context, &lanes.staged, scoring, labels.len())?
            }
            _ => None,
        };
        let size = match &neighbours {
            Some(neighbours) => neighbours.piece_rows(context, labels.len()),
            None => search.piece_rows(labels.len()),
        };
        let scans = matches!(search.layout, Layout::RowLanes(_)) && neighbours.is_none();
        let step = Step {
            of_centre: &self.of_centre,
            closing: &self.closing,
            neighbours: neighbours.as_ref(),
            valid: self.valid,
            pace: self.pace,
            most_listed: if scans { scan / listed } else { 1.0 },
            most_due: if scans { (scan - context.tuning.bound_cost) / listed } else { 1.0 },
        };
        let bounds = self.expiries.chunks_mut(size).zip(self.uppers.chunks_mut(size));
        let pieces = (0..).step_by(size).zip(labels.chunks_mut(size).zip(bounds));
        let pieces = search.map(pieces, |worker, (first, (labels, (expiries, uppers)))| {
            step.assign(worker, first, labels, expiries, uppers)
        })?;
        if neighbours.is_some() {
            let rows = pieces.iter().map(|piece| piece.rows).sum::<usize>() as f64;
            let pairs = pieces.iter().map(|piece| piece.pairs).sum();
            self.exponion = costs.scoring(Route::RowLanes, pairs)
                + context.tuning.sorting_cost * rows
                + context.tuning.centre_pair_cost * (centres.count() as f64).powi(2)
                <= scoring * rows;
        }
        // Under cosine, a centre of zeros can come nearer to a row by more than it moves.
        self.valid = centres.undirected.is_empty();
        buffer::collect(pieces.into_iter().map(|piece| piece.moves))
    }

    fn centres_moved(&mut self, shifts: &[f64]) {
        let (mut largest, mut second) = (0f64, 0f64);
        for &shift in shifts {
            (largest, second) = (largest.max(shift), second.max(shift.min(largest)));
        }
        let closing =
            shifts.iter().map(|&shift| shift + if shift == largest { second } else { largest });
        self.pace = (closing.clone().sum::<f64>() / shifts.len() as f64) as f32;
        self.valid &= add_drift(&mut self.of_centre, shifts.iter().copied());
        self.valid &= add_drift(&mut self.closing, closing);
    }

    fn forget(&mut self, row: usize) {
        (self.expiries[row], self.uppers[row]) = (UNKNOWN, f32::INFINITY);
    }
}

/// The moves of one piece of rows, and how many rows and pairs it scored.
struct Piece {
    moves: Vec<Move>,
    rows: usize,
    pairs: f64,
}

/// What all the pieces of one step share.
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
    ) -> Result<Piece> {
        let (count, closing, of_centre) = (labels.len(), self.closing, self.of_centre);
        let (expiries, uppers) = (&mut expiries[..count], &mut uppers[..count]);
        let unkept = !self.valid || (expiries[0] == UNKNOWN && expiries[count - 1] == UNKNOWN);
        let is_due = |at: usize| !(expiries[at] > closing[labels[at] as usize]);
        let due =
            (!unkept).then(|| with_simd!(|_| select(count, is_due, |at| (first + at) as u32)));
        let due = due.filter(|due| due.len() as f64 <= self.most_listed * count as f64);
        let mut rows = due.unwrap_or_else(|| (first as u32..(first + count) as u32).collect());
        let mut found;
        if let (Scorer::RowLanes(lanes), Some(neighbours)) = (&mut worker.scorer, self.neighbours) {
            let ends;
            (rows, ends) = neighbours.sort(&rows, |row| {
                let label = labels[row as usize - first] as usize;
                (label, uppers[row as usize - first] + of_centre[label])
            })?;
            found = Found::with_room(rows.len())?;
            let around = |label| Some(neighbours.around(label));
            lanes.nearest_in_runs(&rows, &ends, &around, &mut found)?;
        } else {
            found = worker.nearest(&rows)?;
        }
        let (listed, pairs) = (rows.len(), found.pairs);
        let piece = |moves| Piece { moves, rows: listed, pairs };
        let bounds = found.uppers[..listed].iter().zip(&found.lowers[..listed]);
        if listed == count && self.most_due < 1.0 {
            let soon_due = bounds.clone().filter(|&(upper, lower)| lower - upper <= self.pace);
            if with_simd!(|_| soon_due.count()) as f64 > self.most_due * count as f64 {
                expiries.fill(UNKNOWN);
                return relabel(first, labels, &found.labels).map(piece);
            }
        }
        let mut new = buffer::collect(labels.iter().copied())?;
        for ((&row, &label), (upper, lower)) in rows.iter().zip(&found.labels).zip(bounds) {
            let at = row as usize - first;
            (new[at], uppers[at]) = (label, upper - of_centre[label as usize]);
            expiries[at] = lower - upper + closing[label as usize];
        }
        relabel(first, labels, &new).map(piece)
    }
}
