//! One assignment: bids at the last step's prices, then paths until the sizes are allowed.

use super::bids::bid;
use super::market::{Market, weight_unit};
use super::movers::{Cluster, Extent, Ledger};
use super::paths::Flow;
use crate::kmeans::assign::assigner::{Assigner, relabel};
use crate::kmeans::options::Sizes;
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Move;
use crate::runtime::buffer;
use crate::search::{Centres, Plan, Search};
use crate::{Context, Result};

/// What each cluster charges a row. They suit a problem and its samples alike.
#[derive(Clone)]
pub struct Prices {
    /// The sink's is the last, and is zero between assignments.
    pub values: Vec<f64>,
    unit: f64,
}

impl Prices {
    pub fn zeros(problem: &Problem, clusters: usize) -> Self {
        Self { values: vec![0.0; clusters + 1], unit: weight_unit(problem) }
    }

    /// The quota that a cluster's price allows, as near its size as can be.
    fn quota(&self, label: usize, size: usize, sizes: Sizes) -> usize {
        match self.values[label] {
            0.0 => size.clamp(sizes.least, sizes.most),
            price if price > 0.0 => sizes.most,
            _ => sizes.least,
        }
    }

    /// Brings the sink's price back to zero, and the others to the side of it that their quotas need.
    fn close(&mut self, quotas: &[usize], sizes: Sizes) {
        let base = self.values[if sizes.least == sizes.most { 0 } else { quotas.len() }];
        for (price, &quota) in self.values.iter_mut().zip(quotas) {
            *price -= base;
            *price = if quota < sizes.most { price.min(0.0) } else { *price };
            *price = if quota > sizes.least { price.max(0.0) } else { *price };
        }
        self.values[quotas.len()] = 0.0;
    }
}

pub struct Transport<'a> {
    /// For [`Goal::Every`](crate::search::Goal::Every).
    pub plan: Plan,
    pub sizes: Sizes,
    pub prices: &'a mut Prices,
}

impl Assigner for Transport<'_> {
    fn assign(
        &mut self,
        context: &Context,
        problem: &Problem,
        centres: &Centres,
        labels: &mut [u32],
    ) -> Result<Vec<Vec<Move>>> {
        let (rows, clusters, sizes) = (labels.len(), centres.count(), self.sizes);
        let search = Search::planned(context, problem, centres, self.plan, None)?;
        let market = Market { problem, centres, unit: self.prices.unit };
        let (mut new, mut margins) =
            (buffer::collect(labels.iter().copied())?, buffer::zeros(rows)?);
        let size = search.piece_rows(context, rows);
        let pieces = (0..).step_by(size).zip(new.chunks_mut(size).zip(margins.chunks_mut(size)));
        search.map(context, pieces, |worker, (first, outputs)| {
            bid(context, (market, &self.prices.values), worker, first, outputs)
        })?;

        let mut counts = buffer::zeros(clusters)?;
        new.iter().for_each(|&label| counts[label as usize] += 1);
        let quota = |label: usize| self.prices.quota(label, counts[label], sizes);
        let quotas = buffer::collect((0..clusters).map(quota))?;
        let mut excess =
            buffer::collect((0..clusters).map(|at| counts[at] as isize - quotas[at] as isize))?;
        excess.push(-excess.iter().sum::<isize>());
        let paths = excess.iter().map(|&excess| excess.max(0) as usize).sum::<usize>();
        if paths > 0 {
            let mut clusters = unlisted(context, &new, &counts, &self.prices.values, paths)?;
            let ledger =
                Ledger { market, prices: &self.prices.values, labels: &new, margins: &margins };
            search.map(context, &mut clusters, |worker, cluster| {
                cluster.list(context, ledger, worker)
            })?;
            let (labels, margins, prices) =
                (&mut new[..], &mut margins[..], &mut self.prices.values[..]);
            let mut flow =
                Flow { market, sizes, labels, margins, clusters, quotas, prices, excess };
            flow.balance(context, &mut search.worker()?)?;
            let quotas = flow.quotas;
            self.prices.close(&quotas, sizes);
        }
        Ok(vec![relabel(0, labels, &new)])
    }
}

