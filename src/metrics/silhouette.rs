//! Exact silhouettes without a matrix of distances.

use super::clusters::{Clusters, Members};
use crate::error::ensure;
use crate::linalg::simd::{Isa, with_simd};
use crate::linalg::tile::{
    Block, Form, Manhattan, Packed, SquaredByDifference, SquaredByProduct, fill, sweep,
};
use crate::linalg::vector::select;
use crate::linalg::{Lanes, buffer};
use crate::neighbors::{Inverted, Measure, Metric, check_distances};
use crate::runtime::spans;
use crate::{Context, Real, Result, Table};

const PIECE_ROWS: usize = 384;
/// Distances summed in the table's own type before the sum moves to float64.
const PACK_ROWS: usize = 1024;
/// With so few columns, differences cost no more than products.
const FEW_COLUMNS: usize = 6;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Distance {
    Euclidean,
    SquaredEuclidean,
    Cosine,
    Manhattan,
    /// The table holds the distances. Its diagonal is ignored.
    Precomputed,
}

/// A row's mean distance to the rest of its cluster, and to the nearest other cluster.
#[derive(Clone, Copy)]
struct Means {
    own: f64,
    other: f64,
}

impl Means {
    const UNKNOWN: Self = Self { own: f64::NAN, other: f64::INFINITY };

    #[inline(always)]
    fn record(&mut self, sum: f64, size: f64, is_own: bool) {
        if is_own { self.own = sum / (size - 1.0) } else { self.other = self.other.min(sum / size) }
    }

    /// Zero for a row that is alone in its cluster, or at distance zero from two clusters.
    fn silhouette(self) -> f64 {
        Some((self.other - self.own) / self.other.max(self.own))
            .filter(|value| value.is_finite())
            .unwrap_or(0.0)
    }
}

pub fn silhouettes<T: Real>(
    context: &Context,
    table: &Table<T>,
    codes: &[u32],
    distance: Distance,
) -> Result<Vec<f64>> {
    match distance {
        Distance::Precomputed => from_distances(context, table, codes),
        Distance::Cosine => from_means(context, &table.normalised(context)?, codes),
        Distance::SquaredEuclidean => from_means(context, table, codes),
        Distance::Euclidean if table.sparse().is_some() => {
            from_sparse(context, table, codes, Metric::Euclidean)
        }
        Distance::Manhattan if table.sparse().is_some() => {
            from_sparse(context, table, codes, Metric::Manhattan)
        }
        Distance::Euclidean | Distance::Manhattan => {
            let (clusters, manhattan) =
                (Clusters::new(context, table, codes)?, distance == Distance::Manhattan);
            match clusters.suits_single {
                true => from_pairs::<T, T>(context, table, codes, &clusters, manhattan),
                false => from_pairs::<f64, T>(context, table, codes, &clusters, manhattan),
            }
        }
    }
}

