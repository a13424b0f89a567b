//! Labelled rows about their clusters' means, and the scores that need no more than that.

use ndarray::Array2;

use super::labels::code_count;
use crate::data::{Extent, Frame, Row, scatter_to, sorted_places};
use crate::error::ensure;
use crate::runtime::buffer;
use crate::simd::{scaled_gap, sum_pairs, with_simd};
use crate::{Context, Result, Table};

/// Beside a row this many times farther out, the rest's squares underflow even in float64.
const MOST_RATIO: f64 = 1e140;

/// The rows of each cluster.
pub(super) struct Members {
    pub order: Vec<u32>,
    starts: Vec<u32>,
}

impl Members {
    pub fn new(codes: &[u32], rows: usize) -> Result<Self> {
        ensure!(codes.len() == rows, "there are {} labels, but X has {rows} rows", codes.len());
        let (places, starts) = sorted_places(codes, code_count(codes.iter().copied()))?;
        ensure!(starts.is_sorted_by(|a, b| a < b), "the labels' codes must have no gaps");
        let mut order = buffer::zeros(rows)?;
        scatter_to(&mut order, &places, &buffer::collect(0..rows as u32)?);
        Ok(Self { order, starts })
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn of(&self, cluster: usize) -> &[u32] {
        &self.order[self.starts[cluster] as usize..self.starts[cluster + 1] as usize]
    }

    pub fn size(&self, cluster: usize) -> f64 {
        self.of(cluster).len() as f64
    }
}

/// One cluster's distances to its mean, in the frame's units.
pub(super) struct Spread {
    pub sum: f64,
    pub squares: f64,
    /// The mean's squared length, which sparse rows need.
    length: f64,
}

pub(super) struct Clusters {
    pub members: Members,
    pub frame: Frame,
    pub suits_single: bool,
    pub means: Array2<f64>,
    pub spreads: Vec<Spread>,
}

impl Clusters {
    pub fn new(context: &Context, table: &Table, codes: &[u32]) -> Result<Self> {
        table.check_shape()?;
        let (members, extent) =
            (Members::new(codes, table.rows())?, Extent::of(context, table)?.within(MOST_RATIO)?);
        let frame = extent.enclosing(1.0);
        let (mut means, scale) =
            (buffer::matrix::<f64>(members.count(), table.columns())?, frame.scale());
        let spreads = context.map(
            buffer::flat_mut(&mut means).chunks_mut(table.columns()).enumerate(),
            |(cluster, mean)| {
                let rows = members.of(cluster);
                // About one of its own rows, a tight cluster keeps its digits however far out it
                // lies.
                let origin = table.read(&rows[..1])? * f64::from(!table.is_sparse());
                for rows in rows.chunks(table.piece_rows()) {
                    context.check()?;
                    with_simd!(|_| table.visit(
                        rows,
                        #[inline(always)]
                        |_, row| _ = row.add_to(mean, 1.0, buffer::flat(&origin), scale)
                    ));
                }
                mean.iter_mut()
                    .zip(&origin)
                    .for_each(|(mean, origin)| *mean = origin + *mean / rows.len() as f64 / scale);
                let mut spread = Spread {
                    sum: 0.0,
                    squares: 0.0,
                    length: sum_pairs(mean, mean, |value, _| (value * scale).powi(2)),
                };
                for rows in rows.chunks(table.piece_rows()) {
                    context.check()?;
                    with_simd!(|_| table.visit(
                        rows,
                        #[inline(always)]
                        |_, row| {
                            let squared = row.squared_distance(mean, spread.length, scale);
                            (spread.sum, spread.squares) =
                                (spread.sum + squared.sqrt(), spread.squares + squared);
                        }
                    ));
                }
                Ok(spread)
            },
        )?;
        Ok(Self { members, frame, suits_single: extent.suits_single(), means, spreads })
    }

    #[inline(always)]
    fn mean(&self, cluster: usize) -> &[f64] {
        &buffer::flat(&self.means)[cluster * self.means.ncols()..][..self.means.ncols()]
    }

    /// The sum of a row's squared distances to all of a cluster's rows.
    #[inline(always)]
    pub fn sum_of_squares(&self, row: Row, cluster: usize) -> f64 {
        let spread = &self.spreads[cluster];
        self.members.size(cluster)
            * row.squared_distance(self.mean(cluster), spread.length, self.frame.scale())
            + spread.squares
    }
}

pub struct Dispersion {
    /// The sum of squared distances to the clusters' means; infinite if it overflows.
    pub within: f64,
    /// The sum of squares between the clusters, divided by that within.
    pub ratio: f64,
}

pub fn dispersion(context: &Context, table: &Table, codes: &[u32]) -> Result<Dispersion> {
    let clusters = Clusters::new(context, table, codes)?;
    let (members, scale, first) =
        (&clusters.members, clusters.frame.scale(), clusters.means.row(0));
    let mut centre = ndarray::Array1::zeros(table.columns());
    for (cluster, mean) in clusters.means.rows().into_iter().enumerate() {
        centre.scaled_add(members.size(cluster) / table.rows() as f64, &(&mean - &first));
    }
    let centre = (centre + first).to_vec();
    let between: f64 = (0..members.count())
        .map(|cluster| members.size(cluster) * scaled_gap(clusters.mean(cluster), &centre, scale))
        .sum();
    let within: f64 = clusters.spreads.iter().map(|spread| spread.squares).sum();
    Ok(Dispersion { within: within / scale / scale, ratio: between / within })
}

/// The mean, over clusters, of the worst ratio of two clusters' radii to the gap between them.
pub fn davies_bouldin(context: &Context, table: &Table, codes: &[u32]) -> Result<f64> {
    let clusters = Clusters::new(context, table, codes)?;
    let (count, scale) = (clusters.members.count(), clusters.frame.scale());
    let radii: Vec<f64> = (0..count)
        .map(|cluster| clusters.spreads[cluster].sum / clusters.members.size(cluster))
        .collect();
    let worst = context.map(0..count, |a| {
        let mut worst = 0f64;
        with_simd!(|_| for b in (0..count).filter(|&b| b != a) {
            // `max` passes over the NaN of two clusters that are the same single point.
            worst = worst.max(
                (radii[a] + radii[b]).powi(2)
                    / scaled_gap(clusters.mean(a), clusters.mean(b), scale),
            );
        });
        Ok(worst.sqrt())
    })?;
    Ok(worst.iter().sum::<f64>() / count as f64)
}
