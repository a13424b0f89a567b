//! Cuts each community into connected parts. Every node starts alone, and one that is still alone
//! joins the part beside it, in its community, where modularity gains most.

use std::ops::Range;

use super::tally::Tally;
use crate::data::Groups;
use crate::graph::{Network, inverse};
use crate::runtime::{Random, buffer, mix, spans};
use crate::{Context, Result};

/// Small communities are gathered into pieces of work of about this many nodes.
const PIECE_NODES: usize = 512;
/// Nodes are visited in shuffled runs of this many, whose edges are adjacent in memory.
const RUN: usize = 4;

/// Returns each node's part, and the number of parts. Those of one community are consecutive.
pub fn refine(
    context: &Context,
    network: &Network,
    communities: &Groups,
    price: f64,
    seed: u64,
) -> Result<(Vec<u32>, usize)> {
    let (Groups { order, starts }, nodes) = (communities, network.nodes());
    // Within a community, a node is known by its place in the order.
    let places = inverse(order, nodes)?;
    let mut parts = buffer::collect(0..nodes as u32)?;
    let (mut pieces, mut rest, mut first) = (Vec::new(), &mut parts[..], 0);
    for last in 1..starts.len() {
        let size = (starts[last] - starts[first]) as usize;
        if size >= PIECE_NODES || last + 1 == starts.len() {
            pieces.push((
                &starts[first..=last],
                rest.split_off_mut(..size).expect("within the nodes"),
            ));
            first = last;
        }
    }
    let refiner = Refiner { context, network, order, places: &places, price };
    context.map_with(
        pieces,
        || Ok(Tally::default()),
        |tally, (starts, parts)| {
            for ends in starts.windows(2).filter(|ends| ends[1] - ends[0] > 1) {
                let parts =
                    &mut parts[(ends[0] - starts[0]) as usize..(ends[1] - starts[0]) as usize];
                let random = &mut Random::new(mix(seed) ^ u64::from(ends[0]));
                refiner.join_within(ends[0]..ends[1], parts, tally, random)?;
            }
            Ok(())
        },
    )?;
    // A part has the place of the node that founded it, which never leaves.
    let (mut numbers, mut count) = (buffer::zeros(nodes)?, 0);
    for (place, (&part, number)) in (0..).zip(parts.iter().zip(&mut numbers)) {
        (*number, count) = (count, count + u32::from(part == place));
    }
    let number = |&place: &u32| numbers[parts[place as usize] as usize];
    Ok((buffer::collect(places.iter().map(number))?, count as usize))
}

struct Refiner<'a> {
    context: &'a Context,
    network: &'a Network,
    order: &'a [u32],
    places: &'a [u32],
    price: f64,
}

impl Refiner<'_> {
    fn join_within(
        &self,
        span: Range<u32>,
        parts: &mut [u32],
        tally: &mut Tally,
        random: &mut Random,
    ) -> Result<()> {
        let (first, size) = (span.start, parts.len());
        let members = &self.order[first as usize..span.end as usize];
        let strength = |&node: &u32| self.network.strengths[node as usize];
        let mut totals = buffer::collect(members.iter().map(strength))?;
        let mut is_alone = buffer::filled(size, true)?;
        let mut runs = buffer::collect(spans(size, RUN))?;
        random.shuffle(&mut runs);
        for (index, run) in runs.iter().enumerate() {
            self.context.check()?;
            for later in runs.get(index + 1).into_iter().cloned().flatten() {
                self.network.prefetch(members[later] as usize);
            }
            for at in run.clone() {
                if !is_alone[at] {
                    continue;
                }
                let (ends, weights) = self.network.edges(members[at] as usize);
                tally.reserve(ends.len())?;
                // An edge that leaves the community counts as one to the node's own part.
                tally.add_edges((ends, weights), |end| {
                    let other = self.places[end].wrapping_sub(first) as usize;
                    parts[if other < size { other } else { at }] - first
                });
                let (price, mut best) = (self.price * totals[at], (0.0, at));
                tally.drain(|to, weight| {
                    let gain = f64::from(weight) - price * totals[to as usize];
                    best =
                        if gain > best.0 && to as usize != at { (gain, to as usize) } else { best };
                });
                if best.1 != at {
                    (parts[at], is_alone[best.1]) = (first + best.1 as u32, false);
                    totals[best.1] += totals[at];
                }
            }
        }
        Ok(())
    }
}
