//! The rows whose nearest centres are wanted, and what is kept of them from one search to the next.

use std::sync::OnceLock;

use super::costs::CostModel;
use super::kernels::{Quantised, ShortRows};
use crate::data::Frame;
use crate::simd::IntegerKernel;
use crate::tuning::Route;
use crate::{Context, Result, Table};

/// Up to this many rows, laying the centres out would take longer than measuring them all.
pub const FEW_ROWS: usize = 2;
/// A copy of the rows in integers may take this much, or half of what the table does.
const SPARE_BYTES: usize = 16 << 20;

pub struct Source<'a> {
    pub context: &'a Context,
    /// Under cosine, its rows are read at length one.
    pub table: Table<'a>,
    /// The origin and unit in which distances are measured.
    pub frame: Frame,
    pub costs: CostModel,
    /// The route for which the rows are kept in integers. Only one has such a copy.
    kept: OnceLock<Route>,
    pub(super) quantised: OnceLock<Quantised>,
    pub(super) shorts: OnceLock<ShortRows>,
}

impl<'a> Source<'a> {
    pub fn new(context: &'a Context, table: Table<'a>, frame: Frame) -> Self {
        let costs = CostModel::new(&context.tuning, &table);
        let (kept, quantised, shorts) = Default::default();
        Self { context, table, frame, costs, kept, quantised, shorts }
    }

    pub fn rows(&self) -> usize {
        self.table.rows()
    }

    /// Whether rows and centres are compared by their directions alone.
    pub(super) fn is_cosine(&self) -> bool {
        self.table.factors().is_some()
    }

    /// The rows' quantisation to sixteen bits, which is chosen on first use.
    pub(super) fn shorts(&self) -> Result<&ShortRows> {
        if let Some(shorts) = self.shorts.get() {
            return Ok(shorts);
        }
        let shorts = ShortRows::new(self.context, &self.table, &self.frame)?;
        Ok(self.shorts.get_or_init(|| shorts))
    }

    /// Over how many of the `passes` the cost of quantising a row for this route is spread.
    pub(super) fn sharing(&self, route: Route, passes: usize) -> f64 {
        let values = self.table.rows() * self.table.columns();
        let bytes = values * if route == Route::ShortLanes { 2 } else { 1 };
        let room = SPARE_BYTES.max(values * self.table.value_bytes() / 2);
        match self.kept.get() {
            Some(&kept) if kept == route => f64::INFINITY,
            None if bytes <= room => passes as f64,
            _ => 1.0,
        }
    }

    /// Keeps the rows in the route's integers, if there is room and more than one pass.
    pub(super) fn keep(&self, route: Route, passes: usize) -> Result<()> {
        let Self { context, table, frame, .. } = self;
        let wanted = route.in_integers() && self.sharing(route, passes) > 1.0;
        match IntegerKernel::quickest().filter(|_| wanted && self.kept.set(route).is_ok()) {
            Some(_) if route.in_lanes() => self.shorts()?.keep(context, table, frame)?,
            Some(kernel) => {
                _ = self.quantised.set(Quantised::of(
                    context,
                    table,
                    &(0..table.rows()),
                    frame,
                    kernel.format(),
                )?)
            }
            None => {}
        }
        Ok(())
    }
}
