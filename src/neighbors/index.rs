//! An index over a table's rows, and the choice of its kind.

use std::sync::Arc;

use ndarray::{Array2, ArrayView2};

use super::calibration::{Aim, calibrated};
use super::cells::InvertedFile;
use super::exact::brute_force;
use super::graph::{Graph, Neighbours, check_count};
use super::measure::{Measure, Metric, handicap};
use super::pack::{Pack, check_room, packs};
use super::parts::{Parts, Searchable};
use super::postings::Postings;
use super::queries::Queries;
use super::sparse::InvertedIndex;
use super::walk::walk;
use crate::data::{Fingerprints, Frame, Witness};
use crate::error::{check_range, ensure};
use crate::runtime::{buffer, spans};
use crate::search::Clumps;
use crate::tuning::Tuning;
use crate::{Context, Error, Result, Table};

const PIECE_PAIRS: usize = 4096;
/// Among fewer rows, measuring every pair again takes no longer than sorting them into clumps.
const LEAST_CLUMPED_ROWS: usize = 256;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Search {
    Exact,
    /// A large dense table is searched only as far as the aim needs.
    Approximate(Aim),
}

enum Kind {
    Exact(Arc<Frame>, Vec<Pack>),
    Cells(Arc<Frame>, Box<InvertedFile>),
    Parts(Arc<Frame>, Parts<Index>),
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
    /// The share of the true neighbours that are found, measured on a sample.
    pub recall: f64,
}

fn is_small(tuning: &Tuning, table: &Table, neighbours: usize) -> bool {
    let work = (table.rows() as f64).powi(2) * (table.columns() + 16) as f64;
    table.rows() < tuning.cells_least_rows.max(neighbours.saturating_mul(16))
        || work <= tuning.exact_neighbours_most_work
}

impl Index {
    pub fn build(context: &Context, table: &Table, metric: Metric, search: Search) -> Result<Self> {
        table.check_shape()?;
        if table.is_sparse() {
            let InvertedIndex { table, postings, .. } =
                InvertedIndex::build(context, table, metric)?;
            return Self::new(context, &table, metric, (Kind::Sparse(postings), 1.0));
        }
        Self::dense(context, Measure::new(context, table, metric)?, search)
    }

    fn dense(context: &Context, measure: Measure, search: Search) -> Result<Self> {
        let (table, frame) = (&measure.table, measure.frame.clone());
        let clumps = match table.rows() {
            LEAST_CLUMPED_ROWS.. => Clumps::find(context, table, &frame)?,
            _ => None,
        };
        let built = match (clumps, search) {
            (Some(clumps), _) => {
                let mut missed = 0.0;
                let parts = Parts::new(context, &measure, clumps, |part| {
                    let index = Self::dense(context, part, search)?;
                    missed += (1.0 - index.recall) * index.shape.0 as f64 / table.rows() as f64;
                    Ok(index)
                })?;
                (Kind::Parts(frame, parts), 1.0 - missed)
            }
            (_, Search::Approximate(aim)) if !is_small(&context.tuning, table, aim.neighbours) => {
                check_range("recall", aim.recall, 0.0..=1.0)?;
                check_count(aim.neighbours, table.rows() - 1)?;
                let queries = Queries { table, skip_self: true, count: aim.neighbours };
                let (file, recall) = calibrated(context, &measure, &queries, aim)?;
                (Kind::Cells(frame, Box::new(file)), recall)
            }
            _ => {
                let rows = buffer::collect(0..table.rows() as u32)?;
                check_room(&measure, None)?;
                (Kind::Exact(frame, packs(context, &measure, &rows, None)?), 1.0)
            }
        };
        Self::new(context, table, measure.metric, built)
    }

    /// `table` is as the metric reads it.
    fn new(
        context: &Context,
        table: &Table,
        metric: Metric,
        (kind, recall): (Kind, f64),
    ) -> Result<Self> {
        let (shape, factors) = ((table.rows(), table.columns()), table.factors());
        Ok(Self {
            kind,
            metric,
            shape,
            factors,
            fingerprints: Fingerprints::of(context, table)?,
            recall,
        })
    }

