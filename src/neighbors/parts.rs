//! An index over rows that lie in [clumps](crate::search::Clumps): one index for each clump.
//!
//! Each then has its origin among its own rows. A query searches its home first, and then only the
//! other parts that the triangle inequality cannot rule out.

use super::graph::{Graph, Neighbours};
use super::measure::Measure;
use crate::data::{OwnedTable, Row};
use crate::runtime::buffer;
use crate::search::{Clump, Clumps};
use crate::{Context, Result, Table};

/// What a part needs of the index over its rows.
pub trait Searchable {
    fn graph(&self, context: &Context, table: &Table, count: usize) -> Result<Graph>;
    fn query(
        &self,
        context: &Context,
        table: &Table,
        queries: &Table,
        count: usize,
    ) -> Result<Neighbours>;
}

struct Part<I> {
    /// The rows outside every clump form one part, whose centre is empty.
    clump: Clump,
    copy: OwnedTable,
    index: I,
}

pub struct Parts<I>(Vec<Part<I>>);

impl<I: Searchable + Sync> Parts<I> {
    /// `build` indexes one part's rows.
    pub fn new(
        context: &Context,
        measure: &Measure,
        Clumps { mut clumps, rest }: Clumps,
        mut build: impl FnMut(Measure) -> Result<I>,
    ) -> Result<Self> {
        if !rest.is_empty() {
            clumps.push(Clump { members: rest, centre: Vec::new(), radius: 0.0 });
        }
        let part = |clump: Clump| {
            let copy = measure.table.gather(context, &clump.members)?;
            let index = build(Measure::of_part(context, copy.table(), measure)?)?;
            Ok(Part { clump, copy, index })
        };
        clumps.into_iter().map(part).collect::<Result<_>>().map(Self)
    }

    /// The neighbours of the indexed rows, and an order that keeps those close together.
    pub fn graph(
        &self,
        context: &Context,
        measure: &Measure,
        count: usize,
    ) -> Result<(Neighbours, Vec<u32>)> {
        let rows = measure.table.rows();
        let (mut found, mut homes) = (Neighbours::none(rows, count)?, buffer::zeros(rows)?);
        let mut order = buffer::with_capacity(rows)?;
        for (home, part) in self.0.iter().enumerate() {
            let members = &part.clump.members;
            members.iter().for_each(|&row| homes[row as usize] = home as f64);
            if members.len() == 1 {
                order.extend(members);
                continue;
            }
            let graph =
                part.index.graph(context, &part.copy.table(), count.min(members.len() - 1))?;
            order.extend(graph.order.iter().map(|&at| members[at as usize]));
            part.merge(context, (members, graph.neighbours), &mut found)?;
        }
        self.search_on(context, measure, (&measure.table, &homes), &mut found)?;
        Ok((found, order))
    }

    pub fn query(
        &self,
        context: &Context,
        measure: &Measure,
        queries: &Table,
        count: usize,
    ) -> Result<Neighbours> {
        let homes = queries.measure_rows(context, |_, row| {
            // A row inside a clump has a negative gap to it, and so takes it as home.
            let gaps = self.0.iter().map(|part| part.gap(row, measure.frame.scale())).zip(0..);
            gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |home| f64::from(home.1))
        })?;
        let mut found = Neighbours::none(queries.rows(), count)?;
        for (home, part) in self.0.iter().enumerate() {
            part.search(context, queries, |row| homes[row] == home as f64, &mut found)?;
        }
        self.search_on(context, measure, (queries, &homes), &mut found)?;
        Ok(found)
    }

    /// Searches every part but a query's home that may hold a row nearer than its last neighbour.
    fn search_on(
        &self,
        context: &Context,
        measure: &Measure,
        (queries, homes): (&Table, &[f64]),
        found: &mut Neighbours,
    ) -> Result<()> {
        let metric = measure.metric;
        for (index, part) in self.0.iter().enumerate() {
            let lasts = found.distances.column(found.distances.ncols() - 1);
            let leads = queries.measure_rows(
                context,
                #[inline(always)]
                |at, row| {
                    let radius = metric.length(metric.score(lasts[at]));
                    part.gap(row, measure.frame.scale()) - 1.001 * f64::from(radius)
                },
            )?;
            let is_open = |row: usize| homes[row] != index as f64 && !(leads[row] > 0.0);
            part.search(context, queries, is_open, found)?;
        }
        Ok(())
    }
}

impl<I: Searchable> Part<I> {
    /// A lower bound on the row's Euclidean distance to the part's rows, and so on Manhattan's too.
    #[inline(always)]
    fn gap(&self, row: Row, scale: f64) -> f64 {
        let Clump { centre, radius, .. } = &self.clump;
        if centre.is_empty() {
            0.0
        } else {
            row.squared_distance(centre, 0.0, scale).sqrt() - radius
        }
    }

    /// Offers this part's rows to the queries that are `wanted`.
    fn search(
        &self,
        context: &Context,
        queries: &Table,
        wanted: impl Fn(usize) -> bool,
        found: &mut Neighbours,
    ) -> Result<()> {
        let rows = buffer::collect((0..queries.rows() as u32).filter(|&row| wanted(row as usize)))?;
        if rows.is_empty() {
            return Ok(());
        }
        let (chosen, count) =
            (queries.with_factors(None).gather(context, &rows)?, found.indices.ncols());
        let count = count.min(self.clump.members.len());
        let within = self.index.query(context, &self.copy.table(), &chosen.table(), count)?;
        self.merge(context, (&rows, within), found)
    }

    /// Keeps, for each of the ascending `rows`, the nearest of its neighbours so far and `within`.
    fn merge(
        &self,
        context: &Context,
        (rows, within): (&[u32], Neighbours),
        found: &mut Neighbours,
    ) -> Result<()> {
        let mut pairs = Vec::new();
        for (at, row) in rows.iter().map(|&row| row as usize).enumerate() {
            context.check()?;
            let (mut distances, mut indices) =
                (found.distances.row_mut(row), found.indices.row_mut(row));
            let new = within.distances.row(at).into_iter().zip(within.indices.row(at));
            pairs.clear();
            pairs.extend(new.map(|(&far, &at)| (far, self.clump.members[at as usize])));
            pairs.extend(distances.iter().copied().zip(indices.iter().copied()));
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            for ((distance, index), pair) in distances.iter_mut().zip(&mut indices).zip(&pairs) {
                (*distance, *index) = *pair;
            }
        }
        Ok(())
    }
}
