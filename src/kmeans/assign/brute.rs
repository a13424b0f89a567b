//! Every row against every centre, at every step.

use super::assigner::{Assigner, gathered, relabel};
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Move;
use crate::runtime::spans;
use crate::search::{Centres, Layout, Search, shared_rows};
use crate::tuning::Route;
use crate::{Context, Result};

pub struct Brute {
    pub route: Route,
}

impl Assigner for Brute {
    fn assign(
        &mut self,
        context: &Context,
        problem: &Problem,
        centres: &Centres,
        labels: &mut [u32],
    ) -> Result<Vec<Vec<Move>>> {
        let layout = Layout::new(context, problem, centres, self.route, None)?;
        let size = shared_rows(context, problem, centres.count(), &layout, labels.len());
        let pieces = context.map_with(
            spans(labels.len(), size).zip(labels.chunks_mut(size)),
            || Search::new(context, problem, centres, &layout),
            |search, (span, labels)| {
                let found =
                    search.nearest(&(span.start as u32..span.end as u32).collect::<Vec<_>>())?;
                Ok((relabel(span.start, labels, &found.standing.labels), found.work))
            },
        )?;
        let (moves, work) = gathered(pieces);
        self.route = work.next_route(self.route);
        Ok(moves)
    }
}
