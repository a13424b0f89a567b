//! Threads, cancellation, progress, seeded randomness and fallible buffers.

#[allow(unsafe_code)]
pub mod buffer;
mod context;
mod pool;
mod queue;
mod random;
#[cfg(feature = "scaling")]
pub mod trace;

pub use buffer::Aligned;
pub use context::{Context, Progress, spans, split};
pub use pool::{default_threads, set_thread_limit};
pub use random::{Random, mix};
