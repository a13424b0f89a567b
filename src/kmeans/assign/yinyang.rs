//! Keeps labels up to date as centres move, skipping what the triangle inequality rules out.
//!
//! Each row has one number that says how long its label is safe (Hamerly). Wide rows also have a
//! lower bound for each centre (Elkan) or, when that would take too much memory, for each group
//! of centres (Yinyang). A bound is stored with the drift so far added in, so that it ages
//! without being written.

use crate::distance::Rounding;
use crate::kmeans::nearest::{
    CentreNeighbours, Centres, Found, Layout, Nearest, Queue, SINGLE_COST, Search, TieBreaker,
    Wide, piece_rows, suits,
};
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::{Move, UNLABELLED};
use crate::runtime::{Aligned, buffer};
use crate::simd::{
    Isa, Lanes, MOST_LANES, dot, for_each_wanted, lane_count, select, set_bits, with_simd,
};
use crate::{Context, Result};

/// Values that the table of lower bounds may hold however small the input is.
const LEAST_BUDGET: usize = 9 << 20;
/// Past this drift, in the frame's units, stored bounds would have no digits left.
const MOST_DRIFT: f32 = 1e4;
const ROUND_UP: f32 = 1.0 + 4.0 * f32::EPSILON;

/// Distances travelled since the bounds were last reset, rounded up.
struct Drift {
    of_centre: Vec<f32>,
    /// For each centre: its own drift, and that of the fastest other centre.
    closing: Vec<f32>,
    of_group: Vec<f32>,
}

pub struct Bounds {
    pub labels: Vec<u32>,
    /// A row's label holds until its centre's `closing` reaches this.
    expiries: Vec<f32>,
    uppers: Vec<f32>,
    /// Centre `j` is in group `j % groups`. A bound leaves out the row's own centre.
    lowers: Aligned<f32>,
    groups: usize,
    drift: Drift,
    accelerate: bool,
    valid: bool,
}

impl Bounds {
    pub fn new(problem: &Problem, clusters: usize, accelerate: bool) -> Result<Self> {
        let (rows, columns) = (problem.table.rows(), problem.table.columns());
        let mut groups = 0;
        if accelerate && !suits(columns, clusters) && !problem.table.is_sparse() {
            let share = if clusters >= 500 { 2 } else { 5 };
            let room = (LEAST_BUDGET / rows)
                .max(columns * if problem.table.is_single() { 1 } else { 2 } / share)
                .max(MOST_LANES);
            groups =
                clusters.div_ceil(clusters.div_ceil(room)).next_multiple_of(lane_count::<f32>());
        }
        Ok(Self {
            labels: buffer::filled(rows, UNLABELLED)?,
            expiries: buffer::zeros(rows)?,
            uppers: buffer::zeros(rows)?,
            lowers: Aligned::zeros(rows * groups)?,
            groups,
            drift: Drift {
                of_centre: vec![0.0; clusters],
                closing: vec![0.0; clusters],
                of_group: vec![0.0; groups],
            },
            accelerate,
            valid: false,
        })
    }

    /// Records how far each centre has moved.
    pub fn advance(&mut self, shifts: &[f64]) {
        let Drift { of_centre, closing, of_group } = &mut self.drift;
        let shifts: Vec<f32> = shifts.iter().map(|&shift| shift as f32 * ROUND_UP).collect();
        let (mut largest, mut second) = (0f32, 0f32);
        for &shift in &shifts {
            (largest, second) = (largest.max(shift), second.max(shift.min(largest)));
        }
        for (label, &shift) in shifts.iter().enumerate() {
            of_centre[label] = (of_centre[label] + shift) * ROUND_UP;
            closing[label] =
                (closing[label] + shift + if shift == largest { second } else { largest })
                    * ROUND_UP;
        }
        for (group, drift) in of_group.iter_mut().enumerate() {
            *drift = (*drift
                + shifts
                    .iter()
                    .skip(group)
                    .step_by(self.groups)
                    .fold(0.0, |most, shift| shift.max(most)))
                * ROUND_UP;
        }
        if closing.iter().any(|&drift| !(drift < MOST_DRIFT)) {
            [of_centre, closing, of_group].into_iter().for_each(|drift| drift.fill(0.0));
            self.valid = false;
        }
    }

    /// Gives a row a label that its bounds know nothing about.
    pub fn relabel(&mut self, row: usize, label: u32) {
        (self.labels[row], self.expiries[row], self.uppers[row]) =
            (label, f32::NEG_INFINITY, f32::INFINITY);
        self.lowers[row * self.groups..][..self.groups].fill(0.0);
    }

