//! Every row against every centre, at every step.

use super::assigner::{Assigner, relabel};
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Move;
use crate::runtime::spans;
use crate::search::{Centres, Plan, Search};
use crate::{Context, Result};

pub struct Brute(pub Plan);

impl Assigner for Brute {
    fn assign(
        &mut self,
        context: &Context,
        problem: &Problem,
        centres: &Centres,
        labels: &mut [u32],
    ) -> Result<Vec<Vec<Move>>> {
        let search = Search::planned(context, problem, centres, self.0, None)?;
        let size = search.piece_rows(context, labels.len());
        search.map(
            context,
            spans(labels.len(), size).zip(labels.chunks_mut(size)),
            |worker, (span, labels)| {
                let found = worker.nearest(&Vec::from_iter(span.start as u32..span.end as u32))?;
                Ok(relabel(span.start, labels, &found.standing.labels))
            },
        )
    }
}
