//! An index over a table's rows, dense or sparse, that notices when they have changed.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use super::calibration::Aim;
use super::dense::DenseIndex;
use super::graph::{Graph, Neighbours, check_count};
use super::measure::{Measure, Metric, handicap};
use super::postings::Postings;
use super::queries::Queries;
use super::sparse::InvertedIndex;
use super::walk::walk;
use crate::data::{Fingerprints, Witness};
use crate::error::ensure;
use crate::runtime::buffer;
use crate::{Context, Result, Table};

const PIECE_PAIRS: usize = 4096;

enum Kind {
    Dense(DenseIndex),
    Sparse(Arc<Postings>),
}

/// It borrows nothing, so it can be kept. Each method takes the table that it was built from, and
/// fails if a row that it reads there has changed.
pub struct Index {
    kind: Kind,
    metric: Metric,
    shape: (usize, usize),
    factors: Option<Arc<Vec<f64>>>,
    fingerprints: Fingerprints,
}

impl Index {
    /// With an aim, a large dense table is searched only as far as that needs. Others are exact.
    pub fn build(
        context: &Context,
        table: &Table,
        metric: Metric,
        aim: Option<Aim>,
    ) -> Result<Self> {
        Self::built(context, table, metric, aim, None)
    }

    /// An index whose aim holds for these queries, however unlike its own rows they are. It serves
    /// [`query`](Self::query) alone.
    pub fn for_queries(
        context: &Context,
        table: &Table,
        metric: Metric,
        aim: Aim,
        queries: &Table,
    ) -> Result<Self> {
        queries.check_columns([table.columns()])?;
        Self::built(context, table, metric, Some(aim), Some(&metric.reading(context, queries)?))
    }

    fn built(
        context: &Context,
        table: &Table,
        metric: Metric,
        aim: Option<Aim>,
        expected: Option<&Table>,
    ) -> Result<Self> {
        table.check_shape()?;
        let (kind, table) = if table.is_sparse() {
            let index = InvertedIndex::build(context, table, metric)?;
            (Kind::Sparse(index.postings), index.table)
        } else {
            let measure = Measure::new(context, table, metric)?;
            (Kind::Dense(DenseIndex::new(context, &measure, aim, expected)?), measure.table)
        };
        let shape = (table.rows(), table.columns());
        let fingerprints = Fingerprints::of(context, &table)?;
        Ok(Self { kind, metric, shape, factors: table.factors(), fingerprints })
    }

    /// The share of the true neighbours that are found, measured on a sample.
    pub fn recall(&self) -> f64 {
        if let Kind::Dense(index) = &self.kind { index.recall } else { 1.0 }
    }

    /// Each row's `count` nearest other rows.
    pub fn graph(&self, context: &Context, table: &Table, count: usize) -> Result<Graph> {
        let table = &self.known(table)?;
        Fingerprints::of(context, table)?.check(&self.fingerprints.of_rows)?;
        check_count(count, table.rows() - 1)?;
        self.search(context, table, Queries { table, skip_self: true, count }, None)
    }

    /// The `count` nearest rows to each of the `queries`, whatever the other queries are.
    pub fn query(
        &self,
        context: &Context,
        table: &Table,
        queries: &Table,
        count: usize,
    ) -> Result<Neighbours> {
        let (known, table) = (&self.known(table)?, &self.new_rows(context, queries)?);
        check_count(count, known.rows())?;
        let queries = Queries { table, skip_self: false, count };
        let witness = Witness::new(&self.fingerprints);
        let found = self.search(context, known, queries, Some(&witness))?;
        witness.verdict().map(|()| found.neighbours)
    }

    /// The distance from each query to each of its listed rows, in the table's own units.
    pub fn distances(
        &self,
        context: &Context,
        table: &Table,
        queries: &Table,
        listed: ArrayView2<u32>,
    ) -> Result<Array2<f64>> {
        let (known, table) = (&self.known(table)?, &self.new_rows(context, queries)?);
        let ((rows, count), is_known) = (listed.dim(), |&row: &u32| (row as usize) < known.rows());
        let fits = rows == table.rows() && count > 0 && listed.iter().all(is_known);
        ensure!(fits, "each query must list some of the indexed rows");
        let witness = Witness::new(&self.fingerprints);
        // If rows are listed many times each, checking every row once is quicker.
        let checks_all = rows * count > 2 * known.rows();
        if checks_all {
            Fingerprints::of(context, known)?.check(&self.fingerprints.of_rows)?;
        }
        let mut distances = buffer::matrix(rows, count)?;
        let pieces = buffer::bands(&mut distances, PIECE_PAIRS.div_ceil(count));
        context.for_each(pieces, |(span, out)| {
            let (mut point, witness) = (Vec::new(), Some(&witness).filter(|_| !checks_all));
            for (query, out) in span.zip(out.chunks_mut(count)) {
                let rows = listed.row(query).to_vec();
                let scale = match &self.kind {
                    Kind::Sparse(postings) => {
                        let index = InvertedIndex::new(known, postings, witness);
                        index.scores_of(table, query, &rows, out);
                        postings.scale
                    }
                    Kind::Dense(index) => {
                        let measure = index.measure(known, witness);
                        point.resize(known.columns(), 0.0);
                        let rescore = measure.rescore(table, query as u32, &mut point);
                        rescore(&rows, &mut |at, score| out[at] = score);
                        index.frame.scale()
                    }
                };
                let own = handicap(table.factor(query), scale);
                out.iter_mut().for_each(|out| *out = self.metric.in_own_units(*out + own, scale));
            }
            Ok(())
        })?;
        witness.verdict()?;
        table.check_result(context, buffer::flat(&distances), "the distances")?;
        Ok(distances)
    }

