//! Rows to scores and back.

use ndarray::{Array2, ArrayView1, ArrayView2, Axis};

use super::bands::Bands;
use crate::data::{Typed, UsedColumns, each_row, typed};
use crate::error::ensure;
use crate::runtime::{Aligned, buffer, split};
use crate::search::Block;
use crate::simd::{lane_count, sum_pairs, with_simd};
use crate::{Context, Real, Result, Table};

/// Multiply-adds in one piece.
pub(super) const PIECE_WORK: usize = 1 << 22;
/// Columns of the axes that one piece transposes.
const BAND_COLUMNS: usize = 1024;

/// `(X - means) axesᵀ` in type `P`. The axes may carry any scaling and whitening.
pub fn project<P: Real>(
    context: &Context,
    table: &Table,
    means: &[f64],
    axes: ArrayView2<f64>,
) -> Result<Array2<P>> {
    table.check_columns([means.len(), axes.ncols()])?;
    let used = UsedColumns::of(table, |at| means[at] != 0.0)?;
    let after = buffer::zeros(axes.nrows())?;
    let (means, axes) = (used.pick(means, 0.0)?, used.pick_columns(axes)?);
    used.run(context, |table| affine(context, table, &means, axes.view(), &after))
}

/// `X axesᵀ` in type `P`. A sparse table reads only its own columns of the axes.
pub fn project_uncentred<P: Real>(
    context: &Context,
    table: &Table,
    axes: Typed<ArrayView2<f32>, ArrayView2<f64>>,
) -> Result<Array2<P>> {
    typed!(axes, |axes| {
        table.check_columns([axes.ncols()])?;
        let used = UsedColumns::of(table, |_| false)?;
        let axes = used.pick_columns(axes)?;
        let (before, after) = (buffer::zeros(axes.ncols())?, buffer::zeros(axes.nrows())?);
        used.run(context, |table| affine(context, table, &before, axes.view(), &after))
    })
}

/// `scores axes + means`.
pub fn reconstruct<P: Real>(
    context: &Context,
    scores: &Table,
    means: &[f64],
    axes: ArrayView2<f64>,
) -> Result<Array2<P>> {
    ensure!(means.len() == axes.ncols(), "there must be one mean for each column of the axes");
    scores.check_columns([axes.nrows()])?;
    affine(context, scores, &buffer::zeros(axes.nrows())?, axes.t(), means)
}

/// `(X - before) matrixᵀ + after`.
fn affine<P: Real, A: Real>(
    context: &Context,
    table: &Table,
    before: &[f64],
    matrix: ArrayView2<A>,
    after: &[f64],
) -> Result<Array2<P>>
where
    for<'a> ArrayView2<'a, A>: Into<Table<'a>>,
{
    let (count, columns) = matrix.dim();
    let mut out = buffer::matrix::<P>(table.rows(), count)?;
    if count == 0 {
        return table.check_finite(context).map(|()| out);
    }
    let check = |out: &[P]| table.check_result(context, out, "the result");
    if table.rows() <= context.tuning.unpacked_rows {
        one_by_one(table, before, matrix, after, buffer::flat_mut(&mut out))?;
        return check(buffer::flat(&out)).map(|()| out);
    }
    let (origin, offsets) = origin_and_offsets(table, before, matrix, after)?;
    let block_rows = Block::<P>::cached_rows(columns).max(48).min(table.rows());
    let row_work = table.row_size() * (count + 16) * if table.is_sparse() { 8 } else { 1 };
    let size = (PIECE_WORK / row_work).max(1).next_multiple_of(block_rows);
    let pieces = buffer::bands(&mut out, size);
    if table.is_sparse() {
        let width = count.next_multiple_of(2 * lane_count::<f64>());
        let mut by_column = Aligned::zeros(columns * width)?;
        let outs = by_column.chunks_mut(BAND_COLUMNS * width);
        let bands = outs.zip(matrix.axis_chunks_iter(Axis(1), BAND_COLUMNS));
        context.for_each(bands, |(out, band)| {
            for (out, column) in out.chunks_exact_mut(width).zip(band.columns()) {
                out.iter_mut().zip(column).for_each(|(out, value)| *out = value.wide());
            }
            Ok(())
        })?;
        let scratch = || buffer::zeros::<f64>(width);
        context.map_with(pieces, scratch, |products, (rows, out)| {
            each_row!(table, &rows, |simd, position, row| {
                row.times(simd, &by_column, 1.0, products);
                shift(products, &offsets, &mut out[position * count..]);
            });
            check(out)
        })?;
        return Ok(out);
    }
    let bands = Bands::<P>::new(context, table, &origin, matrix)?;
    let scratch = || bands.scratch(block_rows);
    context.map_with(pieces, scratch, |scratch, (piece, out)| {
        for (rows, out) in split(piece, block_rows).zip(out.chunks_mut(block_rows * count)) {
            let products = bands.multiply(rows, scratch).chunks_exact(bands.padded());
            with_simd!(|_| {
                for (out, products) in out.chunks_exact_mut(count).zip(products) {
                    shift(products, &offsets, out);
                }
                table.check_result(context, out, "the result")
            })?;
        }
        Ok(())
    })?;
    Ok(out)
}

