//! Rows and packed centres, ready for any number of threads to search.

use super::centres::Centres;
use super::layout::Layout;
use super::plan::{Goal, Plan};
use super::several::Close;
use super::source::Source;
use super::tie_break::TieBreaker;
use super::worker::Worker;
use crate::Result;
use crate::data::RowList;
use crate::runtime::{buffer, spans};

/// A route in integers is tried on one row in `TRIED_EVERY`, within these limits.
const TRIED_EVERY: usize = 32;
const LEAST_TRIED: usize = 4;
const MOST_TRIED: usize = 64;
/// Doubts grow as the centres settle, so those of a trial count this many times.
const TRIAL_MARGIN: f64 = 2.0;
/// The margin for the centres after the nearest, which lie closer together.
const FURTHER_MARGIN: f64 = 4.0;
/// A piece of parallel work has a multiple of this many rows.
const LEAST_ROWS: usize = 64;

pub struct Search<'a> {
    /// The rows and the centres.
    pub tie_breaker: TieBreaker<'a>,
    pub plan: Plan,
    pub layout: Layout<'a>,
}

impl<'a> Search<'a> {
    /// Makes a plan for rows that will be searched `passes` times.
    ///
    /// Integers cannot tell the centres apart in some data, as when one column dwarfs the rest. So
    /// a few rows try them first, and float32 is taken if their doubts cost more than they save.
    pub fn new(
        source: &'a Source<'a>,
        centres: &'a Centres,
        goal: Goal,
        passes: usize,
    ) -> Result<Self> {
        let (rows, count) = (source.rows(), centres.count());
        let forced = source.context.tuning.route.filter(|route| goal.routes().contains(route));
        let mut plan = Plan::cheapest(source, goal, count, passes);
        plan.route = forced.unwrap_or(plan.route);
        let search = Self::planned(source, centres, plan, None)?;
        let is_dense = !matches!(search.layout, Layout::Sparse(_) | Layout::Unscreened);
        if !(is_dense && plan.route.in_integers()) {
            return Ok(search);
        }
        let size = (rows / TRIED_EVERY).clamp(LEAST_TRIED, MOST_TRIED);
        // The step is odd, so that a table whose rows alternate between two kinds shows both.
        let tried = Vec::from_iter((0..rows as u32).step_by((rows / size) | 1));
        // A bad row is left for the search itself, which names the first.
        let found = Worker::new(search.tie_breaker, &search.layout, tried.len())?.nearest(&tried);
        let doubts = found.map_or(0.0, |found| found.doubts) / tried.len() as f64;
        let floats = Plan::in_float32(source, goal, count);
        let saving = source.costs.scan(floats.route, count) - source.costs.scan(plan.route, count);
        let margin = if goal == Goal::Nearest { TRIAL_MARGIN } else { FURTHER_MARGIN };
        if forced.is_none() && doubts * margin > saving {
            return Self::planned(source, centres, floats, None);
        }
        source.keep(plan.route, passes).map(|()| search)
    }

    /// Follows the plan of an earlier search. `order` says which centres share a panel.
    pub fn planned(
        source: &'a Source<'a>,
        centres: &'a Centres,
        plan: Plan,
        order: Option<&[u32]>,
    ) -> Result<Self> {
        let layout = Layout::new(source, centres, plan, order)?;
        // Centres that start outside clumps do not gather in them, so later steps need not look.
        let plan = Plan { splits: matches!(layout, Layout::Split(_)), ..plan };
        Ok(Self { tie_breaker: TieBreaker { source, centres }, plan, layout })
    }

    pub fn worker(&self) -> Result<Worker<'_>> {
        Worker::new(self.tie_breaker, &self.layout, self.tie_breaker.source.rows())
    }

    /// Calls `work` on every piece, in parallel, with its thread's worker.
    #[cfg_attr(feature = "scaling", track_caller)]
    pub fn map<I: Send, O: Send>(
        &self,
        pieces: impl IntoIterator<Item = I>,
        work: impl Fn(&mut Worker, I) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        self.tie_breaker.source.context.map_with(pieces, || self.worker(), work)
    }

    /// How many of `rows` make one piece. A piece aims at under a millisecond, and is capped at a
    /// fraction of a second, so that an interrupt is noticed. The cut changes no result.
    pub fn piece_rows(&self, rows: usize) -> usize {
        let TieBreaker { source: Source { context, table, .. }, centres } = self.tie_breaker;
        let work = (table.row_size() + 32) * (centres.count() + 64);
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
    pub fn labels(&self, rows: &(impl RowList + Sync + ?Sized)) -> Result<Vec<u32>> {
        let (mut labels, size) = (buffer::zeros(rows.count())?, self.piece_rows(rows.count()));
        let pieces = spans(rows.count(), size).zip(labels.chunks_mut(size));
        self.map(pieces, |worker, (span, labels)| {
            let found = worker.nearest(&rows.listed(span))?;
            labels.copy_from_slice(&found.labels[..labels.len()]);
            Ok(())
        })?;
        Ok(labels)
    }

    /// The `count` nearest centres of each listed row, among those within `limit(position)`, a
    /// squared distance. There is one list for each piece of rows: row by row, nearest first.
    pub fn several(
        &self,
        rows: &(impl RowList + Sync + ?Sized),
        count: usize,
        limit: impl Fn(usize) -> f64 + Sync,
    ) -> Result<Vec<Vec<Close>>> {
        let pieces = spans(rows.count(), self.piece_rows(rows.count()));
        self.map(pieces, |worker, span| {
            let limits = Vec::from_iter(span.clone().map(&limit));
            let mut close = worker.several(&rows.listed(span.clone()), count, &limits)?;
            close.iter_mut().for_each(|close| close.position += span.start as u32);
            Ok(close)
        })
    }
}
