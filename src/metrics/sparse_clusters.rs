//! The means of a sparse table's clusters, kept sparse, and each cluster's spread about its mean.

use super::members::{MOST_RATIO, Spread, members};
use crate::data::{CsrBuffers, Groups, Row, UsedColumns};
use crate::neighbors::{InvertedIndex, Metric, Postings, SparseOrigin, for_each_gap};
use crate::runtime::buffer;
use crate::{Context, Result, Table};

/// One column of the rows being averaged.
#[derive(Clone, Copy, Default)]
struct Column {
    count: u32,
    /// Its first stored value while the rows are added, and then its mean.
    at: f64,
    /// The sum of the offsets from the first value, so that the mean of equal values is exact.
    sum: f64,
}

/// A mean in two parts, so that the cost of a distance to it follows the other row's stored values.
#[derive(Clone, Default)]
struct Split {
    /// The columns that most rows store. They may hold nearly all of the mean's length, so they are
    /// compared by differences: subtracting their squares from that length would cancel.
    common: Vec<(u32, f64)>,
    /// The squared length in the other columns, which is at most the rows' variance.
    rest: f64,
}

impl Split {
    /// `rare` gives the mean in a column that is not common, and zero in one that is.
    #[inline(always)]
    fn squared_distance(&self, row: Row, scale: f64, rare: impl Fn(u32) -> f64) -> f64 {
        let (mut gaps, mut covered) = (0.0, 0.0);
        for_each_gap(row, &self.common, |column, gap| {
            let at = rare(column);
            gaps += ((gap - at) * scale).powi(2);
            covered += (at * scale).powi(2);
        });
        gaps + (self.rest - covered).max(0.0)
    }
}

/// A mean of some rows. Its buffers serve for one cluster after another.
struct Mean {
    columns: Vec<Column>,
    used: Vec<u32>,
    split: Split,
    rows: u32,
    scale: f64,
}

impl Mean {
    fn new(columns: usize, scale: f64) -> Result<Self> {
        let used = buffer::with_capacity(columns)?;
        let columns = buffer::filled(columns, Column::default())?;
        Ok(Self { columns, used, split: Split::default(), rows: 0, scale })
    }

    fn average(&mut self, context: &Context, table: &Table, rows: &[u32]) -> Result<()> {
        self.used.drain(..).for_each(|column| self.columns[column as usize] = Column::default());
        for rows in rows.chunks(table.piece_rows()) {
            context.check()?;
            table.visit(rows, |_, row| {
                row.for_each_stored(|index, value| {
                    let column = &mut self.columns[index];
                    if column.count == 0 {
                        column.at = value;
                        self.used.push(index as u32);
                    }
                    column.count += 1;
                    column.sum += (value - column.at) * self.scale;
                })
            });
        }
        self.used.sort_unstable();
        (self.rows, self.split) = (rows.len() as u32, Split::default());
        for &index in &self.used {
            let (column, size) = (&mut self.columns[index as usize], rows.len() as f64);
            column.at =
                column.at * (f64::from(column.count) / size) + column.sum / size / self.scale;
            if column.count > self.rows / 2 {
                self.split.common.push((index, column.at));
            } else {
                self.split.rest += (column.at * self.scale).powi(2);
            }
        }
        Ok(())
    }

    fn squared_distance(&self, row: Row) -> f64 {
        self.split.squared_distance(row, self.scale, |index| {
            let column = self.columns[index as usize];
            if column.count > self.rows / 2 { 0.0 } else { column.at }
        })
    }
}

pub(super) struct SparseClusters<'a> {
    pub members: Groups,
    pub scale: f64,
    pub spreads: Vec<Spread>,
    /// The rows, in the columns that the means use.
    rows: UsedColumns<'a>,
    origin: SparseOrigin,
    splits: Vec<Split>,
    means: CsrBuffers<f64>,
}

impl<'a> SparseClusters<'a> {
    pub fn new(context: &Context, table: &Table<'a>, codes: &[u32]) -> Result<Self> {
        table.check_shape()?;
        table.check_finite(context)?;
        let members = members(codes, table.rows())?;
        let rows = UsedColumns::only(table)?;
        let table = rows.table();
        let origin = SparseOrigin::of(&table)?;
        let scale = origin.extent(context, &table)?.within(MOST_RATIO)?.unit();
        let scratch = || Mean::new(table.columns(), scale);
        let clusters = context.map_with(0..members.count(), scratch, |mean, cluster| {
            mean.average(context, &table, members.of(cluster))?;
            let mut spread = Spread::default();
            for rows in members.of(cluster).chunks(table.piece_rows()) {
                context.check()?;
                table.visit(rows, |_, row| spread.add(mean.squared_distance(row)));
            }
            let entries = mean.used.iter().map(|&at| (at, mean.columns[at as usize].at));
            Ok((spread, mean.split.clone(), buffer::collect(entries)?))
        })?;
        let (count, stored) = (clusters.len(), clusters.iter().map(|found| found.2.len()).sum());
        let mut means = CsrBuffers::with_capacity(count, table.columns(), stored)?;
        let mut spreads = buffer::with_capacity(count)?;
        let mut splits = buffer::with_capacity(count)?;
        for (spread, split, entries) in clusters {
            spreads.push(spread);
            splits.push(split);
            entries.into_iter().for_each(|(column, value)| means.push(column, value));
            means.end_row();
        }
        Ok(Self { members, scale, spreads, rows, origin, splits, means })
    }

    /// An index of the means. Its scores are squared distances, in the units of the spreads.
    pub fn index(&self, context: &Context) -> Result<InvertedIndex<'_>> {
        let (means, origin) = (self.means.view().into(), self.origin.clone());
        let postings = Postings::new(context, &means, Metric::Euclidean, origin, self.scale)?;
        Ok(InvertedIndex::new(&means, &postings.into(), None))
    }

    /// Writes one row's squared distance to each of the `means`, which [`Self::index`] gives.
    pub fn gaps(&self, means: &InvertedIndex, row: usize, gaps: &mut [f64]) {
        let rows = self.rows.table();
        let cancelled = means.rough_scores(&rows, row, gaps);
        rows.with_row(row, |row| {
            means.table.visit(&cancelled[..], |position, mean| {
                let cluster = cancelled[position] as usize;
                let split = &self.splits[cluster];
                gaps[cluster] = split.squared_distance(row, self.scale, |column| {
                    let common = split.common.binary_search_by_key(&column, |entry| entry.0);
                    if common.is_ok() { 0.0 } else { mean.at(column as usize) }
                });
            })
        });
    }

    /// The sum of squares between the clusters.
    pub fn between(&self, context: &Context) -> Result<f64> {
        let table = self.rows.table();
        let mut centre = Mean::new(table.columns(), self.scale)?;
        centre.average(context, &table, &self.members.order)?;
        let squares = Table::from(self.means.view()).measure_rows(context, |cluster, mean| {
            self.members.size(cluster) * centre.squared_distance(mean)
        })?;
        Ok(squares.iter().sum())
    }
}
