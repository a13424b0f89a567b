//! Forgy's start: different rows, drawn in proportion to their weights.
//!
//! Each row gets an exponential waiting time, and the first to arrive win (Efraimidis and Spirakis).

use ndarray::Array2;

use crate::kmeans::problem::Problem;
use crate::runtime::{Random, buffer};
use crate::{Context, Result};

pub fn random_rows(
    context: &Context,
    problem: &Problem,
    clusters: usize,
    random: &mut Random,
) -> Result<Array2<f64>> {
    let mut rows = random.subset(problem.table.rows(), clusters)?;
    if !problem.weights.are_uniform() {
        let wait =
            |row: u32| (-(1.0 - random.uniform()).ln() / problem.weights.of(row as usize), row);
        let mut waits = buffer::collect(
            problem.weights.positive(0..problem.table.rows())?.into_iter().map(wait),
        )?;
        if waits.len() > clusters {
            waits.select_nth_unstable_by(clusters, |a, b| a.0.total_cmp(&b.0));
        }
        rows = buffer::collect(waits.iter().map(|&(_, row)| row).cycle().take(clusters))?;
    }
    let centres = problem.table.read(&rows)?;
    problem.table.check_result(context, buffer::flat(&centres), "the centres").map(|()| centres)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Weights;
    use crate::kmeans::options::Metric;

    #[test]
    fn draws_different_rows_and_none_without_weight() {
        let (context, data) =
            (Context::serial(), Array2::from_shape_fn((20, 1), |(row, _)| row as f64));
        let weights: Vec<f64> = (0..20).map(|row| f64::from(row % 2)).collect();
        let weights = Weights::new(Some(&weights), 20).unwrap();
        let problem =
            Problem::new(&context, data.view().into(), weights, Metric::Euclidean).unwrap();
        let start = random_rows(&context, &problem, 10, &mut Random::new(0)).unwrap();
        assert!((1..20).step_by(2).all(|odd| start.iter().any(|&value| value == f64::from(odd))));
    }
}
