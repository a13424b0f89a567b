//! Rows, each with a lower bound on its squared distance to every centre.
//!
//! A caller that wants more than the nearest centre measures exactly the centres that these bounds
//! cannot rule out.

use super::centres::Centres;
use super::layout::Layout;
use super::nearest::Search;
use super::source::Source;
use crate::runtime::buffer;
use crate::tuning::Route;
use crate::{Context, Result};

/// Bounds in a block, unless that would leave it under sixteen rows.
const BLOCK_VALUES: usize = 1 << 15;

/// One thread's buffers.
pub struct Lows<'a> {
    search: Search<'a>,
    values: Vec<f32>,
    centres: usize,
}

impl<'a> Lows<'a> {
    /// The routes that score every centre for one row at a time.
    pub const ROUTES: [Route; 2] = [Route::Tiled, Route::Screened];

    /// The layout must be [whole](Layout::whole), for one of the [`ROUTES`](Self::ROUTES), with the
    /// centres in order.
    pub fn new(
        context: &Context,
        source: &'a Source<'a>,
        centres: &'a Centres,
        layout: &'a Layout,
    ) -> Result<Self> {
        let rows = (BLOCK_VALUES / centres.count()).clamp(16, 192).min(source.table.rows());
        Ok(Self {
            search: Search::new(context, source, centres, layout)?,
            values: buffer::zeros(rows * centres.count())?,
            centres: centres.count(),
        })
    }

    pub fn block_rows(&self) -> usize {
        self.values.len() / self.centres
    }

    /// The bounds of up to [`block_rows`](Self::block_rows) rows, one after another.
    pub fn of(&mut self, rows: &[u32]) -> Result<&mut [f32]> {
        let out = &mut self.values[..rows.len() * self.centres];
        match &mut self.search {
            Search::Tiled(tiled) => tiled.lows(rows, out)?,
            Search::Sparse(sparse) => sparse.lows(rows, out),
            _ => out.fill(0.0),
        }
        Ok(out)
    }
}
