//! A dense table under a metric.
//!
//! Searches rank rows by a *score*: the squared Euclidean distance, of unit rows for cosine, or
//! the Manhattan distance, in the frame's units.

use crate::data::{Extent, Frame, Row, Witness, each_row, typed};
use crate::search::{Block, Manhattan, Packed, SquaredByProduct, fill};
use crate::simd::sum_pairs;
use crate::{Context, Real, Result, Table, Weights};

/// The frame scales the farthest row to this length. Beside a distant outlier, the other rows'
/// squared distances then do not underflow float32.
pub const HEADROOM: f64 = (1u64 << 40) as f64;
pub const MOST_RATIO: f64 = 1e25;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Metric {
    Euclidean,
    /// One minus the cosine. A row of zeros is at distance one from everything.
    Cosine,
    Manhattan,
}

impl Metric {
    /// The table as this metric reads it, once its values are known to be finite.
    pub(super) fn reading<'a>(self, context: &Context, table: &Table<'a>) -> Result<Table<'a>> {
        match self {
            Self::Cosine => table.normalised(context),
            _ => table.check_finite(context).map(|()| table.clone()),
        }
    }

    /// Writes the rough score of each of the block's rows against each point, padding included.
    pub(crate) fn fill<P: Real>(self, block: &Block<P>, points: &Packed<P>, out: &mut [P]) {
        match self {
            Self::Manhattan => fill(Manhattan, block, points, out),
            _ => fill(SquaredByProduct, block, points, out),
        }
    }

    /// The distance, in some fixed unit, that a score stands for.
    pub(super) fn distance(self, score: f32) -> f32 {
        if self == Self::Euclidean { score.sqrt() } else { score }
    }

    /// The distance that a score stands for in a space where the triangle inequality holds.
    pub(super) fn length(self, score: f32) -> f32 {
        if self == Self::Manhattan { score } else { score.sqrt() }
    }

    pub(super) fn score(self, distance: f32) -> f32 {
        if self == Self::Euclidean { distance * distance } else { distance }
    }

    /// The [`length`](Self::length) that a [`distance`](Self::distance) stands for.
    pub(super) fn length_of(self, distance: f32) -> f32 {
        self.length(self.score(distance))
    }

    /// The distance, in the table's own units, that a score in a frame of this scale stands for.
    pub(super) fn in_own_units(self, score: f64, scale: f64) -> f64 {
        match self {
            Self::Euclidean => score.sqrt() / scale,
            Self::Cosine => 0.5 * score / scale / scale,
            Self::Manhattan => score / scale,
        }
    }
}

/// What a row adds to every score. Under cosine, a row of zeros counts as a unit vector at right
/// angles to all others.
#[inline(always)]
pub fn handicap(factor: f64, scale: f64) -> f64 {
    if factor == 0.0 { scale * scale } else { 0.0 }
}

/// Hands on the position and the exact score of each listed row.
pub trait Rescore: FnOnce(&[u32], &mut dyn FnMut(usize, f64)) {}
impl<F: FnOnce(&[u32], &mut dyn FnMut(usize, f64))> Rescore for F {}

pub struct Measure<'a> {
    pub table: Table<'a>,
    pub frame: Frame,
    pub metric: Metric,
    /// Checks the fingerprint of each row that is scored exactly, if the table may have changed
    /// since it was packed.
    pub(super) witness: Option<&'a Witness<'a>>,
}

impl<'a> Measure<'a> {
    pub fn new(context: &Context, table: &Table<'a>, metric: Metric) -> Result<Self> {
        let table =
            if metric == Metric::Cosine { table.normalised(context)? } else { table.clone() };
        let frame = Extent::of(context, &table)?.within(MOST_RATIO)?.enclosing(HEADROOM)?;
        Ok(Self { table, frame, metric, witness: None })
    }

    /// For some of the rows of `whole`: in its unit, but about their own middle.
    pub fn of_part(context: &Context, table: Table<'a>, whole: &Measure) -> Result<Self> {
        let frame =
            Frame::sampled(context, &table, Weights::default())?.rescaled(whole.frame.scale())?;
        Ok(Self { table, frame, metric: whole.metric, witness: None })
    }

    pub fn pack<P: Real>(&self, rows: &[u32]) -> Result<Packed<P>> {
        let mut packed = Packed::from_rows(&self.table, rows, &self.frame)?;
        for (position, &row) in rows.iter().enumerate() {
            let extra = handicap(self.table.factor(row as usize), self.frame.scale());
            packed.lengthen(position, P::of(extra));
        }
        Ok(packed)
    }

    /// Scores rows exactly against one of the `queries`. `point` is room for that query.
    pub(super) fn rescore(&self, queries: &Table, query: u32, point: &mut [f64]) -> impl Rescore {
        move |rows: &[u32], each: &mut dyn FnMut(usize, f64)| {
            point.fill(0.0);
            queries.with_row(query as usize, |row| row.write_to(point));
            self.exact_scores(point, rows, each);
        }
    }

    /// The scores from `point` to the listed rows, from float64 differences.
    pub fn exact_scores(&self, point: &[f64], rows: &[u32], mut each: impl FnMut(usize, f64)) {
        self.table.prefetch(rows);
        self.witness.inspect(|witness| witness.see(&self.table, rows));
        each_row!(self.table, rows, |position, row| each(position, self.exact_score(point, row)));
    }

    #[inline(always)]
    pub fn exact_score(&self, point: &[f64], row: Row) -> f64 {
        let scale = self.frame.scale();
        let score = match self.metric {
            Metric::Manhattan => typed!(row.values, |values| {
                sum_pairs(values, point, |value, at| ((value.wide() - at) * scale).abs())
            }),
            _ => row.squared_distance(point, 0.0, scale),
        };
        score + handicap(row.factor, scale)
    }
}
