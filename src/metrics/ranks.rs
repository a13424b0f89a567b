//! How far down the data's own order a map's neighbours lie: the sum behind trustworthiness.

use ndarray::ArrayView2;

use crate::data::unit_of;
use crate::error::ensure;
use crate::neighbors::{CANCELLED, InvertedIndex, Measure, Metric, check_distances, for_each_gap};
use crate::runtime::{buffer, spans};
use crate::search::{Block, Manhattan, SquaredByProduct, fill};
use crate::simd::{MOST_LANES, count_at_most, least, select, with_simd};
use crate::{Context, Result, Table};

const PIECE_ROWS: usize = 24;
/// Computed scores that differ by less than this share are tied: rounding must not rank them.
const TIED: f64 = 1e-11;
/// If some row's score is under this share of a neighbour's, that neighbour lies across a wide gap.
/// The gap may then hide real differences among the rows that seem to tie with it.
const DWARFED: f64 = 1e-6;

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
            let measure = |row, out: &mut [f64]| index.scores(&index.table, row, out);
            from_rows(context, neighbours, Some((table, metric)), measure)
        }
        Some(metric) => from_tile(context, &Measure::new(context, table, metric)?, neighbours),
        None => {
            ensure!(
                !table.is_sparse(),
                "ranks need every distance, so a precomputed X must be dense"
            );
            check_distances(context, table, true)?;
            from_rows(context, neighbours, None, |row, out| {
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

/// The score of the nearest row that is not a copy.
#[inline(always)]
fn least_positive(scores: &[f64]) -> f64 {
    // Positive floats are in the order of their bits, and less one, zero comes last.
    f64::from_bits(
        scores.iter().fold(u64::MAX - 1, |least, x| least.min(x.to_bits().wrapping_sub(1))) + 1,
    )
}

/// How many rows are nearer to `row` than its `neighbour` is, by scores that have not cancelled.
fn count_nearer(
    source: (&Table, Metric),
    scores: &[f64],
    nearest: f64,
    [row, neighbour]: [u32; 2],
) -> usize {
    let score = scores[neighbour as usize];
    let (low, high) = (score * (1.0 - TIED), score * (1.0 + TIED));
    let nearer = count_below(scores, low);
    if !(nearest < DWARFED * score) || count_below(scores, high) <= nearer + 1 {
        return nearer;
    }
    let tied = select(scores.len(), |at| (low..high).contains(&scores[at]), |at| at as u32);
    nearer + nearer_among(source, &tied, [row, neighbour])
}

/// How many of the `tied` rows are nearer to `row` than its `neighbour` is. Each is compared with
/// the neighbour column by column, so that a gap which both lie across cancels exactly.
fn nearer_among(
    (table, metric): (&Table, Metric),
    tied: &[u32],
    [row, neighbour]: [u32; 2],
) -> usize {
    // Rows at length one are rounded, and no gap between them is wide.
    if metric == Metric::Cosine {
        return 0;
    }
    let (mut anchor, mut reaches, mut nearer) = (Vec::new(), Vec::new(), 0);
    table.visit(&[neighbour][..], |_, values| {
        for_each_gap(values, &[], |at, x| anchor.push((at, x)))
    });
    table.visit(&[row][..], |_, values| {
        for_each_gap(values, &anchor, |at, x| reaches.push((at, -x)))
    });
    let unit = unit_of(reaches.iter().fold(0.0, |most, reach| reach.1.abs().max(most)));
    table.visit(tied, |_, other| {
        let (mut excess, mut size, mut reaches) = (0.0, 0.0, reaches.iter().peekable());
        for_each_gap(other, &anchor, |column, step| {
            while reaches.next_if(|reach| reach.0 < column).is_some() {}
            // From the row to the neighbour, and on from there to the other row.
            let reach = reaches.next_if(|reach| reach.0 == column).map_or(0.0, |reach| reach.1);
            let (reach, step) = (reach * unit, step * unit);
            let end = reach + step;
            if metric == Metric::Euclidean {
                excess += step * (reach + end);
                size += step.abs() * (reach.abs() + end.abs());
            } else {
                excess +=
                    if reach * end > 0.0 { step * reach.signum() } else { end.abs() - reach.abs() };
                size += step.abs();
            }
        });
        nearer += usize::from(excess < -TIED * size);
    });
    nearer
}

/// `measure` writes one row's score against every row. The scores are exact unless they are
/// computed from a `source`.
fn from_rows(
    context: &Context,
    neighbours: ArrayView2<u32>,
    source: Option<(&Table, Metric)>,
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
                let nearest = with_simd!(|_| least_positive(scores));
                for &neighbour in neighbours.row(row) {
                    let nearer = match source {
                        Some(source) => {
                            count_nearer(source, scores, nearest, [row as u32, neighbour])
                        }
                        None => count_below(scores, scores[neighbour as usize]),
                    };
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
                let (source, nearest) =
                    ((&measure.table, measure.metric), with_simd!(|simd| least(simd, scores)));
                for &neighbour in neighbours.row(row) {
                    let score = scores[neighbour as usize];
                    let nearer = match score < CANCELLED * length {
                        true => {
                            nearer_exactly(measure, scores, length, [row as u32, neighbour], count)?
                        }
                        false => count_nearer(source, scores, nearest, [row as u32, neighbour]),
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
        measure.exact_scores(point, &[neighbour], |_, exact| limit = exact);
        if limit == 0.0 {
            return Ok(0);
        }
        let close = select(scores.len(), |at| (low..high).contains(&scores[at]), |at| at as u32);
        let (mut tied, mut nearest) = (Vec::new(), f64::INFINITY);
        measure.exact_scores(point, &close, |at, exact| {
            nearer += usize::from(exact < limit * (1.0 - TIED));
            tied.extend(((exact - limit).abs() <= TIED * limit).then_some(close[at]));
            nearest = nearest.min(exact);
        });
        if nearest.min(with_simd!(|simd| least(simd, scores))) < DWARFED * limit {
            nearer += nearer_among((&measure.table, measure.metric), &tied, [row, neighbour]);
        }
    }
    Ok(nearer)
}
