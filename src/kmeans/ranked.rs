//! Each row's few nearest centres, in order.

use ndarray::Array2;

use super::options::Metric;
use super::predict::{check_centres, few_rows, with_centres};
use super::problem::Problem;
use crate::error::ensure;
use crate::runtime::{buffer, spans};
use crate::search::{Centres, Layout, Lows, Several, piece_rows};
use crate::simd::with_simd;
use crate::{Context, Real, Result, Table, Weights};

/// The distances to each row's `count` nearest centres, and their labels, nearest first. The lowest
/// label wins a tie.
pub fn nearest_centres<T: Real>(
    context: &Context,
    table: &Table,
    centres: &Table,
    metric: Metric,
    count: usize,
) -> Result<(Array2<T>, Array2<i32>)> {
    check_centres(table, centres)?;
    ensure!(
        (1..=centres.rows()).contains(&count),
        "n must be between 1 and the {} centres; got {count}",
        centres.rows()
    );
    let (mut distances, mut labels) =
        (buffer::matrix::<T>(table.rows(), count)?, buffer::matrix(table.rows(), count)?);
    let mut out = Ranks {
        distances: buffer::flat_mut(&mut distances),
        labels: buffer::flat_mut(&mut labels),
        count,
        metric,
    };
    if let Some(few) = few_rows(context, table, centres, metric)?
        && let Some(found) = (0..table.rows())
            .map(|row| few.nearest(context, row, count))
            .collect::<Result<Option<Vec<_>>>>()?
    {
        found.iter().enumerate().for_each(|(row, found)| out.set(row, found, few.scale));
    } else {
        with_centres(
            context,
            (table, Weights::default()),
            (centres, metric),
            |problem, centres, _| {
                problem.plan_among(context, &Lows::ROUTES, centres.count(), 1)?;
                rank_all(context, problem, &centres, out)
            },
        )?;
    }
    if distances.iter().all(|distance| distance.is_finite()) {
        Ok((distances, labels))
    } else {
        Err(table.offending_row(context, "the distances"))
    }
}

/// The results of some consecutive rows.
struct Ranks<'a, T> {
    distances: &'a mut [T],
    labels: &'a mut [i32],
    count: usize,
    metric: Metric,
}

impl<T: Real> Ranks<'_, T> {
    #[inline(always)]
    fn set(&mut self, row: usize, found: &[(f64, u32)], scale: f64) {
        for (at, &(squared, label)) in (row * self.count..).zip(&found[..self.count]) {
            self.distances[at] = T::of(self.metric.distance(squared, scale));
            self.labels[at] = label as i32;
        }
    }
}

fn rank_all<T: Real>(
    context: &Context,
    problem: &Problem,
    centres: &Centres,
    out: Ranks<T>,
) -> Result<()> {
    let (count, metric, table, clusters) = (out.count, out.metric, &problem.table, centres.count());
    let layout = Layout::whole(context, problem, centres, problem.route, None)?;
    let size = piece_rows(context, problem, clusters, &layout, table.rows());
    let outputs = out.distances.chunks_mut(size * count).zip(out.labels.chunks_mut(size * count));
    context.map_with(
        spans(table.rows(), size).zip(outputs),
        || Ok((Lows::new(context, problem, centres, &layout)?, Several::default())),
        |(lows, several), (span, (distances, labels))| {
            let mut out = Ranks { distances, labels, count, metric };
            for block in spans(span.len(), lows.block_rows()) {
                context.check()?;
                let rows: Vec<u32> = block.clone().map(|at| (span.start + at) as u32).collect();
                let lows = lows.of(&rows)?;
                with_simd!(|_| table.visit(
                    &rows[..],
                    #[inline(always)]
                    |at, row| {
                        let found = several.nearest(
                            &mut lows[at * clusters..][..clusters],
                            count,
                            #[inline(always)]
                            |label| centres.distance(row, label),
                        );
                        out.set(block.start + at, found, problem.frame.scale());
                    }
                ));
            }
            Ok(())
        },
    )?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::scaled_gap;
    use crate::testing::{hostile, tuned};
    use ndarray::s;

    #[test]
    fn every_route_ranks_hostile_data_as_float64_does() {
        for (kind, count) in (0..16).zip([1, 3, 70].into_iter().cycle()) {
            let data = hostile(130, 21, kind);
            let (rows, centres) = (data.slice(s![60.., ..]), data.slice(s![..70, ..]));
            for (streamed, route) in [(70, 0), (0, 0), (0, 1)] {
                let context = tuned(2, |tuning| {
                    (tuning.streamed_rows, tuning.route) = (streamed, Some(Lows::ROUTES[route]))
                });
                let (_, labels) = nearest_centres::<f64>(
                    &context,
                    &rows.into(),
                    &centres.into(),
                    Metric::Euclidean,
                    count,
                )
                .unwrap();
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