    /// Gives every row its nearest centre, and lists those that changed, in order.
    pub fn assign(
        &mut self,
        context: &Context,
        problem: &Problem,
        centres: &Centres,
    ) -> Result<Vec<Vec<Move>>> {
        let (size, trusted) =
            (piece_rows(context, problem, centres), self.valid && self.accelerate);
        let neighbours = match &centres.layout {
            Layout::Narrow(narrow) if trusted => {
                CentreNeighbours::if_worthwhile(context, narrow, problem.table.rows())?
            }
            _ => None,
        };
        let mut lowers = self.lowers.chunks_mut((size * self.groups).max(1));
        let states = self
            .labels
            .chunks_mut(size)
            .zip(self.expiries.chunks_mut(size))
            .zip(self.uppers.chunks_mut(size));
        let pieces = states.enumerate().map(|(index, ((labels, expiries), uppers))| Piece {
            first: index * size,
            labels,
            expiries,
            uppers,
            lowers: lowers.next().unwrap_or_default(),
            drift: &self.drift,
        });
        let moves = context.map_with(
            pieces,
            || Search::new(problem, centres),
            |search, mut piece| {
                with_simd!(|simd| piece.assign(simd, search, trusted, neighbours.as_ref()))
            },
        )?;
        self.valid = true;
        Ok(moves)
    }
}

/// The state of consecutive rows.
struct Piece<'a> {
    first: usize,
    labels: &'a mut [u32],
    expiries: &'a mut [f32],
    uppers: &'a mut [f32],
    lowers: &'a mut [f32],
    drift: &'a Drift,
}

