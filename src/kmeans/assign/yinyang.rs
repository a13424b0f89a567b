//! Yinyang (Ding et al. 2015) on the tile: a lower bound for each row and group of near centres.
//!
//! A group is one panel or a few, so the rows that must search it are scored in whole tiles. A
//! block whose bounds rule out too little is scored against every panel, which costs hardly more
//! than brute force and renews all its bounds.

use super::assigner::{Assigner, Moves, relabel};
use super::brute::Brute;
use super::drift::add_drift;
use crate::Result;
use crate::kmeans::problem::Problem;
use crate::runtime::{Aligned, buffer};
use crate::search::{Block, Centres, Layout, Panels, Plan, Search, TileScorer, by_locality};
use crate::simd::{Lanes, set_bits, with_simd};

/// Rows whose bounds are stored together, and whose flags fill one 64-bit word.
const RUN: usize = 64;
/// The number of lower bounds that may be kept, however small the input is.
const LEAST_BUDGET: usize = 8 << 20;

pub struct Yinyang<'a> {
    problem: &'a Problem<'a>,
    plan: Plan,
    /// The centres by locality. Consecutive ones make a group.
    order: Vec<u32>,
    groups: Groups,
    /// An upper bound on the distance to each row's centre, less that centre's drift.
    uppers: Aligned<f32>,
    /// For each run and group: a lower bound on each row's distance to the group's centres, its own
    /// centre apart, plus the group's drift.
    lowers: Aligned<f32>,
    /// The share of all pairs that the last step scored.
    share: f64,
}

/// What every block of rows needs to know of the groups.
struct Groups {
    /// The centres in each.
    size: usize,
    /// Each centre's drift, and each group's: that of its fastest centre at every step.
    of_centre: Vec<f32>,
    of_group: Vec<f32>,
    /// Whether the stored bounds hold.
    valid: bool,
    /// The greatest share of a block's pairs that is worth listing.
    most_listed: f64,
}

impl<'a> Yinyang<'a> {
    pub fn new(problem: &'a Problem, plan: Plan, centres: &Block<f32>) -> Result<Self> {
        let (table, tuning, clusters) = (&problem.table, &problem.context.tuning, centres.rows());
        let (rows, width) = (table.rows().next_multiple_of(RUN), Panels::width_for(clusters));
        // The most groups whose bounds, with the eight-bit rows, fit in half the input's memory.
        let room =
            (LEAST_BUDGET / rows).max(table.columns() * table.value_bytes().min(4) / 20).max(1);
        let panel_cost = problem.costs.scoring(plan.route, width as f64);
        let panels = (tuning.group_cost / panel_cost).round() as usize;
        let size = width * panels.max(clusters.div_ceil(width).div_ceil(room));
        let groups = Groups {
            size,
            of_centre: buffer::zeros(clusters)?,
            of_group: buffer::zeros(clusters.div_ceil(size))?,
            valid: false,
            most_listed: panel_cost / (panel_cost + tuning.listing_cost),
        };
        let order = by_locality(problem.context, centres, size)?;
        let uppers = Aligned::zeros(rows)?;
        let lowers = Aligned::zeros(rows * groups.of_group.len())?;
        Ok(Self { problem, plan, order, groups, uppers, lowers, share: 1.0 })
    }
}