    /// Each row's `count` nearest other rows.
    pub fn graph(&self, context: &Context, table: &Table, count: usize) -> Result<Graph> {
        let table = &self.known(table)?;
        Fingerprints::of(context, table)?.check(&self.fingerprints.of_rows)?;
        check_count(count, table.rows() - 1)?;
        if let Kind::Parts(frame, parts) = &self.kind {
            let (neighbours, order) =
                parts.graph(context, &self.measure(table, frame, None), count)?;
            return Ok(Graph { neighbours, order, recall: self.recall });
        }
        let queries = Queries { table, skip_self: true, count };
        let neighbours = self.search(context, table, &queries, None)?;
        let Kind::Cells(_, file) = &self.kind else { return Graph::exact(neighbours) };
        let order = buffer::collect(file.cells.order.iter().copied())?;
        Ok(Graph { neighbours, order, recall: self.recall })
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
        let (queries, witness) =
            (Queries { table, skip_self: false, count }, Witness::new(&self.fingerprints));
        let found = self.search(context, known, &queries, Some(&witness))?;
        witness.verdict().map(|()| found)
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
        let (rows, count) = listed.dim();
        ensure!(
            rows == table.rows()
                && count > 0
                && listed.iter().all(|&row| (row as usize) < known.rows()),
            "each query must list some of the indexed rows"
        );
        let queries = Queries { table, skip_self: false, count };
        let (mut distances, size) = (buffer::matrix(rows, count)?, PIECE_PAIRS.div_ceil(count));
        let witness = Witness::new(&self.fingerprints);
        let pieces =
            spans(rows, size).zip(buffer::flat_mut(&mut distances).chunks_mut(size * count));
        context.for_each(pieces, |(span, out)| {
            for (query, out) in span.zip(out.chunks_mut(count)) {
                let rows = listed.row(query).to_vec();
                let scale = match &self.kind {
                    Kind::Sparse(postings) => {
                        self.inverted(known, postings, Some(&witness))
                            .scores_of(table, query, &rows, out);
                        postings.scale
                    }
                    Kind::Exact(frame, _) | Kind::Cells(frame, _) | Kind::Parts(frame, _) => {
                        let known = self.measure(known, frame, Some(&witness));
                        queries.rescore(&known, query as u32)(&rows, &mut |at, score| {
                            out[at] = score
                        });
                        frame.scale()
                    }
                };
                let own = handicap(table.factor(query), scale);
                out.iter_mut().for_each(|out| *out = self.metric.in_own_units(*out + own, scale));
            }
            Ok(())
        })?;
        witness.verdict()?;
        match distances.iter().all(|distance: &f64| distance.is_finite()) {
            true => Ok(distances),
            false => Err(Error::Overflow("the distances")),
        }
    }

    /// The indexed table, as the metric reads it.
    fn known<'a>(&self, table: &Table<'a>) -> Result<Table<'a>> {
        ensure!(
            (table.rows(), table.columns()) == self.shape
                && table.is_sparse() == matches!(self.kind, Kind::Sparse(_)),
            "the table is not the one that was indexed"
        );
        Ok(table.with_factors(self.factors.clone()))
    }

    fn new_rows<'a>(&self, context: &Context, queries: &Table<'a>) -> Result<Table<'a>> {
        queries.check_shape()?;
        let (found, expected) = (queries.columns(), self.shape.1);
        ensure!(found == expected, "X has {found} columns, but {expected} are expected");
        match self.metric {
            Metric::Cosine => queries.normalised(context),
            _ => queries.check_finite(context).map(|()| queries.clone()),
        }
    }

    fn measure<'a>(
        &self,
        known: &Table<'a>,
        frame: &Arc<Frame>,
        witness: Option<&'a Witness>,
    ) -> Measure<'a> {
        Measure { table: known.clone(), frame: frame.clone(), metric: self.metric, witness }
    }

    fn inverted<'a>(
        &self,
        known: &Table<'a>,
        postings: &Arc<Postings>,
        witness: Option<&'a Witness>,
    ) -> InvertedIndex<'a> {
        InvertedIndex { table: known.clone(), postings: postings.clone(), witness }
    }

    fn search(
        &self,
        context: &Context,
        known: &Table,
        queries: &Queries,
        witness: Option<&Witness>,
    ) -> Result<Neighbours> {
        match &self.kind {
            Kind::Sparse(postings) => {
                walk(context, &self.inverted(known, postings, witness), queries)
            }
            Kind::Exact(frame, packs) => {
                let rows = buffer::collect(0..queries.table.rows() as u32)?;
                brute_force(
                    context,
                    &self.measure(known, frame, witness),
                    (packs, None),
                    queries,
                    &rows,
                )
            }
            Kind::Parts(frame, parts) => parts.query(
                context,
                &self.measure(known, frame, None),
                queries.table,
                queries.count,
            ),
            Kind::Cells(frame, file) => {
                let measure = &self.measure(known, frame, witness);
                let order = match queries.skip_self {
                    true => &file.cells.order,
                    false => &file.order_of(context, measure, queries)?,
                };
                file.search(context, (measure, queries), order, |at| order[at] as usize)
            }
        }
    }
}

