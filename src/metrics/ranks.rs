//! How far down the data's own order a map's neighbours lie: the sum behind trustworthiness.

use ndarray::ArrayView2;

use crate::distance::{Block, Manhattan, SquaredByProduct, fill};
use crate::error::ensure;
use crate::neighbors::{CANCELLED, InvertedIndex, Measure, Metric, check_distances};
use crate::runtime::{buffer, spans};
use crate::simd::{MOST_LANES, count_at_most, select, with_simd};
use crate::{Context, Result, Table};

const PIECE_ROWS: usize = 24;
/// Computed scores that differ by less than this share are tied: rounding must not rank them.
const TIED: f64 = 1e-11;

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
    match metric {
        Some(metric) if table.is_sparse() => {
            let index = InvertedIndex::build(context, table, metric)?;
            from_rows(context, neighbours, TIED, |row, out| index.scores(&index.table, row, out))
        }
        Some(metric) => from_tile(context, &Measure::new(context, table, metric)?, neighbours),
        None => {
            ensure!(
                !table.is_sparse(),
                "ranks need every distance, so a precomputed X must be dense"
            );
            check_distances(context, table, true)?;
            from_rows(context, neighbours, 0.0, |row, out| {
                table.visit(&(row..row + 1), |_, row| {
                    row.for_each_stored(|column, value| out[column] = value)
                })
            })
        }
    }
}

fn count_below(scores: &[f64], limit: f64) -> usize {
    with_simd!(|simd| count_at_most(simd, scores, limit.next_down()))
}

/// `measure` writes one row's score against every row, to within the share `tied`.
fn from_rows(
    context: &Context,
    neighbours: ArrayView2<u32>,
    tied: f64,
    measure: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<u64> {
    let (rows, count) = neighbours.dim();
    let parts = context.map_with(
        spans(rows, PIECE_ROWS),
        || buffer::filled(rows.next_multiple_of(MOST_LANES), f64::INFINITY),
        |scores, span| {
            context.report("ranks", span.start, rows);
            let mut penalty = 0;
            for row in span {
                context.check()?;
                measure(row, &mut scores[..rows]);
                scores[row] = f64::INFINITY;
                for &neighbour in neighbours.row(row) {
                    let nearer = count_below(scores, scores[neighbour as usize] * (1.0 - tied));
                    penalty += (nearer + 1).saturating_sub(count) as u64;
                }
            }
            Ok(penalty)
        },
    )?;
    Ok(parts.iter().sum())
}

fn from_tile(context: &Context, measure: &Measure, neighbours: ArrayView2<u32>) -> Result<u64> {
    let ((rows, count), manhattan) = (neighbours.dim(), measure.metric == Metric::Manhattan);
    let packed = measure.pack::<f64>(&buffer::collect(0..rows as u32)?)?;
    let parts = context.map_with(
        spans(rows, PIECE_ROWS),
        || buffer::filled(PIECE_ROWS * packed.padded(), f64::INFINITY),
        |scores, span| {
            context.report("ranks", span.start, rows);
            let block = Block::of(&measure.table, &span, &measure.frame)?;
            if manhattan {
                fill(Manhattan, &block, &packed, scores)
            } else {
                fill(SquaredByProduct, &block, &packed, scores)
            }
            let mut penalty = 0;
            for ((row, scores), &norm) in
                span.zip(scores.chunks_exact_mut(packed.padded())).zip(&block.norms)
            {
                context.check()?;
                scores[row] = f64::INFINITY;
                let length = if manhattan { norm.sqrt() } else { norm };
                for &neighbour in neighbours.row(row) {
                    let score = scores[neighbour as usize];
                    let nearer = match score < CANCELLED * length {
                        true => {
                            nearer_exactly(measure, scores, length, [row as u32, neighbour], count)?
                        }
                        false => count_below(scores, score * (1.0 - TIED)),
                    };
                    penalty += (nearer + 1).saturating_sub(count) as u64;
                }
            }
            Ok(penalty)
        },
    )?;
    Ok(parts.iter().sum())
}

/// How many rows are nearer to `row` than its `neighbour` is, or any number below `count` if
/// fewer are. The scores have lost digits to the row's `length`, so close ones are taken again.
fn nearer_exactly(
    measure: &Measure,
    scores: &[f64],
    length: f64,
    [row, neighbour]: [u32; 2],
    count: usize,
) -> Result<usize> {
    let score = scores[neighbour as usize];
    let error = 16.0 * f64::EPSILON * (measure.table.columns() + 8) as f64 * length;
    let (low, high) = (score * (1.0 - TIED) - error, score + error);
    let at_most = count_below(scores, high);
    if at_most <= count {
        return Ok(0);
    }
    let mut nearer = count_below(scores, low);
    if at_most > nearer + 1 {
        let (point, mut limit) = (measure.table.read(&[row])?, 0.0);
        let point = buffer::flat(&point);
        measure.exact_scores(point, &[neighbour], |_, exact| limit = exact * (1.0 - TIED));
        if limit == 0.0 {
            return Ok(0);
        }
        let close = select(scores.len(), |at| (low..high).contains(&scores[at]), |at| at as u32);
        measure.exact_scores(point, &close, |_, exact| nearer += usize::from(exact < limit));
    }
    Ok(nearer)
}
