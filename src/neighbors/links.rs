//! A rough graph of neighbours, both ways, on which a row can look for better ones.

use ndarray::{Array2, ArrayView2};

use super::cells::Visits;
use super::measure::handicap;
use super::queries::Request;
use crate::Result;
use crate::data::Groups;
use crate::runtime::{buffer, spans};
use crate::search::Quantised;
use crate::simd::IntegerKernel;

/// Each row links to so many of its rough neighbours, and has room for this many links in all.
pub const OUTWARD: usize = 26;
pub const WIDTH: usize = 64;
/// Links back are added for so many ranks at a time.
const RANKS: usize = 7;
const PIECE_ROWS: usize = 1024;

/// Rows are known by their places in an order that keeps neighbours close in memory.
pub struct Links<'a> {
    pub order: &'a [u32],
    /// The place at which each cell starts, and the cells that each place's rough search visited.
    pub starts: &'a [u32],
    pub visits: Vec<Visits>,
    pub places: Vec<u32>,
    /// A row's own place fills the slots that it does not need.
    pub ends: Array2<u32>,
    /// How many rough neighbours each row has.
    pub rough_count: usize,
    pub rows: Quantised,
    pub kernel: IntegerKernel,
}

impl<'a> Links<'a> {
    /// `rough` has at least [`OUTWARD`] neighbours for each row.
    pub fn new(
        Request { context, measure, .. }: Request,
        Groups { order, starts }: &'a Groups,
        visits: Vec<Visits>,
        rough: ArrayView2<u32>,
        kernel: IntegerKernel,
    ) -> Result<Self> {
        let count = order.len();
        let places = Groups::new(order, count)?.order;
        let mut ends = buffer::matrix(count, WIDTH)?;
        context.for_each(buffer::bands(&mut ends, PIECE_ROWS), |(span, out)| {
            for (place, out) in span.zip(out.chunks_exact_mut(WIDTH)) {
                out.fill(place as u32);
                let found = rough.row(order[place] as usize);
                out[..OUTWARD]
                    .iter_mut()
                    .zip(found)
                    .for_each(|(out, &row)| *out = places[row as usize]);
            }
            Ok(())
        })?;
        // A hub has too many links back to keep, so it keeps those that rank it highest.
        let (mut lengths, all) =
            (buffer::filled(count, OUTWARD as u8)?, buffer::flat_mut(&mut ends));
        for ranks in spans(OUTWARD, RANKS) {
            context.check()?;
            for from in 0..count {
                for rank in ranks.clone() {
                    let to = all[from * WIDTH + rank] as usize;
                    let (own, length) = (&mut all[to * WIDTH..][..WIDTH], &mut lengths[to]);
                    if usize::from(*length) < WIDTH && !own[..OUTWARD].contains(&(from as u32)) {
                        own[usize::from(*length)] = from as u32;
                        *length += 1;
                    }
                }
            }
        }
        let (table, frame) = (&measure.table, &measure.frame);
        let mut rows = Quantised::of(context, table, &order[..], frame, kernel.format())?;
        for (place, &row) in order.iter().enumerate() {
            rows.lengthen(place, handicap(table.factor(row as usize), frame.scale()) as f32);
        }
        Ok(Self { order, starts, visits, places, ends, rough_count: rough.ncols(), rows, kernel })
    }
}