impl Assigner for Yinyang<'_> {
    fn assign(&mut self, centres: &Centres, labels: &mut [u32]) -> Result<Moves> {
        let search = Search::planned(self.problem, centres, self.plan, Some(&self.order))?;
        let Layout::Tiled(tiles) = &search.layout else {
            self.groups.valid = false;
            return Brute(self.problem, self.plan).assign(centres, labels);
        };
        let (groups, rows) = (self.groups.of_group.len(), labels.len());
        let size = search.piece_rows(rows).next_multiple_of(RUN);
        let block = tiles.block_rows(self.share).min(size);
        let bounds = self.uppers.chunks_mut(size).zip(self.lowers.chunks_mut(size * groups));
        let pieces = (0..).step_by(size).zip(labels.chunks_mut(size)).zip(bounds);
        let scorer = || TileScorer::new(search.tie_breaker, tiles, block);
        let scratch = || Ok((scorer()?, Flags::new(block, groups)?));
        let pieces = self.problem.context.map_with(pieces, scratch, |(tiled, flags), piece| {
            let ((first, labels), (uppers, lowers)) = piece;
            let mut new = buffer::collect(labels.iter().copied())?;
            let bounds = uppers.chunks_mut(block).zip(lowers.chunks_mut(block * groups));
            let blocks = (first as u32..).step_by(block).zip(new.chunks_mut(block));
            for ((first, labels), (uppers, lowers)) in blocks.zip(bounds) {
                self.problem.context.check()?;
                self.groups.assign(tiled, flags, &mut Rows { first, labels, uppers, lowers })?;
            }
            Ok((relabel(first, labels, &new)?, std::mem::take(&mut tiled.pairs)))
        })?;
        let pairs: f64 = pieces.iter().map(|piece| piece.1).sum();
        (self.groups.valid, self.share) = (true, pairs / (rows * centres.count()) as f64);
        buffer::collect(pieces.into_iter().map(|piece| piece.0))
    }

    fn centres_moved(&mut self, shifts: &[f64]) {
        let fastest =
            |group: &[u32]| group.iter().fold(0.0, |most, &label| shifts[label as usize].max(most));
        let Groups { size, of_centre, of_group, valid, .. } = &mut self.groups;
        *valid &= add_drift(of_centre, shifts.iter().copied());
        *valid &= add_drift(of_group, self.order.chunks(*size).map(fastest));
    }

    fn forget(&mut self, row: usize) {
        self.uppers[row] = f32::INFINITY;
        let groups = self.groups.of_group.len();
        let first = row / RUN * RUN * groups + row % RUN;
        (0..groups).for_each(|group| self.lowers[first + group * RUN] = 0.0);
    }
}

/// The state of one block. Its bounds are padded to whole runs.
struct Rows<'a> {
    first: u32,
    labels: &'a mut [u32],
    uppers: &'a mut [f32],
    lowers: &'a mut [f32],
}

/// One thread's buffers for a block. Each 64-bit word has a flag for each row of a run.
struct Flags {
    /// For each run: the rows that must search some group.
    due: Vec<u64>,
    /// For each run and group: the rows that must search it, and those whose centre is in it.
    open: Vec<u64>,
    own: Vec<u64>,
    /// An upper bound on each row's distance to its centre.
    uppers: Aligned<f32>,
    /// The rows being searched, by position and by number, and those listed for one group.
    positions: Vec<u16>,
    rows: Vec<u32>,
    listed: Vec<u16>,
}

impl Flags {
    fn new(capacity: usize, groups: usize) -> Result<Self> {
        let runs = capacity / RUN;
        Ok(Self {
            due: vec![0; runs],
            open: buffer::zeros(runs * groups)?,
            own: buffer::zeros(runs * groups)?,
            uppers: Aligned::zeros(capacity)?,
            positions: Vec::new(),
            listed: Vec::new(),
            rows: Vec::new(),
        })
    }
}

/// Lists the positions whose flags are set.
fn list(words: impl Iterator<Item = u64>, positions: &mut Vec<u16>) {
    positions.clear();
    for (run, word) in words.enumerate() {
        set_bits(word).for_each(|bit| positions.push((run * RUN + bit) as u16));
    }
}

impl Groups {
    fn assign(&self, tiled: &mut TileScorer, flags: &mut Flags, rows: &mut Rows) -> Result<()> {
        let (size, groups) = (rows.labels.len(), self.of_group.len());
        let runs = size.div_ceil(RUN);
        let everyone = |due: &mut [u64]| {
            (0..runs).for_each(|run| due[run] = u64::MAX >> (RUN - RUN.min(size - run * RUN)))
        };
        everyone(&mut flags.due);
        if self.valid {
            let stored = rows.uppers.iter().zip(&*rows.labels);
            for (upper, (stored, &label)) in flags.uppers.iter_mut().zip(stored) {
                *upper = stored + self.of_centre[label as usize];
            }
            let open = self.filter(flags, rows);
            if open == 0 {
                return Ok(());
            }
            if (open as f64) < self.most_listed * (size * groups) as f64 {
                self.search_open(tiled, flags, rows)?;
                self.record(tiled, flags, rows);
                return Ok(());
            }
            everyone(&mut flags.due);
        }
        flags.rows.clear();
        flags.rows.extend(rows.first..rows.first + size as u32);
        flags.positions.clear();
        flags.positions.extend(0..size as u16);
        tiled.search_all(&flags.rows)?;
        self.record(tiled, flags, rows);
        Ok(())
    }

