//! Centres that lie in [clumps](super::clumps), searched clump by clump.
//!
//! Each clump is an ordinary search with its origin inside it, and the other centres are one more.
//! A row searches only the parts that the triangle inequality cannot rule out.

use super::centres::Centres;
use super::clumps::{Clump, Clumps};
use super::kernels::{Block, Found, Nearest, Packed, Rounding, SquaredByProduct, fill};
use super::plan::Plan;
use super::several::Close;
use super::source::Source;
use super::tie_break::TieBreaker;
use crate::Result;
use crate::data::Frame;
use crate::runtime::{buffer, spans};
use crate::simd::{scaled_gap, select};

/// Covers the rounding of a root, and of the sums that follow.
const SLACK: f32 = 1e-6;

/// Some of the centres, in a layout of their own. `L` is always [`Layout`](super::Layout), which
/// itself may hold a [`Split`].
pub struct Part<'a, L> {
    labels: Vec<u32>,
    /// The same rows in a frame whose origin is in the clump; `None` for the centres in no clump.
    pub source: Option<Source<'a>>,
    pub centres: Centres,
    pub layout: L,
}

pub struct Split<'a, L> {
    /// Any centres outside the clumps, and then the clumps. In this order, a row from outside has
    /// usually found a centre that rules every clump out.
    pub parts: Vec<Part<'a, L>>,
    /// The centre at the middle of each clump.
    leaders: Packed<f32>,
    reaches: Vec<Reach>,
}

/// How far a clump's leader is from its farthest member, and from the nearest centre in no clump.
struct Reach {
    radius: f32,
    clearance: f32,
}

impl<'a, L> Split<'a, L> {
    /// `lay_out` packs one part's centres by a plan.
    pub fn new(
        source: &Source<'a>,
        centres: &Centres,
        plan: Plan,
        Clumps { clumps, rest }: Clumps,
        lay_out: impl Fn(&Source<'a>, &Centres, Plan) -> Result<L>,
    ) -> Result<Self> {
        let (table, scale) = (&source.table, source.frame.scale());
        let part = |labels: Vec<u32>, own: Option<Source<'a>>| {
            let (rows, plan) = match &own {
                Some(own) => (own, Plan::in_float32(own, plan.goal, labels.len())),
                None => (source, plan),
            };
            let centres = Centres::new(rows, centres.table().read(&labels)?)?;
            let layout = lay_out(rows, &centres, plan)?;
            Ok(Part { labels, source: own, centres, layout })
        };
        let mut middles = buffer::matrix(clumps.len(), table.columns())?;
        let (mut parts, mut reaches) = (Vec::new(), Vec::new());
        for (at, Clump { members, centre, radius }) in clumps.into_iter().enumerate() {
            middles.row_mut(at).assign(&ndarray::aview1(&centre));
            let gap = |&label: &u32| scaled_gap(centres.centre(label as usize), &centre, scale);
            let gaps = rest.iter().map(gap);
            let clearance = gaps.fold(f32::MAX.into(), f64::min).sqrt() as f32 * (1.0 - SLACK);
            reaches.push(Reach { radius: radius as f32 * (1.0 + SLACK), clearance });
            let own = Source::new(source.context, table.clone(), Frame::uniform(centre, scale)?);
            parts.push(part(members, Some(own))?);
        }
        if !rest.is_empty() {
            parts.insert(0, part(rest, None)?);
        }
        let middles = Block::of(&middles.view().into(), &(0..reaches.len()), &source.frame)?;
        Ok(Self { parts, leaders: Packed::from_block(&middles)?, reaches })
    }

    /// `search` finds some rows' nearest centres within the part of a given number.
    pub fn nearest(
        &self,
        tie_breaker: TieBreaker,
        rows: &[u32],
        found: &mut Found,
        mut search: impl FnMut(usize, &[u32]) -> Result<Found>,
    ) -> Result<()> {
        let (lows, mut highs) = self.bounds(tie_breaker.source, rows, 1)?;
        let (mut best, mut beyond) =
            (vec![None::<Nearest>; rows.len()], vec![f32::MAX; rows.len()]);
        for (index, lows) in lows.chunks(rows.len().max(1)).enumerate() {
            let open = select(rows.len(), |at| !(lows[at] > highs[at]), |at| at as u32);
            for ((beyond, &low), &high) in beyond.iter_mut().zip(lows).zip(&highs) {
                *beyond = if low > high && low < *beyond { low } else { *beyond };
            }
            let within = search(index, &Vec::from_iter(open.iter().map(|&at| rows[at as usize])))?;
            found.doubts += within.doubts;
            for (place, at) in open.into_iter().map(|at| at as usize).enumerate() {
                let mut new = within.get(place);
                new.label = self.parts[index].labels[new.label as usize];
                if let Some(old) = best[at] {
                    let mut both = [old.label as usize, new.label as usize].into_iter();
                    new = tie_breaker.among(rows[at], &mut both, old.lower.min(new.lower))?;
                }
                (best[at], highs[at]) = (Some(new), highs[at].min(new.upper));
            }
        }
        for (at, (best, beyond)) in best.into_iter().zip(beyond).enumerate() {
            let best = best.expect("every row searches at least one part");
            found.set(at, Nearest { lower: best.lower.min(beyond), ..best });
        }
        Ok(())
    }

