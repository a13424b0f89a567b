//! What a search for the nearest centre gives, row by row.

use crate::Result;
use crate::runtime::buffer;
use crate::simd::MOST_LANES;

/// A row's nearest centre, with bounds on the distances to it and to every other.
#[derive(Clone, Copy)]
pub struct Nearest {
    pub label: u32,
    pub upper: f32,
    pub lower: f32,
}

/// The [`Nearest`] of each row in a list, by position. An entry that a kernel wrote holds only if
/// its upper bound is below its lower; a worker decides the others before it returns them.
pub struct Found {
    pub labels: Vec<u32>,
    pub uppers: Vec<f32>,
    pub lowers: Vec<f32>,
    /// How many pairs of a row and a centre were scored in float32 lanes.
    pub pairs: f64,
    /// The cost of deciding what integers left open.
    pub doubts: f64,
}

impl Found {
    /// Also has room for the spare lanes of a last batch.
    pub fn with_room(rows: usize) -> Result<Self> {
        let room = rows + 2 * MOST_LANES;
        let (uppers, lowers) = (buffer::zeros(room)?, buffer::zeros(room)?);
        Ok(Self { labels: buffer::zeros(room)?, uppers, lowers, pairs: 0.0, doubts: 0.0 })
    }

    #[inline(always)]
    pub fn get(&self, at: usize) -> Nearest {
        Nearest { label: self.labels[at], upper: self.uppers[at], lower: self.lowers[at] }
    }

    #[inline(always)]
    pub fn set(&mut self, at: usize, Nearest { label, upper, lower }: Nearest) {
        (self.labels[at], self.uppers[at], self.lowers[at]) = (label, upper, lower);
    }
}