/// The clusters, with nothing listed yet, and with list sizes that should suffice for so many
/// paths.
fn unlisted(
    context: &Context,
    labels: &[u32],
    counts: &[usize],
    prices: &[f64],
    paths: usize,
) -> Result<Vec<Cluster>> {
    let mut members =
        counts.iter().map(|&count| buffer::with_capacity(count)).collect::<Result<Vec<_>>>()?;
    labels.iter().zip(0..).for_each(|(&label, row)| members[label as usize].push(row));
    let least = context.tuning.least_listed;
    let cluster = |(label, members): (usize, Vec<u32>)| {
        let rows = least + members.len() / 64 + least / 2 * paths / counts.len();
        let extent = Extent { rows, edges: least, movers: rows.div_ceil(4) };
        Cluster::new(label as u32, prices[label], members, extent)
    };
    Ok(members.into_iter().enumerate().map(cluster).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Weights;
    use crate::kmeans::sums::UNLABELLED;
    use crate::search::Goal;
    use crate::testing::{hostile, tuned};
    use ndarray::{Array2, s};

    /// An assignment is the cheapest if no cycle of moves, through the sink or not, gains.
    fn best_cycle(costs: &Array2<f64>, labels: &[u32], sizes: Sizes) -> f64 {
        let sink = costs.ncols();
        let mut edges = Array2::from_elem((sink + 1, sink + 1), f64::INFINITY);
        let slack = 1e-11 * costs.iter().copied().fold(0.0, f64::max);
        for ((row, to), cost) in costs.indexed_iter() {
            let from = labels[row] as usize;
            edges[(from, to)] = edges[(from, to)].min(cost - costs[(row, from)] + slack);
        }
        for label in 0..sink {
            let size = labels.iter().filter(|&&own| own as usize == label).count();
            assert!((sizes.least..=sizes.most).contains(&size));
            edges[(label, sink)] = if size < sizes.most { 0.0 } else { f64::INFINITY };
            edges[(sink, label)] = if size > sizes.least { 0.0 } else { f64::INFINITY };
        }
        for (via, from, to) in ndarray::indices((sink + 1, sink + 1, sink + 1)) {
            edges[(from, to)] = edges[(from, to)].min(edges[(from, via)] + edges[(via, to)]);
        }
        edges.diag().iter().copied().fold(0.0, f64::min)
    }

    #[test]
    fn no_cycle_of_moves_gains_on_any_route_however_short_the_lists() {
        for case in 0..48 {
            let (data, clusters) =
                (hostile(360, [2, 9, 40][case % 3], case), [4, 12, 36][case / 3 % 3]);
            let (least, most) = [(10, 10), (0, 11), (8, 360), (9, 12)][case / 8 % 4];
            let sizes =
                Sizes { least: least * 36 / clusters, most: (most * 36 / clusters).min(360) };
            let context = tuned(2, |tuning| {
                tuning.least_listed = [1, 16][case / 5 % 2];
                tuning.route = Some(Goal::Every.routes()[case / 2 % 2]);
            });
            let weights: Vec<f64> =
                (0..360).map(|row| if case % 7 < 3 { (row % 4) as f64 } else { 1.0 }).collect();
            let problem = Problem::plain(&context, data.view());
            let problem = problem.reweighted(&context, Weights::trusted(&weights));
            let (mut prices, mut labels) =
                (Prices::zeros(&problem, clusters), vec![UNLABELLED; 360]);
            for first in [0, 1, 100] {
                let points = data.slice(s![first..first + clusters, ..]);
                let centres = Centres::new(&problem, points.to_owned()).unwrap();
                let plan = Search::new(&context, &problem, &centres, Goal::Every, 2).unwrap().plan;
                Transport { plan, sizes, prices: &mut prices }
                    .assign(&context, &problem, &centres, &mut labels)
                    .unwrap();
                let costs = Array2::from_shape_fn((360, clusters), |(row, to)| {
                    weights[row]
                        * ((&data.row(row) - &points.row(to)) * problem.frame.scale()).pow2().sum()
                });
                assert_eq!(best_cycle(&costs, &labels, sizes), 0.0, "case {case}");
            }
        }
    }
}
