//! Centres packed for the route that will search them.

use super::centres::Centres;
use super::clumps::Clumps;
use super::kernels::{Block, LaneCentres, Rounding, Screen};
use super::plan::Plan;
use super::source::{FEW_ROWS, Source};
use super::sparse::ByColumn;
use super::split::Split;
use super::tiled::Tiles;
use crate::Result;
use crate::tuning::Route;

pub enum Layout<'a> {
    RowLanes(Box<LaneCentres>),
    Tiled(Box<Tiles>),
    Sparse(ByColumn),
    Split(Box<Split<'a, Self>>),
    /// Every distance is taken in float64: the rows are few, or float32 cannot hold a centre.
    Unscreened,
}

impl<'a> Layout<'a> {
    /// `order` says which centres share a panel; by default, consecutive ones do.
    pub(super) fn new(
        source: &Source<'a>,
        centres: &Centres,
        plan: Plan,
        order: Option<&[u32]>,
    ) -> Result<Self> {
        let Source { context, table, frame, .. } = source;
        if table.rows() <= FEW_ROWS || !centres.undirected.is_empty() {
            return Ok(Self::Unscreened);
        }
        if table.is_sparse() {
            let by_column = ByColumn::new(source, centres)?;
            return Ok(by_column.map_or(Self::Unscreened, Self::Sparse));
        }
        let staged = Block::of_all(context, &centres.table(), frame)?;
        if !staged.norms.iter().all(|&norm| norm < Rounding::LARGEST_NORM)
            || !Screen::rounding(table.columns()).is_usable()
        {
            return Ok(Self::Unscreened);
        }
        // Lanes take differences, which only far tighter clumps defeat. Among many centres a split
        // still pays, since each row then meets only some of them.
        let cost = source.costs.scoring(Route::RowLanes, centres.count() as f64);
        let by_differences = plan.route.in_lanes() && cost < context.tuning.splitting_cost;
        if plan.splits
            && let Some(clumps) = Clumps::find(context, &centres.table(), frame, by_differences)?
        {
            let lay_out = |source: &_, centres: &_, plan| Self::new(source, centres, plan, None);
            return Ok(Self::Split(Split::new(source, centres, plan, clumps, lay_out)?.into()));
        }
        let in_integers = plan.route.in_integers();
        if plan.route.in_lanes() {
            let shorts = in_integers.then(|| source.shorts()).transpose()?;
            return Ok(Self::RowLanes(LaneCentres::new(staged, shorts)?.into()));
        }
        Ok(Self::Tiled(Tiles::new(context, staged, order, in_integers)?.into()))
    }
}
