//! The scores that need only the clusters' means and spreads.

use super::clusters::Clusters;
use super::members::{Gaps, Spread};
use super::sparse_clusters::SparseClusters;
use crate::runtime::buffer;
use crate::simd::{scaled_gap, with_simd};
use crate::{Context, Result, Table};

pub struct Dispersion {
    /// The sum of squared distances to the clusters' means; infinite if it overflows.
    pub within: f64,
    /// The sum of squares between the clusters, divided by that within.
    pub ratio: f64,
}

pub fn dispersion(context: &Context, table: &Table, codes: &[u32]) -> Result<Dispersion> {
    let (between, scale, spreads) = if table.is_sparse() {
        let clusters = SparseClusters::new(context, table, codes)?;
        (clusters.between(context)?, clusters.scale, clusters.spreads)
    } else {
        let clusters = Clusters::new(context, table, codes)?;
        (clusters.between()?, clusters.frame.scale(), clusters.spreads)
    };
    let within: f64 = spreads.iter().map(|spread| spread.squares).sum();
    Ok(Dispersion { within: within / scale / scale, ratio: between / within })
}

/// The mean, over clusters, of the worst ratio of two clusters' radii to the gap between them.
pub fn davies_bouldin(context: &Context, table: &Table, codes: &[u32]) -> Result<f64> {
    if table.is_sparse() {
        let clusters = SparseClusters::new(context, table, codes)?;
        let index = clusters.index(context)?;
        let measure = |a, gaps: &mut [f64]| index.scores(&index.table, a, gaps);
        return mean_worst_ratio(context, &clusters.spreads, &measure);
    }
    let clusters = Clusters::new(context, table, codes)?;
    mean_worst_ratio(context, &clusters.spreads, &|a, gaps| {
        with_simd!(|_| for (b, gap) in gaps.iter_mut().enumerate() {
            *gap = scaled_gap(clusters.mean(a), clusters.mean(b), clusters.frame.scale());
        })
    })
}

/// `measure` writes the squared gaps between one cluster's mean and every cluster's.
fn mean_worst_ratio(context: &Context, spreads: &[Spread], measure: Gaps) -> Result<f64> {
    let radii = buffer::collect(spreads.iter().map(|spread| spread.sum / spread.size))?;
    let (count, scratch) = (radii.len(), || buffer::zeros(radii.len()));
    let worst = context.map_with(0..count, scratch, |gaps, a| {
        measure(a, gaps);
        let ratio = |b: usize| (radii[a] + radii[b]).powi(2) / gaps[b];
        // `max` passes over the NaN of two clusters that are the same single point.
        Ok((0..count).filter(|&b| b != a).map(ratio).fold(0.0, f64::max).sqrt())
    })?;
    Ok(worst.iter().sum::<f64>() / count as f64)
}
