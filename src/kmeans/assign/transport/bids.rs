//! Each row takes the cluster that is cheapest at the opening prices.

use std::cell::Cell;

use super::market::Market;
use crate::Result;
use crate::data::{Row, each_row};
use crate::kmeans::sums::UNLABELLED;
use crate::runtime::Aligned;
use crate::search::Worker;
use crate::simd::{Isa, MOST_LANES, for_each_wanted, least};

/// Labels consecutive rows from `first` on; a row keeps its label in a tie. Each margin is at most
/// what that row would pay more in any other cluster.
pub fn bid(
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
    if *label == UNLABELLED {
        let lowest = least(simd, offers);
        *label = offers.iter().position(|&offer| offer == lowest).unwrap_or(0) as u32;
    }
    let (own, prices) = (*label as usize, &*market.prices);
    let mut paid = weight * market.centres.distance(row, own) + prices[own];
    offers[own] = f64::INFINITY;
    let next = least(simd, offers);
    if !(next < paid) {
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
            if offer < paid {
                (*label, paid, offer) = (other as u32, offer, paid);
            }
            next = next.min(offer);
        },
    );
    (paid, next.min(least(simd, offers)))
}
