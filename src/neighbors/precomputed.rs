//! Neighbours read off a matrix of distances, dense or a sparse graph.

use super::graph::{Neighbours, check_count};
use super::ties::TieOrder;
use crate::data::unit_of;
use crate::error::ensure;
use crate::runtime::buffer;
use crate::{Context, Result, Table};

fn check_square(table: &Table) -> Result<()> {
    let (rows, columns) = (table.rows(), table.columns());
    ensure!(
        rows == columns,
        "with metric='precomputed', X must be square; it is {rows} x {columns}"
    );
    Ok(())
}

/// Checks that distances are finite and not negative, and returns the greatest.
pub fn check_distances(context: &Context, table: &Table, square: bool) -> Result<f64> {
    table.check_shape()?;
    if square {
        check_square(table)?;
    }
    table.check_finite(context)?;
    let extremes = table.measure_rows(context, |_, row| {
        let (mut least, mut most) = (0f64, 0f64);
        row.for_each_stored(|_, value| (least, most) = (least.min(value), most.max(value)));
        if least < 0.0 { least } else { most }
    })?;
    let negative = extremes.iter().position(|&extreme| extreme < 0.0);
    ensure!(
        negative.is_none(),
        "Negative values in data: row {} of X holds a distance below zero",
        negative.unwrap_or(0)
    );
    Ok(extremes.into_iter().fold(0.0, f64::max))
}

/// The columns of each row's `count` least stored distances. With `first`, the rows are those of
/// a square matrix from that row on, and its diagonal is ignored.
pub fn from_distances(
    context: &Context,
    table: &Table,
    count: usize,
    first: Option<usize>,
) -> Result<Neighbours> {
    check_distances(context, table, false)?;
    check_count(count, table.columns() - usize::from(first.is_some()))?;
    let (mut neighbours, size) = (Neighbours::zeros(table.rows(), count)?, table.piece_rows());
    let mut outputs = neighbours.outputs()?;
    context.map_with(
        outputs.chunks_mut(size).enumerate(),
        || buffer::with_capacity(table.row_size()),
        |entries, (index, outputs)| {
            table.visit(&(index * size..index * size + outputs.len()), |position, row| {
                entries.clear();
                let own = first.map(|first| first + index * size + position);
                // Adding zero turns -0 into 0, which would otherwise sort ahead of its ties.
                row.for_each_stored(|column, value| {
                    entries.extend((own != Some(column)).then_some((value + 0.0, column)))
                });
                if entries.len() > count {
                    let order = own.map_or_else(|| TieOrder::of_new(row), TieOrder::of_member);
                    let place = |entry: &(f64, usize)| order.place(entry.1 as u32);
                    entries.select_nth_unstable_by(count, |a, b| {
                        a.0.total_cmp(&b.0).then_with(|| place(a).cmp(&place(b)))
                    });
                    entries.truncate(count);
                }
                entries.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
                let (unit, output) =
                    (unit_of(entries.last().map_or(0.0, |entry| entry.0)), &mut outputs[position]);
                output.distances.fill(f32::INFINITY);
                for ((&(value, column), index), distance) in
                    entries.iter().zip(&mut *output.indices).zip(&mut *output.distances)
                {
                    (*index, *distance) = (column as u32, (value * unit) as f32);
                }
            });
            Ok(())
        },
    )?;
    let lonely = neighbours.distances.column(0).iter().position(|distance| distance.is_infinite());
    ensure!(
        lonely.is_none(),
        "row {} of the sparse graph X has no neighbours",
        lonely.unwrap_or(0)
    );
    Ok(neighbours)
}
