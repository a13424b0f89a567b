//! The cheapest moves out of one cluster, with bounds on those that are not listed.
//!
//! Only a few rows, destinations and movers are listed, so memory follows the rows and not rows
//! times centres. Prices only rise, which keeps the bounds true. A path that reaches one has the
//! list made again, twice as long.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::market::Market;
use crate::Result;
use crate::data::{Row, each_row};
use crate::search::Worker;
use crate::simd::for_each_wanted;

/// A row, and the rise in its cost if it moves, without prices. The order is reversed, so that a
/// heap gives the cheapest first.
#[derive(Clone, Copy, PartialEq)]
pub struct Mover {
    pub rise: f64,
    pub row: u32,
}

impl Eq for Mover {}

impl Ord for Mover {
    fn cmp(&self, other: &Self) -> Ordering {
        other.rise.total_cmp(&self.rise).then(other.row.cmp(&self.row))
    }
}

impl PartialOrd for Mover {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

pub struct Edge {
    pub to: u32,
    movers: BinaryHeap<Mover>,
    /// No mover that was cut from this edge has a smaller rise.
    pub beyond: f64,
}

impl Edge {
    /// The cheapest mover that is still in cluster `from`, unless one that was cut may beat it.
    pub fn cheapest(&mut self, from: u32, labels: &[u32]) -> Option<Mover> {
        while self.movers.peek().is_some_and(|mover| labels[mover.row as usize] != from) {
            self.movers.pop();
        }
        self.movers.peek().copied().filter(|mover| mover.rise <= self.beyond)
    }

    fn push(&mut self, mover: Mover, depth: usize) {
        self.movers.push(mover);
        if self.movers.len() > 2 * depth {
            let mut movers = std::mem::take(&mut self.movers).into_vec();
            let first_cut = movers.select_nth_unstable_by(depth, |a, b| b.cmp(a)).1;
            self.beyond = self.beyond.min(first_cut.rise);
            movers.truncate(depth);
            self.movers = movers.into();
        }
    }

    fn least_rise(&self) -> f64 {
        self.movers.peek().map_or(self.beyond, |mover| mover.rise.min(self.beyond))
    }
}

/// How much of a cluster is listed.
#[derive(Clone, Copy, PartialEq)]
pub struct ListSizes {
    pub rows: usize,
    pub edges: usize,
    pub movers: usize,
}

pub struct Cluster {
    label: u32,
    opening_price: f64,
    /// Its rows, and some that have left.
    pub members: Vec<u32>,
    pub listed: ListSizes,
    first_listed: ListSizes,
    /// In the order of their destinations.
    pub edges: Vec<Edge>,
    /// A move that no edge lists or bounds has at least this rise plus price.
    pub floor: f64,
}

impl Cluster {
    pub fn new(label: u32, opening_price: f64, members: Vec<u32>, listed: ListSizes) -> Self {
        Self {
            label,
            opening_price,
            members,
            listed,
            first_listed: listed,
            edges: Vec::new(),
            floor: opening_price,
        }
    }

    /// Lists the moves of the rows with the least margins.
    pub fn list(
        &mut self,
        market: &Market,
        labels: &[u32],
        margins: &[f32],
        worker: &mut Worker,
    ) -> Result<()> {
        let mut members = std::mem::take(&mut self.members);
        members.retain(|&row| labels[row as usize] == self.label);
        (self.edges, self.floor) = (Vec::new(), f64::INFINITY);
        let needed = self.set_copies_aside(market, &mut members, margins)?;
        let count = self.listed.rows.min(needed);
        if count < needed {
            let key = |&row: &u32| (margins[row as usize].to_bits(), row);
            let next = *members[..needed].select_nth_unstable_by_key(count, key).1;
            self.floor = self.opening_price + f64::from(margins[next as usize]);
        }
        members[..count].sort_unstable();
        for rows in members[..count].chunks(worker.block_rows()) {
            market.problem.context.check()?;
            self.offer(market, worker, rows)?;
        }
        self.members = members;
        Ok(())
    }

