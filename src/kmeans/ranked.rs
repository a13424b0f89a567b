//! Each row's few nearest centres, in order.

use ndarray::Array2;

use super::fixed::Fixed;
use crate::data::RowList;
use crate::error::ensure;
use crate::runtime::buffer;
use crate::search::{Goal, Search};
use crate::{Context, Real, Result, Table, Weights};

/// Centres ranked in one piece, over all its rows.
const PIECE_RANKS: usize = 1 << 15;

/// The distances to each row's `count` nearest centres, and their labels, nearest first. The lowest
/// label wins a tie.
pub fn nearest_centres<T: Real>(
    context: &Context,
    table: &Table,
    fixed: Fixed,
    count: usize,
) -> Result<(Array2<T>, Array2<i32>)> {
    let (few, rows, all) = (fixed.few_rows(context, table)?, table.rows(), fixed.centres.rows());
    ensure!((1..=all).contains(&count), "n must be between 1 and the {all} centres; got {count}");
    let (mut distances, mut labels) =
        (buffer::matrix::<T>(rows, count)?, buffer::matrix(rows, count)?);
    let entry =
        |squared, label: u32, scale| (T::of(fixed.metric.distance(squared, scale)), label as i32);
    if let Some(few) = few
        && let Some(found) = (0..rows)
            .map(|row| few.nearest(context, row, count))
            .collect::<Result<Option<Vec<_>>>>()?
    {
        let found = found.iter().flat_map(|found| &found[..count]);
        for ((distance, label), found) in distances.iter_mut().zip(&mut labels).zip(found) {
            (*distance, *label) = entry(found.0, found.1, few.scale);
        }
    } else {
        fixed.with(context, table, Weights::default(), |problem, centres, _| {
            let search = Search::new(context, problem, &centres, Goal::Several, 1)?;
            let size = search.piece_rows(context, rows).min(PIECE_RANKS.div_ceil(count));
            let pieces = buffer::bands(&mut distances, size).zip(buffer::bands(&mut labels, size));
            search.map(context, pieces, |worker, ((span, distances), (_, labels))| {
                let limits = vec![f64::INFINITY; span.len()];
                let found = worker.several(&(0..rows).listed(span), count, &limits)?;
                for ((distance, label), close) in distances.iter_mut().zip(labels).zip(found) {
                    (*distance, *label) = entry(close.squared, close.label, problem.frame.scale());
                }
                Ok(())
            })
        })?;
    }
    table.check_result(context, buffer::flat(&distances), "the distances")?;
    Ok((distances, labels))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kmeans::Metric;
    use crate::simd::scaled_gap;
    use crate::testing::{hostile, tuned};
    use ndarray::s;

    #[test]
    fn every_route_ranks_hostile_data_as_float64_does() {
        for (kind, count) in (0..24).zip([1, 3, 70].into_iter().cycle()) {
            let data = hostile(130, 21, kind);
            let (rows, centres) = (data.slice(s![60.., ..]), data.slice(s![..70, ..]));
            let fixed = Fixed { centres: &centres.into(), metric: Metric::Euclidean };
            for (streamed, route) in [(70, 0), (0, 0), (0, 1)] {
                let context = tuned(2, |tuning| {
                    (tuning.streamed_rows, tuning.route) =
                        (streamed, Some(Goal::Several.routes()[route]))
                });
                let labels =
                    nearest_centres::<f64>(&context, &rows.into(), fixed, count).unwrap().1;
                for (row, labels) in rows.rows().into_iter().zip(labels.rows()) {
                    let gap = |label: i32| {
                        scaled_gap(&row.to_vec(), &centres.row(label as usize).to_vec(), 1.0)
                    };
                    let mut expected: Vec<i32> = (0..70).collect();
                    expected.sort_by(|&a, &b| gap(a).total_cmp(&gap(b)));
                    assert_eq!(labels.to_vec(), expected[..count]);
                }
            }
        }
    }
}