impl Piece<'_> {
    /// Unless the bounds are `trusted`, every row is searched afresh.
    #[inline(always)]
    fn assign<S: Isa>(
        &mut self,
        simd: S,
        search: &mut Search,
        trusted: bool,
        neighbours: Option<&CentreNeighbours>,
    ) -> Result<Vec<Move>> {
        let (first, before, drift) = (self.first, &self.labels.to_vec()[..], self.drift);
        let (expiries, closing) = (&self.expiries[..before.len()], &drift.closing[..]);
        let mut due = match trusted {
            true => select(
                before.len(),
                |local| !(expiries[local] > closing[before[local] as usize]),
                |local| (first + local) as u32,
            ),
            false => (first as u32..(first + before.len()) as u32).collect(),
        };
        match &search.tie_breaker.centres.layout {
            Layout::Narrow(centres) => {
                let (uppers, of_centre) = (&*self.uppers, &drift.of_centre[..]);
                let hint = move |row: u32| {
                    let label = before[row as usize - first] as usize;
                    (label, uppers[row as usize - first] + of_centre[label])
                };
                let queue = match neighbours {
                    Some(neighbours) => Queue::labelled(&due, neighbours, hint)?,
                    None => Queue::Unlabelled(&due),
                };
                search.ranker.run(simd, &search.tie_breaker, centres, &queue, self.recorder())?;
            }
            layout => {
                let mut unsettled = None;
                if let Layout::Wide(wide) = layout
                    && trusted
                {
                    due = select(
                        due.len(),
                        #[inline(always)]
                        |at| !self.renew(simd, due[at] as usize - first),
                        |at| due[at],
                    );
                    unsettled = Some(self.recheck(simd, &search.tie_breaker, wide, &due)?);
                }
                search.run(
                    simd,
                    unsettled.as_ref().unwrap_or(&due),
                    #[inline(always)]
                    |row, nearest: Nearest, squares: &[f32]| {
                        self.recorder()(row, nearest, squares);
                        self.fold(simd, row - first, squares);
                    },
                )?;
            }
        }
        let (mut moves, after) = (Vec::with_capacity(due.len()), &self.labels[..before.len()]);
        for_each_wanted(
            before.len(),
            |local| before[local] != after[local],
            |local| {
                moves.push(Move {
                    row: (first + local) as u32,
                    from: before[local],
                    to: after[local],
                });
            },
        );
        Ok(moves)
    }

    /// Stores what a search finds.
    #[inline(always)]
    fn recorder(&mut self) -> impl Found {
        let (first, count, clusters) = (self.first, self.labels.len(), self.drift.closing.len());
        let (labels, uppers, expiries) =
            (&mut *self.labels, &mut self.uppers[..count], &mut self.expiries[..count]);
        let (of_centre, closing) = (&self.drift.of_centre[..clusters], &self.drift.closing[..]);
        move |row: usize, Nearest { label, upper, lower }, _: &[f32]| {
            let (local, drifted, closed) =
                (row - first, of_centre[label as usize], closing[label as usize]);
            (labels[local], uppers[local], expiries[local]) =
                (label, upper - drifted, lower - upper + closed);
        }
    }

    /// Replaces a row's lower bounds by these squared ones, or by zeros if there are none.
    #[inline(always)]
    fn fold<S: Isa>(&mut self, simd: S, local: usize, squares: &[f32]) {
        let (drift, groups) = (&self.drift.of_group[..], self.drift.of_group.len());
        let lowers = &mut self.lowers[local * groups..][..groups];
        for first in (0..groups).step_by(Lanes::<S>::COUNT) {
            let mut least =
                Lanes::splat(simd, if squares.is_empty() { 0.0 } else { f32::INFINITY });
            let mut at = first;
            while at < squares.len() {
                (least, at) = (least.min(Lanes::load(simd, &squares[at..])), at + groups);
            }
            (least.max(least.constant(0.0)).sqrt() + Lanes::load(simd, &drift[first..]))
                .store(&mut lowers[first..]);
        }
    }

    /// The least of a row's lower bounds as they stand now.
    #[inline(always)]
    fn least_lower<S: Isa>(&self, simd: S, local: usize) -> f32 {
        let (drift, groups) = (&self.drift.of_group[..], self.drift.of_group.len());
        let (lowers, mut least) =
            (&self.lowers[local * groups..][..groups], Lanes::splat(simd, f32::INFINITY));
        for first in (0..groups).step_by(Lanes::<S>::COUNT) {
            least =
                least.min(Lanes::load(simd, &lowers[first..]) - Lanes::load(simd, &drift[first..]));
        }
        least.least()
    }

    /// Extends a row's expiry from its bounds alone. Returns whether they prove its label.
    #[inline(always)]
    fn renew<S: Isa>(&mut self, simd: S, local: usize) -> bool {
        let label = self.labels[local] as usize;
        let lead =
            self.least_lower(simd, local) - (self.uppers[local] + self.drift.of_centre[label]);
        self.expiries[local] = lead + self.drift.closing[label];
        lead > 0.0
    }

    /// Measures only the centres that the bounds leave open. Returns the rows with too many.
    #[inline(always)]
    fn recheck<S: Isa>(
        &mut self,
        simd: S,
        tie_breaker: &TieBreaker,
        wide: &Wide,
        rows: &[u32],
    ) -> Result<Vec<u32>> {
        let (problem, count, lanes) =
            (tie_breaker.problem, tie_breaker.centres.count(), Lanes::<S>::COUNT);
        let (drift, shortened) =
            (&self.drift.of_group[..], problem.projection.as_ref().zip(wide.projected.as_ref()));
        let (groups, searched) = (
            drift.len(),
            shortened.map_or(problem.table.columns(), |(projection, _)| projection.width),
        );
        let budget = (count + 16) * (searched + 16) * if shortened.is_some() { 3 } else { 1 };
        let most_open = budget / (SINGLE_COST * (searched + 64) * count.div_ceil(groups));
        let (mut crowded, mut open) = (Vec::new(), Vec::with_capacity(groups));
        let staged = &mut Aligned::zeros(wide.rows.row(0).len())?[..];
        problem.table.visit(
            rows,
            #[inline(always)]
            |position, entries| {
                let (row, local) = (rows[position] as usize, rows[position] as usize - self.first);
                entries.stage(&problem.frame, staged);
                let (own, lowers) =
                    (self.labels[local] as usize, &mut self.lowers[local * groups..][..groups]);
                let norm = dot(simd, staged, staged);
                let start = tie_breaker.measure(simd, wide, staged, norm, own);
                problem
                    .table
                    .prefetch(&rows[rows.len().min(position + 2)..rows.len().min(position + 3)]);
                let limit = Lanes::splat(simd, start.high.sqrt());
                open.clear();
                for first in (0..groups).step_by(lanes) {
                    for lane in set_bits(
                        (Lanes::load(simd, &lowers[first..]) - Lanes::load(simd, &drift[first..]))
                            .at_most(limit),
                    ) {
                        open.push(first + lane);
                    }
                }
                if open.len() > most_open || !(norm < Rounding::LARGEST_NORM) {
                    return crowded.push(row as u32);
                }
                let (mut best, mut best_group) = (start, None);
                for &group in &open {
                    let mut least = f32::INFINITY;
                    for label in (group..count).step_by(groups).filter(|&label| label != own) {
                        if let Some((projection, centres)) = shortened {
                            let low = projection.lower_bound(simd, row, norm, centres, label);
                            if low > best.high {
                                least = least.min(low);
                                continue;
                            }
                        }
                        let loser = tie_breaker.keep_nearer(
                            row,
                            &mut best,
                            tie_breaker.measure(simd, wide, staged, norm, label),
                        );
                        match if loser.label == label {
                            Some(group)
                        } else {
                            best_group.replace(group)
                        } {
                            Some(same) if same == group => least = least.min(loser.low),
                            Some(other) => {
                                lowers[other] =
                                    lowers[other].min(loser.low.max(0.0).sqrt() + drift[other])
                            }
                            None => {}
                        }
                    }
                    lowers[group] = least.max(0.0).sqrt() + drift[group];
                }
                if best.label != own {
                    lowers[own % groups] =
                        lowers[own % groups].min(start.low.max(0.0).sqrt() + drift[own % groups]);
                }
                let lower = self.least_lower(simd, local);
                self.recorder()(
                    row,
                    Nearest { label: best.label as u32, upper: best.high.sqrt(), lower },
                    &[],
                );
            },
        );
        Ok(crowded)
    }
}
