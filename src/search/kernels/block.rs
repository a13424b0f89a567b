//! A few rows, staged for the tile.

use std::ops::{Range, RangeInclusive};

use crate::data::{Frame, RowList};
use crate::runtime::{Aligned, buffer, spans};
use crate::simd::{dot, lane_count, with_simd};
use crate::{Context, Real, Result, Table};

/// Rows in a tile. With two vectors a row, the sums fill twelve of AVX2's sixteen registers.
pub const TILE_ROWS: usize = 6;
const BLOCK_BYTES: usize = 192 << 10;
const PIECE_VALUES: RangeInclusive<usize> = 1 << 13..=1 << 16;

/// Rows in a frame's coordinates, padded with zeros to whole vectors.
pub struct Block<P> {
    pub(super) values: Aligned<P>,
    /// Each row's squared length.
    pub norms: Vec<P>,
    pub(super) columns: usize,
    pub(super) stride: usize,
}

impl<P: Real> Block<P> {
    pub fn new(capacity: usize, columns: usize) -> Result<Self> {
        let stride = columns.next_multiple_of(lane_count::<P>());
        let values = Aligned::zeros(capacity.saturating_mul(stride))?;
        Ok(Self { values, norms: buffer::with_capacity(capacity)?, columns, stride })
    }

    /// How many rows make a block that stays in the second-level cache.
    pub fn cached_rows(columns: usize) -> usize {
        (BLOCK_BYTES / (columns * size_of::<P>()) / TILE_ROWS).clamp(2, 16) * TILE_ROWS
    }

    pub fn of(table: &Table, rows: &(impl RowList + ?Sized), frame: &Frame) -> Result<Self> {
        let mut block = Self::new(rows.count(), table.columns())?;
        block.stage(table, rows, frame);
        Ok(block)
    }

    /// All of a table's rows.
    pub fn of_all(context: &Context, table: &Table, frame: &Frame) -> Result<Self> {
        let values = context.share(table.rows() * table.columns(), PIECE_VALUES);
        let size = values.div_ceil(table.columns());
        let mut block = Self::new(0, table.columns())?;
        block.values = Aligned::zeros(table.rows().saturating_mul(block.stride))?;
        block.norms = buffer::zeros(table.rows())?;
        let outputs =
            block.values.chunks_mut(size * block.stride).zip(block.norms.chunks_mut(size));
        context.for_each(spans(table.rows(), size).zip(outputs), |(rows, (values, norms))| {
            stage_rows(table, &rows, frame, values, block.stride, norms);
            Ok(())
        })?;
        Ok(block)
    }

    /// Replaces the contents with the listed rows.
    pub fn stage(&mut self, table: &Table, rows: &(impl RowList + ?Sized), frame: &Frame) {
        self.norms.resize(rows.count(), P::zero());
        stage_rows(table, rows, frame, &mut self.values, self.stride, &mut self.norms);
    }

    /// As [`stage`](Self::stage), for inner products alone: the lengths are not found.
    pub fn stage_values(&mut self, table: &Table, rows: &Range<usize>, frame: &Frame) {
        self.norms.resize(rows.len(), P::zero());
        stage_rows(table, rows, frame, &mut self.values, self.stride, &mut []);
    }

    pub fn clear(&mut self) {
        self.norms.clear();
    }

    /// Appends a row that is in the frame's coordinates already.
    #[inline(always)]
    pub fn push(&mut self, row: &[P], norm: P) {
        self.values[self.norms.len() * self.stride..][..self.columns]
            .copy_from_slice(&row[..self.columns]);
        self.norms.push(norm);
    }

    #[inline(always)]
    pub fn rows(&self) -> usize {
        self.norms.len()
    }

    /// A row with its padding.
    #[inline(always)]
    pub fn row(&self, position: usize) -> &[P] {
        &self.values[position * self.stride..][..self.stride]
    }

    pub fn view(&self) -> ndarray::ArrayView2<'_, P> {
        let values = &self.values[..self.rows() * self.stride];
        let padded = ndarray::ArrayView2::from_shape((self.rows(), self.stride), values);
        padded.expect("the length is the product").slice_move(ndarray::s![.., ..self.columns])
    }
}

fn stage_rows<P: Real>(
    table: &Table,
    rows: &(impl RowList + ?Sized),
    frame: &Frame,
    values: &mut [P],
    stride: usize,
    norms: &mut [P],
) {
    with_simd!(|simd| {
        table.visit(
            rows,
            #[inline(always)]
            |position, row| row.stage(frame, &mut values[position * stride..][..stride]),
        );
        // Apart from the loop above, so that a row's last, narrow stores land before wide loads.
        for (norm, row) in norms.iter_mut().zip(values.chunks_exact(stride)) {
            *norm = dot(simd, row, row);
        }
    });
}
