//! What each route costs a row, in vector instructions.
//!
//! The figures were fitted to timings once. A plan itself rests on shapes and counts alone.

use super::kernels::{Panels, QUAD, Quantised};
use crate::Table;
use crate::simd::{IntegerKernel, lane_count};
use crate::tuning::{Route, Tuning};

/// Tables up to this many bytes are read from the cache.
const CACHED_BYTES: f64 = 4e6;
/// With fewer columns, products in sixteen bits save less than their looser bounds cost.
const LEAST_SHORT_COLUMNS: usize = 4;
/// The shares of rows that sixteen bits and eight bits are expected to leave undecided.
const SHORT_DOUBTS: f64 = 0.05;
const BYTE_DOUBTS: f64 = 0.25;

#[derive(Clone, Copy)]
pub struct CostModel {
    columns: f64,
    lanes: f64,
    /// Reading one byte, and one row as it is stored.
    byte: f64,
    fetch: f64,
    /// One vector's products of four bytes; infinite if there is no integer kernel for the table.
    dot: f64,
    /// The same for two shorts.
    pair: f64,
}

impl CostModel {
    pub fn new(tuning: &Tuning, table: &Table) -> Self {
        let bytes = (table.columns() * table.value_bytes()) as f64;
        let cached = bytes * table.rows() as f64 <= CACHED_BYTES;
        let byte = tuning.byte_cost * if cached { 0.25 } else { 1.0 };
        let columns = table.columns();
        let format = IntegerKernel::quickest().map(IntegerKernel::format);
        let in_bytes = format.filter(|_| columns <= Quantised::MOST_COLUMNS);
        let in_shorts = in_bytes.filter(|_| columns >= LEAST_SHORT_COLUMNS);
        Self {
            columns: columns as f64,
            lanes: lane_count::<f32>() as f64,
            byte,
            fetch: byte * bytes,
            dot: in_bytes.map_or(f64::INFINITY, |format| format.cost),
            pair: in_shorts.map_or(f64::INFINITY, |format| format.pair_cost),
        }
    }

    /// Scoring a row against this many centres.
    pub fn scoring(&self, route: Route, centres: f64) -> f64 {
        centres / self.lanes
            * match route {
                Route::RowLanes => 1.4 * self.columns + 5.0,
                Route::ShortLanes => (self.columns / 2.0).ceil() * self.pair + 3.0,
                Route::Tiled => self.columns + 5.0,
                Route::Screened => (self.columns / 4.0).ceil() * self.dot + 9.0,
            }
    }

    /// Reading a row, readying it for the route, and recording its label.
    pub fn handling(&self, route: Route) -> f64 {
        match route {
            Route::RowLanes => self.fetch + 0.6 * self.columns + 20.0,
            Route::ShortLanes => 2.0 * self.byte * self.columns + 14.0,
            Route::Tiled => self.staging() + 130.0,
            Route::Screened => self.byte * self.columns + 200.0,
        }
    }

    pub fn staging(&self) -> f64 {
        self.fetch + 8.0 * self.columns / self.lanes + 30.0
    }

    /// One distance on its own, from differences.
    pub fn single(&self) -> f64 {
        6.0 * self.columns / self.lanes + 160.0
    }

    /// Handling a row, and scoring it against all the centres and their padding.
    pub fn scan(&self, route: Route, centres: usize) -> f64 {
        let unit = if route.in_lanes() { QUAD } else { Panels::width_for(centres) };
        self.handling(route) + self.scoring(route, centres.next_multiple_of(unit) as f64)
    }

    /// A scan, deciding the rows that it usually leaves open (its *doubts*), and quantising the row
    /// once in `passes`.
    pub fn total(&self, route: Route, centres: usize, passes: f64) -> f64 {
        let doubts = match route {
            Route::ShortLanes => SHORT_DOUBTS * self.scan(Route::RowLanes, centres),
            Route::Screened => BYTE_DOUBTS * (self.staging() + 2.5 * self.single()),
            _ => 0.0,
        };
        let quantising = match route {
            Route::ShortLanes => self.handling(Route::RowLanes),
            Route::Screened => self.staging() + 24.0 * self.columns / self.lanes + 120.0,
            _ => 0.0,
        };
        self.scan(route, centres) + doubts + quantising / passes
    }
}
