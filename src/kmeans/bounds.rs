//! Keeps labels up to date as centres move, skipping what the triangle inequality rules out.
//!
//! Each row has one number that says how long its label is safe (Hamerly). Wide rows also have a
//! lower bound for each centre (Elkan) or, when that would take too much memory, for each group
//! of centres (Yinyang). A bound is stored with the drift so far added in, so that it ages
//! without being written.

use super::centres::{Centres, Layout, Wide};
use super::narrow;
use super::search::{Nearest, SINGLE_COST, Search, piece_rows};
use super::space::Space;
use super::sums::Move;
use crate::linalg::buffer::{self, Aligned};
use crate::linalg::simd::{Isa, lane_count, set_bits, with_simd};
use crate::linalg::tile::Rounding;
use crate::linalg::{Lanes, MOST_LANES};
use crate::{Context, Real, Result};

pub const UNLABELLED: u32 = u32::MAX;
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
    pub fn new<T: Real>(space: &Space<T>, clusters: usize, accelerate: bool) -> Result<Self> {
        let (rows, columns) = (space.table.rows(), space.table.columns());
        let mut groups = 0;
        if accelerate && columns > narrow::MOST_COLUMNS && space.table.sparse().is_none() {
            let share = if clusters >= 500 { 2 } else { 5 };
            let room =
                (LEAST_BUDGET / rows).max(columns * size_of::<T>() / 4 / share).max(MOST_LANES);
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
    pub fn assign<T: Real>(
        &mut self,
        context: &Context,
        space: &Space<T>,
        centres: &Centres,
    ) -> Result<Vec<Vec<Move>>> {
        let (size, trusted) = (piece_rows(space, centres.count()), self.valid && self.accelerate);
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
            || Search::new(space, centres),
            |search, mut piece| with_simd!(|simd| piece.assign(simd, search, trusted)),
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
    #[inline(always)]
    fn assign<S: Isa, T: Real>(
        &mut self,
        simd: S,
        search: &mut Search<T>,
        trusted: bool,
    ) -> Result<Vec<Move>> {
        let mut due = if trusted {
            self.expired()
        } else {
            (self.first as u32..).take(self.labels.len()).collect()
        };
        let wide = match &search.judge.centres.layout {
            Layout::Wide(wide) if trusted && !self.lowers.is_empty() => Some(wide),
            _ => None,
        };
        if wide.is_some() {
            let mut kept = 0;
            for position in 0..due.len() {
                due[kept] = due[position];
                kept += usize::from(!self.renew(simd, due[position] as usize - self.first));
            }
            due.truncate(kept);
        }
        let mut moves: Vec<Move> = due
            .iter()
            .map(|&row| Move { row, from: self.labels[row as usize - self.first], to: 0 })
            .collect();
        if let Some(wide) = wide {
            due = self.recheck(simd, search, wide, &due);
        }
        search.run(
            simd,
            &due,
            #[inline(always)]
            |row, nearest: Nearest, squares: &[f32]| {
                self.record(row - self.first, nearest);
                self.fold(simd, row - self.first, squares);
            },
        )?;
        let mut kept = 0;
        for position in 0..moves.len() {
            let step = Move {
                to: self.labels[moves[position].row as usize - self.first],
                ..moves[position]
            };
            moves[kept] = step;
            kept += usize::from(step.from != step.to);
        }
        moves.truncate(kept);
        Ok(moves)
    }

    /// The rows whose label may have changed. No branch depends on the data.
    #[inline(always)]
    fn expired(&self) -> Vec<u32> {
        let (mut due, mut count) = (vec![0; self.labels.len()], 0);
        for ((row, &label), &expiry) in
            (self.first as u32..).zip(&*self.labels).zip(&*self.expiries)
        {
            due[count] = row;
            count += usize::from(!(expiry > self.drift.closing[label as usize]));
        }
        due.truncate(count);
        due
    }

    #[inline(always)]
    fn record(&mut self, local: usize, Nearest { label, upper, lower }: Nearest) {
        self.labels[local] = label;
        self.uppers[local] = upper - self.drift.of_centre[label as usize];
        self.expiries[local] = lower - upper + self.drift.closing[label as usize];
    }

    /// Replaces a row's lower bounds by these squared ones, or by zeros if there are none.
    #[inline(always)]
    fn fold<S: Isa>(&mut self, simd: S, local: usize, squares: &[f32]) {
        let (groups, lanes) = (self.drift.of_group.len(), Lanes::<S>::COUNT);
        let lowers = self.lowers[local * groups..][..groups].chunks_exact_mut(lanes);
        for (index, (lowers, drift)) in
            lowers.zip(self.drift.of_group.chunks_exact(lanes)).enumerate()
        {
            let (mut least, mut at) = (
                Lanes::splat(simd, if squares.is_empty() { 0.0 } else { f32::INFINITY }),
                index * lanes,
            );
            while at < squares.len() {
                (least, at) = (least.min(Lanes::load(simd, &squares[at..])), at + groups);
            }
            (least.max(least.constant(0.0)).sqrt() + Lanes::load(simd, drift)).store(lowers);
        }
    }

    /// The least of a row's lower bounds as they stand now.
    #[inline(always)]
    fn least_lower<S: Isa>(&self, simd: S, local: usize) -> f32 {
        let (groups, lanes) = (self.drift.of_group.len(), Lanes::<S>::COUNT);
        let mut least = Lanes::splat(simd, f32::INFINITY);
        for (lowers, drift) in self.lowers[local * groups..][..groups]
            .chunks_exact(lanes)
            .zip(self.drift.of_group.chunks_exact(lanes))
        {
            least = least.min(Lanes::load(simd, lowers) - Lanes::load(simd, drift));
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
    fn recheck<S: Isa, T: Real>(
        &mut self,
        simd: S,
        search: &mut Search<T>,
        wide: &Wide,
        rows: &[u32],
    ) -> Vec<u32> {
        let (judge, groups, lanes) = (&search.judge, self.drift.of_group.len(), Lanes::<S>::COUNT);
        let (space, count) = (judge.space, judge.centres.count());
        let (columns, drift) = (space.table.columns(), &self.drift.of_group[..]);
        let searched = space.projection.as_ref().map_or(columns, |projection| 2 * projection.width);
        let most_open = (count + 16) * (searched + 16)
            / (SINGLE_COST * (columns + 64) * count.div_ceil(groups));
        let (mut crowded, mut open) = (Vec::new(), Vec::with_capacity(groups));
        for rows in rows.chunks(search.block_rows) {
            search.block.stage(&space.table, rows, &space.frame);
            for (position, &row) in rows.iter().enumerate() {
                let (local, staged, norm) = (
                    row as usize - self.first,
                    search.block.row(position),
                    search.block.norms[position],
                );
                let (own, lowers) =
                    (self.labels[local] as usize, &mut self.lowers[local * groups..][..groups]);
                let start = judge.measure(simd, wide, staged, norm, own);
                let limit = Lanes::splat(simd, start.high.sqrt());
                open.clear();
                for (index, (lowers, drift)) in lowers.chunks(32).zip(drift.chunks(32)).enumerate()
                {
                    let mut bits = 0;
                    for (at, (lowers, drift)) in
                        lowers.chunks_exact(lanes).zip(drift.chunks_exact(lanes)).enumerate()
                    {
                        bits |= (Lanes::load(simd, lowers) - Lanes::load(simd, drift))
                            .at_most(limit)
                            << (at * lanes);
                    }
                    open.extend(set_bits(bits).map(|bit| 32 * index + bit));
                }
                if open.len() > most_open || !(norm < Rounding::LARGEST_NORM) {
                    crowded.push(row);
                    continue;
                }
                let (mut champion, mut champion_group) = (start, None);
                for &group in &open {
                    lowers[group] = f32::INFINITY;
                    for label in (group..count).step_by(groups).filter(|&label| label != own) {
                        let loser = judge.duel(
                            row as usize,
                            &mut champion,
                            judge.measure(simd, wide, staged, norm, label),
                        );
                        let loser_group = if loser.label == label {
                            Some(group)
                        } else {
                            champion_group.replace(group)
                        };
                        if let Some(group) = loser_group {
                            lowers[group] =
                                lowers[group].min(loser.low.max(0.0).sqrt() + drift[group]);
                        }
                    }
                }
                if champion.label != own {
                    lowers[own % groups] =
                        lowers[own % groups].min(start.low.max(0.0).sqrt() + drift[own % groups]);
                }
                let lower = self.least_lower(simd, local);
                self.record(
                    local,
                    Nearest { label: champion.label as u32, upper: champion.high.sqrt(), lower },
                );
            }
        }
        crowded
    }
}
