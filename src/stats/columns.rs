//! The count, range, mean and deviation of every column.

use std::array::from_fn;

use crate::data::{Frame, Row, UsedColumns, each_row, typed, unit_of};
use crate::linalg::parts;
use crate::runtime::{buffer, spans, split};
use crate::{Context, Real, Result, Table, Weights};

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
    pub fn of(context: &Context, table: &Table, weights: Weights) -> Result<Self> {
        let widest = context.tuning.unbanded_columns;
        if table.is_sparse() && table.columns() > widest.max(table.rows() * table.row_size() / 4) {
            // One empty column is described for all of them.
            let used = UsedColumns::only(table)?;
            let narrow = Self::of_band(context, &used.table(), weights)?;
            return Self::from_fields(|field| used.widen(buffer::to_vec(field(&narrow))?));
        }
        if table.is_sparse() || table.columns() <= widest {
            return Self::of_band(context, table, weights);
        }
        let tables =
            spans(table.columns(), widest / 2).filter_map(|band| table.slice_columns(band));
        let bands = context.map(tables, |band| Self::of_band(context, &band, weights))?;
        Self::from_fields(|field| {
            let mut joined = buffer::with_capacity(table.columns())?;
            joined.extend(bands.iter().flat_map(field));
            Ok(joined)
        })
    }

    /// `make` builds each field, given how to read the same field of other statistics.
    fn from_fields(make: impl Fn(fn(&Self) -> &Vec<f64>) -> Result<Vec<f64>>) -> Result<Self> {
        let (counts, means) = (make(|of| &of.counts)?, make(|of| &of.means)?);
        let (lowest, highest) = (make(|of| &of.lowest)?, make(|of| &of.highest)?);
        Ok(Self { counts, lowest, highest, means, spreads: make(|of| &of.spreads)? })
    }

    /// Two passes: the first finds a frame in which the second can neither cancel nor overflow.
    fn of_band(context: &Context, table: &Table, weights: Weights) -> Result<Self> {
        let (total, infinity) = (weights.total(table.rows()), f64::INFINITY);
        let (share, present) =
            (total.recip(), |value: f64| if value.is_nan() { 0.0 } else { value });
        let [stored, missing, sums, mut lowest, mut highest] = reduce(
            context,
            table,
            weights,
            |_| [0.0, 0.0, 0.0, infinity, -infinity],
            #[inline(always)]
            move |[stored, missing, sum, low, high], value, weight| {
                let lost = if value.is_nan() { weight } else { 0.0 };
                let part = present(value) * (weight * share);
                // Comparisons would compile to masked stores, which are slow on AMD.
                [stored + 1.0, missing + lost, sum + part, low.min(value), high.max(value)]
            },
            |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3].min(b[3]), a[4].max(b[4])],
        )?;
        let counted_rows = (0..table.rows()).filter(|&row| weights.of(row) > 0.0).count() as f64;
        let counts = buffer::collect(missing.iter().map(|missing| total - missing))?;
        let (mut origin, mut scales) = (sums, missing);
        for column in 0..table.columns() {
            let (low, high) = (&mut lowest[column], &mut highest[column]);
            // A sparse column that some row leaves out holds a zero.
            if stored[column] < counted_rows {
                (*low, *high) = (low.min(0.0), high.max(0.0));
            }
            origin[column] = (origin[column] * (total / counts[column])).max(*low).min(*high);
            scales[column] = unit_of(*high / 2.0 - *low / 2.0);
        }
        let [covered, offsets, squares, ..] = reduce(
            context,
            table,
            weights,
            |column| [0.0, 0.0, 0.0, origin[column], scales[column]],
            #[inline(always)]
            move |[covered, offset, square, origin, scale], value, weight| {
                let gap = if value.is_nan() { 0.0 } else { (value - origin) * scale };
                let moment = weight * gap;
                [covered + weight, offset + moment, square + moment * gap, origin, scale]
            },
            |a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3], a[4]],
        )?;
        let (mut means, mut spreads) = (offsets, squares);
        for (column, (mean, spread)) in means.iter_mut().zip(&mut spreads).enumerate() {
            let (count, origin, scale) = (counts[column], origin[column], scales[column]);
            let zeros =
                (total - covered[column]).max(0.0) * f64::from(stored[column] < counted_rows);
            let zero_gap = if zeros > 0.0 { -origin * scale } else { 0.0 };
            let offset = (*mean + zeros * zero_gap) / count;
            let square = *spread + zeros * zero_gap * zero_gap - count * offset * offset;
            (*mean, *spread) = (origin + offset / scale, square.max(0.0).sqrt() / scale);
        }
        Ok(Self { counts, lowest, highest, means, spreads })
    }

    /// As [`of`](Self::of), but NaN and infinity are errors.
    pub fn of_finite(context: &Context, table: &Table, weights: Weights) -> Result<Self> {
        let columns = Self::of(context, table, weights)?;
        let complete = weights.are_uniform()
            && columns.counts.iter().all(|&count| count == table.rows() as f64);
        if !complete {
            table.check_finite(context)?;
        }
        for values in [&columns.lowest, &columns.highest, &columns.means, &columns.spreads] {
            table.check_result(context, values, "the variances")?;
        }
        Ok(columns)
    }

    /// A frame about the means in which every column spans about one.
    pub fn frame(&self) -> Result<Frame> {
        let ranges = self.lowest.iter().zip(&self.highest);
        let scales = ranges.map(|(low, high)| unit_of(high / 2.0 - low / 2.0));
        Frame::new(buffer::to_vec(&self.means)?, buffer::collect(scales)?)
    }
}

