//! The symmetric, sparse probabilities that the map is to match.

use std::ops::Range;

use super::conditional::Conditional;
use super::edges::{Edges, Links};
use crate::data::CsrBuffers;
use crate::graph::merge;
use crate::runtime::buffer;
use crate::{Context, Result};

const PIECE_ENTRIES: usize = 1 << 15;
/// The rows are symmetrised in bands, so that the whole transpose is never held. A row's 64-bit
/// mask says which bands it has edges into.
const MOST_BANDS: usize = 64;
const LEAST_BAND_ROWS: usize = 128;

pub struct Affinities {
    /// The original number of each row.
    pub(super) order: Vec<u32>,
    /// The first row and the edges of each band.
    bands: Vec<(usize, Edges)>,
    /// The number of bands over the number of rows, in units of 2^-32.
    share: u64,
}

/// Finds a row's band by a multiplication, which is quicker than a division.
#[inline(always)]
fn band_of(row: usize, share: u64) -> usize {
    ((row as u64 * share) >> 32) as usize
}

impl Affinities {
    /// If they are `packed`, each edge's weight shares 32 bits with its row number.
    pub fn new(context: &Context, forward: Conditional, packed: bool) -> Result<Self> {
        let rows = forward.rows();
        let count = rows.div_ceil(LEAST_BAND_ROWS).min(MOST_BANDS);
        let share = ((count as u64) << 32) / rows as u64;
        let first_row = |band: usize| ((band as u64) << 32).div_ceil(share) as usize;
        let (mut reaches, size) = (buffer::zeros::<u64>(rows)?, rows.div_ceil(count));
        context.for_each(buffer::pieces(&mut reaches, size), |(span, reaches)| {
            for (row, reach) in span.zip(reaches) {
                let bands = forward.row(row).0.iter().map(|&to| band_of(to as usize, share));
                *reach = bands.fold(0, |bits, band| bits | 1 << band);
            }
            Ok(())
        })?;
        let entries: usize = (0..rows).map(|row| forward.row(row).0.len()).sum();
        buffer::check_room(entries * if packed { 6 } else { 12 })?;
        let bands = context.map(0..=band_of(rows - 1, share), |band| {
            let (first, end) = (first_row(band), first_row(band + 1).min(rows));
            let sources = (0..rows).filter(|&row| reaches[row] >> band & 1 == 1);
            let listed = symmetrised(&forward, first..end, sources)?;
            Ok((first, Edges::new(listed.view(), first, rows, packed)?))
        })?;
        Ok(Self { order: forward.order, bands, share })
    }

    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// Rows in one piece of a pass over the entries.
    pub(super) fn piece_rows(&self) -> usize {
        let stored: usize = self.bands.iter().map(|(_, edges)| edges.stored()).sum();
        (PIECE_ENTRIES * self.rows()).div_ceil(stored.max(self.rows()))
    }

    /// A row's edges.
    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> Links<'_> {
        let (first, edges) = &self.bands[band_of(row, self.share)];
        edges.row(row - first)
    }
}

/// `(p(j|i) + p(i|j)) / 2n` for the rows `i` of a span. Only the `sources` have edges into it.
fn symmetrised(
    forward: &Conditional,
    span: Range<usize>,
    sources: impl Iterator<Item = usize>,
) -> Result<CsrBuffers<f32>> {
    let inward = buffer::collect(sources.map(|row| {
        let (columns, values) = forward.row(row);
        let [start, end] =
            [span.start, span.end].map(|at| columns.partition_point(|&to| (to as usize) < at));
        (row as u32, &columns[start..end], &values[start..end])
    }))?;
    let mut ends = buffer::zeros::<usize>(span.len() + 1)?;
    inward.iter().flat_map(|part| part.1).for_each(|&to| ends[to as usize - span.start + 1] += 1);
    (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
    let mut columns = buffer::zeros(ends[span.len()])?;
    let mut values = buffer::zeros(ends[span.len()])?;
    for (row, targets, weights) in inward {
        for (&to, &weight) in targets.iter().zip(weights) {
            let end = &mut ends[to as usize - span.start];
            (columns[*end], values[*end]) = (row, weight);
            *end += 1;
        }
    }
    let outward: usize = span.clone().map(|row| forward.row(row).0.len()).sum();
    let mut listed =
        CsrBuffers::with_capacity(span.len(), forward.rows(), outward + columns.len())?;
    let (share, mut start) = (0.5 / forward.rows() as f32, 0);
    for (row, &end) in span.zip(&ends) {
        let backward = (&columns[start..end], &values[start..end]);
        merge(forward.row(row), backward, |to, a, b| listed.push(to, (a + b) * share));
        listed.end_row();
        start = end;
    }
    Ok(listed)
}
