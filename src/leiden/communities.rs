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
    let random = &mut Random::new(options.seed);
    for iteration in 0..options.iterations {
        context.report("communities", iteration, options.iterations);
        labels = iterate(context, network, labels, price, random)?;
    }
    Ok(labels)
}

/// Moves nodes, and then the parts that they make, level by level until none merge.
fn iterate(
    context: &Context,
    network: &Network,
    mut labels: Vec<u32>,
    price: f64,
    random: &mut Random,
) -> Result<Vec<u32>> {
    let (mut coarser, mut homes) = (None, buffer::collect(0..network.nodes() as u32)?);
    loop {
        let level = coarser.as_ref().unwrap_or(network);
        move_nodes(context, level, &mut labels, price, random)?;
        let count = renumber(&mut labels)?;
        let (parts, count) =
            refine(context, level, &Groups::new(&labels, count)?, price, random.seed())?;
        if count == level.nodes() {
            return Ok(homes);
        }
        let mut inherited = buffer::zeros(count)?;
        parts.iter().zip(&labels).for_each(|(&part, &label)| inherited[part as usize] = label);
        homes.iter_mut().for_each(|home| *home = parts[*home as usize]);
        (coarser, labels) = (Some(merged(context, level, &parts, count)?), inherited);
    }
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