fn from_distances<T: Real>(context: &Context, table: &Table<T>, codes: &[u32]) -> Result<Vec<f64>> {
    ensure!(
        table.sparse().is_none(),
        "a silhouette needs every distance, so a precomputed X must be dense"
    );
    let (unit, members) = (
        crate::linalg::unit_of(check_distances(context, table, true)?),
        Members::new(codes, table.rows())?,
    );
    table.measure_rows(context, |index, row| {
        of_row(&members, index, codes[index], |other| row.stored()[other].wide() * unit)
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

fn from_sparse<T: Real>(
    context: &Context,
    table: &Table<T>,
    codes: &[u32],
    metric: Metric,
) -> Result<Vec<f64>> {
    table.check_shape()?;
    let (members, measure) =
        (Members::new(codes, table.rows())?, Measure::new(context, table, metric)?);
    let inverted = Inverted::of(context, &measure)?.expect("the table is sparse");
    let (mut out, size) = (buffer::zeros(table.rows())?, 16);
    context.map_with(
        spans(table.rows(), size).zip(out.chunks_mut(size)),
        || buffer::zeros(table.rows()),
        |scores, (rows, out)| {
            context.report("silhouette", rows.start, table.rows());
            for (index, out) in rows.zip(out) {
                let mut length = 0.0;
                table.visit(&(index..index + 1), |_, row| length = inverted.scores(row, scores));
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
fn from_means<T: Real>(context: &Context, table: &Table<T>, codes: &[u32]) -> Result<Vec<f64>> {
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

/// Takes the distances in `P`.
fn from_pairs<P: Real, T: Real>(
    context: &Context,
    table: &Table<T>,
    codes: &[u32],
    clusters: &Clusters,
    manhattan: bool,
) -> Result<Vec<f64>> {
    let (members, frame, columns) = (&clusters.members, &clusters.frame, table.columns());
    let pack = |cluster| {
        members
            .of(cluster)
            .chunks(PACK_ROWS)
            .map(|rows| Packed::<P>::from_rows(table, rows, frame))
            .collect()
    };
    let packs: Vec<Vec<Packed<P>>> = context.map(0..members.count(), pack)?;
    let means = Packed::<P>::from_block(&Block::of(
        &clusters.means.view().into(),
        &(0..members.count()),
        frame,
    )?)?;
    let (size, tile_rows) =
        (PIECE_ROWS.min((1 << 20) / members.count()).max(6), Block::<P>::cached_rows(columns));
    let scratch = || Ok((Block::new(size, columns)?, Block::new(tile_rows, columns)?));
    let pieces = context.map_with(
        members.order.chunks(size).enumerate(),
        scratch,
        |(block, chosen), (index, rows)| {
            context.report("silhouette", index * size, table.rows());
            block.stage(table, rows, frame);
            let own = |position: usize| codes[rows[position] as usize] as usize;
            let visitors = if manhattan {
                vec![(0..rows.len()).collect(); members.count()]
            } else {
                visitors(clusters, &means, block, own)?
            };
            let mut found = vec![Means::UNKNOWN; rows.len()];
            for (cluster, positions) in visitors.iter().enumerate() {
                for positions in positions.chunks(tile_rows) {
                    chosen.clear();
                    positions.iter().for_each(|&position| {
                        chosen.push(block.row(position), block.norms[position])
                    });
                    let mut sums = vec![0.0; positions.len()];
                    for pack in &packs[cluster] {
                        context.check()?;
                        with_simd!(|simd| add_distances(
                            simd, chosen, pack, manhattan, columns, &mut sums
                        ));
                    }
                    for (&position, sum) in positions.iter().zip(sums) {
                        found[position].record(
                            sum,
                            members.size(cluster),
                            cluster == own(position),
                        );
                    }
                }
            }
            Ok(found.into_iter().map(Means::silhouette).collect::<Vec<_>>())
        },
    )?;
    let mut out = buffer::zeros(table.rows())?;
    members
        .order
        .iter()
        .zip(pieces.into_iter().flatten())
        .for_each(|(&row, value)| out[row as usize] = value);
    Ok(out)
}

/// For each cluster, the block's rows that belong to it or may have it as their nearest other.
///
/// A row's mean distance to a cluster is at least its distance to the cluster's mean, and at most
/// the root of its mean squared distance.
fn visitors<T: Real>(
    clusters: &Clusters,
    means: &Packed<T>,
    block: &Block<T>,
    own: impl Fn(usize) -> usize,
) -> Result<Vec<Vec<usize>>> {
    let (count, mut squares) =
        (clusters.members.count(), buffer::zeros(block.rows() * means.padded())?);
    fill(SquaredByDifference, block, means, &mut squares);
    let variances: Vec<f64> = (0..count)
        .map(|cluster| clusters.spreads[cluster].squares / clusters.members.size(cluster))
        .collect();
    let mut visitors = vec![Vec::new(); count];
    for (position, squares) in squares.chunks_exact(means.padded()).enumerate() {
        let others = (0..count).filter(|&cluster| cluster != own(position));
        let least = others
            .map(|cluster| squares[cluster].wide() + variances[cluster])
            .fold(f64::INFINITY, f64::min);
        let limit = (1.001 * least.sqrt()
            + 8.0 * (T::epsilon() * block.norms[position].sqrt()).wide())
        .powi(2);
        for cluster in (0..count)
            .filter(|&cluster| cluster == own(position) || squares[cluster].wide() <= limit)
        {
            visitors[cluster].push(position);
        }
    }
    Ok(visitors)
}

#[inline(always)]
fn add_distances<S: Isa, T: Real>(
    simd: S,
    block: &Block<T>,
    pack: &Packed<T>,
    manhattan: bool,
    columns: usize,
    sums: &mut [f64],
) {
    if manhattan {
        add_form(
            Manhattan,
            simd,
            block,
            pack,
            sums,
            #[inline(always)]
            |_, _, distances| distances,
        );
    } else if columns <= FEW_COLUMNS {
        add_form(
            SquaredByDifference,
            simd,
            block,
            pack,
            sums,
            #[inline(always)]
            |_, _, squares| squares.sqrt(),
        );
    } else {
        // Below this share of a row's squared length, the product form has lost too many digits.
        let cancelled = T::of(if T::IS_SINGLE { 1e-2 } else { 1e-4 });
        add_form(
            SquaredByProduct,
            simd,
            block,
            pack,
            sums,
            #[inline(always)]
            |row, first, squares| {
                let sound = squares.at_most(squares.constant(cancelled * block.norms[row])) == 0;
                if sound { squares } else { pack.squared_differences(simd, block.row(row), first) }
                    .sqrt()
            },
        );
    }
}

#[inline(always)]
fn add_form<S: Isa, T: Real>(
    form: impl Form,
    simd: S,
    block: &Block<T>,
    pack: &Packed<T>,
    sums: &mut [f64],
    distance: impl Fn(usize, usize, Lanes<S, T>) -> Lanes<S, T>,
) {
    let (zero, infinity) = (Lanes::splat(simd, T::zero()), Lanes::splat(simd, T::infinity()));
    let mut totals = vec![zero; block.rows()];
    sweep(
        form,
        simd,
        block,
        pack,
        #[inline(always)]
        |row, first, values| {
            totals[row] += values.if_below(infinity, distance(row, first, values), zero);
        },
    );
    for (sum, total) in sums.iter_mut().zip(totals) {
        *sum += total.sum().wide();
    }
}
