//! The trace that `benches/scaling` reads.

use pyo3::prelude::*;

use crate::runtime::trace::{self, Mark};

#[pyfunction]
pub fn start_trace(cores: usize) {
    trace::start(cores);
}

/// Each event's mark, which for an opening is the place in the code, and its seconds.
#[pyfunction]
pub fn stop_trace() -> Vec<(String, f64)> {
    let name = |mark| match mark {
        Mark::Open(place) => format!("{}:{}", place.file(), place.line()),
        other => format!("{other:?}"),
    };
    trace::stop().into_iter().map(|(mark, seconds)| (name(mark), seconds)).collect()
}
