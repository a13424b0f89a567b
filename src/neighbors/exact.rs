//! Brute force: every query against every row.

use super::batch::Batch;
use super::graph::{Neighbours, counter};
use super::measure::Measure;
use super::pack::Pack;
use super::queries::Queries;
use crate::search::TILE_ROWS;
use crate::simd::IntegerKernel;
use crate::{Context, Result};

const BATCH_ROWS: usize = 96;

/// Here eight-bit estimates get this many times their usual margin, so misses are negligible.
const CAUTION: f32 = 3.0;

/// The neighbours of the listed queries among all the packs, which were made with this kernel.
pub fn brute_force(
    context: &Context,
    measure: &Measure,
    (packs, kernel): (&[Pack], Option<IntegerKernel>),
    queries: &Queries,
    rows: &[u32],
) -> Result<Neighbours> {
    let (mut neighbours, finished) =
        (Neighbours::zeros(rows.len(), queries.count)?, counter(context, rows.len()));
    let mut outputs = neighbours.outputs()?;
    let size = rows
        .len()
        .div_ceil(context.width())
        .next_multiple_of(TILE_ROWS)
        .clamp(TILE_ROWS, BATCH_ROWS);
    let pieces = rows.chunks(size).zip(outputs.chunks_mut(size));
    context.map_with(
        pieces,
        || Batch::new(measure, queries, size.min(rows.len()), kernel),
        |batch, (rows, outputs)| {
            let everyone: Vec<u16> = (0..rows.len() as u16).collect();
            batch.caution = CAUTION;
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
