//! The levels of the method.

use super::labels::{check_labels, pieces, renumber};
use super::merged::merged;
use super::moves::move_nodes;
use super::refine::refine;
use crate::data::Groups;
use crate::error::check_range;
use crate::graph::Network;
use crate::runtime::{Random, buffer};
use crate::{Context, Result};

/// A level is *small* if it has under this share of the graph's edges, or under so many. Passes over
/// it cost next to nothing, so the search from the first small level on is repeated.
const SMALL_SHARE: usize = 8;
const SMALL_EDGES: usize = 20_000;
const REPEATS: usize = 3;
/// Rounds of moves that gather the lone nodes of a large level. Moving whole groups on the next
/// level is a far quicker way to go on.
const GATHERING_ROUNDS: usize = 2;
const MOST_ROUNDS: usize = 30;

#[derive(Debug, Clone, Copy)]
#[cfg_attr(feature = "python", derive(pyo3::FromPyObject))]
pub struct Options {
    /// More gives more and smaller communities.
    pub resolution: f64,
    /// Runs of the method. Each starts from the last one's communities, and never ends lower.
    pub iterations: usize,
    pub seed: u64,
}

/// Each node's community, numbered from zero. Without a `start`, every node starts alone.
pub fn communities(
    context: &Context,
    network: &Network,
    start: Option<&[u32]>,
    options: Options,
) -> Result<Vec<u32>> {
    check_range("resolution", options.resolution, 0.0..=f64::MAX)?;
    let mut labels = match start {
        Some(start) => check_labels(network, start).and_then(|_| buffer::to_vec(start))?,
        None => buffer::collect(0..network.nodes() as u32)?,
    };
    let mut search = Search {
        context,
        price: options.resolution / network.total().max(f64::MIN_POSITIVE),
        random: Random::new(options.seed),
        small: (network.stored() / SMALL_SHARE).max(SMALL_EDGES),
    };
    for iteration in 0..options.iterations {
        context.report("communities", iteration, options.iterations);
        search.improve(network, &mut labels)?;
    }
    pieces(context, network, &labels)
}

struct Search<'a> {
    context: &'a Context,
    /// The resolution over the graph's total strength.
    price: f64,
    random: Random,
    /// A level with fewer stored edges is small.
    small: usize,
}

impl Search<'_> {
    /// Cuts the communities into parts, moves those on a coarser level, and then moves the nodes.
    fn improve(&mut self, network: &Network, labels: &mut [u32]) -> Result<()> {
        let (parts, count) = self.parts(network, labels)?;
        // No two nodes gain by being together.
        if count == network.nodes() {
            labels.copy_from_slice(&parts);
            return Ok(());
        }
        let mut inherited = buffer::zeros(count)?;
        parts.iter().zip(&*labels).for_each(|(&part, &label)| inherited[part as usize] = label);
        let coarser = merged(self.context, network, &parts, count)?;
        let is_first_small = (coarser.stored() + 1..=network.stored()).contains(&self.small);
        for _ in 0..if is_first_small { REPEATS } else { 1 } {
            self.improve(&coarser, &mut inherited)?;
        }
        labels.iter_mut().zip(&parts).for_each(|(label, &part)| *label = inherited[part as usize]);
        self.move_nodes(network, labels, MOST_ROUNDS)
    }

    /// The nodes of the next level, each inside one community, and how many they are.
    fn parts(&mut self, network: &Network, labels: &mut [u32]) -> Result<(Vec<u32>, usize)> {
        if network.stored() < self.small {
            self.move_nodes(network, labels, MOST_ROUNDS)?;
        } else if renumber(labels)? == network.nodes() {
            self.move_nodes(network, labels, GATHERING_ROUNDS)?;
            let count = renumber(labels)?;
            return Ok((buffer::to_vec(labels)?, count));
        }
        let count = renumber(labels)?;
        refine(self.context, network, &Groups::new(labels, count)?, self.price, self.random.seed())
    }

    fn move_nodes(&mut self, network: &Network, labels: &mut [u32], rounds: usize) -> Result<()> {
        move_nodes(self.context, network, labels, self.price, rounds, &mut self.random)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::fuzzy_union;
    use crate::leiden::modularity;
    use ndarray::Array2;

    #[test]
    fn planted_groups_are_found_on_any_number_of_threads() {
        // Large enough for batches of offers. Eight of a node's ten edges stay in its group.
        let (nodes, groups, random) = (14_000, 20, &mut Random::new(0));
        let ends = Array2::from_shape_fn((nodes, 10), |(node, edge)| {
            let group = if edge < 8 { node % groups } else { random.below(groups) };
            (random.below(nodes / groups) * groups + group) as u32
        });
        let (one, three) = (&Context::serial(), &Context::new(Some(3)).unwrap());
        let network =
            &fuzzy_union(three, ends.view(), Array2::ones(ends.dim()).view(), 1.0).unwrap();
        let options = Options { resolution: 1.0, iterations: 2, seed: 1 };
        let labels = communities(one, network, None, options).unwrap();
        assert_eq!(labels, communities(three, network, None, options).unwrap());
        assert!((0..nodes).all(|node| labels[node] as usize == node % groups));
        let (coarse, own) = (merged(one, network, &labels, groups).unwrap(), Vec::from_iter(0..20));
        for found in [modularity(one, network, &labels, 1.0), modularity(one, &coarse, &own, 1.0)] {
            assert!((found.unwrap() - (0.8 + 0.2 / 20.0 - 1.0 / 20.0)).abs() < 0.005);
        }
    }
}
