//! Forgy's start: different rows, drawn in proportion to their weights.
//!
//! Each row gets an exponential waiting time, and the first to arrive win (Efraimidis and Spirakis).

use ndarray::Array2;

use crate::Result;
use crate::kmeans::problem::Problem;
use crate::runtime::{Random, buffer};

pub fn random_rows(problem: &Problem, clusters: usize, random: &mut Random) -> Result<Array2<f64>> {
    let mut rows = random.subset(problem.rows(), clusters)?;
    if !problem.weights.are_uniform() {
        let wait =
            |row: u32| (-(1.0 - random.uniform()).ln() / problem.weights.of(row as usize), row);
        let mut waits = buffer::collect(problem.counted_rows()?.into_iter().map(wait))?;
        if waits.len() > clusters {
            waits.select_nth_unstable_by(clusters, |a, b| a.0.total_cmp(&b.0));
        }
        rows = buffer::collect(waits.iter().map(|&(_, row)| row).cycle().take(clusters))?;
    }
    let centres = problem.table.read(&rows)?;
    problem
        .table
        .check_result(problem.context, buffer::flat(&centres), "the centres")
        .map(|()| centres)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Context;
    use crate::Weights;
    use crate::kmeans::options::Metric;

    #[test]
    fn draws_different_rows_and_none_without_weight() {
        let context = Context::serial();
        let data = Array2::from_shape_fn((20, 1), |(row, _)| row as f64);
        let weights: Vec<f64> = (0..20).map(|row| f64::from(row % 2)).collect();
        let weights = Weights::new(Some(&weights), 20).unwrap();
        let problem =
            Problem::new(&context, data.view().into(), weights, Metric::Euclidean).unwrap();
        let start = random_rows(&problem, 10, &mut Random::new(0)).unwrap();
        assert!((1..20).step_by(2).all(|odd| start.iter().any(|&value| value == f64::from(odd))));
    }
}
