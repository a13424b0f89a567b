//! A label for each node: checking them, numbering them, their pieces and their modularity.

use crate::error::ensure;
use crate::graph::Network;
use crate::runtime::{buffer, spans};
use crate::{Context, Result};

const PIECE_NODES: usize = 4096;
const DONE: u32 = u32::MAX;

/// Returns one more than the greatest label.
pub fn check_labels(network: &Network, labels: &[u32]) -> Result<usize> {
    let count = labels.iter().max().map_or(0, |&most| most as usize + 1);
    let fit = labels.len() == network.nodes() && count <= labels.len();
    ensure!(fit, "each node needs a label below the number of nodes");
    Ok(count)
}

/// Numbers the labels in use from zero, and returns how many there are.
pub fn renumber(labels: &mut [u32]) -> Result<usize> {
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

/// The connected pieces of the communities. Cutting one into its pieces never lowers modularity.
pub fn pieces(context: &Context, network: &Network, labels: &[u32]) -> Result<Vec<u32>> {
    let (mut waiting, mut pieces) = (buffer::to_vec(labels)?, buffer::zeros(labels.len())?);
    let (mut queue, mut count) = (buffer::with_capacity::<u32>(labels.len())?, 0);
    for first in 0..labels.len() {
        if std::mem::replace(&mut waiting[first], DONE) == DONE {
            continue;
        }
        let mut at = queue.len();
        queue.push(first as u32);
        while let Some(&node) = queue.get(at) {
            context.check()?;
            network.prefetch(queue.get(at + 4).map_or(node, |&later| later) as usize);
            for &end in network.edges(node as usize).0 {
                if waiting[end as usize] == labels[first] {
                    waiting[end as usize] = DONE;
                    queue.push(end);
                }
            }
            (pieces[node as usize], at) = (count, at + 1);
        }
        count += 1;
    }
    Ok(pieces)
}

/// Each community's strength. There is room for as many communities as nodes.
pub fn totals(network: &Network, labels: &[u32]) -> Result<Vec<f64>> {
    let mut totals = buffer::zeros(network.nodes())?;
    labels
        .iter()
        .zip(&network.strengths)
        .for_each(|(&at, strength)| totals[at as usize] += strength);
    Ok(totals)
}

/// It is zero for a graph without edges.
pub fn modularity(
    context: &Context,
    network: &Network,
    labels: &[u32],
    resolution: f64,
) -> Result<f64> {
    check_labels(network, labels)?;
    let leaving = |node: usize| {
        let (ends, weights) = network.edges(node);
        let is_cut = |end: u32| f64::from(labels[end as usize] != labels[node]);
        ends.iter().zip(weights).map(|(&end, &weight)| f64::from(weight) * is_cut(end)).sum::<f64>()
    };
    let cuts = context
        .map(spans(network.nodes(), PIECE_NODES), |span| Ok(span.map(leaving).sum::<f64>()))?;
    let (cut, total) = (cuts.iter().sum::<f64>(), network.total());
    let expected: f64 = totals(network, labels)?.iter().map(|own| (own / total).powi(2)).sum();
    Ok(if total > 0.0 { 1.0 - cut / total - resolution * expected } else { 0.0 })
}
