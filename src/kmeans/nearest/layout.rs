//! Centres laid out for the route that will search them.

use super::centres::Centres;
use super::lane_scores::LaneCentres;
use super::sparse::ByColumn;
use super::tiled::Tiles;
use crate::distance::{Block, Rounding, Screen};
use crate::kmeans::problem::{FEW_ROWS, Problem};
use crate::tuning::Route;
use crate::{Context, Result};

pub enum Layout {
    RowLanes(Box<LaneCentres>),
    Tiled(Box<Tiles>),
    Sparse(ByColumn),
    /// Every distance is taken in float64: the rows are few, or float32 cannot hold a centre.
    Unscreened,
}

impl Layout {
    /// `order` says which centres share a panel; by default, consecutive ones do.
    pub fn new(
        context: &Context,
        problem: &Problem,
        centres: &Centres,
        route: Route,
        order: Option<&[u32]>,
    ) -> Result<Self> {
        if problem.table.rows() <= FEW_ROWS || !centres.undirected.is_empty() {
            return Ok(Self::Unscreened);
        }
        if problem.table.is_sparse() {
            return Ok(ByColumn::new(context, centres, problem.frame.scale())?
                .map_or(Self::Unscreened, Self::Sparse));
        }
        let columns = problem.table.columns();
        let staged = Block::of_all(context, &centres.exact.view().into(), &problem.frame)?;
        if !staged.norms.iter().all(|&norm| norm < Rounding::LARGEST_NORM)
            || !Screen::rounding(columns).is_usable()
        {
            return Ok(Self::Unscreened);
        }
        Ok(match route {
            Route::RowLanes => Self::RowLanes(Box::new(LaneCentres::new(staged, columns, None)?)),
            Route::ShortLanes => Self::RowLanes(Box::new(LaneCentres::new(
                staged,
                columns,
                problem.shorts.as_ref(),
            )?)),
            _ => {
                Self::Tiled(Box::new(Tiles::new(context, staged, order, route == Route::Screened)?))
            }
        })
    }
}
