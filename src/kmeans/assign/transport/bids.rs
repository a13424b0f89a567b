//! Each row takes the cluster that is cheapest at the opening prices.

use std::cell::Cell;

use super::market::Market;
use crate::Result;
use crate::data::{Groups, Row, each_row};
use crate::kmeans::options::Sizes;
use crate::kmeans::sums::UNLABELLED;
use crate::runtime::{Aligned, buffer};
use crate::search::{Search, Worker};
use crate::simd::{Isa, MOST_LANES, count_at_most, for_each_wanted, least};

/// Offers within this share of each other tie. Prices that should be equal differ by rounding.
const TIE: f64 = 1e-13;
/// A cluster is *swamped* if this many times its limit choose it, as copies of one row do together.
const SWAMPED: usize = 4;
const MOST_ROUNDS: usize = 6;
/// The rows of a swamped cluster from which its price is set.
const SAMPLE_ROWS: usize = 32;

pub struct Bids {
    pub labels: Vec<u32>,
    /// Each is at most what that row would pay more in any other cluster.
    pub margins: Vec<f32>,
    pub counts: Vec<usize>,
}

/// Bids from the `old` labels. A swamped cluster raises its price and the rows bid again, which is
/// far quicker than sending them away by one path each.
pub fn bids(market: &mut Market, search: &Search, old: &[u32], sizes: Sizes) -> Result<Bids> {
    let (size, mut round) = (search.piece_rows(old.len()), 0);
    loop {
        let (mut labels, mut margins) = (buffer::to_vec(old)?, buffer::zeros(old.len())?);
        let pieces = (0..).step_by(size).zip(labels.chunks_mut(size).zip(margins.chunks_mut(size)));
        search.map(pieces, |worker, (first, (labels, margins))| {
            bid(market, worker, first, labels, margins)
        })?;
        let mut counts = buffer::zeros::<usize>(market.centres.count())?;
        labels.iter().for_each(|&label| counts[label as usize] += 1);
        round += 1;
        let is_swamped = |&label: &usize| counts[label] > SWAMPED * sizes.most + SAMPLE_ROWS;
        let swamped = Vec::from_iter((0..counts.len()).filter(is_swamped));
        if round == MOST_ROUNDS || swamped.is_empty() {
            return Ok(Bids { labels, margins, counts });
        }
        let members = Groups::new(&labels, counts.len())?;
        for label in swamped {
            market.problem.context.check()?;
            market.prices[label] += usual_margin(market, label, members.of(label));
        }
    }
}

/// The median of what a cluster's rows would pay more in their next cheapest.
fn usual_margin(market: &Market, own: usize, members: &[u32]) -> f64 {
    let rows = Vec::from_iter(members.iter().copied().step_by(members.len() / SAMPLE_ROWS));
    let mut margins = Vec::new();
    market.problem.table.visit(&rows[..], |at, row| {
        let pays = |to: usize| {
            market.weight(rows[at]) * market.centres.distance(row, to) + market.prices[to]
        };
        let others = (0..market.centres.count()).filter(|&to| to != own);
        margins.push(others.map(pays).fold(f64::INFINITY, f64::min) - pays(own));
    });
    let median = *margins.select_nth_unstable_by(rows.len() / 2, f64::total_cmp).1;
    if median.is_finite() { median.max(0.0) } else { 0.0 }
}

/// Labels consecutive rows from `first` on. A row keeps its label in a tie.
fn bid(
    market: &Market,
    worker: &mut Worker,
    first: usize,
    labels: &mut [u32],
    margins: &mut [f32],
) -> Result<()> {
    let (context, table, prices) = (market.problem.context, &market.problem.table, &*market.prices);
    let (clusters, size) = (market.centres.count(), worker.block_rows());
    let mut offers = Aligned::zeros(clusters.next_multiple_of(MOST_LANES))?;
    offers.fill(f64::INFINITY);
    let blocks = labels.chunks_mut(size).zip(margins.chunks_mut(size));
    for (top, (labels, margins)) in (first as u32..).step_by(size).zip(blocks) {
        context.check()?;
        let rows: Vec<u32> = (top..top + labels.len() as u32).collect();
        let (lows, mut finite) = (worker.lows(&rows)?, true);
        each_row!(table, &rows[..], |simd, at, row| {
            let (weight, lows) = (market.weight(rows[at]), &lows[at * clusters..][..clusters]);
            for ((offer, &low), price) in offers.iter_mut().zip(lows).zip(prices) {
                *offer = weight * f64::from(low) + price;
            }
            if labels[at] == UNLABELLED {
                labels[at] = any_cheapest(simd, &offers, rows[at]);
            }
            let (paid, next) = choose(simd, market, row, weight, &mut offers, &mut labels[at]);
            margins[at] = ((next - paid) as f32).next_down().max(0.0);
            finite &= paid.is_finite();
        });
        if !finite {
            return Err(table.offending_row(context, "the distances"));
        }
    }
    Ok(())
}

/// One of the least offers. The row's number picks among ties, so that copies spread out.
#[inline(always)]
fn any_cheapest<S: Isa>(simd: S, offers: &[f64], row: u32) -> u32 {
    let lowest = least(simd, offers);
    let limit = (lowest + TIE * lowest.abs()).min(f64::MAX);
    let turn = row as usize % count_at_most(simd, offers, limit).max(1);
    (0..offers.len()).filter(|&at| offers[at] <= limit).nth(turn).unwrap_or(0) as u32
}

/// Returns what the row pays, and a lower bound on the next offer. `offers` are lower bounds too.
#[inline(always)]
fn choose<S: Isa>(
    simd: S,
    market: &Market,
    row: Row,
    weight: f64,
    offers: &mut [f64],
    label: &mut u32,
) -> (f64, f64) {
    let (own, prices) = (*label as usize, &*market.prices);
    let mut paid = weight * market.centres.distance(row, own) + prices[own];
    offers[own] = f64::INFINITY;
    let next = least(simd, offers);
    let slack = TIE * (paid - prices[own] + prices[own].abs());
    if !(next < paid - slack) {
        return (paid, next);
    }
    let (limit, mut next) = (paid, f64::INFINITY);
    let open = Cell::from_mut(&mut *offers).as_slice_of_cells();
    for_each_wanted(
        market.centres.count(),
        #[inline(always)]
        |other| open[other].get() < limit,
        #[inline(always)]
        |other| {
            let mut offer = open[other].replace(f64::INFINITY);
            if offer < paid {
                offer = weight * market.centres.distance(row, other) + prices[other];
            }
            if offer < paid.min(limit - slack) {
                (*label, paid, offer) = (other as u32, offer, paid);
            }
            next = next.min(offer);
        },
    );
    (paid, next.min(least(simd, offers)))
}