/// Columns whose states lie side by side, so that a dense row updates whole vectors.
const GROUP: usize = 64;

/// Folds `step(state, value, weight)` over each column's stored values.
#[inline(always)]
fn reduce<const N: usize>(
    context: &Context,
    table: &Table,
    weights: Weights,
    start: impl Fn(usize) -> [f64; N] + Sync,
    step: impl Fn([f64; N], f64, f64) -> [f64; N] + Sync,
    merge: impl Fn([f64; N], [f64; N]) -> [f64; N] + Sync,
) -> Result<[Vec<f64>; N]> {
    let (columns, size) = (table.columns(), table.piece_rows());
    let new_group = |group: usize| -> [[f64; GROUP]; N] {
        from_fn(|field| from_fn(|lane| start((group * GROUP + lane).min(columns - 1))[field]))
    };
    let partials = context.map(parts(table.rows(), size, 2 * N * columns), |part| {
        let mut groups = buffer::collect((0..columns.div_ceil(GROUP)).map(new_group))?;
        for span in split(part, size) {
            context.check()?;
            let rows = weights.positive(span)?;
            each_row!(table, &rows[..], |position, row| {
                add_row(&mut groups, row, weights.of(rows[position] as usize), &step);
            });
        }
        Ok(groups)
    })?;
    let merged = |column: usize| {
        let state = |groups: &Vec<[[f64; GROUP]; N]>| {
            groups[column / GROUP].each_ref().map(|lanes| lanes[column % GROUP])
        };
        partials.iter().map(state).fold(start(column), &merge)
    };
    let bands = context.map(spans(columns, 8 * GROUP), |band| buffer::collect(band.map(merged)))?;
    let mut fields = from_fn(|_| Vec::new());
    for (field, values) in fields.iter_mut().enumerate() {
        *values = buffer::with_capacity(columns)?;
        values.extend(bands.iter().flatten().map(|state| state[field]));
    }
    Ok(fields)
}

#[inline(always)]
fn add_row<const N: usize>(
    groups: &mut [[[f64; GROUP]; N]],
    row: Row,
    weight: f64,
    step: &impl Fn([f64; N], f64, f64) -> [f64; N],
) {
    let update = |group: &mut [[f64; GROUP]; N], lane: usize, value: f64| {
        let state = step(from_fn(|field| group[field][lane]), value * row.factor, weight);
        (0..N).for_each(|field| group[field][lane] = state[field]);
    };
    typed!(row.values, |values| match row.columns {
        None => {
            for (group, values) in groups.iter_mut().zip(values.chunks(GROUP)) {
                for (lane, &value) in values.iter().enumerate() {
                    update(group, lane, value.wide());
                }
            }
        }
        Some(columns) => {
            for (&column, &value) in columns.iter().zip(values) {
                update(&mut groups[column as usize / GROUP], column as usize % GROUP, value.wide());
            }
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Thinned, cloud, tuned};
    use ndarray::Axis;

    #[test]
    fn whole_banded_and_sparse_summaries_match_ndarray() {
        let data = Thinned::new(&cloud(203, 70, 3), 2.0);
        let means = data.dense.mean_axis(Axis(0)).unwrap();
        let deviations = data.dense.std_axis(Axis(0), 0.0);
        let dense = Table::from(data.dense.view());
        for (table, widest) in [(dense.clone(), 100), (dense, 16), (data.sparse(), 16)] {
            let context = tuned(2, |tuning| tuning.unbanded_columns = widest);
            let found = Columns::of(&context, &table, Weights::default()).unwrap();
            for column in 0..70 {
                assert!((found.means[column] - means[column]).abs() < 1e-13);
                assert!((found.spreads[column] / 203f64.sqrt() - deviations[column]).abs() < 1e-13);
            }
        }
    }
}
