//! Rows' few nearest centres, from lower bounds on all their distances.
//!
//! Centres are measured in float64 in the order of their bounds, until the next bound is beyond the
//! last centre wanted.

use super::centres::Centres;
use super::source::Source;
use crate::data::{each_row, score_of, sort_key};
use crate::runtime::buffer;
use crate::simd::{Isa, covering, for_each_at_most, select, with_simd};
use crate::{Error, Result};

/// A row, by its position in a list, and its exact squared distance to a centre.
#[derive(Clone, Copy)]
pub struct Close {
    pub position: u32,
    pub label: u32,
    pub squared: f64,
}

/// Lower bounds on the squared distances from each row of a block to every centre.
pub trait LowerBounds {
    /// Writes, for each row, a limit that at least `count` of its bounds are within.
    fn reaches(&mut self, count: usize, out: &mut [f32]);
    /// Adds the [`sort_key`] of every bound within a limit that is not negative, and of its label.
    fn list<S: Isa>(&mut self, simd: S, position: usize, limit: f32, keys: &mut Vec<u64>);
}

/// Bounds that are written out in full, one row after another.
pub struct Written<'a> {
    pub lows: &'a [f32],
    pub centres: usize,
}

impl LowerBounds for Written<'_> {
    fn reaches(&mut self, count: usize, out: &mut [f32]) {
        let mut minima = Vec::new();
        with_simd!(|simd| for (out, lows) in out.iter_mut().zip(self.lows.chunks(self.centres)) {
            *out = covering(simd, lows, count, &mut minima).max(0.0);
        })
    }

    #[inline(always)]
    fn list<S: Isa>(&mut self, simd: S, position: usize, limit: f32, keys: &mut Vec<u64>) {
        let lows = &self.lows[position * self.centres..][..self.centres];
        for_each_at_most(simd, lows, limit, |label| keys.push(sort_key(lows[label], label as u32)));
    }
}

/// Collects the `count` nearest centres of rows, block by block.
pub struct Several<'a> {
    pub source: &'a Source<'a>,
    pub centres: &'a Centres,
    pub count: usize,
    pub found: Vec<Close>,
}

/// The float32 limit that lets through every bound within a float64 one.
#[inline(always)]
fn rough(limit: f64) -> f32 {
    (limit as f32).next_up()
}

impl Several<'_> {
    /// Adds the centres of some rows, whose positions start at `first`.
    pub fn add(
        &mut self,
        first: usize,
        rows: &[u32],
        lows: &mut impl LowerBounds,
        limits: &[f64],
    ) -> Result<()> {
        let (Self { source, centres, count, .. }, found) = (&*self, &mut Vec::new());
        let (mut reaches, mut keys) = (vec![0.0; rows.len()], Vec::new());
        // A row with no centre within its limit is never read.
        if limits.iter().any(|limit| limit.is_finite()) {
            lows.reaches(1, &mut reaches);
        }
        let is_open = |at: usize| reaches[at] <= rough(limits[at]) || reaches[at] == f32::INFINITY;
        let open = select(rows.len(), is_open, |at| at as u32);
        let listed = Vec::from_iter(open.iter().map(|&at| rows[at as usize]));
        lows.reaches(*count, &mut reaches);
        each_row!(source.table, &listed[..], |simd, place, row| {
            let (at, start) = (open[place] as usize, found.len());
            let (position, mut limit) = ((first + at) as u32, limits[at]);
            // The likeliest centres come first, and then any others that they leave a chance.
            let (mut done, mut reach) = (-1.0, reaches[at].min(rough(limit)));
            while done < reach {
                keys.clear();
                lows.list(simd, at, reach, &mut keys);
                keys.retain(|&key| score_of(key) > done);
                if keys.len() / 4 > *count {
                    reach = score_of(*keys.select_nth_unstable(*count).1);
                    keys.retain(|&key| score_of(key) <= reach);
                }
                keys.sort_unstable();
                for (low, label) in keys.iter().map(|&key| (score_of(key), key as u32)) {
                    if low > rough(limit) {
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
