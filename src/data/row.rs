//! One row of a table. Most code that differs for dense and sparse data is here.

use super::element::{Typed, typed};
use super::frame::Frame;
use crate::simd::{Isa, Lanes, Real, sum_pairs};

/// [`Table::visit`](super::Table::visit), compiled for the current instruction set. The closure
/// takes a position and a row, after the SIMD token if it needs one.
macro_rules! each_row {
    ($table:expr, $rows:expr, |$position:pat_param, $row:pat_param| $body:expr) => {
        each_row!($table, $rows, |_, $position, $row| $body)
    };
    ($table:expr, $rows:expr, |$simd:pat_param, $position:pat_param, $row:pat_param| $body:expr) => {
        $crate::simd::with_simd!(|$simd| $table.visit(
            $rows,
            #[inline(always)]
            |$position, $row| $body
        ))
    };
}
pub(crate) use each_row;

/// A row's stored values. What it stands for is those times `factor`.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    pub values: Typed<&'a [f32], &'a [f64]>,
    /// The ascending columns of a sparse row's values.
    pub columns: Option<&'a [u32]>,
    pub factor: f64,
}

impl Row<'_> {
    /// How many values are stored.
    #[inline(always)]
    pub fn stored(&self) -> usize {
        typed!(self.values, |values| values.len())
    }

    #[inline(always)]
    pub fn at(&self, column: usize) -> f64 {
        let find = |columns: &[u32]| columns.binary_search(&(column as u32)).ok();
        let position = self.columns.map_or(Some(column), find);
        position.map_or(0.0, |at| typed!(self.values, |values| values[at].wide()) * self.factor)
    }

    #[inline(always)]
    pub fn for_each_stored(&self, mut each: impl FnMut(usize, f64)) {
        typed!(self.values, |values| match self.columns {
            None => {
                for (column, value) in values.iter().enumerate() {
                    each(column, value.wide() * self.factor);
                }
            }
            Some(columns) => {
                for (&column, value) in columns.iter().zip(values) {
                    each(column as usize, value.wide() * self.factor);
                }
            }
        })
    }

    /// Writes the stored values to their columns of `out`, and leaves the others as they are.
    #[inline(always)]
    pub fn write_to(&self, out: &mut [f64]) {
        self.for_each_stored(|column, value| out[column] = value);
    }

    /// The sum of the squares of the stored values, each multiplied by `factor` in place of its
    /// own.
    #[inline(always)]
    pub fn squared_length(&self, factor: f64) -> f64 {
        typed!(self.values, |values| sum_pairs(values, values, |x, _| (x.wide() * factor).powi(2)))
    }

    /// Writes the row in the frame's coordinates, subtracting before any digits are dropped.
    #[inline(always)]
    pub fn stage<P: Real>(&self, frame: &Frame, out: &mut [P]) {
        match (self.values, frame.single()) {
            _ if self.columns.is_some() => self.stage_sparse(frame, out),
            (Typed::Single(values), Some((origin, scales)))
                if P::IS_SINGLE && self.factor == 1.0 =>
            {
                in_runs(values, origin, scales, out, |x, at, by| P::of(((x - at) * by).into()))
            }
            (values, _) => typed!(values, |values| {
                let stage = |x, at, by| P::of((Real::wide(x) * self.factor - at) * by);
                in_runs(values, frame.origin(), frame.scales(), out, stage)
            }),
        }
    }

    #[inline(never)]
    fn stage_sparse<P: Real>(&self, frame: &Frame, out: &mut [P]) {
        let (origin, scales) = (frame.origin(), frame.scales());
        for ((out, origin), scale) in out.iter_mut().zip(origin).zip(scales) {
            *out = P::of(-origin * scale);
        }
        self.for_each_stored(|column, value| {
            out[column] = P::of((value - origin[column]) * scales[column])
        });
    }

    /// Writes `scale` times this sparse row times `matrix`, whose rows are as long as `out`: a
    /// whole number of pairs of vectors.
    #[inline(always)]
    pub fn times<S: Isa, P: Real>(&self, simd: S, matrix: &[P], scale: f64, out: &mut [P]) {
        let columns = self.columns.expect("dense rows use the tile");
        let (lanes, width, factor) = (Lanes::<S, P>::COUNT, out.len(), self.factor * scale);
        for (index, out) in out.chunks_exact_mut(2 * lanes).enumerate() {
            let mut totals = [Lanes::splat(simd, P::zero()); 2];
            typed!(self.values, |values| for (&column, value) in columns.iter().zip(values) {
                let pair = &matrix[column as usize * width + 2 * index * lanes..][..2 * lanes];
                let value = Lanes::splat(simd, P::of(value.wide() * factor));
                totals[0] = value.mul_add(Lanes::load(simd, pair), totals[0]);
                totals[1] = value.mul_add(Lanes::load(simd, &pair[lanes..]), totals[1]);
            });
            totals[0].store(out);
            totals[1].store(&mut out[lanes..]);
        }
    }

    /// The squared distance to `point` from float64 differences, each multiplied by `scale`.
    /// `point_length` is the point's squared length at that scale; only a sparse row needs it.
    #[inline(always)]
    pub fn squared_distance(&self, point: &[f64], point_length: f64, scale: f64) -> f64 {
        match self.columns {
            None => typed!(self.values, |values| sum_pairs(values, point, |value, at| {
                ((value.wide() * self.factor - at) * scale).powi(2)
            })),
            Some(columns) => self.sparse_distance(columns, point, point_length, scale),
        }
    }

    #[inline(never)]
    fn sparse_distance(&self, columns: &[u32], point: &[f64], length: f64, scale: f64) -> f64 {
        let (mut stored, mut covered) = (0.0, 0.0);
        self.for_each_stored(|column, value| {
            stored += ((value - point[column]) * scale).powi(2);
            covered += (point[column] * scale).powi(2);
        });
        let distance = stored + (length - covered);
        // The subtraction cancels when the stored columns hold nearly all of the point.
        if distance > 1e-3 * length { distance } else { stored + uncovered(columns, point, scale) }
    }

    /// Adds `weight` times the row's offset from `origin`, which must be zero for a sparse row, to
    /// `sum`. Returns the squared offset. Offsets are multiplied by `scale`.
    #[inline(always)]
    pub fn add_to(&self, sum: &mut [f64], weight: f64, origin: &[f64], scale: f64) -> f64 {
        if self.columns.is_some() {
            return self.add_sparse_to(sum, weight, scale);
        }
        typed!(self.values, |values| {
            for ((sum, value), origin) in sum.iter_mut().zip(values).zip(origin) {
                *sum += (value.wide() * self.factor - origin) * scale * weight;
            }
        });
        self.squared_distance(origin, 0.0, scale)
    }

    #[inline(never)]
    fn add_sparse_to(&self, sum: &mut [f64], weight: f64, scale: f64) -> f64 {
        let mut length = 0.0;
        self.for_each_stored(|column, value| {
            sum[column] += value * scale * weight;
            length += (value * scale).powi(2);
        });
        length
    }
}

