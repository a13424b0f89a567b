//! Centres that lie in [clumps](super::clumps), searched clump by clump.
//!
//! Each clump is an ordinary search with its origin inside it, and the other centres are one more.
//! A row searches only the parts that the triangle inequality cannot rule out.

use super::centres::Centres;
use super::clumps::{Clump, Clumps};
use super::kernels::{Block, Packed, Rounding, SquaredByProduct, fill};
use super::source::Source;
use super::tie_break::{Found, Nearest, TieBreaker};
use crate::data::Frame;
use crate::runtime::{buffer, spans};
use crate::simd::{scaled_gap, select};
use crate::tuning::Route;
use crate::{Context, Result};

/// Covers the rounding of a root, and of the sums that follow.
const SLACK: f32 = 1e-6;

/// Some of the centres, in a layout `L` of their own.
pub struct Part<'a, L> {
    labels: Vec<u32>,
    /// The rows about a clump's own origin. The other centres share the whole search's.
    pub source: Option<Source<'a>>,
    pub centres: Centres,
    pub layout: L,
}

pub struct Split<'a, L> {
    /// The clumps, and then any centres outside them.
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
    /// `lay_out` packs one part's centres for a route.
    pub fn new(
        context: &Context,
        (source, route): (&Source<'a>, Route),
        centres: &Centres,
        Clumps { clumps, rest }: Clumps,
        lay_out: impl Fn(&Source<'a>, &Centres, Route) -> Result<L>,
    ) -> Result<Self> {
        let part = |labels: Vec<u32>, own: Option<Source<'a>>| {
            let (rows, route) = own.as_ref().map_or((source, route), |own| (own, own.route));
            let centres = Centres::new(rows, centres.table().read(&labels)?);
            let layout = lay_out(rows, &centres, route)?;
            Ok(Part { labels, source: own, centres, layout })
        };
        let mut middles = buffer::matrix(clumps.len(), source.table.columns())?;
        let (mut parts, mut reaches) = (Vec::new(), Vec::new());
        for (Clump { members, centre, radius }, mut middle) in
            clumps.into_iter().zip(middles.rows_mut())
        {
            middle.assign(&ndarray::aview1(&centre));
            let gaps = rest.iter().map(|&label| {
                scaled_gap(centres.centre(label as usize), &centre, source.frame.scale())
            });
            let clearance = gaps.fold(f32::MAX.into(), f64::min).sqrt() as f32 * (1.0 - SLACK);
            reaches.push(Reach { radius: radius as f32 * (1.0 + SLACK), clearance });
            let mut own = Source::new(
                context,
                source.table.clone(),
                Frame::uniform(centre, source.frame.scale()),
            );
            own.plan_among(context, &[Route::RowLanes, Route::Tiled], members.len(), 1)?;
            parts.push(part(members, Some(own))?);
        }
        if !rest.is_empty() {
            parts.push(part(rest, None)?);
        }
        let leaders = Packed::from_block(&Block::of(
            &middles.view().into(),
            &(0..reaches.len()),
            &source.frame,
        )?)?;
        Ok(Self { parts, leaders, reaches })
    }

    /// `search` finds some rows' nearest centres within the part of a given number.
    pub fn nearest(
        &self,
        tie_breaker: TieBreaker,
        rows: &[u32],
        found: &mut Found,
        mut search: impl FnMut(usize, &[u32]) -> Result<Found>,
    ) -> Result<()> {
        let (lows, mut highs) = self.bounds(tie_breaker.source, rows)?;
        let (mut best, mut beyond) =
            (vec![None::<Nearest>; rows.len()], vec![f32::MAX; rows.len()]);
        for (index, part) in self.parts.iter().enumerate() {
            let low = |at: usize| lows[index * rows.len() + at];
            let open = select(rows.len(), |at| !(low(at) > highs[at]), |at| at as u32);
            for at in (0..rows.len()).filter(|&at| low(at) > highs[at]) {
                beyond[at] = beyond[at].min(low(at));
            }
            if open.is_empty() {
                continue;
            }
            let within = search(index, &Vec::from_iter(open.iter().map(|&at| rows[at as usize])))?;
            found.work += within.work;
            for (place, at) in open.into_iter().map(|at| at as usize).enumerate() {
                let mut new = within.get(place);
                new.label = part.labels[new.label as usize];
                if let Some(old) = best[at] {
                    let mut both = [old.label as usize, new.label as usize].into_iter();
                    new = tie_breaker.among(rows[at], &mut both, old.lower.min(new.lower))?;
                }
                (best[at], highs[at]) = (Some(new), highs[at].min(new.upper));
            }
        }
        for (at, (best, beyond)) in best.into_iter().zip(beyond).enumerate() {
            let best = best
                .expect("a row searches the clump of its nearest leader, or finds a nearer centre");
            found.set(at, Nearest { lower: best.lower.min(beyond), ..best });
        }
        Ok(())
    }

    /// A lower bound on each row's distance to each part, part by part, and an upper bound on its
    /// distance to the nearest centre.
    fn bounds(&self, source: &Source, rows: &[u32]) -> Result<(Vec<f32>, Vec<f32>)> {
        let (columns, stride) = (source.table.columns(), self.leaders.padded());
        let (rounding, size) = (Rounding::of(columns), Block::<f32>::cached_rows(columns));
        let (mut block, mut squares) = (Block::new(size, columns)?, buffer::zeros(size * stride)?);
        let mut lows = buffer::zeros((self.reaches.len() + 1) * rows.len())?;
        let mut highs = buffer::filled(rows.len(), f32::INFINITY)?;
        for span in spans(rows.len(), size) {
            block.stage(&source.table, &rows[span.clone()], &source.frame);
            fill(SquaredByProduct, &block, &self.leaders, &mut squares);
            for ((at, squares), &norm) in span.zip(squares.chunks_exact(stride)).zip(&block.norms) {
                // A row beyond float32, or of zeros under cosine, searches every part.
                if norm < Rounding::LARGEST_NORM && source.table.factor(rows[at] as usize) != 0.0 {
                    let rest = self.reaches.len() * rows.len() + at;
                    for (clump, (&square, reach)) in squares.iter().zip(&self.reaches).enumerate() {
                        let (low, high) = rounding.interval(square, norm);
                        let (low, high) =
                            (low.max(0.0).sqrt() * (1.0 - SLACK), high.sqrt() * (1.0 + SLACK));
                        lows[clump * rows.len() + at] = low - reach.radius;
                        lows[rest] = (reach.clearance - high).max(lows[rest]);
                        highs[at] = highs[at].min(high);
                    }
                }
            }
        }
        Ok((lows, highs))
    }
}
