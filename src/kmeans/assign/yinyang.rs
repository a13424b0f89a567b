//! Yinyang (Ding et al. 2015) on the tile: a lower bound for each row and group of near centres.
//!
//! A group is one panel or a few, so the rows that must search it are scored in whole tiles. A
//! block whose bounds rule out too little is scored against every panel, which costs hardly more
//! than brute force and renews all its bounds.

use super::assigner::{Assigner, relabel};
use super::brute::Brute;
use super::drift::Drift;
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Move;
use crate::runtime::{Aligned, buffer};
use crate::search::{Block, Centres, Layout, Panels, Plan, Search, Tiled, by_locality};
use crate::simd::{Lanes, set_bits, with_simd};
use crate::{Context, Result};

/// Rows whose bounds are stored together, and whose flags fill one 64-bit word.
const RUN: usize = 64;
/// The number of lower bounds that may be kept, however small the input is.
const LEAST_BUDGET: usize = 8 << 20;

pub struct Yinyang {
    plan: Plan,
    /// The centres by locality. Consecutive ones make a group.
    order: Vec<u32>,
    group_size: usize,
    /// The distance to each row's centre, less that centre's drift.
    uppers: Aligned<f32>,
    /// For each run and group: a lower bound on each row's distance to the group's centres, its own
    /// centre apart, plus the group's drift.
    lowers: Aligned<f32>,
    of_centre: Drift,
    of_group: Drift,
    valid: bool,
    /// The share of all pairs that the last step scored.
    share: f64,
}

impl Yinyang {
    pub fn new(
        context: &Context,
        problem: &Problem,
        plan: Plan,
        centres: &Block<f32>,
    ) -> Result<Self> {
        let (table, clusters) = (&problem.table, centres.rows());
        let (rows, width) = (table.rows().next_multiple_of(RUN), Panels::width_for(clusters));
        // Beside the eight-bit rows, this keeps a fit within half of its input.
        let room =
            (LEAST_BUDGET / rows).max(table.columns() * table.value_bytes().min(4) / 20).max(1);
        let to_pay =
            (context.tuning.group_cost / problem.costs.scoring(plan.route, width as f64)).round();
        let group_size = width * (to_pay as usize).max(clusters.div_ceil(width).div_ceil(room));
        let groups = clusters.div_ceil(group_size);
        Ok(Self {
            plan,
            order: by_locality(context, centres, group_size)?,
            group_size,
            uppers: Aligned::zeros(rows)?,
            lowers: Aligned::zeros(rows * groups)?,
            of_centre: Drift::zeros(clusters)?,
            of_group: Drift::zeros(groups)?,
            valid: false,
            share: 1.0,
        })
    }
}

impl Assigner for Yinyang {
    fn assign(
        &mut self,
        context: &Context,
        problem: &Problem,
        centres: &Centres,
        labels: &mut [u32],
    ) -> Result<Vec<Vec<Move>>> {
        let search = Search::planned(context, problem, centres, self.plan, Some(&self.order))?;
        let Layout::Tiled(tiles) = &search.layout else {
            self.valid = false;
            return Brute(self.plan).assign(context, problem, centres, labels);
        };
        let (groups, rows) = (self.of_group.0.len(), labels.len());
        let size = search.piece_rows(context, rows).next_multiple_of(RUN);
        let block_rows = tiles.block_rows(self.share).min(size);
        let panel_cost =
            problem.costs.scoring(self.plan.route, Panels::width_for(centres.count()) as f64);
        let step = Step {
            of_centre: &self.of_centre.0,
            of_group: &self.of_group.0,
            group_size: self.group_size,
            valid: self.valid,
            most_listed: panel_cost / (panel_cost + context.tuning.listing_cost),
        };
        let bounds = self.uppers.chunks_mut(size).zip(self.lowers.chunks_mut(size * groups));
        let pieces = (0..).step_by(size).zip(labels.chunks_mut(size).zip(bounds));
        let scratch = || {
            Ok((
                Tiled::new(problem, centres, tiles, block_rows)?,
                Verdicts::new(block_rows, groups)?,
            ))
        };
        let pieces =
            context.map_with(pieces, scratch, |(tiled, verdicts), (first, (labels, bounds))| {
                let mut new = labels.to_vec();
                let bounds =
                    bounds.0.chunks_mut(block_rows).zip(bounds.1.chunks_mut(block_rows * groups));
                let blocks = (first as u32..).step_by(block_rows).zip(new.chunks_mut(block_rows));
                for ((first, labels), (uppers, lowers)) in blocks.zip(bounds) {
                    context.check()?;
                    step.assign(tiled, verdicts, &mut Rows { first, labels, uppers, lowers })?;
                }
                Ok((relabel(first, labels, &new), std::mem::take(&mut tiled.work).pairs))
            })?;
        let pairs: f64 = pieces.iter().map(|piece| piece.1).sum();
        (self.valid, self.share) = (true, pairs / (rows * centres.count()) as f64);
        Ok(pieces.into_iter().map(|piece| piece.0).collect())
    }

