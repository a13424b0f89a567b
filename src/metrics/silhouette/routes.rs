//! The route for each distance, and those that need no tile.

use super::pairs::{Means, from_pairs};
use crate::data::{Groups, each_row, unit_of};
use crate::error::ensure;
use crate::metrics::clusters::Clusters;
use crate::metrics::members::{Gaps, Spread, members};
use crate::metrics::sparse_clusters::SparseClusters;
use crate::neighbors::{InvertedIndex, Metric, check_distances, handicap};
use crate::runtime::buffer;
use crate::{Context, Result, Table};

const SPARSE_PIECE_ROWS: usize = 16;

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
    let metric = match distance {
        Distance::Precomputed => return from_distances(context, table, codes),
        Distance::Cosine => return from_means(context, &table.normalised(context)?, codes),
        Distance::SquaredEuclidean => return from_means(context, table, codes),
        Distance::Euclidean => Metric::Euclidean,
        Distance::Manhattan => Metric::Manhattan,
    };
    if table.is_sparse() {
        table.check_shape()?;
        let members = members(codes, table.rows())?;
        let index = InvertedIndex::build(context, table, metric)?;
        return by_row(context, table, SPARSE_PIECE_ROWS, table.rows(), |row, scores| {
            index.scores(table, row, scores);
            of_row(&members, row, codes[row], |other| {
                if metric == Metric::Euclidean { scores[other].sqrt() } else { scores[other] }
            })
        });
    }
    let clusters = Clusters::new(context, table, codes)?;
    match clusters.suits_single && table.is_single() {
        true => from_pairs::<f32>(context, &clusters, metric),
        false => from_pairs::<f64>(context, &clusters, metric),
    }
}

fn from_distances(context: &Context, table: &Table, codes: &[u32]) -> Result<Vec<f64>> {
    let is_dense = !table.is_sparse();
    ensure!(is_dense, "a silhouette needs every distance, so a precomputed X must be dense");
    let unit = unit_of(check_distances(context, table, true)?);
    let members = members(codes, table.rows())?;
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

/// The silhouette `of` each row, in pieces of `size` rows, with scratch space of `width` values.
fn by_row(
    context: &Context,
    table: &Table,
    size: usize,
    width: usize,
    of: impl Fn(usize, &mut [f64]) -> f64 + Sync,
) -> Result<Vec<f64>> {
    let (mut out, scratch) = (buffer::zeros(table.rows())?, || buffer::zeros(width));
    context.map_with(buffer::pieces(&mut out, size), scratch, |scratch, (span, out)| {
        context.report("silhouette", span.start, table.rows());
        for (row, out) in span.zip(out) {
            context.check()?;
            *out = of(row, scratch);
        }
        Ok(())
    })?;
    Ok(out)
}

/// The squared distances from `x` to a cluster of `n` rows with mean `m` add up to
/// `n |x - m|² + Σ |xᵢ - m|²`. Between unit rows, a squared distance is twice the cosine distance.
fn from_means(context: &Context, table: &Table, codes: &[u32]) -> Result<Vec<f64>> {
    let from_gaps = |spreads: &[Spread], scale: f64, measure: Gaps| {
        let (count, handicap) = (spreads.len(), |row| handicap(table.factor(row), scale));
        let mut handicaps = buffer::zeros::<f64>(count)?;
        (0..).zip(codes).for_each(|(row, &code)| handicaps[code as usize] += handicap(row));
        by_row(context, table, table.piece_rows().div_ceil(count), count, |row, gaps| {
            measure(row, gaps);
            let mut means = Means::UNKNOWN;
            for (cluster, &Spread { size, squares, .. }) in spreads.iter().enumerate() {
                let is_own = cluster == codes[row] as usize;
                let ours = handicap(row) * if is_own { size - 2.0 } else { size };
                let sum = size * gaps[cluster] + squares + handicaps[cluster] + ours;
                means.record(sum, size, is_own);
            }
            means.silhouette()
        })
    };
    if table.is_sparse() {
        let clusters = SparseClusters::new(context, table, codes)?;
        let means = clusters.index(context)?;
        let measure = |row, gaps: &mut [f64]| clusters.gaps(&means, row, gaps);
        return from_gaps(&clusters.spreads, clusters.scale, &measure);
    }
    let clusters = Clusters::new(context, table, codes)?;
    let scale = clusters.frame.scale();
    from_gaps(&clusters.spreads, scale, &|row, gaps| {
        each_row!(table, &(row..row + 1), |_, row| {
            for (cluster, gap) in gaps.iter_mut().enumerate() {
                *gap = row.squared_distance(clusters.mean(cluster), 0.0, scale);
            }
        })
    })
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
            let (serial, matrix) = (&Context::serial(), &matrix.view().into());
            let expected = silhouettes(serial, matrix, &codes, Distance::Precomputed).unwrap();
            let dense = Table::from(rows.view());
            for (table, columns) in [(dense.clone(), 0), (dense, 9), (data.sparse(), 0)] {
                let context = tuned(2, |tuning| tuning.difference_columns = columns);
                let found = silhouettes(&context, &table, &codes, distance).unwrap();
                assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12));
            }
        }
    }
}
