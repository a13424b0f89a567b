//! Brute force: every query against every row.

use super::batch::{Batch, Pack};
use super::graph::{Neighbours, counter};
use super::measure::Measure;
use super::queries::Queries;
use crate::{Context, Result};

const BATCH_ROWS: usize = 96;

/// The neighbours of the listed queries among all the packs.
pub fn brute_force(
    context: &Context,
    measure: &Measure,
    packs: &[Pack],
    queries: &Queries,
    rows: &[u32],
) -> Result<Neighbours> {
    let (mut neighbours, finished) =
        (Neighbours::zeros(rows.len(), queries.count)?, counter(context, rows.len()));
    let mut outputs = neighbours.outputs()?;
    let pieces = rows.chunks(BATCH_ROWS).zip(outputs.chunks_mut(BATCH_ROWS));
    context.map_with(
        pieces,
        || Batch::new(measure, queries, BATCH_ROWS),
        |batch, (rows, outputs)| {
            let everyone: Vec<u32> = (0..rows.len() as u32).collect();
            batch.begin(rows);
            for pack in packs {
                context.check()?;
                batch.scan(&everyone, pack);
            }
            batch.finish(outputs);
            finished(rows.len());
            Ok(())
        },
    )?;
    Ok(neighbours)
}
