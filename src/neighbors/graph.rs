//! What a search returns.

use std::sync::atomic::{AtomicUsize, Ordering};

use ndarray::{Array2, ArrayView1};

use crate::error::ensure;
use crate::runtime::buffer;
use crate::{Context, Result};

/// Each row's neighbours, nearest first. A row's distances share an arbitrary unit, and are
/// infinite where a row has fewer neighbours than the others.
pub struct Neighbours {
    pub indices: Array2<u32>,
    pub distances: Array2<f32>,
}

/// The neighbours of a table's rows among each other.
pub struct Graph {
    pub neighbours: Neighbours,
    /// All the rows, in an order that keeps neighbours close together.
    pub order: Vec<u32>,
    /// The share of the true neighbours found, measured on a sample.
    pub recall: f64,
}

/// Where the neighbours of some rows are written.
pub struct Output<'a> {
    pub indices: &'a mut [u32],
    pub distances: &'a mut [f32],
}

impl Output<'_> {
    /// Writes the neighbours' indices and distances, as many as there is room for.
    pub fn write(&mut self, neighbours: impl Iterator<Item = (u32, f32)>) {
        for (at, neighbour) in neighbours.take(self.indices.len()).enumerate() {
            (self.indices[at], self.distances[at]) = neighbour;
        }
    }
}

impl Neighbours {
    pub(super) fn zeros(rows: usize, count: usize) -> Result<Self> {
        Ok(Self { indices: buffer::matrix(rows, count)?, distances: buffer::matrix(rows, count)? })
    }

    /// The distance to each row's last neighbour.
    pub(super) fn lasts(&self) -> ArrayView1<'_, f32> {
        self.distances.column(self.distances.ncols() - 1)
    }

    /// One output for each row.
    pub(super) fn outputs(&mut self) -> Result<Vec<Output<'_>>> {
        let count = self.indices.ncols();
        let indices = buffer::flat_mut(&mut self.indices).chunks_mut(count);
        let rows = indices.zip(buffer::flat_mut(&mut self.distances).chunks_mut(count));
        buffer::collect(rows.map(|(indices, distances)| Output { indices, distances }))
    }

    /// The same, in the order of the rows that `row_at` gives.
    pub(super) fn outputs_in(
        &mut self,
        row_at: impl Fn(usize) -> usize,
    ) -> Result<Vec<Output<'_>>> {
        let mut outputs = buffer::collect(self.outputs()?.into_iter().map(Some))?;
        buffer::collect((0..outputs.len()).filter_map(|at| outputs[row_at(at)].take()))
    }
}

pub fn check_count(count: usize, candidates: usize) -> Result<()> {
    let fits = (1..=candidates).contains(&count);
    ensure!(fits, "cannot find {count} neighbours among {candidates} rows");
    Ok(())
}

/// Reports rows as threads finish them.
pub fn counter(context: &Context, total: usize) -> impl Fn(usize) + Sync {
    let done = AtomicUsize::new(0);
    move |rows| context.report("neighbours", done.fetch_add(rows, Ordering::Relaxed) + rows, total)
}
