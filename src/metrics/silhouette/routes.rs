//! The route for each distance, and those that need no tile.

use super::means::Means;
use super::pairs::from_pairs;
use crate::data::{Groups, each_row, unit_of};
use crate::error::ensure;
use crate::metrics::clusters::Clusters;
use crate::metrics::members::{Spread, members};
use crate::metrics::sparse_clusters::SparseClusters;
use crate::neighbors::{InvertedIndex, Metric, check_distances};
use crate::runtime::{buffer, spans};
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
        (unit_of(check_distances(context, table, true)?), members(codes, table.rows())?);
    table.measure_rows(context, |index, row| {
        of_row(&members, index, codes[index], |other| row.at(other) * unit)
    })
}

/// One row's silhouette from its distance to every other.
fn of_row(members: &Groups, row: usize, code: u32, distance: impl Fn(usize) -> f64) -> f64 {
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
    let members = members(codes, table.rows())?;
    let inverted = InvertedIndex::build(context, table, metric)?;
    let (mut out, size) = (buffer::zeros(table.rows())?, 16);
    context.map_with(
        spans(table.rows(), size).zip(out.chunks_mut(size)),
        || buffer::zeros(table.rows()),
        |scores, (rows, out)| {
            context.report("silhouette", rows.start, table.rows());
            for (index, out) in rows.zip(out) {
                context.check()?;
                inverted.scores(table, index, scores);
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
    if table.is_sparse() {
        let clusters = SparseClusters::new(context, table, codes)?;
        let means = clusters.index(context)?;
        let SparseClusters { members, spreads, scale, .. } = &clusters;
        return from_gaps(context, table, codes, members, spreads, *scale, |row, gaps| {
            clusters.gaps(&means, row, gaps)
        });
    }
    let clusters = Clusters::new(context, table, codes)?;
    let (members, scale) = (&clusters.members, clusters.frame.scale());
    from_gaps(context, table, codes, members, &clusters.spreads, scale, |row, gaps| {
        each_row!(table, &(row..row + 1), |_, row| {
            for (cluster, gap) in gaps.iter_mut().enumerate() {
                *gap = row.squared_distance(clusters.mean(cluster), 0.0, scale);
            }
        })
    })
}

/// `measure` writes one row's squared distance to each cluster's mean.
fn from_gaps(
    context: &Context,
    table: &Table,
    codes: &[u32],
    members: &Groups,
    spreads: &[Spread],
    scale: f64,
    measure: impl Fn(usize, &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    let handicap = |row: usize| if table.factor(row) == 0.0 { scale * scale } else { 0.0 };
    let handicaps: Vec<f64> = (0..members.count())
        .map(|cluster| members.of(cluster).iter().map(|&row| handicap(row as usize)).sum())
        .collect();
    let (mut out, size) =
        (buffer::zeros(table.rows())?, table.piece_rows().div_ceil(members.count()));
    context.map_with(
        spans(table.rows(), size).zip(out.chunks_mut(size)),
        || buffer::zeros(members.count()),
        |gaps, (rows, out)| {
            for (row, out) in rows.zip(out) {
                context.check()?;
                measure(row, gaps);
                let mut means = Means::UNKNOWN;
                for (cluster, theirs) in handicaps.iter().enumerate() {
                    let (size, is_own) = (members.size(cluster), cluster == codes[row] as usize);
                    let ours = handicap(row) * if is_own { size - 2.0 } else { size };
                    let squares = size * gaps[cluster] + spreads[cluster].squares;
                    means.record(squares + theirs + ours, size, is_own);
                }
                *out = means.silhouette();
            }
            Ok(())
        },
    )?;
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