/// Writes `stage` of each value, its origin and its scale. The last run overlaps the one before,
/// since finishing a short row value by value would take longer than all the rest.
#[inline(always)]
fn in_runs<T: Copy, F: Copy, P>(
    values: &[T],
    origin: &[F],
    scales: &[F],
    out: &mut [P],
    stage: impl Fn(T, F, F) -> P,
) {
    const RUN: usize = 8;
    let (count, last) = (values.len(), values.len().saturating_sub(RUN));
    let first = &values[..if count < RUN { count } else { last.next_multiple_of(RUN) }];
    for (((out, &value), &origin), &scale) in out.iter_mut().zip(first).zip(origin).zip(scales) {
        *out = stage(value, origin, scale);
    }
    if count >= RUN {
        let (values, out) = (&values[last..][..RUN], &mut out[last..][..RUN]);
        let (origin, scales) = (&origin[last..][..RUN], &scales[last..][..RUN]);
        for at in 0..RUN {
            out[at] = stage(values[at], origin[at], scales[at]);
        }
    }
}

/// The squared length of `point` outside `columns`.
fn uncovered(columns: &[u32], point: &[f64], scale: f64) -> f64 {
    let (mut start, mut total) = (0, 0.0);
    for end in columns.iter().map(|&column| column as usize).chain([point.len()]) {
        total += sum_pairs(&point[start..end], &point[start..end], |at, _| (at * scale).powi(2));
        start = end + 1;
    }
    total
}
