//! The nearest centre of short rows, with one row in each lane, so that no step branches on a row.

use super::kernels::{Around, Found, LaneCentres, rank, within};
use super::tie_break::TieBreaker;
use crate::Result;
use crate::runtime::Aligned;
use crate::simd::{Lanes, lane_count, set_bits, with_simd};
use crate::tuning::Route;

/// One thread's buffers for two vectors of rows, column by column.
pub struct LaneScorer<'a> {
    tie_breaker: TieBreaker<'a>,
    centres: &'a LaneCentres,
    staged: Aligned<f32>,
    rounded: Aligned<f32>,
}

impl<'a> LaneScorer<'a> {
    pub fn new(tie_breaker: TieBreaker<'a>, centres: &'a LaneCentres) -> Result<Self> {
        let staged = Aligned::zeros(tie_breaker.source.table.columns() * 2 * lane_count::<f32>())?;
        let batch = tie_breaker.source.shorts.get().map_or(0, |shorts| shorts.batch_size());
        Ok(Self { tie_breaker, centres, staged, rounded: Aligned::zeros(batch)? })
    }

    /// Searches ascending rows among all the centres: in sixteen bits if the centres are packed so,
    /// and in float32 whatever that leaves open.
    pub fn nearest(&mut self, rows: &[u32], found: &mut Found) -> Result<()> {
        let (source, width) = (self.tie_breaker.source, 2 * lane_count::<f32>());
        let (Some(points), Some(shorts), Some(&first)) =
            (&self.centres.shorts, source.shorts.get(), rows.first())
        else {
            return self.nearest_in_runs(rows, &[rows.len()], &|_| None, found);
        };
        let in_place = (first as usize).is_multiple_of(width)
            && (rows[rows.len() - 1] - first) as usize == rows.len() - 1;
        if let Some(kept) = shorts.kept(first as usize / width).filter(|_| in_place) {
            points.rank(kept, rows.len(), found, 0);
        } else {
            for top in (0..rows.len()).step_by(width) {
                let count = self.stage(&rows[top..], width);
                shorts.round(&self.staged, &mut self.rounded);
                points.rank(&self.rounded, count, found, top);
            }
        }
        let open = unproven(found, rows.len());
        let listed = Vec::from_iter(open.iter().map(|&at| rows[at]));
        let mut again = Found::with_room(open.len())?;
        self.nearest_in_runs(&listed, &[listed.len()], &|_| None, &mut again)?;
        open.iter().enumerate().for_each(|(place, &at)| found.set(at, again.get(place)));
        found.doubts =
            source.costs.scan(Route::RowLanes, self.centres.staged.rows()) * open.len() as f64;
        Ok(())
    }

    /// Searches runs of rows, which end at `ends`. Run `i` meets only the centres `around(i)`, or
    /// all of them if that is `None`.
    pub fn nearest_in_runs<'b>(
        &mut self,
        rows: &[u32],
        ends: &[usize],
        around: &dyn Fn(usize) -> Option<Around<'b>>,
        found: &mut Found,
    ) -> Result<()> {
        let (centres, width, mut top) = (self.centres, 2 * lane_count::<f32>(), 0);
        for (run, &end) in ends.iter().enumerate() {
            while top < end {
                let count = self.stage(&rows[top..], width.min(end - top));
                let staged = &self.staged;
                let (rivals, proven) =
                    with_simd!(|simd| rank(simd, centres, staged, around(run), found, top));
                found.pairs += (width * rivals.len()) as f64;
                let open = !proven & (u32::MAX >> (32 - count));
                if open != 0 {
                    self.settle(rows, top, open, rivals, found)?;
                }
                top += count;
            }
        }
        Ok(())
    }

    /// Stages the first rows, up to `most`, and starts loading the next. Returns how many it took.
    fn stage(&mut self, rows: &[u32], most: usize) -> usize {
        let source = self.tie_breaker.source;
        let (batch, rest) = rows.split_at(most.min(rows.len()));
        source.table.prefetch(&rest[..rest.len().min(2 * lane_count::<f32>())]);
        source.table.stage_columns(batch, &source.frame, &mut self.staged);
        batch.len()
    }

    /// Decides the `open` lanes of the staged rows, which start at position `top`, in float64.
    #[inline(never)]
    fn settle(
        &self,
        rows: &[u32],
        top: usize,
        open: u32,
        rivals: &[u32],
        found: &mut Found,
    ) -> Result<()> {
        let uppers = &found.uppers[top..];
        let close =
            with_simd!(|simd| within(simd, self.centres, &self.staged, rivals, uppers, open));
        for lane in set_bits(open) {
            let mut labels =
                close.iter().filter(|close| close.1 >> lane & 1 == 1).map(|close| close.0);
            let beyond = found.get(top + lane).lower.max(0.0);
            found.set(top + lane, self.tie_breaker.among(rows[top + lane], &mut labels, beyond)?);
        }
        Ok(())
    }
}

/// The positions, of the first `count`, whose bounds leave the label undecided.
fn unproven(found: &Found, count: usize) -> Vec<usize> {
    let (mut open, lanes) = (Vec::new(), lane_count::<f32>());
    with_simd!(|simd| for top in (0..count).step_by(lanes) {
        let upper = Lanes::load(simd, &found.uppers[top..]);
        let proven = upper.below(Lanes::load(simd, &found.lowers[top..]));
        let present = u32::MAX >> (32 - lanes.min(count - top));
        open.extend(set_bits(!proven & present).map(|lane| top + lane));
    });
    open
}