    /// Marks and counts the groups that each due row's bounds cannot rule out. A row is *due* while
    /// it has such a group.
    fn filter(&self, flags: &mut Flags, rows: &Rows) -> u32 {
        let (groups, mut count) = (self.of_group.len(), 0);
        let runs = rows.lowers.chunks_exact(RUN * groups).zip(flags.uppers.chunks_exact(RUN));
        let words = flags.open.chunks_exact_mut(groups).zip(&mut flags.due);
        with_simd!(|simd| for ((lowers, uppers), (open, due)) in runs.zip(words) {
            let mut any = 0;
            for ((lowers, &drift), open) in lowers.chunks_exact(RUN).zip(&self.of_group).zip(open) {
                let (drift, mut shut) = (Lanes::splat(simd, drift), 0);
                for top in (0..RUN).step_by(drift.values().len()) {
                    let lower = Lanes::load(simd, &lowers[top..]) - drift;
                    shut |= u64::from(Lanes::load(simd, &uppers[top..]).at_most(lower)) << top;
                }
                *open = *due & !shut;
                (any, count) = (any | *open, count + open.count_ones());
            }
            *due = any;
        });
        count
    }

    /// Scores each row that is due against its own group, which tightens its upper bound, and then
    /// against those that are still open.
    fn search_open(&self, tiled: &mut TileScorer, flags: &mut Flags, rows: &Rows) -> Result<()> {
        let (size, groups, panels) = (rows.labels.len(), self.of_group.len(), tiled.screen.panels);
        let (runs, per_group) = (size.div_ceil(RUN), self.size / panels.width());
        let panels_of =
            |group: usize| group * per_group..panels.count().min((group + 1) * per_group);
        list(flags.due[..runs].iter().copied(), &mut flags.positions);
        flags.rows.clear();
        flags.rows.extend(flags.positions.iter().map(|&at| rows.first + u32::from(at)));
        tiled.screen.load(&flags.rows, &flags.positions, size);
        tiled.screen.clear();
        flags.own.fill(0);
        for position in flags.positions.iter().map(|&position| usize::from(position)) {
            let group = tiled.tiles.places[rows.labels[position] as usize] / self.size as u32;
            flags.own[position / RUN * groups + group as usize] |= 1 << (position % RUN);
        }
        for group in 0..groups {
            list((0..runs).map(|run| flags.own[run * groups + group]), &mut flags.listed);
            panels_of(group).for_each(|panel| tiled.screen.score(panel, &flags.listed));
            for position in flags.listed.iter().map(|&at| usize::from(at)).filter(|_| groups > 1) {
                flags.uppers[position] = tiled.screen.high(panels_of(group), position).sqrt();
            }
        }
        if groups > 1 {
            self.filter(flags, rows);
            for group in 0..groups {
                let words = (0..runs).map(|run| run * groups + group);
                list(words.map(|at| flags.open[at] & !flags.own[at]), &mut flags.listed);
                panels_of(group).for_each(|panel| tiled.screen.score(panel, &flags.listed));
            }
        }
        tiled.decide(&flags.rows, &flags.positions, size)
    }

    /// Stores the labels and bounds of the rows that were searched.
    fn record(&self, tiled: &TileScorer, flags: &Flags, rows: &mut Rows) {
        let (screen, highs, groups) = (&tiled.screen, &tiled.highs[..], self.of_group.len());
        let ((least, stride), per_group) = (screen.least(), self.size / screen.panels.width());
        with_simd!(|simd| {
            for position in flags.positions.iter().map(|&position| usize::from(position)) {
                let label = tiled.labels[position];
                rows.labels[position] = label;
                rows.uppers[position] = highs[position].sqrt() - self.of_centre[label as usize];
            }
            let infinity = Lanes::splat(simd, f32::INFINITY);
            for (run, lowers) in rows.lowers.chunks_exact_mut(RUN * groups).enumerate() {
                let norms = &screen.norms[run * RUN..][..RUN];
                let of_groups = least.chunks(per_group * stride).zip(&self.of_group);
                for (lowers, (least, &drift)) in lowers.chunks_exact_mut(RUN).zip(of_groups) {
                    for top in (0..RUN).step_by(infinity.values().len()) {
                        let (mut score, mut at) = (infinity, run * RUN + top);
                        while at < least.len() {
                            (score, at) = (score.min(Lanes::load(simd, &least[at..])), at + stride);
                        }
                        let norms = Lanes::load(simd, &norms[top..]);
                        let new = screen.rounding.lower_of_scores(score, norms) + drift;
                        let old = Lanes::load(simd, &lowers[top..]);
                        score.if_below(infinity, new, old).store(&mut lowers[top..]);
                    }
                }
            }
        });
    }
}
