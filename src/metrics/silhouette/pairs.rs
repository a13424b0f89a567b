//! Silhouettes of dense rows, from their distances on the tile.

use crate::data::Frame;
use crate::metrics::clusters::Clusters;
use crate::neighbors::Metric;
use crate::runtime::buffer;
use crate::search::{Block, Clumps, Packed, fill, sweep};
use crate::search::{Manhattan, SquaredByDifference, SquaredByProduct};
use crate::simd::{Isa, Lanes, with_simd};
use crate::{Context, Real, Result};

const PIECE_ROWS: usize = 384;
/// Distances summed in the table's own type before the sum moves to float64.
const PACK_ROWS: usize = 1024;

/// A row's mean distance to the rest of its cluster, and to the nearest other cluster.
#[derive(Clone, Copy)]
pub struct Means {
    own: f64,
    other: f64,
}

impl Means {
    pub const UNKNOWN: Self = Self { own: f64::NAN, other: f64::INFINITY };

    #[inline(always)]
    pub fn record(&mut self, sum: f64, size: f64, is_own: bool) {
        if is_own { self.own = sum / (size - 1.0) } else { self.other = self.other.min(sum / size) }
    }

    /// Zero for a row that is alone in its cluster, or at distance zero from two clusters.
    pub fn silhouette(self) -> f64 {
        let width = (self.other - self.own) / self.other.max(self.own);
        if width.is_finite() { width } else { 0.0 }
    }
}

/// How a pair's distance is taken.
#[derive(Clone, Copy)]
enum Pairs {
    Manhattan,
    Differences,
    Products,
}

/// Takes the distances in `P`.
pub fn from_pairs<P: Real>(context: &Context, of: &Clusters, metric: Metric) -> Result<Vec<f64>> {
    let (&Clusters { table, codes, ref members, ref frame, .. }, columns) =
        (of, of.table.columns());
    let form = match metric {
        Metric::Manhattan => Pairs::Manhattan,
        _ if columns <= context.tuning.difference_columns => Pairs::Differences,
        _ => Pairs::Products,
    };
    let (frames, homes) = frames(context, of)?;
    // For each cluster, its rows in each frame.
    let pack = |cluster| {
        let mut rows = buffer::to_vec(members.of(cluster))?;
        rows.sort_by_key(|&row| homes[row as usize]);
        let pack = |rows: &[u32]| {
            let frame = &frames[homes[rows[0] as usize]];
            let packs =
                rows.chunks(PACK_ROWS).map(|rows| Packed::<P>::from_rows(table, rows, frame));
            Ok((frame, packs.collect::<Result<Vec<_>>>()?))
        };
        rows.chunk_by(|&a, &b| homes[a as usize] == homes[b as usize]).map(pack).collect()
    };
    let packs: Vec<Vec<_>> = context.map(0..members.count(), pack)?;
    let means = Packed::<P>::from_rows(&of.means.view().into(), &(0..members.count()), frame)?;
    let (size, tile_rows) =
        (PIECE_ROWS.min((1 << 20) / members.count()).max(6), Block::<P>::cached_rows(columns));
    let scratch = || Ok((Block::new(size, columns)?, Block::new(tile_rows, columns)?));
    let pieces = members.order.chunks(size).enumerate();
    let pieces = context.map_with(pieces, scratch, |(block, chosen), (index, rows)| {
        context.report("silhouette", index * size, table.rows());
        block.stage(table, rows, frame);
        let own = |position: usize| codes[rows[position] as usize] as usize;
        let visitors = match form {
            Pairs::Manhattan => buffer::filled(members.count(), (0..rows.len()).collect())?,
            _ => visitors(of, &means, block, own)?,
        };
        let mut found = vec![Means::UNKNOWN; rows.len()];
        for (cluster, positions) in visitors.iter().enumerate() {
            for positions in positions.chunks(tile_rows) {
                let listed = Vec::from_iter(positions.iter().map(|&position| rows[position]));
                let mut sums = vec![0.0; positions.len()];
                for (frame, packs) in &packs[cluster] {
                    chosen.stage(table, &listed[..], frame);
                    for pack in packs {
                        context.check()?;
                        with_simd!(|simd| add_distances(simd, form, chosen, pack, &mut sums));
                    }
                }
                for (&position, sum) in positions.iter().zip(sums) {
                    found[position].record(sum, members.size(cluster), cluster == own(position));
                }
            }
        }
        Ok(found.into_iter().map(Means::silhouette).collect::<Vec<_>>())
    })?;
    let mut out = buffer::zeros(table.rows())?;
    for (&row, value) in members.order.iter().zip(pieces.into_iter().flatten()) {
        out[row as usize] = value;
    }
    Ok(out)
}