/// Splits `before` into an origin to subtract from the rows, and offsets to add to their products.
/// A sparse table's origin is zero, to keep it sparse. A dense one's is exact in the table's type.
fn origin_and_offsets<A: Real>(
    table: &Table,
    before: &[f64],
    matrix: ArrayView2<A>,
    after: &[f64],
) -> Result<(Vec<f64>, Vec<f64>)> {
    let held = |&mean: &f64| {
        Some(table.precision().round(mean)).filter(|x| x.is_finite() && !table.is_sparse())
    };
    let origin = buffer::collect(before.iter().map(|mean| held(mean).unwrap_or(0.0)))?;
    if origin == before {
        return Ok((origin, buffer::to_vec(after)?));
    }
    let offset = |(row, after): (ArrayView1<A>, &f64)| {
        let rests = origin.iter().zip(before).map(|(taken, mean)| taken - mean);
        row.iter().zip(rests).map(|(entry, rest)| entry.wide() * rest).sum::<f64>() + after
    };
    let offsets = buffer::collect(matrix.rows().into_iter().zip(after).map(offset))?;
    Ok((origin, offsets))
}

fn one_by_one<P: Real>(
    table: &Table,
    before: &[f64],
    matrix: ArrayView2<impl Real>,
    after: &[f64],
    out: &mut [P],
) -> Result<()> {
    let mut centred = buffer::zeros::<f64>(before.len())?;
    table.visit(&(0..table.rows()), |position, row| {
        centred.iter_mut().zip(before).for_each(|(value, mean)| *value = -mean);
        row.for_each_stored(|column, value| centred[column] += value);
        let outs = out[position * after.len()..].iter_mut();
        with_simd!(|_| for ((out, axis), after) in outs.zip(matrix.rows()).zip(after) {
            let product = match axis.to_slice() {
                Some(axis) => sum_pairs(axis, &centred, |a, b| a.wide() * b),
                None => axis.iter().zip(&centred).fold(0.0, |sum, (a, b)| sum + a.wide() * b),
            };
            *out = P::of(product + after);
        });
    });
    Ok(())
}

#[inline(always)]
fn shift<A: Real, B: Real>(products: &[A], offsets: &[f64], out: &mut [B]) {
    for ((out, product), offset) in out.iter_mut().zip(products).zip(offsets) {
        *out = B::of(product.wide() + offset);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Thinned, cloud, largest_gap, tuned};

    #[test]
    fn every_route_matches_the_plain_product() {
        let (data, axes) = (Thinned::new(&cloud(70, 19, 3), 2.0), cloud(5, 19, 5));
        let means = data.dense.mean_axis(Axis(0)).unwrap();
        let expected = (&data.dense - &means).dot(&axes.t());
        let dense = Table::from(data.dense.view());
        for (table, rows) in [(dense, 0), (data.sparse(), 0), (data.sparse(), 70)] {
            let context = tuned(2, |tuning| tuning.unpacked_rows = rows);
            let found = project(&context, &table, means.as_slice().unwrap(), axes.view()).unwrap();
            assert!(largest_gap(&found, &expected) < 1e-12);
        }
    }

    #[test]
    fn a_wide_table_matches_the_plain_product_in_either_layout_and_type() {
        for columns in [4096, 4097, 9216, 9500] {
            let (data, axes) = (cloud(53, columns, 3), cloud(9, columns, 5));
            let means = data.row(7).to_vec();
            let by_column = data.t().as_standard_layout().to_owned();
            let expected = (&data - &data.row(7)).dot(&axes.t());
            let largest = expected.fold(0.0, |most, value| value.abs().max(most));
            let context = tuned(2, |tuning| tuning.unpacked_rows = 0);
            for table in [data.view(), by_column.t()].map(Table::from) {
                let doubles = project(&context, &table, &means, axes.view()).unwrap();
                let singles = project::<f32>(&context, &table, &means, axes.view()).unwrap();
                assert!(largest_gap(&doubles, &expected) < 1e-13 * largest);
                assert!(largest_gap(&singles.mapv(f64::from), &expected) < 1e-5 * largest);
            }
        }
    }
}
