//! Moves single nodes to the communities where modularity gains most.
//!
//! Threads work out offers for a batch of nodes from the labels as they stand. One thread then
//! accepts them in order, and works an offer out again if a neighbour has moved since. So every
//! move gains, and the number of threads changes nothing.

use super::labels::totals;
use super::tally::Tally;
use crate::graph::Network;
use crate::runtime::{Random, buffer, spans};
use crate::{Context, Result};

/// Nodes are visited in shuffled runs of this many, whose edges are adjacent in memory.
const RUN: usize = 8;
/// A batch is one in so many of the nodes, so that few of its nodes are neighbours.
const BATCHES: usize = 48;
const MOST_BATCH: usize = 8192;
const PIECE_NODES: usize = 128;
/// A move must gain this share of the node's strength, which is more than rounding can.
const LEAST_GAIN: f64 = 1e-6;

/// A node's marks: a neighbour has moved, and has done so to a community other than the node's.
const STALE: u8 = 1;
const DUE: u8 = 2;

/// A community to move to, and how much more of the node's weight goes there than to its own.
#[derive(Clone, Copy)]
struct Offer {
    to: u32,
    lead: f32,
}

struct Mover<'a> {
    network: &'a Network,
    labels: &'a mut [u32],
    /// Each community's strength.
    totals: Vec<f64>,
    /// The resolution over the graph's total strength.
    price: f64,
}

/// Makes up to so many `rounds` over the nodes that are due. The labels must be below the number of nodes.
pub fn move_nodes(
    context: &Context,
    network: &Network,
    labels: &mut [u32],
    price: f64,
    rounds: usize,
    random: &mut Random,
) -> Result<()> {
    let (nodes, totals) = (network.nodes(), totals(network, labels)?);
    let (mut mover, mut tally) = (Mover { network, labels, totals, price }, Tally::default());
    let (mut marks, mut due) = (buffer::filled(nodes, DUE)?, buffer::with_capacity(nodes)?);
    // In a small graph every offer counts as stale, and so is worked out in its turn.
    let in_batches = nodes >= 2 * BATCHES * PIECE_NODES;
    let mut runs = buffer::collect(spans(nodes, if in_batches { RUN } else { 1 }))?;
    random.shuffle(&mut runs);
    let mut offers = buffer::filled((nodes / BATCHES).clamp(2 * PIECE_NODES, MOST_BATCH), None)?;
    for _ in 0..rounds {
        due.clear();
        due.extend(runs.iter().cloned().flatten().filter(|&node| marks[node] & DUE != 0));
        if due.is_empty() {
            break;
        }
        for batch in due.chunks(offers.len()) {
            context.check()?;
            batch.iter().for_each(|&node| marks[node] = if in_batches { 0 } else { STALE });
            let pieces = batch.chunks(PIECE_NODES).zip(offers.chunks_mut(PIECE_NODES));
            if in_batches {
                context.map_with(
                    pieces,
                    || Ok(Tally::default()),
                    |tally, (nodes, offers)| mover.offer_each(tally, nodes, offers),
                )?;
            }
            for (&node, &offer) in batch.iter().zip(&offers) {
                let is_stale = std::mem::take(&mut marks[node]) != 0;
                let offer = match is_stale || offer.is_some_and(|offer| !mover.gains(node, offer)) {
                    true => mover.offer(&mut tally, node)?,
                    false => offer,
                };
                if let Some(Offer { to, .. }) = offer {
                    mover.accept(node, to, &mut marks);
                }
            }
        }
    }
    Ok(())
}

impl Mover<'_> {
    fn offer_each(
        &self,
        tally: &mut Tally,
        nodes: &[usize],
        out: &mut [Option<Offer>],
    ) -> Result<()> {
        for (at, (&node, out)) in nodes.iter().zip(out).enumerate() {
            if let Some(&later) = nodes.get(at + 4) {
                self.network.prefetch(later);
            }
            *out = self.offer(tally, node)?;
        }
        Ok(())
    }

    /// The best move of a node, if any gains.
    #[inline(always)]
    fn offer(&self, tally: &mut Tally, node: usize) -> Result<Option<Offer>> {
        let ((ends, weights), own) = (self.network.edges(node), self.labels[node]);
        let (mut inside, mut all, strength) = (0.0, 0.0, self.network.strengths[node]);
        for (&end, &weight) in ends.iter().zip(weights) {
            inside += weight * f32::from(self.labels[end as usize] == own);
            all += weight;
        }
        let (price, rest) = (self.price * strength, self.totals[own as usize] - strength);
        let mut bar = f64::from(inside) - price * rest + LEAST_GAIN * strength;
        // Most nodes have too little weight outside their community for any move to gain.
        if f64::from(all - inside) <= bar {
            return Ok(None);
        }
        tally.reserve(ends.len())?;
        tally.add_edges((ends, weights), |end| self.labels[end]);
        let mut best = (own, 0.0);
        tally.drain(|to, weight| {
            let worth = f64::from(weight) - price * self.totals[to as usize];
            (bar, best) = if worth > bar { (worth, (to, weight)) } else { (bar, best) };
        });
        Ok((best.0 != own).then_some(Offer { to: best.0, lead: best.1 - inside }))
    }

    fn gains(&self, node: usize, Offer { to, lead }: Offer) -> bool {
        let strength = self.network.strengths[node];
        let rest = self.totals[self.labels[node] as usize] - strength;
        f64::from(lead) > strength * (self.price * (self.totals[to as usize] - rest) + LEAST_GAIN)
    }

    fn accept(&mut self, node: usize, to: u32, marks: &mut [u8]) {
        let from = std::mem::replace(&mut self.labels[node], to);
        self.totals[from as usize] -= self.network.strengths[node];
        self.totals[to as usize] += self.network.strengths[node];
        for &end in self.network.edges(node).0 {
            marks[end as usize] |= STALE | (DUE * u8::from(self.labels[end as usize] != to));
        }
    }
}
