//! Centres laid out for the route that will search them.

use super::centres::Centres;
use super::clumps::Clumps;
use super::kernels::{Block, LaneCentres, Rounding, Screen};
use super::source::{FEW_ROWS, Source};
use super::sparse::ByColumn;
use super::split::Split;
use super::tiled::Tiles;
use crate::tuning::Route;
use crate::{Context, Result};

pub enum Layout<'a> {
    RowLanes(Box<LaneCentres>),
    Tiled(Box<Tiles>),
    Sparse(ByColumn),
    Split(Box<Split<'a, Self>>),
    /// Every distance is taken in float64: the rows are few, or float32 cannot hold a centre.
    Unscreened,
}

impl<'a> Layout<'a> {
    /// For finding each row's nearest centre. `order` says which centres share a panel; by default,
    /// consecutive ones do.
    pub fn new(
        context: &Context,
        source: &Source<'a>,
        centres: &Centres,
        route: Route,
        order: Option<&[u32]>,
    ) -> Result<Self> {
        let whole = Self::whole(context, source, centres, route, order)?;
        if matches!(whole, Self::RowLanes(_) | Self::Tiled(_))
            && let Some(clumps) = Clumps::find(context, &centres.table(), &source.frame)?
        {
            let lay_out =
                |source: &_, centres: &_, route| Self::new(context, source, centres, route, None);
            return Ok(Self::Split(
                Split::new(context, (source, route), centres, clumps, lay_out)?.into(),
            ));
        }
        Ok(whole)
    }

    /// As [`new`](Self::new), but never split, for a search that scores every centre.
    pub fn whole(
        context: &Context,
        source: &Source,
        centres: &Centres,
        route: Route,
        order: Option<&[u32]>,
    ) -> Result<Self> {
        if source.table.rows() <= FEW_ROWS || !centres.undirected.is_empty() {
            return Ok(Self::Unscreened);
        }
        if source.table.is_sparse() {
            return Ok(ByColumn::new(context, centres, source.frame.scale())?
                .map_or(Self::Unscreened, Self::Sparse));
        }
        let columns = source.table.columns();
        let staged = Block::of_all(context, &centres.table(), &source.frame)?;
        if !staged.norms.iter().all(|&norm| norm < Rounding::LARGEST_NORM)
            || !Screen::rounding(columns).is_usable()
        {
            return Ok(Self::Unscreened);
        }
        Ok(match route {
            Route::RowLanes => Self::RowLanes(Box::new(LaneCentres::new(staged, columns, None)?)),
            Route::ShortLanes => {
                Self::RowLanes(Box::new(LaneCentres::new(staged, columns, source.shorts.as_ref())?))
            }
            _ => {
                Self::Tiled(Box::new(Tiles::new(context, staged, order, route == Route::Screened)?))
            }
        })
    }
}