    /// The indexed table, as the metric reads it.
    fn known<'a>(&self, table: &Table<'a>) -> Result<Table<'a>> {
        let is_same = (table.rows(), table.columns()) == self.shape
            && table.is_sparse() == matches!(self.kind, Kind::Sparse(_));
        ensure!(is_same, "the table is not the one that was indexed");
        Ok(table.with_factors(self.factors.clone()))
    }

    fn new_rows<'a>(&self, context: &Context, queries: &Table<'a>) -> Result<Table<'a>> {
        queries.check_columns([self.shape.1])?;
        self.metric.reading(context, queries)
    }

    fn search(
        &self,
        context: &Context,
        known: &Table,
        queries: Queries,
        witness: Option<&Witness>,
    ) -> Result<Graph> {
        match &self.kind {
            Kind::Dense(index) => index.search(context, &index.measure(known, witness), queries),
            Kind::Sparse(postings) => {
                let index = InvertedIndex::new(known, postings, witness);
                let neighbours = walk(context, &index, queries)?;
                Ok(Graph { neighbours, order: queries.all()?, recall: 1.0 })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::neighbors::dense;
    use crate::simd::IntegerKernel;
    use crate::testing::{Thinned, cloud, tuned};
    use ndarray::s;

    fn shared(found: &Neighbours, truth: &Neighbours) -> f64 {
        let rows = found.indices.rows().into_iter().zip(truth.indices.rows());
        let hits = rows
            .map(|(found, truth)| found.iter().filter(|&a| truth.iter().any(|b| a == b)).count());
        hits.sum::<usize>() as f64 / truth.indices.len() as f64
    }

    #[test]
    fn every_route_finds_the_brute_force_neighbours() {
        let rows = cloud(1500, 80, 1);
        let [data, new] = [s![..900, ..], s![900.., ..]]
            .map(|part| Thinned::new(&rows.slice(part).to_owned(), 1.0));
        let (dense, new) = (Table::from(data.dense.view()), Table::from(new.dense.view()));
        let aim = Some(Aim { neighbours: 8, recall: 0.98, seed: 1 });
        let routes = [
            (dense.clone(), aim, (100, 0.0), 0.97),
            (dense.clone(), aim, (0, 0.0), 0.97),
            (data.sparse(), None, (0, 0.0), 1.0),
            (data.sparse(), None, (0, 1e9), 1.0),
        ];
        for metric in [Metric::Euclidean, Metric::Cosine, Metric::Manhattan] {
            let find = |context: &Context, table: &Table, search| {
                let index = Index::build(context, table, metric, search).unwrap();
                let graph = index.graph(context, table, 8).unwrap().neighbours;
                let found = index.query(context, table, &new, 8).unwrap();
                (index, graph, found)
            };
            let (_, graph, found) = find(&Context::serial(), &dense, None);
            for (table, search, thresholds, recall) in &routes {
                let context = tuned(3, |tuning| {
                    (tuning.cells_least_rows, tuning.exact_neighbours_most_work) = (0, 0.0);
                    (tuning.estimated_least_columns, tuning.listed_share) = *thresholds;
                });
                let (index, own_graph, own_found) = find(&context, table, *search);
                let file = match &index.kind {
                    Kind::Dense(DenseIndex { kind: dense::Kind::Cells(file, _), .. }) => Some(file),
                    _ => None,
                };
                if let Some(file) = file {
                    // Rows at length one may be too close together here for eight bits.
                    let estimates = thresholds.0 == 0 && IntegerKernel::quickest().is_some();
                    match metric {
                        Metric::Euclidean => assert_eq!(file.kernel.is_some(), estimates),
                        Metric::Cosine => assert!(file.kernel.is_none() || estimates),
                        Metric::Manhattan => assert!(file.kernel.is_none()),
                    }
                }
                assert_eq!(file.is_some(), *recall < 1.0);
                assert!(shared(&own_graph, &graph) >= *recall && index.recall() >= *recall);
                let found = shared(&own_found, &found);
                assert!(found >= *recall, "{metric:?} {search:?} {thresholds:?}");
            }
        }
    }

    #[test]
    fn a_descent_keeps_the_recall_on_any_number_of_threads() {
        let data = cloud(2500, 12, 1).dot(&cloud(12, 45, 12).mapv(f64::sin));
        let (table, aim) =
            (&data.view().into(), Some(Aim { neighbours: 8, recall: 0.95, seed: 0 }));
        let find = |threads, aim, descent_estimates| {
            let context = &tuned(threads, |tuning| {
                (tuning.cells_least_rows, tuning.exact_neighbours_most_work) = (0, 0.0);
                (tuning.descent_estimates, tuning.estimate_cost) = (descent_estimates, 0.01);
            });
            let index = Index::build(context, table, Metric::Euclidean, aim).unwrap();
            index.graph(context, table, 8).unwrap().neighbours
        };
        let (truth, descended) = (find(2, None, 0.0), find(1, aim, 0.0));
        assert!(shared(&descended, &truth) >= 0.95);
        assert_eq!(descended.indices, find(3, aim, 0.0).indices);
        assert!(
            descended.indices != find(2, aim, 1e9).indices || IntegerKernel::quickest().is_none()
        );
    }

    #[test]
    fn exact_neighbours_match_a_plain_sort_among_far_apart_clusters() {
        let mut data = cloud(700, 9, 4);
        data.slice_mut(s![..300, ..]).mapv_inplace(|value| value + 1e7);
        for (metric, power) in [(Metric::Euclidean, 2), (Metric::Manhattan, 1)] {
            let context = Context::serial();
            let table = &data.view().into();
            let index = Index::build(&context, table, metric, None).unwrap();
            let found = index.graph(&context, table, 12).unwrap().neighbours;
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
