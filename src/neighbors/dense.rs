//! An index over dense rows, and the choice of its kind.

use super::batch::brute_force;
use super::calibration::{Aim, Calibration, calibrated};
use super::cells::InvertedFile;
use super::graph::{Graph, check_count};
use super::measure::{Measure, Metric};
use super::pack::{Pack, check_room, packs};
use super::parts::Parts;
use super::queries::{Queries, Request};
use super::two_stage;
use crate::data::{Frame, Witness};
use crate::error::check_range;
use crate::runtime::buffer;
use crate::search::Clumps;
use crate::tuning::Tuning;
use crate::{Context, Result, Table};

/// Among fewer rows, measuring every pair again takes no longer than sorting them into clumps.
const LEAST_CLUMPED_ROWS: usize = 256;

pub enum Kind {
    Exact(Vec<Pack>),
    Cells(Box<InvertedFile>, Box<Calibration>),
    /// An index for each part.
    Parts(Parts, Vec<DenseIndex>),
}

pub struct DenseIndex {
    pub kind: Kind,
    pub frame: Frame,
    metric: Metric,
    /// The share of the true neighbours that are found, measured on a sample.
    pub recall: f64,
}

fn is_small(tuning: &Tuning, table: &Table, queries: &Table, aim: &Aim) -> bool {
    let work = table.rows() as f64 * queries.rows() as f64 * (table.columns() + 16) as f64;
    table.rows() < tuning.cells_least_rows.max(aim.neighbours.saturating_mul(16))
        || work <= tuning.exact_neighbours_most_work
}

impl DenseIndex {
    /// Without an aim it is exact. The aim is for the `expected` queries, or else for its own rows.
    pub fn new(
        context: &Context,
        measure: &Measure,
        aim: Option<Aim>,
        expected: Option<&Table>,
    ) -> Result<Self> {
        let (table, rows) = (&measure.table, measure.table.rows());
        let (kind, recall) = if rows >= LEAST_CLUMPED_ROWS
            && let Some(clumps) = Clumps::find(context, table, &measure.frame, false)?
        {
            let (parts, mut indexes, mut missed) =
                (Parts::new(context, table, clumps)?, Vec::new(), 0.0);
            for table in parts.tables() {
                let part = Measure::of_part(context, table.clone(), measure)?;
                let index = Self::new(context, &part, aim, expected)?;
                missed += (1.0 - index.recall) * table.rows() as f64 / rows as f64;
                indexes.push(index);
            }
            (Kind::Parts(parts, indexes), 1.0 - missed)
        } else if let Some(aim) =
            aim.filter(|aim| !is_small(&context.tuning, table, expected.unwrap_or(table), aim))
        {
            check_range("recall", aim.recall, 0.0..=1.0)?;
            check_count(aim.neighbours, rows - 1)?;
            let queries = Queries {
                table: expected.unwrap_or(table),
                skip_self: expected.is_none(),
                count: aim.neighbours,
            };
            let (file, calibration) = calibrated(Request { context, measure, queries }, aim)?;
            let recall = calibration.recall;
            (Kind::Cells(file.into(), calibration.into()), recall)
        } else {
            check_room(measure, None)?;
            (Kind::Exact(packs(context, measure, &buffer::collect(0..rows as u32)?, None)?), 1.0)
        };
        Ok(Self { kind, frame: measure.frame.clone(), metric: measure.metric, recall })
    }

    /// `known` is the table that was indexed.
    pub fn measure<'a>(&self, known: &Table<'a>, witness: Option<&'a Witness>) -> Measure<'a> {
        Measure { table: known.clone(), frame: self.frame.clone(), metric: self.metric, witness }
    }

    pub fn search(&self, context: &Context, measure: &Measure, queries: Queries) -> Result<Graph> {
        let request = Request { context, measure, queries };
        let (neighbours, order) = match &self.kind {
            Kind::Exact(packs) => {
                let rows = queries.all()?;
                (brute_force(request, std::slice::from_ref(packs), None, &rows)?, rows)
            }
            Kind::Cells(file, calibration) => {
                let order = file.order_of(request)?;
                if queries.skip_self
                    && let Some((neighbours, recall)) =
                        two_stage::graph(request, file, calibration)?
                {
                    return Ok(Graph { neighbours, order, recall });
                }
                (file.search(request, calibration.full, &order, |at| order[at] as usize)?, order)
            }
            Kind::Parts(parts, indexes) => parts.search(request, &|part, table, queries| {
                indexes[part].search(context, &indexes[part].measure(table, None), queries)
            })?,
        };
        Ok(Graph { neighbours, order, recall: self.recall })
    }
}
