//! Nearest neighbours: exact, or approximate with a measured recall.

mod approximate;
mod exact;
mod measure;
mod precomputed;
mod shortlist;
mod sparse;

use ndarray::Array2;

use crate::error::ensure;
use crate::linalg::buffer;
use crate::{Context, Real, Result, Table};
pub(crate) use measure::Measure;
pub(crate) use precomputed::check_distances;
pub use precomputed::from_distances;
pub(crate) use sparse::Inverted;

/// Comparing all pairs is preferred up to this many multiply-adds, about a tenth of a second.
const MOST_EXACT_WORK: f64 = 2e9;
const LEAST_APPROXIMATE_ROWS: usize = 3000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Metric {
    Euclidean,
    /// One minus the cosine. A row of zeros is at distance one from everything.
    Cosine,
    Manhattan,
}

/// Each row's neighbours, nearest first. A row's distances share an arbitrary unit, and are
/// infinite where a row has fewer neighbours than the others.
pub struct Neighbours {
    pub indices: Array2<u32>,
    pub distances: Array2<f32>,
}

/// The neighbours of a table's rows among each other.
pub struct Graph {
    pub neighbours: Neighbours,
    /// All the rows, in an order that keeps neighbours close together.
    pub order: Vec<u32>,
    /// The share of the true neighbours found, measured on a sample.
    pub recall: f64,
}

/// Where the neighbours of some rows are written.
struct Output<'a> {
    indices: &'a mut [u32],
    distances: &'a mut [f32],
}

impl Neighbours {
    fn zeros(rows: usize, count: usize) -> Result<Self> {
        Ok(Self { indices: buffer::matrix(rows, count)?, distances: buffer::matrix(rows, count)? })
    }

    /// One output for each row.
    fn outputs(&mut self) -> Result<Vec<Output<'_>>> {
        let count = self.indices.ncols();
        let rows = buffer::flat_mut(&mut self.indices)
            .chunks_mut(count)
            .zip(buffer::flat_mut(&mut self.distances).chunks_mut(count));
        buffer::collect(rows.map(|(indices, distances)| Output { indices, distances }))
    }
}

impl Graph {
    pub fn exact(neighbours: Neighbours) -> Result<Self> {
        Ok(Self {
            order: buffer::collect(0..neighbours.indices.nrows() as u32)?,
            neighbours,
            recall: 1.0,
        })
    }
}

fn check_count(count: usize, candidates: usize) -> Result<()> {
    ensure!(
        (1..=candidates).contains(&count),
        "cannot find {count} neighbours among {candidates} rows"
    );
    Ok(())
}

/// Each row's `count` nearest other rows. Unless `exact`, a large dense table is searched only as
/// far as a recall of 0.99 on a sample takes.
pub fn graph<T: Real>(
    context: &Context,
    table: &Table<T>,
    count: usize,
    metric: Metric,
    exact: bool,
    seed: u64,
) -> Result<Graph> {
    table.check_shape()?;
    let rows = table.rows();
    check_count(count, rows - 1)?;
    let measure = Measure::new(context, table, metric)?;
    let small = rows < LEAST_APPROXIMATE_ROWS.max(16 * count)
        || (rows as f64).powi(2) * (table.columns() + 16) as f64 <= MOST_EXACT_WORK;
    if exact || small || table.sparse().is_some() {
        return Graph::exact(search(context, &measure, &measure.table, true, count)?);
    }
    approximate::graph(context, &measure, count, seed)
}

/// The exact `count` nearest rows of `known` to each row of `queries`, whatever the other queries
/// are.
pub fn among<T: Real, Q: Real>(
    context: &Context,
    queries: &Table<Q>,
    known: &Table<T>,
    count: usize,
    metric: Metric,
) -> Result<Neighbours> {
    queries.check_shape()?;
    known.check_shape()?;
    ensure!(
        queries.columns() == known.columns(),
        "X has {} columns, but {} are expected",
        queries.columns(),
        known.columns()
    );
    check_count(count, known.rows())?;
    queries.check_finite(context)?;
    let queries =
        if metric == Metric::Cosine { queries.normalised(context)? } else { queries.clone() };
    search(context, &Measure::new(context, known, metric)?, &queries, false, count)
}

fn search<T: Real, Q: Real>(
    context: &Context,
    measure: &Measure<T>,
    queries: &Table<Q>,
    skip_self: bool,
    count: usize,
) -> Result<Neighbours> {
    let queries = exact::Queries { table: queries, skip_self, count };
    if let Some(inverted) = Inverted::of(context, measure)? {
        return inverted.search(context, &queries);
    }
    let (known, rows) = (
        buffer::collect(0..measure.table.rows() as u32)?,
        buffer::collect(0..queries.table.rows() as u32)?,
    );
    exact::search(context, measure, exact::packs(context, measure, &known)?.iter(), &queries, &rows)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cloud;

    #[test]
    fn exact_neighbours_match_a_plain_sort_among_far_apart_clusters() {
        let mut data = cloud(700, 9, 4);
        data.slice_mut(ndarray::s![..300, ..]).mapv_inplace(|value| value + 1e7);
        for (metric, power) in [(Metric::Euclidean, 2), (Metric::Manhattan, 1)] {
            let found = graph(&Context::serial(), &data.view().into(), 12, metric, true, 0)
                .unwrap()
                .neighbours;
            for (row, found) in found.indices.rows().into_iter().enumerate() {
                let distances =
                    (&data - &data.row(row)).abs().powi(power).sum_axis(ndarray::Axis(1));
                let mut order: Vec<u32> = (0..700).collect();
                order.sort_by(|&a, &b| distances[a as usize].total_cmp(&distances[b as usize]));
                let (mut found, expected) = (found.to_vec(), &mut order[1..13]);
                found.sort_unstable();
                expected.sort_unstable();
                assert_eq!(found, expected);
            }
        }
    }
}
