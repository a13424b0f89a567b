//! Successive shortest paths, from clusters with too many rows to those with too few.
//!
//! A cluster sends its quota, a size within the limits, to a sink, which is the last node. A quota
//! is at the upper limit if its cluster's price is above the sink's, and at the lower if below.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::market::Market;
use super::movers::Cluster;
use crate::kmeans::options::Sizes;
use crate::runtime::buffer;
use crate::search::Worker;
use crate::{Error, Result};

/// What Dijkstra's search meets. At equal distances the earlier kind comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    Shortage,
    Node,
    /// An edge has run out of listed movers, so its cluster must list more of them.
    Shallow,
    /// The search has reached a cluster's floor, so the cluster must list more rows and edges.
    Narrow,
}

/// The best way to a node so far. `row` moves, unless the step is to or from the sink.
#[derive(Clone, Copy)]
struct Way {
    distance: f64,
    from: usize,
    row: u32,
    settled: bool,
}

const UNREACHED: Way = Way { distance: f64::INFINITY, from: 0, row: 0, settled: false };

pub struct Flow<'a> {
    pub market: Market<'a>,
    pub sizes: Sizes,
    pub labels: &'a mut [u32],
    pub margins: &'a mut [f32],
    pub clusters: Vec<Cluster>,
    pub quotas: Vec<usize>,
    /// Each node's rows beyond its quota.
    pub excess: Vec<isize>,
}

struct Dijkstra {
    ways: Vec<Way>,
    reached: Vec<usize>,
    /// Distances are never negative, so they sort as their bits do.
    queue: BinaryHeap<Reverse<(u64, Event, usize)>>,
    /// No search goes farther than the nearest shortage seen.
    horizon: f64,
}

impl Dijkstra {
    fn relax(&mut self, to: usize, way: Way, is_short: bool) {
        let old = self.ways[to];
        if way.distance < old.distance && way.distance < self.horizon && !old.settled {
            if old.distance == f64::INFINITY {
                self.reached.push(to);
            }
            self.ways[to] = way;
            self.expect(way.distance, if is_short { Event::Shortage } else { Event::Node }, to);
            self.horizon = if is_short { way.distance } else { self.horizon };
        }
    }

    fn expect(&mut self, distance: f64, event: Event, node: usize) {
        if distance < self.horizon {
            self.queue.push(Reverse((distance.to_bits(), event, node)));
        }
    }

    fn restart(&mut self, source: usize) {
        self.reached.drain(..).for_each(|node| self.ways[node] = UNREACHED);
        self.queue.clear();
        self.horizon = f64::INFINITY;
        self.relax(source, Way { distance: 0.0, from: source, ..UNREACHED }, false);
    }
}

impl Flow<'_> {
    /// Moves rows until every cluster holds its quota.
    pub fn balance(&mut self, worker: &mut Worker) -> Result<()> {
        let (nodes, queue) = (self.excess.len(), BinaryHeap::new());
        let (ways, reached) = (buffer::filled(nodes, UNREACHED)?, buffer::with_capacity(nodes)?);
        let mut search = Dijkstra { ways, reached, queue, horizon: f64::INFINITY };
        // Taken in turns, each source finds a shortage near it.
        let mut sources = buffer::collect((0..nodes).filter(|&node| self.excess[node] > 0))?;
        while !sources.is_empty() {
            for &source in &sources {
                self.market.problem.context.check()?;
                let target = self.nearest_shortage(worker, &mut search, source)?;
                let length = search.ways[target].distance;
                for &node in search.reached.iter().filter(|&&node| search.ways[node].settled) {
                    self.market.prices[node] += (length - search.ways[node].distance).max(0.0);
                }
                self.augment(worker, &search.ways, source, target)?;
            }
            sources.retain(|&node| self.excess[node] > 0);
        }
        Ok(())
    }

    fn nearest_shortage(
        &mut self,
        worker: &mut Worker,
        search: &mut Dijkstra,
        source: usize,
    ) -> Result<usize> {
        search.restart(source);
        while let Some(Reverse((_, event, node))) = search.queue.pop() {
            match event {
                Event::Shortage => return Ok(node),
                Event::Node if search.ways[node].settled => continue,
                Event::Node => search.ways[node].settled = true,
                Event::Shallow | Event::Narrow => {
                    let listed = &mut self.clusters[node].listed;
                    if event == Event::Shallow {
                        listed.movers = (2 * listed.movers).min(self.labels.len());
                    } else {
                        listed.rows = (2 * listed.rows).min(self.labels.len());
                        listed.edges = (2 * listed.edges).min(self.quotas.len());
                    }
                    self.clusters[node].list(&self.market, self.labels, self.margins, worker)?;
                }
            }
            self.leave(search, node);
        }
        // The limits can be met, so there is no path only if costs are infinite.
        Err(Error::Overflow("the distances"))
    }

    /// Relaxes the edges out of a settled node.
    fn leave(&mut self, search: &mut Dijkstra, from: usize) {
        let (sink, start, prices) =
            (self.quotas.len(), search.ways[from].distance, &*self.market.prices);
        // Only rounding makes a reduced cost negative.
        let after = |cost: f64| start + (cost - prices[from]).max(0.0);
        let relax = |search: &mut Dijkstra, to: usize, rise: f64, row: u32| {
            let way = Way { distance: after(rise + prices[to]), from, row, settled: false };
            search.relax(to, way, self.excess[to] < 0);
        };
        if from == sink {
            let can_shrink = (0..sink).filter(|&to| self.quotas[to] > self.sizes.least);
            return can_shrink.for_each(|to| relax(search, to, 0.0, 0));
        }
        if self.quotas[from] < self.sizes.most {
            relax(search, sink, 0.0, 0);
        }
        let (cluster, mut shallow) = (&mut self.clusters[from], f64::INFINITY);
        for edge in &mut cluster.edges {
            let to = edge.to as usize;
            if !search.ways[to].settled {
                match edge.cheapest(from as u32, self.labels) {
                    Some(mover) => relax(search, to, mover.rise, mover.row),
                    None => shallow = shallow.min(edge.beyond + prices[to]),
                }
            }
        }
        match shallow < cluster.floor {
            true => search.expect(after(shallow), Event::Shallow, from),
            false => search.expect(after(cluster.floor), Event::Narrow, from),
        }
    }

    /// Sends one row along the path.
    fn augment(
        &mut self,
        worker: &mut Worker,
        ways: &[Way],
        source: usize,
        target: usize,
    ) -> Result<()> {
        let (sink, mut to) = (self.quotas.len(), target);
        self.excess[source] -= 1;
        self.excess[target] += 1;
        while to != source {
            let Way { from, row, .. } = ways[to];
            if to == sink {
                self.quotas[from] += 1;
            } else if from == sink {
                self.quotas[to] -= 1;
            } else {
                (self.labels[row as usize], self.margins[row as usize]) = (to as u32, 0.0);
                self.clusters[to].admit(&self.market, worker, row)?;
            }
            to = from;
        }
        Ok(())
    }
}