impl Searchable for Index {
    fn graph(&self, context: &Context, table: &Table, count: usize) -> Result<Graph> {
        self.graph(context, table, count)
    }

    fn query(
        &self,
        context: &Context,
        table: &Table,
        queries: &Table,
        count: usize,
    ) -> Result<Neighbours> {
        self.query(context, table, queries, count)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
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
        let aim = Search::Approximate(Aim { neighbours: 8, recall: 0.98, seed: 1 });
        let routes = [
            (dense.clone(), aim, (100, 0.0), 0.97),
            (dense.clone(), aim, (0, 0.0), 0.97),
            (data.sparse(), Search::Exact, (0, 0.0), 1.0),
            (data.sparse(), Search::Exact, (0, 1e9), 1.0),
        ];
        for metric in [Metric::Euclidean, Metric::Cosine, Metric::Manhattan] {
            let find = |context: &Context, table: &Table, search| {
                let index = Index::build(context, table, metric, search).unwrap();
                let graph = index.graph(context, table, 8).unwrap().neighbours;
                let found = index.query(context, table, &new, 8).unwrap();
                (index, graph, found)
            };
            let (_, graph, found) = find(&Context::serial(), &dense, Search::Exact);
            for (table, search, thresholds, recall) in &routes {
                let context = tuned(3, |tuning| {
                    (tuning.cells_least_rows, tuning.exact_neighbours_most_work) = (0, 0.0);
                    (tuning.estimated_least_columns, tuning.listed_share) = *thresholds;
                });
                let (index, own_graph, own_found) = find(&context, table, *search);
                if let Kind::Cells(_, file) = &index.kind {
                    // Rows at length one may be too close together here for eight bits.
                    let estimates = thresholds.0 == 0 && IntegerKernel::quickest().is_some();
                    match metric {
                        Metric::Euclidean => assert_eq!(file.kernel.is_some(), estimates),
                        Metric::Cosine => assert!(file.kernel.is_none() || estimates),
                        Metric::Manhattan => assert!(file.kernel.is_none()),
                    }
                }
                assert_eq!(matches!(index.kind, Kind::Cells(..)), *recall < 1.0);
                assert!(shared(&own_graph, &graph) >= *recall && index.recall >= *recall);
                assert!(
                    shared(&own_found, &found) >= *recall,
                    "{metric:?} {search:?} {thresholds:?}"
                );
            }
        }
    }

    #[test]
    fn exact_neighbours_match_a_plain_sort_among_far_apart_clusters() {
        let mut data = cloud(700, 9, 4);
        data.slice_mut(s![..300, ..]).mapv_inplace(|value| value + 1e7);
        for (metric, power) in [(Metric::Euclidean, 2), (Metric::Manhattan, 1)] {
            let context = Context::serial();
            let table = &data.view().into();
            let index = Index::build(&context, table, metric, Search::Exact).unwrap();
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
