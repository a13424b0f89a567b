//! What each route costs a row, in vector instructions.
//!
//! The figures were fitted to timings once. A plan itself rests on shapes and counts alone.

use std::iter::Sum;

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
    /// One vector's products of four bytes; infinite if there can be no screen.
    dot: f64,
    /// The same for two shorts.
    pair: f64,
}

impl CostModel {
    pub fn new(tuning: &Tuning, table: &Table) -> Self {
        let bytes = (table.columns() * table.value_bytes()) as f64;
        let cached = bytes * table.rows() as f64 <= CACHED_BYTES;
        let byte = tuning.byte_cost * if cached { 0.25 } else { 1.0 };
        let kernel =
            IntegerKernel::quickest().filter(|_| table.columns() <= Quantised::MOST_COLUMNS);
        Self {
            columns: table.columns() as f64,
            lanes: lane_count::<f32>() as f64,
            byte,
            fetch: byte * bytes,
            dot: kernel.map_or(f64::INFINITY, |kernel| kernel.format().cost),
            pair: kernel
                .filter(|_| table.columns() >= LEAST_SHORT_COLUMNS)
                .map_or(f64::INFINITY, |kernel| kernel.format().pair_cost),
        }
    }

    /// Scoring a row against so many centres.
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

    /// A scan, the doubts that it usually leaves, and quantising the row once in so many passes.
    pub fn total(&self, route: Route, centres: usize, passes: f64) -> f64 {
        let (doubts, quantising) = match route {
            Route::ShortLanes => {
                (SHORT_DOUBTS * self.scan(Route::RowLanes, centres), self.handling(Route::RowLanes))
            }
            Route::Screened => (
                BYTE_DOUBTS * (self.staging() + 2.5 * self.single()),
                self.staging() + 24.0 * self.columns / self.lanes + 120.0,
            ),
            _ => (0.0, 0.0),
        };
        self.scan(route, centres) + doubts + quantising / passes
    }
}

/// What a search has counted.
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// Rows that were searched, and pairs of a row and a centre that were scored.
    pub rows: f64,
    pub pairs: f64,
    /// The cost of deciding what integers left open.
    pub doubts: f64,
}

impl Sum for Work {
    fn sum<I: Iterator<Item = Self>>(works: I) -> Self {
        works.fold(Self::default(), |a, b| Self {
            rows: a.rows + b.rows,
            pairs: a.pairs + b.pairs,
            doubts: a.doubts + b.doubts,
        })
    }
}
