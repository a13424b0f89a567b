//! How far down the data's own order a map's neighbours lie: the sum behind trustworthiness.

use ndarray::ArrayView2;

use crate::distance::{Block, Manhattan, SquaredByProduct, fill};
use crate::error::ensure;
use crate::neighbors::{InvertedIndex, Measure, Metric, check_distances};
use crate::runtime::{buffer, spans};
use crate::simd::{MOST_LANES, count_at_most, with_simd};
use crate::{Context, Result, Table};

const PIECE_ROWS: usize = 24;

/// Sums how far past `k` the rank in `table` of each row's `k` listed neighbours is. Ties take
/// their lowest rank. Without a metric, the table holds the distances.
pub fn rank_penalty(
    context: &Context,
    table: &Table,
    neighbours: ArrayView2<u32>,
    metric: Option<Metric>,
) -> Result<u64> {
    table.check_shape()?;
    let rows = table.rows();
    ensure!(
        neighbours.nrows() == rows && neighbours.iter().all(|&index| (index as usize) < rows),
        "the neighbours do not fit the {rows} rows of X"
    );
    let measure = metric.map(|metric| Measure::new(context, table, metric)).transpose()?;
    let (mut inverted, mut packed) = (None, None);
    if let Some(measure) = &measure {
        inverted = table.is_sparse().then(|| InvertedIndex::build(context, measure)).transpose()?;
        packed = inverted
            .is_none()
            .then(|| measure.pack::<f64>(&buffer::collect(0..rows as u32)?))
            .transpose()?;
    } else {
        ensure!(!table.is_sparse(), "ranks need every distance, so a precomputed X must be dense");
        check_distances(context, table, true)?;
    }
    let stride =
        packed.as_ref().map_or(rows.next_multiple_of(MOST_LANES), |packed| packed.padded());
    let parts = context.map_with(
        spans(rows, PIECE_ROWS),
        || buffer::filled(PIECE_ROWS * stride, f64::INFINITY),
        |scores, span| {
            context.report("ranks", span.start, rows);
            match (&measure, &packed) {
                (Some(measure), Some(packed)) => {
                    let block = Block::of(&measure.table, &span, &measure.frame)?;
                    if measure.metric == Metric::Manhattan {
                        fill(Manhattan, &block, packed, scores)
                    } else {
                        fill(SquaredByProduct, &block, packed, scores)
                    }
                }
                _ => measure.as_ref().map_or(table, |measure| &measure.table).visit(
                    &span,
                    |position, row| {
                        let scores = &mut scores[position * stride..][..rows];
                        match inverted.as_ref().zip(measure.as_ref()) {
                            Some((inverted, measure)) => _ = inverted.scores(measure, row, scores),
                            None => row.for_each_stored(|column, value| scores[column] = value),
                        }
                    },
                ),
            }
            let mut penalty = 0;
            with_simd!(|simd| for (row, scores) in span.zip(scores.chunks_exact_mut(stride)) {
                scores[row] = f64::INFINITY;
                for &neighbour in neighbours.row(row) {
                    let rank =
                        1 + count_at_most(simd, scores, scores[neighbour as usize].next_down());
                    penalty += rank.saturating_sub(neighbours.ncols()) as u64;
                }
            });
            Ok(penalty)
        },
    )?;
    Ok(parts.iter().sum())
}
