//! Every row against every centre, at every step.

use super::assigner::{Assigner, Moves, relabel};
use crate::Result;
use crate::kmeans::problem::Problem;
use crate::runtime::spans;
use crate::search::{Centres, Plan, Search};

pub struct Brute<'a>(pub &'a Problem<'a>, pub Plan);

impl Assigner for Brute<'_> {
    fn assign(&mut self, centres: &Centres, labels: &mut [u32]) -> Result<Moves> {
        let search = Search::planned(self.0, centres, self.1, None)?;
        let size = search.piece_rows(labels.len());
        let pieces = spans(labels.len(), size).zip(labels.chunks_mut(size));
        search.map(pieces, |worker, (span, labels)| {
            let found = worker.nearest(&Vec::from_iter(span.start as u32..span.end as u32))?;
            relabel(span.start, labels, &found.labels)
        })
    }
}
