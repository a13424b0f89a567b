//! The levels. The middles of the groups are themselves trained in this way, on fewer rows.

use ndarray::Array2;

use super::balance::balance;
use super::groups::{RowGroups, SEEN_CENTRES};
use crate::Result;
use crate::kmeans::problem::Problem;
use crate::kmeans::sums::Sums;
use crate::runtime::Random;

/// The groups number this many times the root of the centres, and are trained on so many rows each.
const GROUPS: f64 = 2.0;
const ROWS_PER_GROUP: usize = 128;
/// The passes end at one that moves less than this share of the rows.
const LEAST_MOVED: f64 = 0.02;

/// The centres, and the list that each row was last put in.
pub fn train(
    problem: &Problem,
    clusters: usize,
    passes: usize,
    random: &mut Random,
) -> Result<(Array2<f64>, Vec<u32>)> {
    let groups = if clusters <= SEEN_CENTRES {
        RowGroups::one(problem)?
    } else {
        let count = (GROUPS * (clusters as f64).sqrt()) as usize;
        let job = |sample: &Problem, random: &mut Random| train(sample, count, 1, random);
        RowGroups::around(problem, on_sample(problem, ROWS_PER_GROUP * count, random, job)?.0)?
    };
    let (mut centres, mut labels) = groups.cluster_each(problem, clusters, random)?;
    let mut sums = Sums::of(problem, &labels, clusters)?;
    for pass in 0..passes {
        problem.context.report("lists", pass, passes);
        // The last pass lets the lists that were split settle.
        if pass + 1 < passes {
            balance(problem, &sums, &labels, &mut centres, random)?;
        }
        let current = problem.centres(centres)?;
        let moves = groups.assign(problem, &current, &mut labels)?;
        sums.apply(problem, &moves)?;
        if sums.have_lost_digits() {
            sums = Sums::of(problem, &labels, clusters)?;
        }
        centres = current.exact;
        sums.write_means(problem, &mut centres);
        if (moves.len() as f64) < LEAST_MOVED * problem.rows() as f64 {
            break;
        }
    }
    Ok((centres, labels))
}

/// Calls `job` on `size` rows, or on all if a copy of so many would take over a third of the table.
pub fn on_sample<O>(
    problem: &Problem,
    size: usize,
    random: &mut Random,
    job: impl FnOnce(&Problem, &mut Random) -> Result<O>,
) -> Result<O> {
    if 3 * size > problem.rows() {
        return job(problem, random);
    }
    job(&problem.uniform_sample(size, random)?.problem(problem), random)
}
