//! Evens out the lists, by moving the centres of the shortest into the longest.
//!
//! A query scans rows in proportion to the sum of the lists' squared lengths. Halving a list of `L`
//! rows takes `L² / 2` off that sum. Handing the `s` rows of another to lists of the mean length
//! `m` adds about `2 s m`.

use ndarray::Array2;

use crate::Result;
use crate::data::Groups;
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Sums;
use crate::runtime::{Random, buffer};

/// A centre moves if `L²` is this many times `s m`. At four it would only break even.
const CAUTION: f64 = 6.0;
/// The two centres of a split list start on either side of its mean, by this share of the gap
/// between two of its rows.
const STEP: f64 = 0.05;

pub fn balance(
    problem: &Problem,
    sums: &Sums,
    labels: &[u32],
    centres: &mut Array2<f64>,
    random: &mut Random,
) -> Result<()> {
    let (lengths, members) = (sums.weights()?, Groups::new(labels, centres.nrows())?);
    let mean = lengths.iter().sum::<f64>() / lengths.len() as f64;
    let mut order = buffer::collect(0..lengths.len())?;
    order.sort_by(|&a, &b| lengths[a].total_cmp(&lengths[b]));
    let mut shortest = order.iter().copied().peekable();
    for &long in order.iter().rev() {
        let is_worth = |&short: &usize| {
            let [long, short] = [long, short].map(|label| lengths[label] / mean);
            long > 1.0 && short < 1.0 && long * long > CAUTION * short
        };
        if !shortest.peek().is_some_and(is_worth) {
            break;
        }
        let rows = members.of(long);
        let pair = problem.table.read(&[0; 2].map(|_| rows[random.below(rows.len())]))?;
        // A list of copies cannot be split.
        if pair.row(0) != pair.row(1)
            && let Some(short) = shortest.next()
        {
            let step = (&pair.row(0) - &pair.row(1)) * STEP;
            let beside = &centres.row(long) + &step;
            centres.row_mut(short).assign(&beside);
            centres.row_mut(long).scaled_add(-1.0, &step);
        }
    }
    Ok(())
}
