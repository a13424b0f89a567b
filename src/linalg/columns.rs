//! The count, range, mean and deviation of every column.

use super::product::parts;
use super::simd::with_simd;
use super::{Entries, Frame, Real, Table, Weights, buffer, unit_of};
use crate::{Context, Result};

/// Statistics of the values that are not NaN, in rows of positive weight.
pub struct Columns {
    /// The total weight of the values.
    pub counts: Vec<f64>,
    pub lowest: Vec<f64>,
    pub highest: Vec<f64>,
    pub means: Vec<f64>,
    /// The root of the weighted sum of squared deviations: exactly zero for a constant column.
    pub spreads: Vec<f64>,
}

impl Columns {
    /// Two passes: the first finds a frame in which the second can neither cancel nor overflow.
    pub fn of<T: Real>(context: &Context, table: &Table<T>, weights: Weights) -> Result<Self> {
        let (total, infinity) = (weights.total(table.rows()), f64::INFINITY);
        let [stored, missing, sums, mut lowest, mut highest] = reduce(
            context,
            table,
            weights,
            [0.0, 0.0, 0.0, infinity, -infinity],
            #[inline(always)]
            |[stored, missing, sum, low, high], _, value, weight| {
                let (lost, part) =
                    if value.is_nan() { (weight, 0.0) } else { (0.0, value * (weight / total)) };
                let (low, high) = (
                    if value < low { value } else { low },
                    if value > high { value } else { high },
                );
                [stored + 1.0, missing + lost, sum + part, low, high]
            },
            |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3].min(b[3]), a[4].max(b[4])],
        )?;
        let counted_rows = (0..table.rows()).filter(|&row| weights.of(row) > 0.0).count() as f64;
        let counts: Vec<f64> = missing.iter().map(|missing| total - missing).collect();
        let (mut origin, mut scales) = (Vec::new(), Vec::new());
        for column in 0..table.columns() {
            if stored[column] < counted_rows {
                (lowest[column], highest[column]) =
                    (lowest[column].min(0.0), highest[column].max(0.0));
            }
            origin.push(
                (sums[column] * (total / counts[column])).max(lowest[column]).min(highest[column]),
            );
            scales.push(unit_of(highest[column] / 2.0 - lowest[column] / 2.0));
        }
        let [covered, offsets, squares] = reduce(
            context,
            table,
            weights,
            [0.0; 3],
            #[inline(always)]
            |[covered, offset, square], column, value, weight| {
                let gap =
                    if value.is_nan() { 0.0 } else { (value - origin[column]) * scales[column] };
                [covered + weight, offset + weight * gap, square + weight * gap * gap]
            },
            |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]],
        )?;
        let describe = |column: usize| {
            let zeros = if stored[column] < counted_rows {
                (total - covered[column]).max(0.0)
            } else {
                0.0
            };
            let zero_gap = if zeros > 0.0 { -origin[column] * scales[column] } else { 0.0 };
            let offset = (offsets[column] + zeros * zero_gap) / counts[column];
            let square =
                squares[column] + zeros * zero_gap * zero_gap - counts[column] * offset * offset;
            (origin[column] + offset / scales[column], square.max(0.0).sqrt() / scales[column])
        };
        let (means, spreads) = (0..table.columns()).map(describe).unzip();
        Ok(Self { counts, lowest, highest, means, spreads })
    }

    /// As [`of`](Self::of), but NaN and infinity are errors.
    pub fn of_finite<T: Real>(
        context: &Context,
        table: &Table<T>,
        weights: Weights,
    ) -> Result<Self> {
        let columns = Self::of(context, table, weights)?;
        let complete = weights.are_uniform()
            && columns.counts.iter().all(|&count| count == table.rows() as f64);
        if !complete {
            table.check_finite(context)?;
        }
        let all = columns
            .lowest
            .iter()
            .chain(&columns.highest)
            .chain(&columns.means)
            .chain(&columns.spreads);
        if all.into_iter().any(|value| !value.is_finite()) {
            return Err(table.blame(context, "the variances"));
        }
        Ok(columns)
    }

    /// A frame about the means in which every column spans about one.
    pub fn frame(&self) -> Frame {
        let scales = self
            .lowest
            .iter()
            .zip(&self.highest)
            .map(|(low, high)| unit_of(high / 2.0 - low / 2.0));
        Frame::new(self.means.clone(), scales.collect())
    }
}

/// Folds `step(state, column, value, weight)` over each column's stored values.
#[inline(always)]
fn reduce<T: Real, const N: usize>(
    context: &Context,
    table: &Table<T>,
    weights: Weights,
    start: [f64; N],
    step: impl Fn([f64; N], usize, f64, f64) -> [f64; N] + Sync,
    merge: impl Fn([f64; N], [f64; N]) -> [f64; N],
) -> Result<[Vec<f64>; N]> {
    const GROUP: usize = 8;
    let columns = table.columns();
    // Eight columns' states lie side by side, so that the dense loop is one of whole vectors.
    let partials =
        context.map(parts(table.rows(), table.piece_rows(), 4 * N * columns), |part| {
            let mut states =
                buffer::filled(columns.div_ceil(GROUP), start.map(|value| [value; GROUP]))?;
            for start in part.clone().step_by(table.piece_rows()) {
                context.check()?;
                let rows = weights.positive(start..part.end.min(start + table.piece_rows()))?;
                with_simd!(|_| table.visit(
                    &rows[..],
                    #[inline(always)]
                    |position, row| {
                        let weight = weights.of(rows[position] as usize);
                        let mut done = 0;
                        if let Entries::Dense(values) = row.entries {
                            for (group, values) in
                                states.iter_mut().zip(values.as_chunks::<GROUP>().0)
                            {
                                let mut updated = *group;
                                for lane in 0..GROUP {
                                    update(&mut updated, lane, |state| {
                                        step(
                                            state,
                                            done + lane,
                                            values[lane].wide() * row.factor,
                                            weight,
                                        )
                                    });
                                }
                                (*group, done) = (updated, done + GROUP);
                            }
                        }
                        for (position, value) in row.stored().iter().enumerate().skip(done) {
                            let column = if let Entries::Sparse(columns, _) = row.entries {
                                columns[position] as usize
                            } else {
                                position
                            };
                            update(&mut states[column / GROUP], column % GROUP, |state| {
                                step(state, column, value.wide() * row.factor, weight)
                            });
                        }
                    }
                ));
            }
            Ok(states)
        })?;
    let merged = buffer::collect((0..columns).map(|column| {
        partials
            .iter()
            .map(|states| states[column / GROUP].map(|lanes| lanes[column % GROUP]))
            .fold(start, &merge)
    }))?;
    Ok(std::array::from_fn(|field| merged.iter().map(|state| state[field]).collect()))
}

#[inline(always)]
fn update<const N: usize, const L: usize>(
    group: &mut [[f64; L]; N],
    lane: usize,
    step: impl Fn([f64; N]) -> [f64; N],
) {
    let mut state = [0.0; N];
    for field in 0..N {
        state[field] = group[field][lane];
    }
    for (lanes, value) in group.iter_mut().zip(step(state)) {
        lanes[lane] = value;
    }
}