/// The whole table's frame, then one centred on each clump; and which of them each row uses.
fn frames(context: &Context, clusters: &Clusters) -> Result<(Vec<Frame>, Vec<usize>)> {
    let (table, whole, clusters) = (clusters.table, &clusters.frame, clusters.members.count());
    let (mut frames, mut homes) = (vec![whole.clone()], buffer::zeros(table.rows())?);
    let clumps =
        Clumps::find(context, table, whole, false)?.map_or_else(Vec::new, |found| found.clumps);
    // Clumps that are small for so many clusters would leave the tile mostly empty.
    for clump in clumps.into_iter().filter(|clump| clump.members.len() >= 16 * clusters) {
        clump.members.iter().for_each(|&row| homes[row as usize] = frames.len());
        frames.push(Frame::uniform(clump.centre, whole.scale())?);
    }
    Ok((frames, homes))
}

/// For each cluster, the block's rows that belong to it or may have it as their nearest other
/// cluster.
///
/// A row's mean distance to a cluster is at least its distance to the cluster's mean, and at most
/// the root of its mean squared distance.
fn visitors<T: Real>(
    clusters: &Clusters,
    means: &Packed<T>,
    block: &Block<T>,
    own: impl Fn(usize) -> usize,
) -> Result<Vec<Vec<usize>>> {
    let (spreads, mut squares) = (&clusters.spreads, buffer::zeros(block.rows() * means.padded())?);
    fill(SquaredByDifference, block, means, &mut squares);
    let variances = buffer::collect(spreads.iter().map(|spread| spread.squares / spread.size))?;
    let mut visitors = buffer::filled(spreads.len(), Vec::new())?;
    for (position, squares) in squares.chunks_exact(means.padded()).enumerate() {
        let (own, all) = (own(position), 0..spreads.len());
        let mean_square = |cluster: usize| squares[cluster].wide() + variances[cluster];
        let least =
            all.clone().filter(|&at| at != own).map(mean_square).fold(f64::INFINITY, f64::min);
        let rounding = 8.0 * (T::epsilon() * block.norms[position].sqrt()).wide();
        let limit = (1.001 * least.sqrt() + rounding).powi(2);
        for cluster in all.filter(|&at| at == own || squares[at].wide() <= limit) {
            visitors[cluster].push(position);
        }
    }
    Ok(visitors)
}

/// Adds to each row's sum its distances to all the packed points.
#[inline(always)]
fn add_distances<S: Isa, T: Real>(
    simd: S,
    form: Pairs,
    block: &Block<T>,
    pack: &Packed<T>,
    sums: &mut [f64],
) {
    let (zero, infinity) = (Lanes::splat(simd, T::zero()), Lanes::splat(simd, T::infinity()));
    // Below this share of a row's squared length, the product form has lost too many digits.
    let cancelled = T::of(if T::IS_SINGLE { 1e-2 } else { 1e-4 });
    let mut totals = vec![zero; block.rows()];
    match form {
        Pairs::Manhattan => sweep!(Manhattan, simd, block, pack, |row, _, distances| {
            totals[row] += distances.if_below(infinity, distances, zero)
        }),
        Pairs::Differences => sweep!(SquaredByDifference, simd, block, pack, |row, _, squares| {
            totals[row] += squares.if_below(infinity, squares.sqrt(), zero)
        }),
        Pairs::Products => {
            sweep!(SquaredByProduct, simd, block, pack, |row, first, mut squares| {
                if squares.at_most(squares.constant(cancelled * block.norms[row])) != 0 {
                    squares = pack.squared_differences(simd, block.row(row), first);
                }
                totals[row] += squares.if_below(infinity, squares.sqrt(), zero)
            })
        }
    }
    sums.iter_mut().zip(totals).for_each(|(sum, total)| *sum += total.sum().wide());
}
