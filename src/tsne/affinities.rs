//! The symmetric, sparse probabilities that the map is to match.

use std::ops::Range;

use super::conditional::Conditional;
use super::edges::{Edges, Links, Listed};
use crate::runtime::{buffer, spans};
use crate::{Context, Result};

const PIECE_ENTRIES: usize = 1 << 15;
/// Bands are built one by one, so that the whole transpose is never held. Each has a bit of a word.
const MOST_BANDS: usize = 64;
const LEAST_BAND_ROWS: usize = 128;

pub struct Affinities {
    /// The original number of each row.
    pub(super) order: Vec<u32>,
    bands: Vec<Band>,
    banding: Banding,
}

/// Finds a row's band by a product, which takes less time than a quotient.
#[derive(Clone, Copy)]
struct Banding {
    /// A row's share of a band, in units of 2^-32.
    share: u64,
}

impl Banding {
    #[inline(always)]
    fn band_of(self, row: usize) -> usize {
        ((row as u64 * self.share) >> 32) as usize
    }

    fn first_row(self, band: usize) -> usize {
        ((band as u64) << 32).div_ceil(self.share) as usize
    }
}

struct Band {
    first: usize,
    edges: Edges,
}

impl Affinities {
    /// If they are `packed`, each edge's weight shares 32 bits with its row number.
    pub fn new(context: &Context, forward: Conditional, packed: bool) -> Result<Self> {
        let rows = forward.rows();
        let count = rows.div_ceil(LEAST_BAND_ROWS).min(MOST_BANDS);
        let (banding, size) =
            (Banding { share: ((count as u64) << 32) / rows as u64 }, rows.div_ceil(count));
        let mut reaches = buffer::zeros::<u64>(rows)?;
        context.for_each(spans(rows, size).zip(reaches.chunks_mut(size)), |(span, reaches)| {
            for (row, reach) in span.zip(reaches) {
                let bands = forward.row(row).0.iter().map(|&to| banding.band_of(to as usize));
                *reach = bands.fold(0, |bits, band| bits | 1 << band);
            }
            Ok(())
        })?;
        let entries: usize = (0..rows).map(|row| forward.row(row).0.len()).sum();
        buffer::check_room(entries * if packed { 6 } else { 12 })?;
        let bands = context.map(0..=banding.band_of(rows - 1), |band| {
            let span = banding.first_row(band)..banding.first_row(band + 1).min(rows);
            let sources = (0..rows).filter(|&row| reaches[row] >> band & 1 == 1);
            let listed = symmetrised(&forward, span.clone(), sources)?;
            Ok(Band { first: span.start, edges: Edges::new(&listed, span.start, rows, packed)? })
        })?;
        Ok(Self { order: forward.order, bands, banding })
    }

    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// Rows in one piece of a pass over the entries.
    pub(super) fn piece_rows(&self) -> usize {
        let stored: usize = self.bands.iter().map(|band| band.edges.stored()).sum();
        (PIECE_ENTRIES * self.rows()).div_ceil(stored.max(self.rows()))
    }

    /// A row's edges.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> Links<'_> {
        let band = &self.bands[self.banding.band_of(row)];
        band.edges.row(row - band.first)
    }
}

/// The mean of both directions, for a span of rows. No row but the `sources` has an edge into it.
fn symmetrised(
    forward: &Conditional,
    span: Range<usize>,
    sources: impl Iterator<Item = usize>,
) -> Result<Listed> {
    let inward = buffer::collect(sources.map(|row| {
        let (columns, values) = forward.row(row);
        let [start, end] =
            [span.start, span.end].map(|at| columns.partition_point(|&to| (to as usize) < at));
        (row as u32, &columns[start..end], &values[start..end])
    }))?;
    let mut ends = buffer::zeros::<usize>(span.len() + 1)?;
    inward.iter().flat_map(|part| part.1).for_each(|&to| ends[to as usize - span.start + 1] += 1);
    (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
    let (mut columns, mut values) =
        (buffer::zeros(ends[span.len()])?, buffer::zeros(ends[span.len()])?);
    for (row, targets, weights) in inward {
        for (&to, &weight) in targets.iter().zip(weights) {
            let end = &mut ends[to as usize - span.start];
            (columns[*end], values[*end]) = (row, weight);
            *end += 1;
        }
    }
    let outward: usize = span.clone().map(|row| forward.row(row).0.len()).sum();
    let (mut listed, mut start) = (Listed::with_room(outward + columns.len())?, 0);
    let share = 0.5 / forward.rows() as f32;
    for (row, &end) in span.zip(&ends) {
        let backward = (&columns[start..end], &values[start..end]);
        merge(forward.row(row), backward, |to, sum| listed.push(to, sum * share));
        listed.end_row();
        start = end;
    }
    Ok(listed)
}

/// Calls `each` with every column of either sorted row and the sum of its values.
#[inline(always)]
fn merge(
    (a, a_values): (&[u32], &[f32]),
    (b, b_values): (&[u32], &[f32]),
    mut each: impl FnMut(u32, f32),
) {
    let (mut i, mut j) = (0, 0);
    while i < a.len() && j < b.len() {
        let (from_a, from_b) = (a[i] <= b[j], b[j] <= a[i]);
        each(a[i].min(b[j]), a_values[i] * f32::from(from_a) + b_values[j] * f32::from(from_b));
        (i, j) = (i + usize::from(from_a), j + usize::from(from_b));
    }
    a[i..]
        .iter()
        .zip(&a_values[i..])
        .chain(b[j..].iter().zip(&b_values[j..]))
        .for_each(|(&column, &value)| each(column, value));
}