    /// Moves to the end the copies of a row that need no listing, and returns how many rows are left.
    /// Once an edge has been offered more copies than it holds, its bound covers the others.
    fn set_copies_aside(
        &mut self,
        market: &Market,
        members: &mut [u32],
        margins: &[f32],
    ) -> Result<usize> {
        // Copies that are spread over several clusters have no margin.
        let mut tied =
            Vec::from_iter(members.iter().copied().filter(|&row| margins[row as usize] == 0.0));
        if tied.len() <= 2 * self.listed.movers + 1 {
            return Ok(members.len());
        }
        // Any of them will do for a move, so the first list holds few, and has room for their ties.
        if self.listed == self.first_listed {
            self.listed = ListSizes { movers: 1, edges: 2 * self.listed.edges, ..self.listed };
        }
        let (enough, mut spare) = (2 * self.listed.movers + 1, Vec::new());
        tied.sort_by_cached_key(|&row| market.cost(row, self.label as usize).to_bits());
        let (mut last, mut seen) = (None, 0);
        for row in tied {
            let this = Some((market.weight(row), market.problem.table.read(&[row])?));
            (seen, last) = (if this == last { seen + 1 } else { 1 }, this);
            spare.extend((seen > enough).then_some(row));
        }
        spare.sort_unstable();
        members.sort_by_cached_key(|row| spare.binary_search(row).is_ok());
        Ok(members.len() - spare.len())
    }

    /// Takes in a row, whose margin must now be zero.
    pub fn admit(&mut self, market: &Market, worker: &mut Worker, row: u32) -> Result<()> {
        self.members.push(row);
        self.offer(market, worker, &[row])
    }

    fn offer(&mut self, market: &Market, worker: &mut Worker, rows: &[u32]) -> Result<()> {
        let (prices, lows) = (&*market.prices, worker.lows(rows)?);
        let clusters = market.centres.count();
        each_row!(market.problem.table, rows, |at, row| {
            let own = market.centres.distance(row, self.label as usize);
            let weight = market.weight(rows[at]);
            let (lows, floor) = (&lows[at * clusters..][..clusters], self.floor);
            let least_rise = |to: usize| weight * (f64::from(lows[to]) - own);
            for_each_wanted(
                clusters,
                #[inline(always)]
                |to| least_rise(to) + prices[to] < floor,
                #[inline(always)]
                |to| self.consider(market, rows[at], row, own, to, least_rise(to)),
            );
        });
        Ok(())
    }

    /// Lists a row's move, unless a bound covers it. `own` is its squared distance here.
    #[inline(always)]
    fn consider(
        &mut self,
        market: &Market,
        index: u32,
        row: Row,
        own: f64,
        to: usize,
        least_rise: f64,
    ) {
        let (prices, floor) = (&*market.prices, self.floor);
        if to == self.label as usize || least_rise + prices[to] >= floor {
            return;
        }
        let place = self.edges.binary_search_by_key(&(to as u32), |edge| edge.to);
        let beyond = place.map_or(f64::INFINITY, |place| self.edges[place].beyond);
        if least_rise >= beyond {
            return;
        }
        let rise = market.weight(index) * (market.centres.distance(row, to) - own);
        if rise < beyond && rise + prices[to] < floor {
            let place = place.unwrap_or_else(|place| {
                self.edges.insert(place, Edge { to: to as u32, movers: BinaryHeap::new(), beyond });
                place
            });
            self.edges[place].push(Mover { rise, row: index }, self.listed.movers);
            if self.edges.len() > 2 * self.listed.edges {
                self.cut_edges(prices);
            }
        }
    }

    #[inline(never)]
    fn cut_edges(&mut self, prices: &[f64]) {
        let cost = |edge: &Edge| edge.least_rise() + prices[edge.to as usize];
        let by_cost = |a: &Edge, b: &Edge| cost(a).total_cmp(&cost(b)).then(a.to.cmp(&b.to));
        let first_cut = self.edges.select_nth_unstable_by(self.listed.edges, by_cost).1;
        self.floor = self.floor.min(cost(first_cut));
        self.edges.truncate(self.listed.edges);
        self.edges.sort_unstable_by_key(|edge| edge.to);
    }
}
