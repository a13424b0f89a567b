//! Whether the noise of many columns may have hidden clusters from a search.
//!
//! Each row pulls its own centre towards itself. Where columns are many for the rows of a cluster,
//! that pull outweighs the gaps between the true clusters, and Lloyd's iteration keeps nearly any
//! start. What it leaves shows this: two of its clusters differ by little more than noise.

use ndarray::Array2;

use crate::kmeans::options::Metric;
use crate::kmeans::problem::Problem;
use crate::runtime::buffer;
use crate::simd::{scaled_gap, with_simd};
use crate::{Context, Result};

/// Two clusters are distinct if merging them would cost the error of this many rows. Two random
/// halves of one cluster cost that of one row, and the best halves a few times more.
const DISTINCT: f64 = 8.0;

/// For a clustering with these centres, clusters' sizes in any unit, and error.
pub fn noise_may_hide_clusters(
    context: &Context,
    problem: &Problem,
    (centres, sizes): (&Array2<f64>, &[f64]),
    error: f64,
) -> Result<bool> {
    let ((clusters, columns), rows) = (centres.dim(), problem.table.rows());
    // The spectral start keeps a component for each cluster, so it would remove little noise.
    if columns < 2 * clusters {
        return Ok(false);
    }
    let rows_per_size = rows as f64 / sizes.iter().sum::<f64>();
    let mut row_error = error / problem.weights.total(rows);
    if problem.metric == Metric::Cosine {
        // Each centre is its rows' mean stretched to length one, and the gaps are stretched with it.
        let unit = problem.frame.scale().powi(2);
        row_error = unit * ((1.0 - 0.5 * row_error / unit).powi(-2) - 1.0);
    }
    let centre = |label: usize| &buffer::flat(centres)[label * columns..][..columns];
    for a in 0..clusters {
        context.check()?;
        // Ward's cost of merging. An empty cluster gives NaN or zero, and is left out.
        let is_indistinct = |b: usize| {
            let pair = rows_per_size * sizes[a] * (sizes[b] / (sizes[a] + sizes[b]));
            let gap = with_simd!(|_| scaled_gap(centre(a), centre(b), problem.frame.scale()));
            pair > 0.0 && pair * gap < DISTINCT * row_error
        };
        if (0..a).any(is_indistinct) {
            return Ok(true);
        }
    }
    Ok(false)
}
