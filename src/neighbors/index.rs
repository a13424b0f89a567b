//! An index over a table's rows, and the choice of its kind.

use super::batch::{Pack, packs};
use super::cells::InvertedFile;
use super::exact::brute_force;
use super::graph::{Graph, Neighbours, check_count};
use super::measure::{Measure, Metric};
use super::queries::Queries;
use super::sparse::InvertedIndex;
use super::ties::Ties;
use crate::error::ensure;
use crate::runtime::buffer;
use crate::tuning::Tuning;
use crate::{Context, Result, Table};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Search {
    Exact,
    /// A large dense table's graph, of about so many `neighbours` a row, is searched only as far
    /// as a recall of 0.99 on a sample takes.
    Approximate {
        neighbours: usize,
        seed: u64,
    },
}

enum Kind<'a> {
    Exact(Measure<'a>, Vec<Pack>),
    Cells(Measure<'a>, InvertedFile),
    Sparse(InvertedIndex<'a>),
}

pub struct Index<'a> {
    kind: Kind<'a>,
    ties: Ties,
}

fn is_small(tuning: &Tuning, table: &Table, neighbours: usize) -> bool {
    let work = (table.rows() as f64).powi(2) * (table.columns() + 16) as f64;
    table.rows() < tuning.cells_least_rows.max(neighbours.saturating_mul(16))
        || work <= tuning.exact_neighbours_most_work
}

impl<'a> Index<'a> {
    pub fn build(
        context: &Context,
        table: &Table<'a>,
        metric: Metric,
        search: Search,
    ) -> Result<Self> {
        table.check_shape()?;
        if table.is_sparse() {
            let kind = Kind::Sparse(InvertedIndex::build(context, table, metric)?);
            return Ok(Self { kind, ties: Ties::Spread });
        }
        let measure = Measure::new(context, table, metric)?;
        let kind = match search {
            Search::Approximate { neighbours, seed }
                if !is_small(&context.tuning, table, neighbours) =>
            {
                let cells = InvertedFile::build(context, &measure, seed)?;
                Kind::Cells(measure, cells)
            }
            _ => {
                let packs = packs(context, &measure, &buffer::collect(0..table.rows() as u32)?)?;
                Kind::Exact(measure, packs)
            }
        };
        Ok(Self { kind, ties: Ties::Spread })
    }

    pub fn with_ties(self, ties: Ties) -> Self {
        Self { ties, ..self }
    }

    /// The rows searched, and their metric.
    fn rows(&self) -> (&Table<'a>, Metric) {
        match &self.kind {
            Kind::Exact(measure, _) | Kind::Cells(measure, _) => (&measure.table, measure.metric),
            Kind::Sparse(inverted) => (&inverted.table, inverted.metric),
        }
    }

    /// Each row's `count` nearest other rows.
    pub fn graph(&self, context: &Context, count: usize) -> Result<Graph> {
        let (table, _) = self.rows();
        check_count(count, table.rows() - 1)?;
        let queries = Queries { table, skip_self: true, count, ties: self.ties };
        match &self.kind {
            Kind::Cells(measure, cells) => cells.graph(context, measure, &queries),
            _ => Graph::exact(self.exact(context, &queries)?),
        }
    }

    /// The exact `count` nearest rows to each of the `queries`, whatever the other queries are.
    pub fn query(&self, context: &Context, queries: &Table, count: usize) -> Result<Neighbours> {
        queries.check_shape()?;
        let (known, metric) = self.rows();
        let (found, expected) = (queries.columns(), known.columns());
        ensure!(found == expected, "X has {found} columns, but {expected} are expected");
        check_count(count, known.rows())?;
        queries.check_finite(context)?;
        let table = match metric {
            Metric::Cosine => &queries.normalised(context)?,
            _ => queries,
        };
        self.exact(context, &Queries { table, skip_self: false, count, ties: self.ties })
    }

    fn exact(&self, context: &Context, queries: &Queries) -> Result<Neighbours> {
        let (measure, packs) = match &self.kind {
            Kind::Sparse(inverted) => return inverted.search(context, queries),
            Kind::Exact(measure, packs) => (measure, packs),
            Kind::Cells(measure, cells) => (measure, &cells.packs),
        };
        let rows = buffer::collect(0..queries.table.rows() as u32)?;
        brute_force(context, measure, packs, queries, &rows)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Thinned, cloud, tuned};

    #[test]
    fn every_kind_of_index_finds_the_brute_force_neighbours() {
        let context = tuned(3, |tuning| {
            (tuning.cells_least_rows, tuning.exact_neighbours_most_work) = (0, 0.0)
        });
        let (data, new) = (Thinned::new(&cloud(900, 12, 7), 1.0), cloud(40, 12, 3));
        for metric in [Metric::Euclidean, Metric::Cosine, Metric::Manhattan] {
            let build = |table, search| Index::build(&context, &table, metric, search).unwrap();
            let exact = build(data.dense.view().into(), Search::Exact);
            let cells =
                build(data.dense.view().into(), Search::Approximate { neighbours: 8, seed: 1 });
            assert!(matches!(cells.kind, Kind::Cells(..)));
            let shared = |found: Neighbours, truth: Neighbours| {
                let rows = found.indices.rows().into_iter().zip(truth.indices.rows());
                let hits = rows.map(|(found, truth)| {
                    found.iter().filter(|&a| truth.iter().any(|b| a == b)).count()
                });
                hits.sum::<usize>() as f64 / truth.indices.len() as f64
            };
            for (index, recall) in [(cells, 0.98), (build(data.sparse(), Search::Exact), 1.0)] {
                let [found, truth] =
                    [&index, &exact].map(|index| index.graph(&context, 8).unwrap().neighbours);
                assert!(shared(found, truth) >= recall);
                let [found, truth] = [&index, &exact]
                    .map(|index| index.query(&context, &new.view().into(), 8).unwrap());
                assert_eq!(shared(found, truth), 1.0);
            }
        }
    }

    #[test]
    fn exact_neighbours_match_a_plain_sort_among_far_apart_clusters() {
        let mut data = cloud(700, 9, 4);
        data.slice_mut(ndarray::s![..300, ..]).mapv_inplace(|value| value + 1e7);
        for (metric, power) in [(Metric::Euclidean, 2), (Metric::Manhattan, 1)] {
            let context = Context::serial();
            let index = Index::build(&context, &data.view().into(), metric, Search::Exact).unwrap();
            let found = index.graph(&context, 12).unwrap().neighbours;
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
