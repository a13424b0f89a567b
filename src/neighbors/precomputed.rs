//! Neighbours read off a matrix of distances, dense or a sparse graph.

use super::graph::{Neighbours, check_count};
use super::ties::TieOrder;
use crate::data::unit_of;
use crate::error::ensure;
use crate::runtime::buffer;
use crate::{Context, Error, Result, Table};

/// Checks that distances are finite and not negative, and returns the greatest.
pub fn check_distances(context: &Context, table: &Table, square: bool) -> Result<f64> {
    table.check_shape()?;
    let (rows, columns) = (table.rows(), table.columns());
    let fits = !square || rows == columns;
    ensure!(fits, "with metric='precomputed', X must be square; it is {rows} x {columns}");
    table.check_finite(context)?;
    let extremes = table.measure_rows(context, |_, row| {
        let (mut least, mut most) = (0f64, 0f64);
        row.for_each_stored(|_, value| (least, most) = (least.min(value), most.max(value)));
        if least < 0.0 { least } else { most }
    })?;
    if let Some(row) = extremes.iter().position(|&extreme| extreme < 0.0) {
        let message =
            format!("Negative values in data: row {row} of X holds a distance below zero");
        return Err(Error::Invalid(message));
    }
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
    let mut neighbours = Neighbours::zeros(table.rows(), count)?;
    let mut outputs = neighbours.outputs()?;
    let pieces = buffer::pieces(&mut outputs, table.piece_rows());
    let scratch = || buffer::with_capacity(table.row_size());
    context.map_with(pieces, scratch, |entries, (rows, outputs)| {
        table.visit(&rows, |position, row| {
            entries.clear();
            let own = first.map(|first| first + rows.start + position);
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
            let unit = unit_of(entries.last().map_or(0.0, |entry| entry.0));
            let nearest = entries.iter().map(|&(value, at)| (at as u32, (value * unit) as f32));
            outputs[position].write(nearest.chain(std::iter::repeat((0, f32::INFINITY))));
        });
        Ok(())
    })?;
    match neighbours.distances.column(0).iter().position(|distance| distance.is_infinite()) {
        Some(row) => {
            Err(Error::Invalid(format!("row {row} of the sparse graph X has no neighbours")))
        }
        None => Ok(neighbours),
    }
}
