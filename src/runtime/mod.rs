//! Threads, cancellation, progress and seeded randomness.

mod context;
mod pool;
mod random;

pub use context::{Context, Progress, spans};
pub use pool::{default_threads, set_thread_limit};
pub use random::Random;
