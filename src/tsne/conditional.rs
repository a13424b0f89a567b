//! The conditional probabilities `p(j|i)`, before they are symmetrised.

use ndarray::ArrayViewMut2;

use super::perplexity::Calibrator;
use crate::error::ensure;
use crate::graph::{check_neighbours, inverse};
use crate::runtime::buffer;
use crate::simd::with_simd;
use crate::{Context, Csr, Result};

const PIECE_ENTRIES: usize = 1 << 16;

/// Rows are renumbered so that neighbours are close in memory. The weights add up to the rows.
pub struct Conditional<'a> {
    /// The original number of each row.
    pub(super) order: Vec<u32>,
    /// Where each row's entries start, and how many they are. Their columns ascend.
    extents: Vec<(usize, u32)>,
    columns: &'a [u32],
    values: &'a [f32],
}

impl<'a> Conditional<'a> {
    /// Takes what [`Index::graph`](crate::neighbors::Index::graph) returns, and overwrites it to
    /// spare a copy. With several perplexities, a row's probabilities are the mean of those for
    /// each.
    pub fn of_neighbours(
        context: &Context,
        indices: ArrayViewMut2<'a, u32>,
        distances: ArrayViewMut2<'a, f32>,
        order: &[u32],
        perplexities: &[f32],
    ) -> Result<Self> {
        let (rows, count) = indices.dim();
        check_neighbours(context, indices.view(), distances.view(), rows)?;
        let are_positive =
            !perplexities.is_empty() && perplexities.iter().all(|&value| value > 0.0);
        ensure!(are_positive, "perplexity must be positive");
        let renumbered = inverse(order, rows)?;
        let (columns, values) =
            indices.into_slice().zip(distances.into_slice()).expect("row-major");
        let (mut lengths, size) = (buffer::zeros::<u32>(rows)?, PIECE_ENTRIES.div_ceil(count));
        let entries = columns.chunks_mut(size * count).zip(values.chunks_mut(size * count));
        let pieces = buffer::pieces(&mut lengths, size).zip(entries);
        context.for_each(pieces, |((span, lengths), (columns, values))| {
            context.report("affinities", span.start, rows);
            let mut calibrator = Calibrator::new(count)?;
            let mut keys = buffer::with_capacity(count)?;
            let entries = columns.chunks_mut(count).zip(values.chunks_mut(count));
            for (length, (columns, values)) in lengths.iter_mut().zip(entries) {
                with_simd!(|simd| calibrator.calibrate(simd, values, perplexities));
                *length = values.partition_point(|distance| distance.is_finite()) as u32;
                let entries = columns[..*length as usize].iter().zip(&calibrator.probabilities);
                keys.clear();
                keys.extend(entries.map(|(&index, value)| {
                    u64::from(renumbered[index as usize]) << 32 | u64::from(value.to_bits())
                }));
                keys.sort_unstable();
                for ((column, value), &key) in columns.iter_mut().zip(values).zip(&keys) {
                    (*column, *value) = ((key >> 32) as u32, f32::from_bits(key as u32));
                }
            }
            Ok(())
        })?;
        let extents = order.iter().map(|&row| (row as usize * count, lengths[row as usize]));
        let (order, extents) = (buffer::to_vec(order)?, buffer::collect(extents)?);
        Ok(Self { order, extents, columns, values })
    }

    /// Takes a square graph as it is. Its weights must be positive, and add up to its rows.
    pub fn of_graph(starts: &[u64], columns: &'a [u32], values: &'a [f32]) -> Result<Self> {
        let rows = starts.len().saturating_sub(1);
        let graph = Csr::new(&Context::serial(), starts, columns, values, rows)?;
        let is_sound = |row: usize| {
            let (columns, values) = graph.row(row);
            columns.is_sorted_by(|a, b| a < b)
                && !columns.contains(&(row as u32))
                && values.iter().all(|value| (0.0..f32::INFINITY).contains(value))
        };
        let is_sound = (0..rows).all(is_sound);
        ensure!(
            is_sound,
            "a graph needs ascending columns, an empty diagonal and no negative weight"
        );
        let extents = starts.windows(2).map(|ends| (ends[0] as usize, (ends[1] - ends[0]) as u32));
        let (order, extents) = (buffer::collect(0..rows as u32)?, buffer::collect(extents)?);
        Ok(Self { order, extents, columns, values })
    }

    pub fn rows(&self) -> usize {
        self.order.len()
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> (&'a [u32], &'a [f32]) {
        let (start, length) = (self.extents[row].0, self.extents[row].1 as usize);
        (&self.columns[start..][..length], &self.values[start..][..length])
    }
}
