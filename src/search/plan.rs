//! What each route costs a row, in vector instructions, and so which to take.
//!
//! The figures were fitted to timings once. The choice itself rests on shapes and counts alone.

use std::ops::AddAssign;

use super::kernels::{Panels, Quantised};
use crate::Table;
use crate::simd::{IntegerKernel, lane_count};
use crate::tuning::{Route, Tuning};

/// Tables up to this many bytes are read from the cache.
const CACHED_BYTES: f64 = 4e6;
/// A copy of the rows in integers may take this much, or half of what the table does.
const SPARE_BYTES: usize = 16 << 20;
/// The share of rows that the eight-bit screen is expected to leave open.
const DOUBTFUL: f64 = 0.25;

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
    /// The bytes that a copy of the rows may spend on each value.
    room: usize,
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
            pair: kernel.map_or(f64::INFINITY, |kernel| kernel.format().pair_cost),
            room: (table.value_bytes() / 2)
                .max(SPARE_BYTES / (table.rows() * table.columns()).max(1)),
        }
    }

    /// The number of passes over which the cost of quantising a row is spread: all of them if the
    /// quantised rows may be kept, and otherwise one.
    pub fn sharing(&self, route: Route, passes: usize) -> usize {
        let bytes = if route == Route::ShortLanes { 2 } else { 1 };
        if bytes <= self.room { passes } else { 1 }
    }

    /// Scoring a row against so many centres.
    pub fn scoring(&self, route: Route, centres: f64) -> f64 {
        centres / self.lanes
            * match route {
                Route::RowLanes => 1.15 * self.columns + 5.0,
                Route::ShortLanes => (self.columns / 2.0).ceil() * self.pair + 4.5,
                Route::Tiled => self.columns + 5.0,
                Route::Screened => (self.columns / 4.0).ceil() * self.dot + 9.0,
            }
    }

    /// Reading a row, readying it for the route, and recording its label.
    pub fn handling(&self, route: Route) -> f64 {
        match route {
            Route::RowLanes => self.fetch + 0.6 * self.columns + 20.0,
            Route::ShortLanes => 2.0 * self.byte * self.columns + 8.0,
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

    /// The cheapest of the routes, for rows that will be searched so many times.
    pub fn cheapest(&self, routes: &[Route], clusters: usize, passes: usize) -> Route {
        let padded = clusters.next_multiple_of(Panels::width_for(clusters)) as f64;
        let quantising = self.staging() + 24.0 * self.columns / self.lanes + 120.0;
        let cost = |&route: &Route| {
            let passes = self.sharing(route, passes);
            self.handling(route)
                + match route {
                    Route::RowLanes => self.scoring(route, clusters.next_multiple_of(4) as f64),
                    Route::ShortLanes => {
                        let (clusters, staging) =
                            (clusters.next_multiple_of(4) as f64, self.handling(Route::RowLanes));
                        let again = staging + self.scoring(Route::RowLanes, clusters);
                        self.scoring(route, clusters)
                            + 0.2 * DOUBTFUL * again
                            + staging / passes as f64
                    }
                    Route::Tiled => self.scoring(route, padded),
                    Route::Screened => {
                        let settling = DOUBTFUL * (self.staging() + 2.5 * self.single());
                        self.scoring(route, padded) + settling + quantising / passes as f64
                    }
                }
        };
        routes.iter().copied().min_by(|a, b| cost(a).total_cmp(&cost(b))).unwrap_or(Route::Tiled)
    }
}

/// Counted work, in the units of the [`CostModel`].
#[derive(Clone, Copy, Default)]
pub struct Work {
    /// Rows that were searched, and pairs of a row and a centre that were scored.
    pub rows: f64,
    pub pairs: f64,
    /// What a route in integers cost, and what float32 would have.
    pub screened: f64,
    pub plain: f64,
}

impl Work {
    /// The route for the next step: float32, once a step in integers has cost more than it would.
    pub fn next_route(&self, route: Route) -> Route {
        if self.screened > self.plain { route.in_float32() } else { route }
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.rows += other.rows;
        self.pairs += other.pairs;
        self.screened += other.screened;
        self.plain += other.plain;
    }
}
