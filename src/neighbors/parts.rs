//! An index over rows that lie in [clumps](crate::search::Clumps): one index for each clump.
//!
//! Each then has its origin among its own rows. A query searches its home first, and then only the
//! other parts that the triangle inequality cannot rule out.

use super::graph::{Graph, Neighbours};
use super::queries::{Queries, Request};
use crate::data::{OwnedTable, Row};
use crate::runtime::buffer;
use crate::search::{Clump, Clumps};
use crate::{Context, Result, Table};

/// Searches the part of a given number, whose rows are the table.
type SearchPart<'a> = &'a dyn Fn(usize, &Table, Queries) -> Result<Graph>;

struct Part {
    /// The rows outside every clump form one part, whose centre is empty.
    clump: Clump,
    copy: OwnedTable,
}

pub struct Parts(Vec<Part>);

impl Parts {
    pub fn new(context: &Context, table: &Table, found: Clumps) -> Result<Self> {
        let Clumps { mut clumps, rest } = found;
        if !rest.is_empty() {
            clumps.push(Clump { members: rest, centre: Vec::new(), radius: 0.0 });
        }
        let part = |clump: Clump| Ok(Part { copy: table.gather(context, &clump.members)?, clump });
        clumps.into_iter().map(part).collect::<Result<_>>().map(Self)
    }

    pub fn tables(&self) -> impl Iterator<Item = Table<'_>> {
        self.0.iter().map(|part| part.copy.table())
    }

    /// The queries' neighbours and, if they are the indexed rows, an order that keeps those close.
    pub fn search(&self, request: Request, search: SearchPart) -> Result<(Neighbours, Vec<u32>)> {
        let Request { context, measure, queries } = request;
        let (rows, count, scale) = (queries.table.rows(), queries.count, measure.frame.scale());
        let mut found = Neighbours::zeros(rows, count)?;
        let mut order = buffer::with_capacity(rows)?;
        found.distances.fill(f32::INFINITY);
        // Offers one part's rows to the queries that are wanted.
        let offer = |index: usize, wanted: &dyn Fn(usize) -> bool, found: &mut Neighbours| {
            let listed = buffer::collect((0..rows as u32).filter(|&row| wanted(row as usize)))?;
            if listed.is_empty() {
                return Ok(());
            }
            let (part, chosen) = (&self.0[index], queries.table.gather(context, &listed)?);
            let count = count.min(part.clump.members.len());
            let chosen = Queries { table: &chosen.table(), skip_self: false, count };
            let within = search(index, &part.copy.table(), chosen)?.neighbours;
            part.merge(context, &listed, within, found)
        };
        // A row inside a clump has a negative gap to it, and so takes it as home.
        let mut homes = queries.table.measure_rows(context, |_, row| {
            let parts = self.0.iter().filter(|_| !queries.skip_self);
            let gaps = parts.map(|part| part.gap(row, scale)).zip(0..);
            gaps.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |home| f64::from(home.1))
        })?;
        for (home, part) in self.0.iter().enumerate() {
            let (members, table) = (&part.clump.members, &part.copy.table());
            if !queries.skip_self {
                offer(home, &|row| homes[row] == home as f64, &mut found)?;
                continue;
            }
            members.iter().for_each(|&row| homes[row as usize] = home as f64);
            if members.len() == 1 {
                order.extend(members);
                continue;
            }
            let count = count.min(members.len() - 1);
            let graph = search(home, table, Queries { table, skip_self: true, count })?;
            order.extend(graph.order.iter().map(|&at| members[at as usize]));
            part.merge(context, members, graph.neighbours, &mut found)?;
        }
        // Any other part may hold a row that is nearer than a query's last neighbour.
        for (index, part) in self.0.iter().enumerate() {
            let (metric, lasts) = (measure.metric, found.lasts());
            let gaps = queries.table.measure_rows(
                context,
                #[inline(always)]
                |at, row| part.gap(row, scale) - 1.001 * f64::from(metric.length_of(lasts[at])),
            )?;
            offer(index, &|row| homes[row] != index as f64 && !(gaps[row] > 0.0), &mut found)?;
        }
        Ok((found, order))
    }
}

impl Part {
    /// A lower bound on the row's Euclidean distance to the part's rows, and so on Manhattan's too.
    #[inline(always)]
    fn gap(&self, row: Row, scale: f64) -> f64 {
        let Clump { centre, radius, .. } = &self.clump;
        match centre.is_empty() {
            true => 0.0,
            false => row.squared_distance(centre, 0.0, scale).sqrt() - radius,
        }
    }

    /// Keeps, for each of the ascending `rows`, the nearest of its neighbours so far and `within`.
    fn merge(
        &self,
        context: &Context,
        rows: &[u32],
        within: Neighbours,
        found: &mut Neighbours,
    ) -> Result<()> {
        let mut pairs = Vec::new();
        for (at, row) in rows.iter().map(|&row| row as usize).enumerate() {
            context.check()?;
            let mut distances = found.distances.row_mut(row);
            let mut indices = found.indices.row_mut(row);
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
