//! The symmetric, sparse probabilities that the map is to match.

use ndarray::ArrayView2;

use super::perplexity::Calibrator;
use crate::error::ensure;
use crate::runtime::{Aligned, buffer, spans};
use crate::simd::{lane_count, with_simd};
use crate::{Context, Csr, Result};

const PIECE_ENTRIES: usize = 1 << 16;

/// Rows are renumbered so that neighbours are close in memory, and padded to whole vectors.
pub struct Affinities {
    /// The original number of each row.
    pub(super) order: Vec<u32>,
    starts: Vec<usize>,
    indices: Aligned<u32>,
    weights: Aligned<f32>,
}

pub(super) fn check_neighbours(
    indices: ArrayView2<u32>,
    distances: ArrayView2<f32>,
    known: usize,
) -> Result<()> {
    ensure!(
        indices.dim() == distances.dim() && !indices.is_empty(),
        "the neighbours' indices and distances must have one shape, not empty"
    );
    ensure!(
        indices.is_standard_layout() && distances.is_standard_layout(),
        "the neighbours must be in row-major order"
    );
    ensure!(
        indices.fold(0, |most, &index| most.max(index as usize)) < known,
        "a neighbour's index is out of range"
    );
    ensure!(
        distances.column(0).iter().all(|distance| distance.is_finite()),
        "every row needs a neighbour at a finite distance"
    );
    Ok(())
}

impl Affinities {
    /// Takes what [`Index::graph`](crate::neighbors::Index::graph) returns. With several
    /// perplexities, each row's probabilities are the mean of those for each.
    pub fn new(
        context: &Context,
        indices: ArrayView2<u32>,
        distances: ArrayView2<f32>,
        order: &[u32],
        perplexities: &[f32],
    ) -> Result<Self> {
        let (rows, count) = indices.dim();
        check_neighbours(indices, distances, rows)?;
        ensure!(
            !perplexities.is_empty() && perplexities.iter().all(|&value| value > 0.0),
            "perplexity must be positive"
        );
        let mut renumbered = buffer::filled(rows, u32::MAX)?;
        order
            .iter()
            .zip(0..)
            .filter(|&(&row, _)| (row as usize) < rows)
            .for_each(|(&row, new)| renumbered[row as usize] = new);
        ensure!(
            order.len() == rows && !renumbered.contains(&u32::MAX),
            "the order must list every row once"
        );

        let lengths = order.iter().map(|&row| {
            distances.row(row as usize).iter().filter(|distance| distance.is_finite()).count()
        });
        let starts = offsets(lengths)?;
        let (mut columns, mut values) =
            (buffer::zeros::<u32>(starts[rows])?, buffer::zeros::<f32>(starts[rows])?);
        let size = PIECE_ENTRIES.div_ceil(count);
        context.for_each(
            pieces(&starts, size, &mut columns, &mut values),
            |(span, columns, values)| {
                context.report("affinities", span.start, rows);
                let (mut calibrator, mut keys) = (Calibrator::new(count), Vec::new());
                for (new, &row) in span.clone().zip(&order[span.clone()]) {
                    let distances = distances.row(row as usize).to_slice().expect("row-major");
                    with_simd!(|simd| calibrator.calibrate(simd, distances, perplexities));
                    let entries = indices
                        .row(row as usize)
                        .into_iter()
                        .zip(&calibrator.probabilities)
                        .take(starts[new + 1] - starts[new]);
                    keys.clear();
                    keys.extend(entries.map(|(&index, value)| {
                        u64::from(renumbered[index as usize]) << 32 | u64::from(value.to_bits())
                    }));
                    keys.sort_unstable();
                    for (at, key) in (starts[new] - starts[span.start]..).zip(&keys) {
                        (columns[at], values[at]) =
                            ((key >> 32) as u32, f32::from_bits(*key as u32));
                    }
                }
                Ok(())
            },
        )?;
        let starts = buffer::collect(starts.into_iter().map(|start| start as u64))?;
        Self::symmetrised(context, Csr::new(&starts, &columns, &values, rows)?, order, size)
    }

    fn symmetrised(
        context: &Context,
        forward: Csr<f32>,
        order: &[u32],
        size: usize,
    ) -> Result<Self> {
        let (rows, lanes) = (order.len(), lane_count::<f32>());
        let backward = forward.transposed(context)?;
        let lengths = context.map(spans(rows, size), |span| {
            let length = |row| {
                let mut length = 0usize;
                merge(forward.row(row), backward.view().row(row), |_, _| length += 1);
                length.next_multiple_of(lanes)
            };
            Ok(span.map(length).collect::<Vec<_>>())
        })?;
        let starts = offsets(lengths.concat().into_iter())?;
        let (mut indices, mut weights) =
            (Aligned::zeros(starts[rows])?, Aligned::zeros(starts[rows])?);
        context.for_each(
            pieces(&starts, size, &mut indices, &mut weights),
            |(span, indices, weights)| {
                for row in span.clone() {
                    let (mut at, end) =
                        (starts[row] - starts[span.start], starts[row + 1] - starts[span.start]);
                    merge(forward.row(row), backward.view().row(row), |column, sum| {
                        (indices[at], weights[at]) = (column, sum * (0.5 / rows as f32));
                        at += 1;
                    });
                    indices[at..end].fill(row as u32);
                }
                Ok(())
            },
        )?;
        Ok(Self { order: buffer::collect(order.iter().copied())?, starts, indices, weights })
    }

    pub fn rows(&self) -> usize {
        self.order.len()
    }

    /// Rows in one piece of a pass over the entries.
    pub(super) fn piece_rows(&self) -> usize {
        (PIECE_ENTRIES / 2 * self.rows()).div_ceil(self.indices.len())
    }

    #[inline(always)]
    pub(super) fn row(&self, row: usize) -> (&[u32], &[f32]) {
        let span = self.starts[row]..self.starts[row + 1];
        (&self.indices[span.clone()], &self.weights[span])
    }
}

/// Where each row starts, and where the last ends.
fn offsets(lengths: impl Iterator<Item = usize>) -> Result<Vec<usize>> {
    let ends = lengths.scan(0, |end, length| {
        *end += length;
        Some(*end)
    });
    buffer::collect(std::iter::once(0).chain(ends))
}

/// Runs of `size` rows, each with its part of both arrays.
fn pieces<'a>(
    starts: &'a [usize],
    size: usize,
    mut indices: &'a mut [u32],
    mut values: &'a mut [f32],
) -> impl Iterator<Item = (std::ops::Range<usize>, &'a mut [u32], &'a mut [f32])> + Send {
    spans(starts.len() - 1, size).map(move |span| {
        let length = starts[span.end] - starts[span.start];
        (
            span,
            indices.split_off_mut(..length).unwrap_or_default(),
            values.split_off_mut(..length).unwrap_or_default(),
        )
    })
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
