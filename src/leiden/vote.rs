//! Labels for new rows, from their edges to rows that have labels.

use super::tally::Tally;
use crate::data::unit_of;
use crate::error::ensure;
use crate::graph::check_weights;
use crate::runtime::buffer;
use crate::{Context, Result, Table};

/// The label to which each row of `weights` carries most. The lowest wins a tie.
pub fn vote(context: &Context, weights: &Table, labels: &[u32]) -> Result<Vec<u32>> {
    weights.check_columns([labels.len()])?;
    check_weights(context, weights)?;
    let mut winners = buffer::zeros(weights.rows())?;
    let pieces = buffer::pieces(&mut winners, weights.piece_rows());
    context.map_with(
        pieces,
        || Ok(Tally::default()),
        |tally, (rows, winners)| {
            for (row, winner) in rows.zip(winners) {
                tally.reserve(weights.with_row(row, |row| row.stored()))?;
                weights.with_row(row, |row| {
                    let mut most = 0f64;
                    row.for_each_stored(|_, weight| most = most.max(weight));
                    row.for_each_stored(|to, weight| {
                        tally.add_edges((&[to as u32], &[(weight * unit_of(most)) as f32]), |to| {
                            labels[to]
                        })
                    });
                });
                let mut best = (0.0, 0);
                tally.drain(|label, weight| {
                    best = if (weight, best.1) > (best.0, label) { (weight, label) } else { best };
                });
                ensure!(
                    best.0 > 0.0,
                    "row {row} of X has no edge to a fitted row, so nothing says where it belongs"
                );
                *winner = best.1;
            }
            Ok(())
        },
    )?;
    Ok(winners)
}
