//! Each row takes the cluster that is cheapest at the opening prices.

use std::cell::Cell;

use super::market::Market;
use crate::Result;
use crate::data::{Groups, Row, each_row};
use crate::kmeans::options::Sizes;
use crate::kmeans::sums::UNLABELLED;
use crate::runtime::{Aligned, buffer, mix};
use crate::search::{Search, Worker};
use crate::simd::{Isa, MOST_LANES, for_each_wanted, least};

/// Offers within this share of each other tie. Prices that should be equal differ by rounding.
const TIE: f64 = 1e-13;
/// A cluster is *swamped* if this many times its limit of copies of one row choose it.
const SWAMPED: usize = 2;
/// The rows of a long cluster among which copies are looked for.
const SAMPLE_ROWS: usize = 32;

pub struct Bids {
    pub labels: Vec<u32>,
    /// Each is at most what that row would pay more in any other cluster.
    pub margins: Vec<f32>,
    pub counts: Vec<usize>,
}

/// Bids from the `old` labels. Copies of a row all choose one cluster, and would have to leave it
/// by one path each. So if they swamp one, the prices are changed to spread them, and all bid again.
pub fn bids(market: &mut Market, search: &Search, old: &[u32], sizes: Sizes) -> Result<Bids> {
    let first = bids_at(market, search, old)?;
    let is_long = |&label: &usize| first.counts[label] > SAMPLE_ROWS.max(SWAMPED * sizes.most);
    let (long, mut any) = (Vec::from_iter((0..first.counts.len()).filter(is_long)), false);
    if !long.is_empty() {
        let members = Groups::new(&first.labels, first.counts.len())?;
        for label in long {
            market.problem.context.check()?;
            let (row, copies) = commonest(market, label, members.of(label));
            if copies > SWAMPED * sizes.most {
                level_prices(market, row, copies.div_ceil(sizes.most))?;
                any = true;
            }
        }
    }
    if any { bids_at(market, search, old) } else { Ok(first) }
}

fn bids_at(market: &Market, search: &Search, old: &[u32]) -> Result<Bids> {
    let (mut labels, mut margins) = (buffer::to_vec(old)?, buffer::zeros(old.len())?);
    let size = search.piece_rows(old.len());
    let pieces = (0..).step_by(size).zip(labels.chunks_mut(size).zip(margins.chunks_mut(size)));
    search.map(pieces, |worker, (first, (labels, margins))| {
        bid(market, worker, first, labels, margins)
    })?;
    let mut counts = buffer::zeros::<usize>(market.centres.count())?;
    labels.iter().for_each(|&label| counts[label as usize] += 1);
    Ok(Bids { labels, margins, counts })
}

/// The member whose cost most others share, and how many do, unless a sample shows no such row.
fn commonest(market: &Market, label: usize, members: &[u32]) -> (u32, usize) {
    let cost = |row: u32| market.cost(row, label).to_bits();
    let sample = members.iter().step_by(members.len() / SAMPLE_ROWS);
    let mut sample = Vec::from_iter(sample.map(|&row| (cost(row), row)));
    sample.sort_unstable();
    match sample.chunk_by(|a, b| a.0 == b.0).max_by_key(|run| run.len()) {
        Some(&[(usual, row), _, ..]) => {
            (row, members.iter().filter(|&&other| cost(other) == usual).count())
        }
        _ => (0, 0),
    }
}

/// Raises prices until the row's `count` cheapest clusters tie.
fn level_prices(market: &mut Market, row: u32, count: usize) -> Result<()> {
    let costs = buffer::collect((0..market.centres.count()).map(|to| market.cost(row, to)))?;
    let mut offers =
        buffer::collect(costs.iter().zip(&*market.prices).map(|(cost, price)| cost + price))?;
    let level = *offers.select_nth_unstable_by(count - 1, f64::total_cmp).1;
    for (price, cost) in market.prices.iter_mut().zip(costs) {
        *price = price.max(level - cost);
    }
    Ok(())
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
            let (paid, next) = choose(simd, market, rows[at], row, &mut offers, &mut labels[at]);
            margins[at] = ((next - paid) as f32).next_down().max(0.0);
            finite &= paid.is_finite();
        });
        if !finite {
            return Err(table.offending_row(context, "the distances"));
        }
    }
    Ok(())
}

/// Returns what the row pays, and a lower bound on the next offer. `offers` are lower bounds too.
#[inline(always)]
fn choose<S: Isa>(
    simd: S,
    market: &Market,
    index: u32,
    row: Row,
    offers: &mut [f64],
    label: &mut u32,
) -> (f64, f64) {
    let (old, weight, prices) = (*label, market.weight(index), &*market.prices);
    if old == UNLABELLED {
        let lowest = least(simd, offers);
        *label = offers.iter().position(|&offer| offer == lowest).unwrap_or(0) as u32;
    }
    let own = *label as usize;
    let mut paid = weight * market.centres.distance(row, own) + prices[own];
    let slack = TIE * (paid - prices[own] + prices[own].abs());
    let limit = if old == UNLABELLED { paid + slack } else { paid - slack };
    offers[own] = f64::INFINITY;
    let next = least(simd, offers);
    if !(next <= limit) {
        return (paid, next);
    }
    // Each row has its own order among clusters that tie, so that copies spread out.
    let turn = |label: u32| mix(u64::from(index) << 32 | u64::from(label));
    let mut next = f64::INFINITY;
    let open = Cell::from_mut(&mut *offers).as_slice_of_cells();
    for_each_wanted(
        market.centres.count(),
        #[inline(always)]
        |other| open[other].get() <= limit,
        #[inline(always)]
        |other| {
            let mut offer = open[other].replace(f64::INFINITY);
            if offer <= paid + slack {
                offer = weight * market.centres.distance(row, other) + prices[other];
            }
            let wins_tie =
                || *label != old && offer <= paid + slack && turn(other as u32) < turn(*label);
            if offer < paid - slack || wins_tie() {
                (*label, paid, offer) = (other as u32, offer, paid);
            }
            next = next.min(offer);
        },
    );
    (paid, next.min(least(simd, offers)))
}
