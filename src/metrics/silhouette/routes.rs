//! The route for each distance, and those that need no tile.

use super::means::Means;
use super::pairs::from_pairs;
use crate::data::unit_of;
use crate::error::ensure;
use crate::metrics::clusters::{Clusters, Members};
use crate::neighbors::{InvertedIndex, Measure, Metric, check_distances};
use crate::runtime::{buffer, spans};
use crate::simd::{select, with_simd};
use crate::{Context, Result, Table};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Distance {
    Euclidean,
    SquaredEuclidean,
    Cosine,
    Manhattan,
    /// The table holds the distances. Its diagonal is ignored.
    Precomputed,
}

pub fn silhouettes(
    context: &Context,
    table: &Table,
    codes: &[u32],
    distance: Distance,
) -> Result<Vec<f64>> {
    match distance {
        Distance::Precomputed => from_distances(context, table, codes),
        Distance::Cosine => from_means(context, &table.normalised(context)?, codes),
        Distance::SquaredEuclidean => from_means(context, table, codes),
        Distance::Euclidean if table.is_sparse() => {
            from_sparse(context, table, codes, Metric::Euclidean)
        }
        Distance::Manhattan if table.is_sparse() => {
            from_sparse(context, table, codes, Metric::Manhattan)
        }
        Distance::Euclidean | Distance::Manhattan => {
            let (clusters, manhattan) =
                (Clusters::new(context, table, codes)?, distance == Distance::Manhattan);
            match clusters.suits_single && table.is_single() {
                true => from_pairs::<f32>(context, table, codes, &clusters, manhattan),
                false => from_pairs::<f64>(context, table, codes, &clusters, manhattan),
            }
        }
    }
}

fn from_distances(context: &Context, table: &Table, codes: &[u32]) -> Result<Vec<f64>> {
    ensure!(
        !table.is_sparse(),
        "a silhouette needs every distance, so a precomputed X must be dense"
    );
    let (unit, members) =
        (unit_of(check_distances(context, table, true)?), Members::new(codes, table.rows())?);
    table.measure_rows(context, |index, row| {
        of_row(&members, index, codes[index], |other| row.at(other) * unit)
    })
}

/// One row's silhouette from its distance to every other.
fn of_row(members: &Members, row: usize, code: u32, distance: impl Fn(usize) -> f64) -> f64 {
    let mut means = Means::UNKNOWN;
    for cluster in 0..members.count() {
        let others =
            members.of(cluster).iter().map(|&other| other as usize).filter(|&other| other != row);
        means.record(others.map(&distance).sum(), members.size(cluster), cluster == code as usize);
    }
    means.silhouette()
}

fn from_sparse(
    context: &Context,
    table: &Table,
    codes: &[u32],
    metric: Metric,
) -> Result<Vec<f64>> {
    table.check_shape()?;
    let (members, measure) =
        (Members::new(codes, table.rows())?, Measure::new(context, table, metric)?);
    let inverted = InvertedIndex::build(context, &measure)?;
    let (mut out, size) = (buffer::zeros(table.rows())?, 16);
    context.map_with(
        spans(table.rows(), size).zip(out.chunks_mut(size)),
        || buffer::zeros(table.rows()),
        |scores, (rows, out)| {
            context.report("silhouette", rows.start, table.rows());
            for (index, out) in rows.zip(out) {
                let mut length = 0.0;
                table.visit(&(index..index + 1), |_, row| {
                    length = inverted.scores(&measure, row, scores)
                });
                let cancelled = select(
                    scores.len(),
                    |other| scores[other] < 1e-6 * length && other != index,
                    |other| other as u32,
                );
                if !cancelled.is_empty() {
                    let point = table.read(&[index as u32])?;
                    measure.exact_scores(buffer::flat(&point), &cancelled, |at, score| {
                        scores[cancelled[at] as usize] = score
                    });
                }
                *out = of_row(&members, index, codes[index], |other| {
                    if metric == Metric::Euclidean { scores[other].sqrt() } else { scores[other] }
                });
            }
            Ok(())
        },
    )?;
    Ok(out)
}

/// Sums of squared distances follow from the means. Between unit rows they are cosine distances,
/// doubled, once each row of zeros is counted as a unit vector of its own.
fn from_means(context: &Context, table: &Table, codes: &[u32]) -> Result<Vec<f64>> {
    let clusters = Clusters::new(context, table, codes)?;
    let (members, unit) = (&clusters.members, clusters.frame.scale().powi(2));
    let handicap = |row: usize| if table.factor(row) == 0.0 { unit } else { 0.0 };
    let handicaps: Vec<f64> = (0..members.count())
        .map(|cluster| members.of(cluster).iter().map(|&row| handicap(row as usize)).sum())
        .collect();
    let (mut out, size) =
        (buffer::zeros(table.rows())?, table.piece_rows().div_ceil(members.count()));
    context.for_each(spans(table.rows(), size).zip(out.chunks_mut(size)), |(rows, out)| {
        with_simd!(|_| table.visit(
            &rows,
            #[inline(always)]
            |position, row| {
                let (index, mut means) = (rows.start + position, Means::UNKNOWN);
                for (cluster, theirs) in handicaps.iter().enumerate() {
                    let (size, is_own) = (members.size(cluster), cluster == codes[index] as usize);
                    let ours = handicap(index) * if is_own { size - 2.0 } else { size };
                    means.record(
                        clusters.sum_of_squares(row, cluster) + theirs + ours,
                        size,
                        is_own,
                    );
                }
                out[position] = means.silhouette();
            }
        ));
        Ok(())
    })?;
    Ok(out)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Thinned, cloud, tuned};
    use ndarray::Array2;

    #[test]
    fn every_route_matches_precomputed_distances() {
        let data = Thinned::new(&cloud(150, 9, 4), 1.5);
        let (rows, codes) = (&data.dense, (0..150).map(|row| row % 4).collect::<Vec<_>>());
        for distance in [Distance::Euclidean, Distance::SquaredEuclidean, Distance::Manhattan] {
            let matrix = Array2::from_shape_fn((150, 150), |(a, b)| {
                let gaps = &rows.row(a) - &rows.row(b);
                match distance {
                    Distance::Euclidean => gaps.dot(&gaps).sqrt(),
                    Distance::SquaredEuclidean => gaps.dot(&gaps),
                    _ => gaps.abs().sum(),
                }
            });
            let expected = silhouettes(
                &Context::serial(),
                &matrix.view().into(),
                &codes,
                Distance::Precomputed,
            )
            .unwrap();
            for (table, columns) in
                [(rows.view().into(), 0), (rows.view().into(), 9), (data.sparse(), 0)]
            {
                let context = tuned(2, |tuning| tuning.difference_columns = columns);
                let found = silhouettes(&context, &table, &codes, distance).unwrap();
                assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12));
            }
        }
    }
}
