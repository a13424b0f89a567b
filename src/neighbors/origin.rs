//! The middle of a sparse table, from which its rows are measured as a dense table's are.

use crate::data::{Extent, Row};
use crate::runtime::{Random, buffer};
use crate::{Context, Error, Result, Table};

const SAMPLE_ROWS: usize = 63;

/// The columns' medians that are not zero. Only columns that most rows store have one, so
/// offsets from it are about as sparse as the rows.
#[derive(Clone)]
pub struct SparseOrigin(Vec<(u32, f64)>);

impl SparseOrigin {
    pub fn of(table: &Table) -> Result<Self> {
        let rows = Random::new(0).subset(table.rows(), SAMPLE_ROWS)?;
        let mut stored = 0;
        table.visit(&rows[..], |_, row| stored += row.stored());
        let mut entries = buffer::with_capacity(stored)?;
        table.visit(&rows[..], |_, row| {
            row.for_each_stored(|column, value| entries.push((column as u32, value)))
        });
        entries.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let median = |column: &[(u32, f64)]| {
            let (middle, absent) = (rows.len() / 2, rows.len() - column.len());
            let below = column.get(middle).filter(|entry| entry.1 < 0.0);
            let above = column.get(middle.wrapping_sub(absent)).filter(|entry| entry.1 > 0.0);
            below.or(above).copied()
        };
        buffer::collect(entries.chunk_by(|a, b| a.0 == b.0).filter_map(median)).map(Self)
    }

    /// Calls `each` with every column in which the row is off the origin, and by how much.
    #[inline(always)]
    pub fn offsets(&self, row: Row, each: impl FnMut(u32, f64)) {
        for_each_gap(row, &self.0, each)
    }

    /// How far the table's rows, which must be finite, lie from here.
    pub fn extent(&self, context: &Context, table: &Table) -> Result<Extent> {
        let reaches = table.measure_rows(context, |_, row| {
            let mut reach = 0.0;
            self.offsets(row, |_, offset| reach += offset.abs());
            reach
        })?;
        if reaches.iter().any(|reach| !reach.is_finite()) {
            return Err(Error::Overflow("the distances"));
        }
        Ok(Extent::of_reaches(&reaches))
    }
}

/// Calls `each`, column by column, with every difference from `point` that is not zero.
#[inline(always)]
pub fn for_each_gap(row: Row, point: &[(u32, f64)], mut each: impl FnMut(u32, f64)) {
    let mut next = 0;
    let mut emit = |column, gap| {
        if gap != 0.0 {
            each(column, gap)
        }
    };
    row.for_each_stored(|column, mut value| {
        while let Some(&(other, at)) = point.get(next).filter(|entry| entry.0 <= column as u32) {
            if other == column as u32 {
                value -= at
            } else {
                emit(other, -at)
            }
            next += 1;
        }
        emit(column as u32, value);
    });
    point[next..].iter().for_each(|&(column, at)| emit(column, -at));
}
