//! One assignment: bids at the last step's prices, then paths until the sizes are allowed.

use super::bids::{Bids, bids};
use super::market::Market;
use super::movers::{Cluster, ListSizes};
use super::paths::Flow;
use crate::Result;
use crate::data::unit_of;
use crate::kmeans::assign::assigner::{Assigner, Moves, relabel};
use crate::kmeans::options::Sizes;
use crate::kmeans::problem::Problem;
use crate::runtime::buffer;
use crate::search::{Centres, Plan, Search};

/// What each cluster charges a row. They suit a problem and its samples alike.
pub struct Prices {
    /// The sink's is the last, and is zero between assignments.
    pub values: Vec<f64>,
    unit: f64,
}

impl Prices {
    pub fn zeros(problem: &Problem, clusters: usize) -> Result<Self> {
        let unit = unit_of(problem.total_weight() / problem.rows() as f64);
        Ok(Self { values: buffer::zeros(clusters + 1)?, unit })
    }

    pub fn copy(&self) -> Result<Self> {
        Ok(Self { values: buffer::collect(self.values.iter().copied())?, unit: self.unit })
    }

    /// Shifts the prices so that the sink's is zero, and gives each the sign that its quota needs.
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
    pub problem: &'a Problem<'a>,
    /// For [`Goal::Every`](crate::search::Goal::Every).
    pub plan: Plan,
    pub sizes: Sizes,
    pub prices: &'a mut Prices,
}

impl Assigner for Transport<'_> {
    fn assign(&mut self, centres: &Centres, labels: &mut [u32]) -> Result<Moves> {
        let (problem, count, sizes) = (self.problem, centres.count(), self.sizes);
        let search = Search::planned(problem, centres, self.plan, None)?;
        let mut market =
            Market { problem, centres, prices: &mut self.prices.values, unit: self.prices.unit };
        let Bids { labels: mut new, mut margins, counts } =
            bids(&mut market, &search, labels, sizes)?;
        // A cluster's quota is as near its size as its price allows.
        let quotas = buffer::collect((0..count).map(|label| match market.prices[label] {
            0.0 => counts[label].clamp(sizes.least, sizes.most),
            price if price > 0.0 => sizes.most,
            _ => sizes.least,
        }))?;
        let excess = (0..count).map(|label| counts[label] as isize - quotas[label] as isize);
        let excess = buffer::collect(excess.clone().chain([-excess.sum::<isize>()]))?;
        let paths = excess.iter().map(|&excess| excess.max(0) as usize).sum::<usize>();
        if paths > 0 {
            let mut clusters = unlisted(&market, &new, &counts, paths)?;
            search.map(&mut clusters, |worker, cluster| {
                cluster.list(&market, &new, &margins, worker)
            })?;
            let (labels, margins) = (&mut new[..], &mut margins[..]);
            let mut flow = Flow { market, sizes, labels, margins, clusters, quotas, excess };
            flow.balance(&mut search.worker()?)?;
            let quotas = flow.quotas;
            self.prices.close(&quotas, sizes);
        }
        Ok(vec![relabel(0, labels, &new)?])
    }
}

/// The clusters, with nothing listed yet, and with list sizes to suit this many `paths`.
fn unlisted(
    market: &Market,
    labels: &[u32],
    counts: &[usize],
    paths: usize,
) -> Result<Vec<Cluster>> {
    let least = market.problem.context.tuning.least_listed;
    let mut clusters = buffer::with_capacity(counts.len())?;
    for (label, &count) in counts.iter().enumerate() {
        let rows = least + count / 64 + least / 2 * paths / counts.len();
        let listed = ListSizes { rows, edges: least, movers: rows.div_ceil(4) };
        let members = buffer::with_capacity(count)?;
        clusters.push(Cluster::new(label as u32, market.prices[label], members, listed));
    }
    labels.iter().zip(0..).for_each(|(&label, row)| clusters[label as usize].members.push(row));
    Ok(clusters)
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
            let data = hostile(360, [2, 9, 40][case % 3], case);
            let clusters = [4, 12, 36][case / 3 % 3];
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
            let problem = problem.reweighted(Weights::trusted(&weights));
            let (mut prices, mut labels) =
                (Prices::zeros(&problem, clusters).unwrap(), vec![UNLABELLED; 360]);
            for first in [0, 1, 100] {
                let points = data.slice(s![first..first + clusters, ..]);
                let centres = Centres::new(&problem, points.to_owned()).unwrap();
                let plan = Search::new(&problem, &centres, Goal::Every, 2).unwrap().plan;
                Transport { problem: &problem, plan, sizes, prices: &mut prices }
                    .assign(&centres, &mut labels)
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
