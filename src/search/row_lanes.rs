//! The nearest centre of short rows, with one row in each lane, so that no step branches on a row.

use std::ops::Range;

use super::kernels::{
    Around, LaneCentres, QUAD, Rounding, ShortRows, Standing, quad_scores, rank, row_norms,
};
use super::tie_break::{Found, TieBreaker};
use crate::Result;
use crate::runtime::Aligned;
use crate::simd::{Lanes, MOST_LANES, lane_count, set_bits, with_simd};
use crate::tuning::Route;

/// One thread's buffer for two vectors of rows, column by column.
pub struct Ranker<'a> {
    tie_breaker: TieBreaker<'a>,
    centres: &'a LaneCentres,
    staged: Aligned<f32>,
    rounded: Aligned<f32>,
}

impl<'a> Ranker<'a> {
    pub fn new(tie_breaker: TieBreaker<'a>, centres: &'a LaneCentres) -> Result<Self> {
        let batch = tie_breaker.source.shorts.as_ref().map_or(0, ShortRows::batch_size);
        let staged = Aligned::zeros(centres.columns * 2 * lane_count::<f32>())?;
        Ok(Self { tie_breaker, centres, staged, rounded: Aligned::zeros(batch)? })
    }

    /// Searches ascending rows among all the centres.
    pub fn nearest(&mut self, rows: &[u32], found: &mut Found) -> Result<()> {
        let (source, width) = (self.tie_breaker.source, 2 * lane_count::<f32>());
        let (Some(points), Some(shorts), Some(&first)) =
            (&self.centres.shorts, &source.shorts, rows.first())
        else {
            return self.nearest_in_runs(rows, &[rows.len()], &|_| None, found);
        };
        let in_place = (first as usize).is_multiple_of(width)
            && (rows[rows.len() - 1] - first) as usize == rows.len() - 1;
        if let Some(kept) = shorts.kept(first as usize / width).filter(|_| in_place) {
            points.rank(kept, rows.len(), &mut found.standing, 0);
        } else {
            source.table.prefetch(&rows[..rows.len().min(width)]);
            for (top, batch) in (0..).step_by(width).zip(rows.chunks(width)) {
                source.table.prefetch(&rows[top + batch.len()..rows.len().min(top + 2 * width)]);
                source.table.stage_columns(batch, &source.frame, &mut self.staged);
                shorts.round(&self.staged, &mut self.rounded);
                points.rank(&self.rounded, batch.len(), &mut found.standing, top);
            }
        }
        let open = unproven(&found.standing, 0..rows.len());
        let mut measured = 0;
        for open in open.chunks(width) {
            let listed: Vec<u32> = open.iter().map(|&at| rows[at]).collect();
            source.table.stage_columns(&listed, &source.frame, &mut self.staged);
            measured += self.settle(
                &listed,
                u32::MAX >> (32 - open.len()),
                &self.centres.everyone,
                found,
                &|lane| open[lane],
            )?;
        }
        let cost = |route| {
            source.costs.scoring(route, self.centres.everyone.len() as f64)
                + source.costs.handling(route)
        };
        found.work.screened = cost(Route::ShortLanes) * rows.len() as f64
            + cost(Route::RowLanes) * open.len() as f64
            + source.costs.single() * measured as f64;
        found.work.plain = cost(Route::RowLanes) * rows.len() as f64;
        Ok(())
    }

    /// Searches runs of rows, which end at `ends`, each among the centres `around` its number.
    pub fn nearest_in_runs<'b>(
        &mut self,
        rows: &[u32],
        ends: &[usize],
        around: &dyn Fn(usize) -> Option<Around<'b>>,
        found: &mut Found,
    ) -> Result<()> {
        let (source, centres, width, mut start) =
            (self.tie_breaker.source, self.centres, 2 * lane_count::<f32>(), 0);
        for (run, &end) in ends.iter().enumerate() {
            while start < end {
                let batch = start..end.min(start + width);
                start = batch.end;
                source.table.prefetch(&rows[start..rows.len().min(start + width)]);
                source.table.stage_columns(&rows[batch.clone()], &source.frame, &mut self.staged);
                let (rivals, proven) = with_simd!(|simd| rank(
                    simd,
                    centres,
                    &self.staged,
                    around(run),
                    &mut found.standing,
                    batch.start
                ));
                found.work.pairs += (width * rivals.len()) as f64;
                let open = !proven & (u32::MAX >> (32 - batch.len()));
                if open != 0 {
                    self.settle(&rows[batch.clone()], open, rivals, found, &|lane| {
                        batch.start + lane
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Decides the `open` lanes of the staged rows in float64, among those of the `rivals` that
    /// float32 puts within their upper bounds. Returns how many distances that took.
    #[inline(never)]
    fn settle(
        &self,
        rows: &[u32],
        open: u32,
        rivals: &[u32],
        found: &mut Found,
        position: &dyn Fn(usize) -> usize,
    ) -> Result<usize> {
        let (centres, mut uppers, mut close) = (self.centres, [0.0; 2 * MOST_LANES], Vec::new());
        set_bits(open).for_each(|lane| uppers[lane] = found.get(position(lane)).upper);
        with_simd!(|simd| {
            let (norms, rounding) = (row_norms(simd, &self.staged), Rounding::of(centres.columns));
            let (lanes, mut limits) = (norms[0].values().len(), norms);
            for half in 0..2 {
                let (upper, largest) = (
                    Lanes::load(simd, &uppers[half * lanes..]),
                    norms[half].constant(Rounding::LARGEST_NORM),
                );
                limits[half] = norms[half].if_below(
                    largest,
                    rounding.limits(upper * upper, norms[half]),
                    upper.constant(f32::NAN),
                );
            }
            for quad in rivals.chunks_exact(QUAD) {
                for (&label, scores) in
                    quad.iter().zip(quad_scores(simd, centres, &self.staged, quad))
                {
                    let within = open
                        & !(limits[0].at_most(scores[0]) | limits[1].at_most(scores[1]) << lanes);
                    if within != 0 && (label as usize) < centres.staged.rows() {
                        close.push((label as usize, within));
                    }
                }
            }
        });
        for lane in set_bits(open) {
            let mut labels =
                close.iter().filter(|close| close.1 >> lane & 1 == 1).map(|close| close.0);
            let before = found.get(position(lane));
            found.set(
                position(lane),
                self.tie_breaker.among(
                    rows[lane],
                    &mut labels,
                    if before.lower > 0.0 { before.lower } else { 0.0 },
                )?,
            );
        }
        Ok(close.iter().map(|close| close.1.count_ones() as usize).sum())
    }
}

/// The positions of the rows whose bounds leave the label undecided.
fn unproven(standing: &Standing, positions: Range<usize>) -> Vec<usize> {
    let mut open = Vec::new();
    with_simd!(|simd| {
        let lanes = Lanes::splat(simd, 0f32).values().len();
        for top in positions.clone().step_by(lanes) {
            let proven = Lanes::load(simd, &standing.uppers[top..])
                .below(Lanes::load(simd, &standing.lowers[top..]));
            open.extend(
                set_bits(!proven & (u32::MAX >> (32 - lanes.min(positions.end - top))))
                    .map(|lane| top + lane),
            );
        }
    });
    open
}
