//! Rows and packed centres, ready for any number of threads to search.

use super::centres::Centres;
use super::layout::Layout;
use super::plan::{Goal, Plan};
use super::several::Close;
use super::source::Source;
use super::worker::Worker;
use crate::data::RowList;
use crate::runtime::{buffer, spans};
use crate::{Context, Result};

/// A route in integers is tried on one row in so many, within these limits.
const TRIED_EVERY: usize = 32;
const LEAST_TRIED: usize = 4;
const MOST_TRIED: usize = 64;
/// The centres after the nearest lie closer together, and are measured in float64. Their doubts
/// cost about this many times as much.
const FURTHER_DOUBTS: f64 = 3.0;
/// A piece of parallel work has a multiple of this many rows.
const LEAST_ROWS: usize = 64;

pub struct Search<'a> {
    pub source: &'a Source<'a>,
    pub centres: &'a Centres,
    pub plan: Plan,
    pub layout: Layout<'a>,
}

impl<'a> Search<'a> {
    /// Makes a plan for rows that will be searched so many times.
    ///
    /// Integers cannot tell the centres apart in some data, as when one column dwarfs the rest. So
    /// a few rows try them first, and float32 is taken if their doubts cost more than they save.
    pub fn new(
        context: &Context,
        source: &'a Source<'a>,
        centres: &'a Centres,
        goal: Goal,
        passes: usize,
    ) -> Result<Self> {
        let (rows, count) = (source.table.rows(), centres.count());
        let forced = context.tuning.route.filter(|route| goal.routes().contains(route));
        let mut plan = Plan::cheapest(source, goal, count, passes);
        plan.route = forced.unwrap_or(plan.route);
        let search = Self::planned(context, source, centres, plan, None)?;
        if !plan.route.in_integers()
            || matches!(search.layout, Layout::Sparse(_) | Layout::Unscreened)
        {
            return Ok(search);
        }
        let size = (rows / TRIED_EVERY).clamp(LEAST_TRIED, MOST_TRIED);
        // An odd step keeps out of time with rows that alternate between kinds.
        let tried = Vec::from_iter((0..rows as u32).step_by((rows / size) | 1));
        // A bad row is left for the search itself, which names the first.
        let found = Worker::new(source, centres, &search.layout, tried.len())?.nearest(&tried);
        let doubts = found.map_or(0.0, |found| found.work.doubts) / tried.len() as f64;
        let floats = Plan::in_float32(source, goal, count);
        let saving = source.costs.scan(floats.route, count) - source.costs.scan(plan.route, count);
        if forced.is_none()
            && doubts * if goal == Goal::Nearest { 1.0 } else { FURTHER_DOUBTS } > saving
        {
            return Self::planned(context, source, centres, floats, None);
        }
        source.keep(context, plan.route, passes).map(|()| search)
    }

    /// Follows the plan of an earlier search. `order` says which centres share a panel.
    pub fn planned(
        context: &Context,
        source: &'a Source<'a>,
        centres: &'a Centres,
        plan: Plan,
        order: Option<&[u32]>,
    ) -> Result<Self> {
        let layout = Layout::new(context, source, centres, plan, order)?;
        // Centres that start outside clumps do not gather in them, so later steps need not look.
        let plan = Plan { splits: matches!(layout, Layout::Split(_)), ..plan };
        Ok(Self { source, centres, plan, layout })
    }

    pub fn worker(&self) -> Result<Worker<'_>> {
        Worker::new(self.source, self.centres, &self.layout, self.source.table.rows())
    }

    /// Calls `work` on every piece, in parallel, with its thread's worker.
    #[cfg_attr(feature = "scaling", track_caller)]
    pub fn map<I: Send, O: Send>(
        &self,
        context: &Context,
        pieces: impl IntoIterator<Item = I>,
        work: impl Fn(&mut Worker, I) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        context.map_with(pieces, || self.worker(), work)
    }

    /// How many of `rows` make one piece. A piece aims at under a millisecond, and is capped at a
    /// fraction of a second, so that an interrupt is noticed. The cut changes no result.
    pub fn piece_rows(&self, context: &Context, rows: usize) -> usize {
        let work = (self.source.table.row_size() + 32) * (self.centres.count() + 64);
        let (ideal, most) = match self.layout {
            Layout::RowLanes(_) => (8192, 1 << 33),
            Layout::Unscreened => (512, 1 << 28),
            _ => (((1 << 25) / work).clamp(512, 4096), 1 << 33),
        };
        let pieces =
            rows.div_ceil(context.share(rows, 1..=ideal)).next_multiple_of(context.width());
        rows.div_ceil(pieces.max(1)).next_multiple_of(LEAST_ROWS).min(most / work).max(1)
    }

    /// The nearest centre of each listed row. The rows must ascend.
    pub fn labels(
        &self,
        context: &Context,
        rows: &(impl RowList + Sync + ?Sized),
    ) -> Result<Vec<u32>> {
        let (mut labels, size) =
            (buffer::zeros(rows.count())?, self.piece_rows(context, rows.count()));
        let pieces = spans(rows.count(), size).zip(labels.chunks_mut(size));
        self.map(context, pieces, |worker, (span, labels)| {
            let found = worker.nearest(&rows.listed(span))?;
            labels.copy_from_slice(&found.standing.labels[..labels.len()]);
            Ok(())
        })?;
        Ok(labels)
    }

    /// The `count` nearest centres of each listed row, among those within its `limit`, a squared
    /// distance. They come piece by piece, and then row by row, nearest first.
    pub fn several(
        &self,
        context: &Context,
        rows: &(impl RowList + Sync + ?Sized),
        count: usize,
        limit: impl Fn(usize) -> f64 + Sync,
    ) -> Result<Vec<Vec<Close>>> {
        let pieces = spans(rows.count(), self.piece_rows(context, rows.count()));
        self.map(context, pieces, |worker, span| {
            let limits = Vec::from_iter(span.clone().map(&limit));
            let mut close = worker.several(&rows.listed(span.clone()), count, &limits)?;
            close.iter_mut().for_each(|close| close.position += span.start as u32);
            Ok(close)
        })
    }
}
