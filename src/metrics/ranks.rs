//! The rank penalty of trustworthiness (Venna and Kaski 2001): how far each row's neighbours on the
//! map are from being its neighbours in the data.

use std::ops::Range;

use ndarray::ArrayView2;

use crate::data::unit_of;
use crate::error::ensure;
use crate::neighbors::{CANCELLED, InvertedIndex, Measure, Metric, check_distances, for_each_gap};
use crate::runtime::{buffer, spans};
use crate::search::{Block, Packed};
use crate::simd::{MOST_LANES, count_at_most, for_each_wanted, least, with_simd};
use crate::{Context, Result, Table};

const TILED_ROWS: usize = 24;
/// Computed scores that differ by less than this share are tied: rounding must not rank them.
const TIED: f64 = 1e-11;
/// If some row's score is under this share of a neighbour's, that neighbour lies across a wide gap.
/// The gap may then hide real differences among the rows that seem to tie with it.
const DWARFED: f64 = 1e-6;

/// Where a row's scores against all the rows come from.
enum Scorer<'a> {
    /// The table holds them.
    Given,
    Sparse(InvertedIndex<'a>),
    Dense(Measure<'a>, Packed<f64>),
}

/// Sums how far past `k` the rank in `table` of each row's `k` listed neighbours is. Ties take
/// their lowest rank. Without a metric, the table holds the distances.
pub fn rank_penalty(
    context: &Context,
    table: &Table,
    neighbours: ArrayView2<u32>,
    metric: Option<Metric>,
) -> Result<u64> {
    table.check_shape()?;
    let (rows, count) = (table.rows(), neighbours.ncols());
    let fits = neighbours.nrows() == rows && neighbours.iter().all(|&at| (at as usize) < rows);
    ensure!(fits, "the neighbours do not fit the {rows} rows of X");
    let scorer = Scorer::new(context, table, metric)?;
    let (size, width) = match &scorer {
        Scorer::Dense(_, packed) => (TILED_ROWS, packed.padded()),
        _ => (1, rows.next_multiple_of(MOST_LANES)),
    };
    let scratch = || buffer::filled(size * width, f64::INFINITY);
    let parts = context.map_with(spans(rows, size), scratch, |scores, span| {
        context.report("ranks", span.start, rows);
        let (lengths, mut penalty) = (scorer.fill(table, &span, scores)?, 0);
        for ((row, scores), length) in span.zip(scores.chunks_exact_mut(width)).zip(lengths) {
            context.check()?;
            scores[row] = f64::INFINITY;
            let nearest = with_simd!(|simd| match scorer {
                Scorer::Dense(..) => least(simd, scores),
                _ => least_positive(scores),
            });
            let ranking = Ranking { table, metric, row: row as u32, scores, nearest };
            for &neighbour in neighbours.row(row) {
                let score = scores[neighbour as usize];
                let nearer = match &scorer {
                    Scorer::Given => ranking.count_below(score),
                    Scorer::Dense(measure, _) if score < CANCELLED * length => {
                        ranking.count_exactly(measure, neighbour, length, count)?
                    }
                    _ => ranking.count_nearer(neighbour)?,
                };
                penalty += (nearer + 1).saturating_sub(count) as u64;
            }
        }
        Ok(penalty)
    })?;
    Ok(parts.iter().sum())
}

impl<'a> Scorer<'a> {
    fn new(context: &Context, table: &Table<'a>, metric: Option<Metric>) -> Result<Self> {
        let Some(metric) = metric else {
            let is_dense = !table.is_sparse();
            ensure!(is_dense, "ranks need every distance, so a precomputed X must be dense");
            return check_distances(context, table, true).map(|_| Self::Given);
        };
        if table.is_sparse() {
            return InvertedIndex::build(context, table, metric).map(Self::Sparse);
        }
        let measure = Measure::new(context, table, metric)?;
        let packed = measure.pack(&buffer::collect(0..table.rows() as u32)?)?;
        Ok(Self::Dense(measure, packed))
    }

    /// Writes the scores of some dense rows, or of one other. Returns, for each, the magnitude that
    /// the rounding of its scores is relative to: zero if each score is accurate in itself.
    fn fill(&self, table: &Table, rows: &Range<usize>, out: &mut [f64]) -> Result<Vec<f64>> {
        match self {
            Self::Given => table.with_row(rows.start, |row| row.write_to(out)),
            Self::Sparse(index) => index.scores(&index.table, rows.start, &mut out[..table.rows()]),
            Self::Dense(Measure { table, frame, metric, .. }, packed) => {
                let block = Block::of(table, rows, frame)?;
                metric.fill(&block, packed, out);
                let length =
                    |norm: f64| if *metric == Metric::Manhattan { norm.sqrt() } else { norm };
                return Ok(block.norms.into_iter().map(length).collect());
            }
        }
        Ok(vec![0.0])
    }
}

/// The score of the nearest row that is not a copy.
#[inline(always)]
fn least_positive(scores: &[f64]) -> f64 {
    // Positive floats are in the order of their bits. Subtracting one wraps zero round to the end.
    let bits = scores.iter().map(|score| score.to_bits().wrapping_sub(1));
    f64::from_bits(bits.fold(u64::MAX - 1, u64::min) + 1)
}

/// One row's scores against all the rows.
struct Ranking<'a> {
    table: &'a Table<'a>,
    metric: Option<Metric>,
    row: u32,
    scores: &'a [f64],
    /// The score of the nearest other row.
    nearest: f64,
}

