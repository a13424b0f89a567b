//! A rough graph of neighbours, both ways, on which a row can look for better ones.

use ndarray::{Array2, ArrayView2};

use super::measure::handicap;
use super::queries::Request;
use crate::Result;
use crate::data::Groups;
use crate::runtime::buffer;
use crate::search::Quantised;
use crate::simd::IntegerKernel;
use crate::tuning::knob;

/// Each row links to so many of its rough neighbours.
pub const OUTWARD: usize = 15;

/// Rows are known by their places in an order that keeps neighbours close in memory.
pub struct Links<'a> {
    pub order: &'a [u32],
    pub starts: &'a [u32],
    pub visits: Vec<super::cells::Visits>,
    pub places: Vec<u32>,
    /// A row's own place fills the slots that it does not need.
    pub ends: Array2<u32>,
    pub rows: Quantised,
    pub kernel: IntegerKernel,
}

impl<'a> Links<'a> {
    pub fn new(
        Request { context, measure, .. }: Request,
        Groups { order, starts }: &'a Groups,
        visits: Vec<super::cells::Visits>,
        rough: ArrayView2<u32>,
        kernel: IntegerKernel,
    ) -> Result<Self> {
        let (count, width) = (order.len(), knob("WIDTH", 32.0) as usize);
        let outward = (knob("OUT", 15.0) as usize).min(rough.ncols());
        let places = Groups::new(order, count)?.order;
        let mut ends = buffer::matrix(count, width)?;
        context.for_each(buffer::bands(&mut ends, 1024), |(span, out)| {
            for (place, out) in span.zip(out.chunks_exact_mut(width)) {
                out.fill(place as u32);
                let found = rough.row(order[place] as usize);
                out[..outward]
                    .iter_mut()
                    .zip(found)
                    .for_each(|(out, &row)| *out = places[row as usize]);
            }
            Ok(())
        })?;
        // A hub has too many links back to keep, so it keeps those that rank it highest.
        let (mut lengths, all) =
            (buffer::filled(count, outward as u8)?, buffer::flat_mut(&mut ends));
        for ranks in crate::runtime::spans(outward, 5) {
            context.check()?;
            for from in 0..count {
                for rank in ranks.clone() {
                    let to = all[from * width + rank] as usize;
                    let (own, length) = (&mut all[to * width..][..width], &mut lengths[to]);
                    if usize::from(*length) < width && !own[..outward].contains(&(from as u32)) {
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
        Ok(Self { order, starts, visits, places, ends, rows, kernel })
    }
}
