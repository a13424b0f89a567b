//! The rows whose nearest centres are wanted, and what is kept of them from one search to the next.

use super::kernels::{Quantised, ShortRows};
use super::plan::CostModel;
use crate::data::Frame;
use crate::simd::IntegerKernel;
use crate::tuning::Route;
use crate::{Context, Result, Table};

/// Up to this many rows, laying the centres out would take longer than measuring them all.
pub const FEW_ROWS: usize = 2;

pub struct Source<'a> {
    /// Under cosine, its rows are read at length one.
    pub table: Table<'a>,
    /// The origin and unit in which distances are measured.
    pub frame: Frame,
    pub costs: CostModel,
    /// The route for dense rows, which [`plan`](Self::plan) chooses.
    pub route: Route,
    /// The rows in eight bits, or in sixteen, if a route keeps them so.
    pub(super) quantised: Option<Quantised>,
    pub(super) shorts: Option<ShortRows>,
}

impl<'a> Source<'a> {
    pub fn new(context: &Context, table: Table<'a>, frame: Frame) -> Self {
        let costs = CostModel::new(&context.tuning, &table);
        Self { table, frame, costs, route: Route::Tiled, quantised: None, shorts: None }
    }

    /// Whether rows and centres are compared by their directions alone.
    pub(super) fn is_cosine(&self) -> bool {
        self.table.factors().is_some()
    }

    /// Chooses the route for rows that will be searched so many times. With more than one pass, it
    /// may keep them in small integers.
    pub fn plan(&mut self, context: &Context, clusters: usize, passes: usize) -> Result<()> {
        self.plan_among(
            context,
            &[Route::RowLanes, Route::ShortLanes, Route::Tiled, Route::Screened],
            clusters,
            passes,
        )
    }

    pub fn plan_among(
        &mut self,
        context: &Context,
        routes: &[Route],
        clusters: usize,
        passes: usize,
    ) -> Result<()> {
        let forced = context.tuning.route.filter(|route| routes.contains(route));
        self.route = forced.unwrap_or_else(|| self.costs.cheapest(routes, clusters, passes));
        let passes = self.costs.sharing(self.route, passes);
        match self.route {
            _ if self.table.is_sparse() || self.table.rows() <= FEW_ROWS => {}
            Route::Screened if passes > 1 && self.quantised.is_none() => {
                let quantise = |kernel: IntegerKernel| {
                    Quantised::of(context, &self.table, &self.frame, kernel.format())
                };
                self.quantised = IntegerKernel::quickest().map(quantise).transpose()?;
            }
            Route::ShortLanes if self.shorts.is_none() => {
                self.shorts = Some(ShortRows::new(context, &self.table, &self.frame, passes > 1)?);
            }
            _ => {}
        }
        Ok(())
    }
}
