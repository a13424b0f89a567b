//! Makes sure that every centre is the nearest one to some row, without labelling all the rows.
//!
//! A pass sees only some of the centres, so its labels may be wrong. One row of each list is
//! therefore labelled exactly, as a *witness*, and more of a list's rows only if that one leaves.

use crate::Result;
use crate::kmeans::problem::Problem;
use crate::runtime::buffer;
use crate::search::{Centres, Goal, Search};

/// Moves the centres of empty lists onto far rows. Returns `false` if the distinct rows run out.
pub fn fill_empty(problem: &Problem, centres: &mut Centres, labels: &mut [u32]) -> Result<bool> {
    let mut is_exact = buffer::filled(problem.rows(), false)?;
    loop {
        let empty = empty_lists(problem, centres, labels, &mut is_exact)?;
        if empty.is_empty() || !relocate(problem, centres, labels, &empty)? {
            return Ok(empty.is_empty());
        }
    }
}

/// The lists that have no witness once all their rows have been tried.
fn empty_lists(
    problem: &Problem,
    centres: &Centres,
    labels: &mut [u32],
    is_exact: &mut [bool],
) -> Result<Vec<u32>> {
    let search = Search::new(problem, centres, Goal::Nearest, 1)?;
    // The row nearest its centre is the least likely to leave it.
    let (distances, mut counted) =
        (centres.distances(problem, Some(labels))?, problem.counted_rows()?);
    counted.sort_unstable_by_key(|&row| (distances[row as usize].to_bits(), row));
    let mut tries = 1usize;
    loop {
        let mut wanted = buffer::filled(centres.count(), tries)?;
        let witnesses = counted.iter().filter(|&&row| is_exact[row as usize]);
        witnesses.for_each(|&row| wanted[labels[row as usize] as usize] = 0);
        let mut rows = buffer::collect(counted.iter().copied().filter(|&row| {
            let left = &mut wanted[labels[row as usize] as usize];
            std::mem::replace(left, left.saturating_sub(1)) > 0
        }))?;
        if rows.is_empty() {
            return buffer::collect((0..wanted.len() as u32).filter(|&at| wanted[at as usize] > 0));
        }
        rows.sort_unstable();
        for (&row, label) in rows.iter().zip(search.labels(&rows[..])?) {
            (labels[row as usize], is_exact[row as usize]) = (label, true);
        }
        tries = tries.saturating_mul(2);
    }
}

/// Puts the `empty` centres on rows far from their own, and hands them the rows that they are now
/// nearest to. Returns whether there were any.
fn relocate(
    problem: &Problem,
    centres: &mut Centres,
    labels: &mut [u32],
    empty: &[u32],
) -> Result<bool> {
    let distances = centres.distances(problem, Some(labels))?;
    let mut donors = problem.counted_rows()?;
    let key =
        |row: &u32| (std::cmp::Reverse(distances[*row as usize].to_bits()), labels[*row as usize]);
    donors.sort_by_key(key);
    // Copies of one row would only empty each other's lists again.
    donors.dedup_by_key(|row| key(row));
    donors.truncate(empty.len());
    let moved = problem.centres(problem.table.read(&donors)?)?;
    let mut all = std::mem::take(&mut centres.exact);
    for (&label, centre) in empty.iter().zip(moved.exact.rows()) {
        all.row_mut(label as usize).assign(&centre);
    }
    *centres = Centres::new(problem, all)?;
    let nearest = problem.labels(&moved)?;
    let (offers, mut any) = (moved.distances(problem, Some(&nearest))?, false);
    for (row, label) in labels.iter_mut().enumerate() {
        let offer = (offers[row], empty[nearest[row] as usize]);
        if offer < (distances[row], *label) {
            any |= offer.0 < distances[row] && problem.weights.of(row) > 0.0;
            *label = offer.1;
        }
    }
    Ok(any)
}
