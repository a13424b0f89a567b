//! Rows' few nearest centres, from lower bounds on all their distances.
//!
//! Centres are measured in float64 in the order of their bounds, until the next bound is beyond the
//! last centre wanted.

use super::centres::Centres;
use super::source::Source;
use crate::data::{each_row, sort_key};
use crate::runtime::buffer;
use crate::simd::{covering, for_each_at_most, with_simd};
use crate::{Error, Result};

/// A row, by its position in a list, and its exact squared distance to a centre.
#[derive(Clone, Copy)]
pub struct Close {
    pub position: u32,
    pub label: u32,
    pub squared: f64,
}

pub struct Several<'a> {
    source: &'a Source<'a>,
    centres: &'a Centres,
    count: usize,
    pub found: Vec<Close>,
}

/// The float32 limit that lets through every bound within a float64 one.
#[inline(always)]
fn rough(limit: f64) -> f32 {
    (limit as f32).next_up()
}

impl<'a> Several<'a> {
    pub fn new(source: &'a Source<'a>, centres: &'a Centres, count: usize) -> Self {
        Self { source, centres, count, found: Vec::new() }
    }

    /// Adds the centres of some rows, whose positions start at `first`.
    pub fn add(&mut self, first: usize, rows: &[u32], lows: &[f32], limits: &[f64]) -> Result<()> {
        let (Self { source, centres, count, .. }, found) = (&*self, &mut Vec::new());
        let lows_of = |at: usize| &lows[at * centres.count()..][..centres.count()];
        // A row with no centre within its limit is never read.
        let (mut open, mut keys, mut minima) = (Vec::new(), Vec::new(), Vec::new());
        with_simd!(|simd| for (at, &limit) in limits.iter().enumerate() {
            let mut is_open = limit == f64::INFINITY;
            if !is_open {
                for_each_at_most(simd, lows_of(at), rough(limit), |_| is_open = true);
            }
            open.extend(is_open.then_some(at));
        });
        let listed = Vec::from_iter(open.iter().map(|&at| rows[at]));
        each_row!(source.table, &listed[..], |simd, place, row| {
            let (at, start) = (open[place], found.len());
            let (lows, position, mut limit) = (lows_of(at), (first + at) as u32, limits[at]);
            // The likeliest centres come first, and then any others that they leave a chance.
            let mut done = f32::NEG_INFINITY;
            let mut reach = covering(simd, lows, *count, &mut minima).min(rough(limit));
            while done < reach {
                keys.clear();
                for_each_at_most(simd, lows, reach, |label| {
                    keys.extend((lows[label] > done).then_some(sort_key(lows[label], label as u32)))
                });
                keys.sort_unstable();
                for label in keys.iter().map(|&key| key as u32) {
                    if lows[label as usize] > rough(limit) {
                        break;
                    }
                    let squared = centres.distance(row, label as usize);
                    if !(squared > limit) {
                        let is_nearer =
                            |other: &Close| (other.squared, other.label) < (squared, label);
                        let rank = found[start..].partition_point(is_nearer);
                        found.insert(start + rank, Close { position, label, squared });
                        if found.len() - start >= *count {
                            found.truncate(start + count);
                            limit = found[start + count - 1].squared;
                        }
                    }
                }
                (done, reach) = (reach, rough(limit));
            }
        });
        if let Some(close) = found.iter().find(|close| !close.squared.is_finite()) {
            let row = rows[close.position as usize - first] as usize;
            source.table.check_rows(&(row..row + 1))?;
            return Err(Error::Overflow("the distances"));
        }
        self.found.try_reserve(found.len()).map_err(|_| buffer::refusal::<Close>(found.len()))?;
        self.found.append(found);
        Ok(())
    }
}