    /// `search` finds some rows' `count` nearest centres, within their limits, in one part.
    pub fn several(
        &self,
        source: &Source,
        rows: &[u32],
        count: usize,
        limits: &[f64],
        mut search: impl FnMut(usize, &[u32], &[f64]) -> Result<Vec<Close>>,
    ) -> Result<Vec<Close>> {
        let (lows, highs) = self.bounds(source, rows, count)?;
        let squared = |bound: f32| f64::from(bound.max(0.0)).powi(2);
        let mut limits = Vec::from_iter(limits.iter().zip(highs).map(|(a, b)| a.min(squared(b))));
        let mut found = Vec::new();
        for (index, lows) in lows.chunks(rows.len().max(1)).enumerate() {
            let open = select(rows.len(), |at| squared(lows[at]) <= limits[at], |at| at as u32);
            let (listed, own): (Vec<_>, Vec<_>) =
                open.iter().map(|&at| (rows[at as usize], limits[at as usize])).unzip();
            for closes in search(index, &listed, &own)?.chunk_by(|a, b| a.position == b.position) {
                let position = open[closes[0].position as usize];
                for &Close { label, squared, .. } in closes {
                    let label = self.parts[index].labels[label as usize];
                    found.push(Close { position, label, squared });
                }
                if let Some(last) = closes.get(count - 1) {
                    limits[position as usize] = last.squared;
                }
            }
        }
        // Squared distances are not negative, so they sort as their bits do.
        found.sort_by_key(|close| (close.position, close.squared.to_bits(), close.label));
        let by_row = found.chunk_by(|a, b| a.position == b.position);
        Ok(by_row.flat_map(|closes| closes.iter().take(count)).copied().collect())
    }

    /// A lower bound on each row's distance to each part, part by part, and an upper bound on its
    /// distance to its `count`-th nearest centre.
    fn bounds(&self, source: &Source, rows: &[u32], count: usize) -> Result<(Vec<f32>, Vec<f32>)> {
        let (columns, stride) = (source.table.columns(), self.leaders.padded());
        let (rounding, size) = (Rounding::of(columns), Block::<f32>::cached_rows(columns));
        let (mut block, mut squares) = (Block::new(size, columns)?, buffer::zeros(size * stride)?);
        let mut lows = buffer::zeros(self.parts.len() * rows.len())?;
        let mut highs = buffer::filled(rows.len(), f32::INFINITY)?;
        let first_clump = self.parts.len() - self.reaches.len();
        for span in spans(rows.len(), size) {
            block.stage(&source.table, &rows[span.clone()], &source.frame);
            fill(SquaredByProduct, &block, &self.leaders, &mut squares);
            for ((at, squares), &norm) in span.zip(squares.chunks_exact(stride)).zip(&block.norms) {
                // A row beyond float32, or of zeros under cosine, searches every part.
                let is_zero = source.table.factor(rows[at] as usize) == 0.0;
                if is_zero || !(norm < Rounding::LARGEST_NORM) {
                    continue;
                }
                for (clump, (&square, reach)) in squares.iter().zip(&self.reaches).enumerate() {
                    let part = first_clump + clump;
                    let (low, high) = rounding.interval(square, norm);
                    let low = low.max(0.0).sqrt() * (1.0 - SLACK);
                    let high = high.sqrt() * (1.0 + SLACK);
                    lows[part * rows.len() + at] = low - reach.radius;
                    if first_clump > 0 {
                        lows[at] = (reach.clearance - high).max(lows[at]);
                    }
                    if count <= self.parts[part].labels.len() {
                        let farthest = if count > 1 { high + reach.radius } else { high };
                        highs[at] = highs[at].min(farthest);
                    }
                }
            }
        }
        Ok((lows, highs))
    }
}
