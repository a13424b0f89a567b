//! Threads, cancellation, progress, seeded randomness and fallible buffers.

mod aligned;
#[allow(unsafe_code)]
pub mod buffer;
#[allow(unsafe_code)]
mod cleared;
mod context;
mod pool;
mod queue;
mod random;
#[cfg(feature = "scaling")]
pub mod trace;

pub use aligned::Aligned;
pub use cleared::{concat_on, copy_on, matrix_on};
pub use context::{Context, Progress, spans};
pub use pool::{default_threads, set_thread_limit};
pub use random::{Random, mix};
