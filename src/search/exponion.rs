//! The centres around each centre, as in Exponion (Newling and Fleuret 2016).
//!
//! Rows that share a label need only these: a centre that is farther from theirs than twice their
//! distance to it cannot win.

use super::kernels::{Around, Block, LEAD, Packed, QUAD, Rounding, SquaredByProduct, fill};
use crate::data::{Groups, score_of, sort_key};
use crate::runtime::{buffer, spans};
use crate::{Context, Result};

/// The most centres listed around each.
const MOST_LISTED: usize = 192;
/// Centres whose lists are made in one piece of parallel work.
const PIECE: usize = 24;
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
        staged: &Block<f32>,
        scan_cost: f64,
        rows: usize,
    ) -> Result<Option<Self>> {
        let (count, columns) = staged.view().dim();
        let cheap = scan_cost < context.tuning.sorting_cost;
        if count <= 4 * QUAD || cheap || rows < 48 * count {
            return Ok(None);
        }
        let listed = count.next_multiple_of(QUAD).min(MOST_LISTED).min(16 * columns);
        let mut labels = buffer::filled(count * listed, count as u32)?;
        let mut gaps = buffer::filled(count * (listed + 1), f32::INFINITY)?;
        let (packed, rounding) = (Packed::from_block(staged)?, Rounding::of(columns));
        let outputs = labels.chunks_mut(PIECE * listed).zip(gaps.chunks_mut(PIECE * (listed + 1)));
        context.for_each(spans(count, PIECE).zip(outputs), |(span, (labels, gaps))| {
            let mut block = Block::new(PIECE, columns)?;
            span.clone().for_each(|label| block.push(staged.row(label), staged.norms[label]));
            let mut squares = buffer::zeros(PIECE * packed.padded())?;
            fill(SquaredByProduct, &block, &packed, &mut squares);
            let mut keys = buffer::with_capacity(count)?;
            for (position, own) in span.enumerate() {
                let squares = &squares[position * packed.padded()..][..count];
                let key = |(other, &square): (usize, &f32)| {
                    let low = rounding.interval(square, block.norms[position]).0;
                    sort_key(low.max(f32::MIN_POSITIVE), other as u32)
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
        let listed = self.listed;
        (&self.labels[label * listed..][..listed], &self.gaps[label * (listed + 1)..][..listed + 1])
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
        let limit = |label, rank: usize| self.around(label).1[rank.min(self.listed)] / (1.0 + LEAD);
        let limits = (0..count).map(|label| REACH_RANKS.map(|rank| limit(label, rank)));
        let limits = buffer::collect(limits)?;
        let keys = buffer::collect(rows.iter().map(|&row| {
            let (label, distance) = hint(row);
            let [near, middle, far] = limits[label].map(|limit| u32::from(distance > limit));
            (CLASSES * label) as u32 + near + middle + far
        }))?;
        let Groups { mut order, starts } = Groups::new(&keys, CLASSES * count)?;
        order.iter_mut().for_each(|at| *at = rows[*at as usize]);
        let ends = buffer::collect((1..=count).map(|label| starts[CLASSES * label] as usize))?;
        Ok((order, ends))
    }
}
