//! The centres around each centre, as in Exponion (Newling and Fleuret 2016).
//!
//! Rows that share a label need only these: a centre that is farther from theirs than twice their
//! distance to it cannot win.

use super::kernels::{
    Around, Block, LEAD, LaneCentres, Packed, QUAD, Rounding, SquaredByProduct, fill,
};
use crate::data::{Groups, score_of, sort_key};
use crate::runtime::{buffer, spans};
use crate::{Context, Result};

/// The most centres listed around each.
const MOST_LISTED: usize = 192;
/// The ranks of neighbour that divide a cluster's rows by how far they must look.
const REACH_RANKS: [usize; 3] = [8, 20, 40];

/// For each centre: itself, then others by their distance from it.
pub struct CentreNeighbours {
    labels: Vec<u32>,
    /// A lower bound on the distance to each listed centre, and to all after it. One more than
    /// listed.
    gaps: Vec<f32>,
    listed: usize,
}

impl CentreNeighbours {
    /// Returns `None` where the lists would cost more than they save of a scan of all the centres,
    /// or where there are too few rows of each label to fill the lanes.
    pub fn if_worthwhile(
        context: &Context,
        centres: &LaneCentres,
        scan_cost: f64,
        rows: usize,
    ) -> Result<Option<Self>> {
        let (count, columns) = centres.staged.view().dim();
        let cheap = scan_cost < context.tuning.sorting_cost;
        if count <= 4 * QUAD || cheap || rows < 48 * count {
            return Ok(None);
        }
        let listed = count.next_multiple_of(QUAD).min(MOST_LISTED).min(16 * columns);
        let (mut labels, mut gaps) = (
            buffer::filled(count * listed, count as u32)?,
            buffer::filled(count * (listed + 1), f32::INFINITY)?,
        );
        let (packed, rounding, size) =
            (Packed::from_block(&centres.staged)?, Rounding::of(columns), 24);
        let pieces = spans(count, size)
            .zip(labels.chunks_mut(size * listed).zip(gaps.chunks_mut(size * (listed + 1))));
        context.for_each(pieces, |(span, (labels, gaps))| {
            let (mut block, mut squares) =
                (Block::new(size, columns)?, buffer::zeros(size * packed.padded())?);
            span.clone().for_each(|label| {
                block.push(centres.staged.row(label), centres.staged.norms[label])
            });
            fill(SquaredByProduct, &block, &packed, &mut squares);
            let mut keys = Vec::new();
            for (position, own) in span.enumerate() {
                let squares = &squares[position * packed.padded()..][..count];
                let key = |(other, &square): (usize, &f32)| {
                    let low =
                        rounding.interval(square, block.norms[position]).0.max(f32::MIN_POSITIVE);
                    sort_key(low, other as u32)
                };
                keys.clear();
                keys.extend(squares.iter().enumerate().map(key));
                keys[own] = own as u64;
                if count > listed + 1 {
                    keys.select_nth_unstable(listed);
                    keys.truncate(listed + 1);
                }
                keys.sort_unstable();
                for (rank, &key) in keys.iter().enumerate() {
                    gaps[position * (listed + 1) + rank] = score_of(key).sqrt();
                    if rank < listed {
                        labels[position * listed + rank] = key as u32;
                    }
                }
            }
            Ok(())
        })?;
        Ok(Some(Self { labels, gaps, listed }))
    }

    /// The size of a piece of these rows: enough of each label to fill the lanes, and an even share
    /// for each thread.
    pub fn piece_rows(&self, context: &Context, rows: usize) -> usize {
        let count = self.labels.len() / self.listed;
        let pieces = rows.div_ceil((192 * count).max(8192)).next_multiple_of(context.width());
        rows.div_ceil(pieces).max(24 * count)
    }

    #[inline(always)]
    pub fn around(&self, label: usize) -> Around<'_> {
        (
            &self.labels[label * self.listed..][..self.listed],
            &self.gaps[label * (self.listed + 1)..][..self.listed + 1],
        )
    }

    /// Sorts rows by the label that `hint` gives, and roughly by the distance that it gives.
    /// Returns them, and where each label's rows end.
    #[inline(always)]
    pub fn sort(
        &self,
        rows: &[u32],
        hint: impl Fn(u32) -> (usize, f32),
    ) -> Result<(Vec<u32>, Vec<usize>)> {
        const CLASSES: usize = REACH_RANKS.len() + 1;
        let count = self.labels.len() / self.listed;
        let limits: Vec<[f32; 3]> = (0..count)
            .map(|label| {
                REACH_RANKS.map(|rank| self.around(label).1[rank.min(self.listed)] / (1.0 + LEAD))
            })
            .collect();
        let key = |&row: &u32| {
            let (label, distance) = hint(row);
            let [near, middle, far] = limits[label];
            (CLASSES * label) as u32
                + u32::from(distance > near)
                + u32::from(distance > middle)
                + u32::from(distance > far)
        };
        let keys: Vec<u32> = rows.iter().map(key).collect();
        let Groups { mut order, starts } = Groups::new(&keys, CLASSES * count)?;
        order.iter_mut().for_each(|at| *at = rows[*at as usize]);
        Ok((order, (1..=count).map(|label| starts[CLASSES * label] as usize).collect()))
    }
}
