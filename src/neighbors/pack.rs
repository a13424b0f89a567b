//! Some of the indexed rows, laid out for a tile.

use super::measure::{Measure, handicap};
use crate::runtime::buffer;
use crate::search::{Block, Packed, Panels};
use crate::simd::IntegerKernel;
use crate::{Context, Result};

/// Shortlists are pruned after each pack.
const PACK_ROWS: usize = 128;

pub enum Points {
    Floats(Packed<f32>),
    Bytes(Panels),
}

impl Points {
    /// In eight bits, if there is a kernel.
    pub fn new(block: &Block<f32>, kernel: Option<IntegerKernel>) -> Result<Self> {
        let order: Vec<u32> = (0..block.rows() as u32).collect();
        Ok(match kernel {
            None => Self::Floats(Packed::from_block(block)?),
            Some(_) => Self::Bytes(Panels::new(&Context::serial(), block, &order, kernel)?),
        })
    }

    /// The number of points with the padding.
    pub fn padded(&self) -> usize {
        match self {
            Self::Floats(packed) => packed.padded(),
            Self::Bytes(panels) => panels.count() * panels.width(),
        }
    }
}

pub struct Pack {
    pub rows: Vec<u32>,
    pub points: Points,
}

/// Fails unless the packs of all the rows will fit.
pub fn check_room(measure: &Measure, kernel: Option<IntegerKernel>) -> Result<()> {
    let row = measure.table.columns() * if kernel.is_some() { 1 } else { size_of::<f32>() } + 32;
    buffer::check_room(measure.table.rows().saturating_mul(row))
}

pub fn packs(
    context: &Context,
    measure: &Measure,
    rows: &[u32],
    kernel: Option<IntegerKernel>,
) -> Result<Vec<Pack>> {
    let size =
        rows.len().div_ceil(rows.len().div_ceil(PACK_ROWS).max(1)).next_multiple_of(32).max(32);
    context.map(rows.chunks(size), |rows| {
        if kernel.is_none() {
            return Ok(Pack { rows: rows.to_vec(), points: Points::Floats(measure.pack(rows)?) });
        }
        let mut block = Block::of(&measure.table, rows, &measure.frame)?;
        for (norm, &row) in block.norms.iter_mut().zip(rows) {
            *norm += handicap(measure.table.factor(row as usize), measure.frame.scale()) as f32;
        }
        Ok(Pack { rows: rows.to_vec(), points: Points::new(&block, kernel)? })
    })
}
