//! The rows of each cluster, and how far they lie from its mean.

use super::labels::code_count;
use crate::Result;
use crate::data::{scatter_to, sorted_places};
use crate::error::ensure;
use crate::runtime::buffer;

/// Beside a row this many times farther out, the rest's squares underflow even in float64.
pub(super) const MOST_RATIO: f64 = 1e140;

/// The rows of each cluster.
pub(super) struct Members {
    pub order: Vec<u32>,
    starts: Vec<u32>,
}

impl Members {
    pub fn new(codes: &[u32], rows: usize) -> Result<Self> {
        ensure!(codes.len() == rows, "there are {} labels, but X has {rows} rows", codes.len());
        let (places, starts) = sorted_places(codes, code_count(codes.iter().copied()))?;
        ensure!(starts.is_sorted_by(|a, b| a < b), "the labels' codes must have no gaps");
        let mut order = buffer::zeros(rows)?;
        scatter_to(&mut order, &places, &buffer::collect(0..rows as u32)?);
        Ok(Self { order, starts })
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, cluster: usize) -> &[u32] {
        &self.order[self.starts[cluster] as usize..self.starts[cluster + 1] as usize]
    }

    pub fn size(&self, cluster: usize) -> f64 {
        self.of(cluster).len() as f64
    }
}

/// One cluster's distances to its mean, in the frame's units.
#[derive(Default)]
pub(super) struct Spread {
    pub sum: f64,
    pub squares: f64,
}

impl Spread {
    #[inline(always)]
    pub fn add(&mut self, squared_distance: f64) {
        self.sum += squared_distance.sqrt();
        self.squares += squared_distance;
    }
}
