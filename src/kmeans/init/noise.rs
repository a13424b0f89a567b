//! Whether the noise of many columns may have hidden clusters from a search.
//!
//! Each row pulls its own centre towards itself. Where columns are many for the rows of a cluster,
//! that pull outweighs the gaps between the true clusters, and Lloyd's iteration keeps nearly any
//! start. What it leaves shows this: two of its clusters differ by little more than noise.

use crate::Result;
use crate::kmeans::options::Metric;
use crate::kmeans::problem::Problem;
use crate::kmeans::solution::{Attempt, Partition, merging_cost};
use crate::runtime::buffer;
use crate::simd::{scaled_gap, with_simd};

/// Two clusters are distinct if merging them would cost the error of this many rows. Two random
/// halves of one cluster cost that of one row, and the best halves a few times more.
const DISTINCT: f64 = 8.0;

pub fn noise_may_hide_clusters(problem: &Problem, found: &Partition) -> Result<bool> {
    let Partition { centres, weights, .. } = found;
    let ((clusters, columns), rows) = (centres.dim(), problem.rows());
    // The spectral start keeps a component for each cluster, so it would remove little noise.
    if columns < 2 * clusters {
        return Ok(false);
    }
    let total = problem.total_weight();
    let mut row_error = found.error() / total;
    if problem.metric == Metric::Cosine {
        // Each centre is its rows' mean stretched to length one, and the gaps are stretched with it.
        let unit = problem.frame.scale().powi(2);
        row_error = unit * ((1.0 - 0.5 * row_error / unit).powi(-2) - 1.0);
    }
    for a in 0..clusters {
        problem.context.check()?;
        let is_indistinct = |b: usize| {
            let (first, second) = (buffer::row(centres, a), buffer::row(centres, b));
            let gap = with_simd!(|_| scaled_gap(first, second, problem.frame.scale()));
            let cost = merging_cost(gap, weights[a], weights[b]) / total * rows as f64;
            weights[a].min(weights[b]) > 0.0 && cost < DISTINCT * row_error
        };
        if (0..a).any(is_indistinct) {
            return Ok(true);
        }
    }
    Ok(false)
}
