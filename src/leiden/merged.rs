//! The graph whose nodes are groups of another's.

use super::labels::totals;
use super::tally::Tally;
use crate::data::Groups;
use crate::graph::Network;
use crate::{Context, Result};

/// There is one label for each node, below `count`.
pub fn merged(
    context: &Context,
    network: &Network,
    labels: &[u32],
    count: usize,
) -> Result<Network> {
    let groups = Groups::new(labels, count)?;
    let degree = |&node: &u32| network.edges(node as usize).0.len();
    let most_of = |group| groups.of(group).iter().map(degree).sum::<usize>().min(count);
    let mut merged = Network::listed(
        context,
        count,
        |span| span.map(most_of).sum(),
        |span, out| {
            let mut tally = Tally::default();
            for group in span {
                context.check()?;
                tally.reserve(most_of(group))?;
                for place in groups.starts[group] as usize..groups.starts[group + 1] as usize {
                    if let Some(&later) = groups.order.get(place + 4) {
                        network.prefetch(later as usize);
                    }
                    tally.add_edges(network.edges(groups.order[place] as usize), |end| labels[end]);
                }
                tally.drain(|to, weight| {
                    if to as usize != group {
                        out.push(to, weight);
                    }
                });
                out.end_row();
            }
            Ok(())
        },
    )?;
    merged.strengths.copy_from_slice(&totals(network, labels)?[..count]);
    Ok(merged)
}
