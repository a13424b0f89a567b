//! Times every piece of every parallel stretch, for the model of many cores in `benches/scaling`.
//!
//! It is compiled only with the `scaling` feature, and makes sense only on one thread.

use std::panic::Location;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use super::pool::lock;

/// What has just ended.
#[derive(Debug, Clone, Copy)]
pub enum Mark {
    /// Serial work, before the stretch that starts at this place in the code.
    Open(&'static Location<'static>),
    /// Making scratch space, which each thread of a stretch does once.
    Scratch,
    Piece,
    /// The stretch.
    Close,
}

/// A mark, and the seconds since the one before.
pub type Event = (Mark, f64);

static TRACE: Mutex<Option<(Vec<Event>, Instant)>> = Mutex::new(None);
static CORES: AtomicUsize = AtomicUsize::new(0);

/// The imaginary cores that work is being cut for.
pub fn cores() -> Option<usize> {
    Some(CORES.load(Ordering::Relaxed)).filter(|&cores| cores > 0)
}

pub fn start(cores: usize) {
    CORES.store(cores, Ordering::Relaxed);
    *lock(&TRACE) = Some((Vec::new(), Instant::now()));
}

pub fn mark(mark: Mark) {
    if let Some((events, last)) = &mut *lock(&TRACE) {
        events.push((mark, last.elapsed().as_secs_f64()));
        *last = Instant::now();
    }
}

/// The events since [`start`]. The last one closes the whole.
pub fn stop() -> Vec<Event> {
    mark(Mark::Close);
    CORES.store(0, Ordering::Relaxed);
    lock(&TRACE).take().map(|trace| trace.0).unwrap_or_default()
}
