//! The levels of the method, and the modularity that it maximises.

use super::merged::merged;
use super::moves::move_nodes;
use super::refine::refine;
use crate::data::Groups;
use crate::error::{check_range, ensure};
use crate::graph::Network;
use crate::runtime::{Random, buffer, spans};
use crate::{Context, Result};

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
    let price = options.resolution / network.total().max(f64::MIN_POSITIVE);
    let mut search =
        Search { context, price, random: Random::new(options.seed), stored: network.stored() };
    for iteration in 0..options.iterations {
        context.report("communities", iteration, options.iterations);
        search.improve(network, &mut labels)?;
    }
    pieces(context, network, &labels)
}

struct Search<'a> {
    context: &'a Context,
    price: f64,
    random: Random,
    stored: usize,
}

impl Search<'_> {
    /// Moves nodes, then the parts that they make, and then the nodes again.
    fn improve(&mut self, network: &Network, labels: &mut [u32]) -> Result<()> {
        use crate::tuning::knob;
        let (context, price, nodes) = (self.context, self.price, network.nodes());
        let was_alone = renumber(labels)? == nodes;
        let is_small = network.stored() as f64 * knob("SMALL", 10.0) < self.stored as f64
            || network.stored() < 20_000;
        let rounds = if is_small {
            50.0
        } else if was_alone {
            knob("DOWN", 2.0)
        } else {
            knob("AGAIN", 0.0)
        };
        move_nodes(context, network, labels, price, rounds as usize, &mut self.random)?;
        let count = renumber(labels)?;
        let (parts, count) = match was_alone && !is_small && knob("SKIP", 1.0) > 0.0 {
            true => (buffer::to_vec(labels)?, count),
            false => {
                refine(context, network, &Groups::new(labels, count)?, price, self.random.seed())?
            }
        };
        if count == nodes {
            labels.copy_from_slice(&parts);
            return Ok(());
        }
        let mut inherited = buffer::zeros(count)?;
        parts.iter().zip(&*labels).for_each(|(&part, &label)| inherited[part as usize] = label);
        let coarser = merged(context, network, &parts, count)?;
        let is_next_small = coarser.stored() as f64 * knob("SMALL", 10.0) < self.stored as f64
            || coarser.stored() < 20_000;
        let repeats = if is_next_small && !is_small {
            knob("REPEAT", 4.0)
        } else if network.stored() == self.stored {
            knob("FIRST", 1.0)
        } else {
            1.0
        };
        if knob("SHOW", 0.0) > 0.0 && !is_small {
            eprintln!("{nodes} {} -> {count} {}", network.stored(), coarser.stored());
        }
        for _ in 0..repeats as usize {
            self.improve(&coarser, &mut inherited)?;
        }
        labels.iter_mut().zip(&parts).for_each(|(label, &part)| *label = inherited[part as usize]);
        move_nodes(context, network, labels, price, knob("UP", 20.0) as usize, &mut self.random)
    }
}

/// The connected pieces of the communities. Cutting one into its pieces never lowers modularity.
fn pieces(context: &Context, network: &Network, labels: &[u32]) -> Result<Vec<u32>> {
    let (mut waiting, mut pieces) = (buffer::to_vec(labels)?, buffer::zeros(labels.len())?);
    let (mut queue, mut count) = (buffer::zeros::<u32>(labels.len() + 1)?, 0);
    for first in 0..labels.len() {
        if std::mem::replace(&mut waiting[first], u32::MAX) == u32::MAX {
            continue;
        }
        let (mut at, mut length) = (0, 1);
        queue[0] = first as u32;
        while at < length {
            context.check()?;
            pieces[queue[at] as usize] = count;
            buffer::prefetch(network.edges(queue[(at + 4).min(length - 1)] as usize).0);
            for &end in network.edges(queue[at] as usize).0 {
                if waiting[end as usize] == labels[first] {
                    (waiting[end as usize], queue[length]) = (u32::MAX, end);
                    length += 1;
                }
            }
            at += 1;
        }
        count += 1;
    }
    Ok(pieces)
}

/// Numbers the labels in use from zero, and returns how many there are.
fn renumber(labels: &mut [u32]) -> Result<usize> {
    let (mut numbers, mut count) = (buffer::filled(labels.len(), u32::MAX)?, 0);
    for label in labels {
        let number = &mut numbers[*label as usize];
        if *number == u32::MAX {
            (*number, count) = (count, count + 1);
        }
        *label = *number;
    }
    Ok(count as usize)
}

/// Returns one more than the greatest label.
pub fn check_labels(network: &Network, labels: &[u32]) -> Result<usize> {
    let count = labels.iter().max().map_or(0, |&most| most as usize + 1);
    let fit = labels.len() == network.nodes() && count <= labels.len();
    ensure!(fit, "each node needs a label below the number of nodes");
    Ok(count)
}

/// It is zero for a graph without edges.
pub fn modularity(
    context: &Context,
    network: &Network,
    labels: &[u32],
    resolution: f64,
) -> Result<f64> {
    let (mut totals, total) =
        (buffer::zeros::<f64>(check_labels(network, labels)?)?, network.total());
    labels
        .iter()
        .zip(&network.strengths)
        .for_each(|(&at, strength)| totals[at as usize] += strength);
    let cuts = context.map(spans(network.nodes(), 4096), |span| {
        let leaving = |node: usize| {
            let (ends, weights) = network.edges(node);
            let cut = |(&end, &weight): (&u32, &f32)| {
                weight * f32::from(labels[end as usize] != labels[node])
            };
            ends.iter().zip(weights).map(cut).map(f64::from).sum::<f64>()
        };
        Ok(span.map(leaving).sum::<f64>())
    })?;
    let expected: f64 = totals.iter().map(|own| (own / total).powi(2)).sum();
    Ok(if total > 0.0 {
        1.0 - cuts.iter().sum::<f64>() / total - resolution * expected
    } else {
        0.0
    })
}