impl Ranking<'_> {
    fn count_below(&self, limit: f64) -> usize {
        with_simd!(|simd| count_at_most(simd, self.scores, limit.next_down()))
    }

    fn rows_within(&self, range: Range<f64>) -> Result<Vec<u32>> {
        let (scores, mut rows) = (self.scores, buffer::with_capacity(self.scores.len())?);
        for_each_wanted(scores.len(), |at| range.contains(&scores[at]), |at| rows.push(at as u32));
        Ok(rows)
    }

    /// How many rows are nearer than the `neighbour`, by scores that have not cancelled.
    fn count_nearer(&self, neighbour: u32) -> Result<usize> {
        let score = self.scores[neighbour as usize];
        let (low, high) = (score * (1.0 - TIED), score * (1.0 + TIED));
        let nearer = self.count_below(low);
        if !(self.nearest < DWARFED * score) || self.count_below(high) <= nearer + 1 {
            return Ok(nearer);
        }
        Ok(nearer + self.count_among(&self.rows_within(low..high)?, neighbour))
    }

    /// How many rows are nearer than the `neighbour`, or any number below `count` if fewer are. The
    /// scores' rounding is relative to the row's `length`, so close ones are measured again.
    fn count_exactly(
        &self,
        measure: &Measure,
        neighbour: u32,
        length: f64,
        count: usize,
    ) -> Result<usize> {
        let score = self.scores[neighbour as usize];
        let error = 16.0 * f64::EPSILON * (self.table.columns() + 8) as f64 * length;
        let (low, high) = (score * (1.0 - TIED) - error, score + error);
        let at_most = self.count_below(high);
        if at_most <= count {
            return Ok(0);
        }
        let mut nearer = self.count_below(low);
        if at_most > nearer + 1 {
            let (point, mut limit) = (measure.table.read(&[self.row])?, 0.0);
            let point = buffer::flat(&point);
            measure.exact_scores(point, &[neighbour], |_, exact| limit = exact);
            if limit == 0.0 {
                return Ok(0);
            }
            let (close, mut nearest) = (self.rows_within(low..high)?, self.nearest);
            let mut tied = buffer::with_capacity(close.len())?;
            measure.exact_scores(point, &close, |at, exact| {
                nearer += usize::from(exact < limit * (1.0 - TIED));
                tied.extend(((exact - limit).abs() <= TIED * limit).then_some(close[at]));
                nearest = nearest.min(exact);
            });
            if nearest < DWARFED * limit {
                nearer += self.count_among(&tied, neighbour);
            }
        }
        Ok(nearer)
    }

    /// How many of the `tied` rows are nearer than the `neighbour`. Each is compared with the
    /// neighbour column by column, so that a gap which both lie across cancels exactly.
    fn count_among(&self, tied: &[u32], neighbour: u32) -> usize {
        // Normalising has rounded the rows, and unit vectors have no wide gaps between them.
        if self.metric == Some(Metric::Cosine) {
            return 0;
        }
        let gaps_of = |row: u32, from: &[(u32, f64)]| {
            let mut gaps = Vec::new();
            self.table
                .with_row(row as usize, |row| for_each_gap(row, from, |at, x| gaps.push((at, x))));
            gaps
        };
        let anchor = gaps_of(neighbour, &[]);
        let (reaches, mut nearer) = (gaps_of(self.row, &anchor), 0);
        let unit = unit_of(reaches.iter().fold(0.0, |most, reach| reach.1.abs().max(most)));
        self.table.visit(tied, |_, other| {
            let (mut excess, mut size, mut reaches) = (0.0, 0.0, reaches.iter().peekable());
            for_each_gap(other, &anchor, |column, step| {
                while reaches.next_if(|reach| reach.0 < column).is_some() {}
                // From the row to the neighbour, and on from there to the other row.
                let reach =
                    reaches.next_if(|reach| reach.0 == column).map_or(0.0, |reach| -reach.1);
                let (reach, step) = (reach * unit, step * unit);
                let end = reach + step;
                if self.metric == Some(Metric::Euclidean) {
                    excess += step * (reach + end);
                    size += step.abs() * (reach.abs() + end.abs());
                } else {
                    let same_side = reach * end > 0.0;
                    excess +=
                        if same_side { step * reach.signum() } else { end.abs() - reach.abs() };
                    size += step.abs();
                }
            });
            nearer += usize::from(excess < -TIED * size);
        });
        nearer
    }
}