    fn centres_moved(&mut self, shifts: &[f64]) {
        let fastest =
            |group: &[u32]| group.iter().fold(0.0, |most, &label| shifts[label as usize].max(most));
        self.valid &= self.of_centre.add(shifts.iter().copied())
            & self.of_group.add(self.order.chunks(self.group_size).map(fastest));
    }

    fn forget(&mut self, row: usize) {
        self.uppers[row] = f32::INFINITY;
        let groups = self.of_group.0.len();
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

/// One thread's notes on a block, with a bit for each row.
struct Verdicts {
    /// For each run: the rows that must search some group.
    due: Vec<u64>,
    /// For each run and group: the rows that must search it, and those whose centre is in it.
    open: Vec<u64>,
    own: Vec<u64>,
    /// An upper bound on each row's distance to its centre.
    uppers: Aligned<f32>,
    positions: Vec<u16>,
    listed: Vec<u16>,
    rows: Vec<u32>,
}

impl Verdicts {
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

fn list(words: impl Iterator<Item = u64>, positions: &mut Vec<u16>) {
    positions.clear();
    for (run, word) in words.enumerate() {
        set_bits(word).for_each(|bit| positions.push((run * RUN + bit) as u16));
    }
}

struct Step<'a> {
    of_centre: &'a [f32],
    of_group: &'a [f32],
    group_size: usize,
    valid: bool,
    /// The greatest share of a block's pairs that is worth listing.
    most_listed: f64,
}

impl Step<'_> {
    fn assign(&self, tiled: &mut Tiled, verdicts: &mut Verdicts, rows: &mut Rows) -> Result<()> {
        let (size, groups) = (rows.labels.len(), self.of_group.len());
        let runs = size.div_ceil(RUN);
        let everyone = |due: &mut [u64]| {
            (0..runs).for_each(|run| due[run] = u64::MAX >> (RUN - RUN.min(size - run * RUN)))
        };
        everyone(&mut verdicts.due);
        if self.valid {
            for ((upper, stored), &label) in
                verdicts.uppers.iter_mut().zip(&*rows.uppers).zip(&*rows.labels)
            {
                *upper = stored + self.of_centre[label as usize];
            }
            let open = self.filter(verdicts, rows);
            if open == 0 {
                return Ok(());
            }
            if (open as f64) < self.most_listed * (size * groups) as f64 {
                self.search_open(tiled, verdicts, rows)?;
                self.record(tiled, verdicts, rows);
                return Ok(());
            }
            everyone(&mut verdicts.due);
        }
        verdicts.rows.clear();
        verdicts.rows.extend(rows.first..rows.first + size as u32);
        verdicts.positions.clear();
        verdicts.positions.extend(0..size as u16);
        tiled.search_all(&verdicts.rows)?;
        self.record(tiled, verdicts, rows);
        Ok(())
    }

    /// Marks and counts the groups that each due row's bounds cannot rule out. A row is *due* while
    /// it has such a group.
    fn filter(&self, verdicts: &mut Verdicts, rows: &Rows) -> u32 {
        let (groups, mut count) = (self.of_group.len(), 0);
        let runs = rows.lowers.chunks_exact(RUN * groups).zip(verdicts.uppers.chunks_exact(RUN));
        with_simd!(|simd| for (((lowers, uppers), open), due) in
            runs.zip(verdicts.open.chunks_exact_mut(groups)).zip(&mut verdicts.due)
        {
            let mut any = 0;
            for ((lowers, &drift), open) in lowers.chunks_exact(RUN).zip(self.of_group).zip(open) {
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
    fn search_open(&self, tiled: &mut Tiled, verdicts: &mut Verdicts, rows: &Rows) -> Result<()> {
        let (size, groups, width) =
            (rows.labels.len(), self.of_group.len(), tiled.screen.panels.width());
        let (runs, per_group, panels) =
            (size.div_ceil(RUN), self.group_size / width, tiled.screen.panels.count());
        let panels_of = |group: usize| group * per_group..panels.min((group + 1) * per_group);
        list(verdicts.due[..runs].iter().copied(), &mut verdicts.positions);
        verdicts.rows.clear();
        verdicts
            .rows
            .extend(verdicts.positions.iter().map(|&position| rows.first + u32::from(position)));
        tiled.screen.load(&verdicts.rows, &verdicts.positions, size);
        tiled.screen.clear();
        verdicts.own.fill(0);
        for position in verdicts.positions.iter().map(|&position| usize::from(position)) {
            let group = tiled.tiles.places[rows.labels[position] as usize] / self.group_size as u32;
            verdicts.own[position / RUN * groups + group as usize] |= 1 << (position % RUN);
        }
        for group in 0..groups {
            list((0..runs).map(|run| verdicts.own[run * groups + group]), &mut verdicts.listed);
            panels_of(group).for_each(|panel| tiled.screen.score(panel, &verdicts.listed));
            for position in
                verdicts.listed.iter().map(|&position| usize::from(position)).filter(|_| groups > 1)
            {
                verdicts.uppers[position] = tiled.screen.high(panels_of(group), position).sqrt();
            }
        }
        if groups > 1 {
            self.filter(verdicts, rows);
            for group in 0..groups {
                let words = (0..runs).map(|run| run * groups + group);
                list(words.map(|at| verdicts.open[at] & !verdicts.own[at]), &mut verdicts.listed);
                panels_of(group).for_each(|panel| tiled.screen.score(panel, &verdicts.listed));
            }
        }
        tiled.decide(&verdicts.rows, &verdicts.positions, size)
    }

    /// Stores the labels and bounds of the rows that were searched.
    fn record(&self, tiled: &Tiled, verdicts: &Verdicts, rows: &mut Rows) {
        let (screen, highs, groups) = (&tiled.screen, &tiled.highs[..], self.of_group.len());
        let ((least, stride), per_group) =
            (screen.least(), self.group_size / screen.panels.width());
        with_simd!(|simd| {
            for position in verdicts.positions.iter().map(|&position| usize::from(position)) {
                let label = tiled.labels[position];
                (rows.labels[position], rows.uppers[position]) =
                    (label, highs[position].sqrt() - self.of_centre[label as usize]);
            }
            let infinity = Lanes::splat(simd, f32::INFINITY);
            for (run, lowers) in rows.lowers.chunks_exact_mut(RUN * groups).enumerate() {
                let norms = &screen.norms[run * RUN..][..RUN];
                for ((lowers, least), &drift) in lowers
                    .chunks_exact_mut(RUN)
                    .zip(least.chunks(per_group * stride))
                    .zip(self.of_group)
                {
                    for top in (0..RUN).step_by(infinity.values().len()) {
                        let (mut score, mut at) = (infinity, run * RUN + top);
                        while at < least.len() {
                            (score, at) = (score.min(Lanes::load(simd, &least[at..])), at + stride);
                        }
                        let norms = Lanes::load(simd, &norms[top..]);
                        let low = screen.rounding.low(score + norms, norms);
                        let new = low.max(low.constant(0.0)).root_below() + drift;
                        let old = Lanes::load(simd, &lowers[top..]);
                        score.if_below(infinity, new, old).store(&mut lowers[top..]);
                    }
                }
            }
        });
    }
}
