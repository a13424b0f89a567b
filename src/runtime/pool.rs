//! Private thread pools. A call borrows a whole pool, so that it never waits behind another call.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

const MOST_IDLE_POOLS: usize = 6;
/// How long a thread without work stays awake, and how long it then naps between looks.
const PATIENCE: Duration = Duration::from_millis(1);
const NAP: Duration = Duration::from_micros(250);

static LIMIT: AtomicUsize = AtomicUsize::new(0);
static IDLE: Mutex<Idle> = Mutex::new(Idle { process: 0, pools: Vec::new() });

thread_local! {
    /// Whether this thread is in the middle of a task that another may be waiting for.
    static IN_TASK: Cell<bool> = const { Cell::new(false) };
}

struct Idle {
    process: u32,
    pools: Vec<ThreadPool>,
}

/// Sets the thread count of calls that name none; zero hands the choice back to the environment.
pub fn set_thread_limit(threads: usize) {
    LIMIT.store(threads, Ordering::Relaxed);
}

/// The limit if one is set, else `RAYON_NUM_THREADS`, else `OMP_NUM_THREADS`, else all cores.
pub fn default_threads() -> usize {
    // OpenMP allows a list, with one count for each level of nesting.
    let variable = |name| std::env::var(name).ok()?.split(',').next()?.trim().parse().ok();
    let limit = Some(LIMIT.load(Ordering::Relaxed));
    let choices = [limit, variable("RAYON_NUM_THREADS"), variable("OMP_NUM_THREADS")];
    let chosen = choices.into_iter().flatten().find(|&threads| threads > 0);
    chosen.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn idle() -> MutexGuard<'static, Idle> {
    let mut idle = lock(&IDLE);
    if idle.process != std::process::id() {
        // A forked child has the pools but not their threads: dropping one could block for ever.
        std::mem::forget(std::mem::take(&mut idle.pools));
        idle.process = std::process::id();
    }
    idle
}

pub(super) fn borrow(threads: usize) -> Result<ThreadPool> {
    let mut idle = idle();
    match idle.pools.iter().rposition(|pool| pool.current_num_threads() == threads) {
        Some(position) => Ok(idle.pools.remove(position)),
        None => ThreadPoolBuilder::new()
            .num_threads(threads)
            .thread_name(|index| format!("nube-{index}"))
            .build()
            .map_err(|cause| Error::OutOfMemory(format!("{threads} threads: {cause}"))),
    }
}

pub(super) fn give_back(pool: ThreadPool) {
    let mut idle = idle();
    if idle.pools.len() == MOST_IDLE_POOLS {
        idle.pools.remove(0);
    }
    idle.pools.push(pool);
}

/// Runs part of a job that some thread waits for.
pub(super) fn as_task<O>(task: impl FnOnce() -> O) -> O {
    struct Restore(bool);

    impl Drop for Restore {
        fn drop(&mut self) {
            IN_TASK.set(self.0);
        }
    }

    let _also_on_a_panic = Restore(IN_TASK.replace(true));
    task()
}

/// Runs the pool's jobs for as long as the flag is up. Rayon alone would fall asleep in the short
/// serial stretches between parallel ones, and waking can take longer than the work.
///
/// A thread that waits inside a task runs whatever is queued for it, this included. It must then
/// return at once: the flag stays up until that very task has ended.
pub(super) fn help_while(busy: &AtomicBool) {
    let mut last_job = Instant::now();
    while !IN_TASK.get() && busy.load(Ordering::Relaxed) {
        match rayon::yield_now() {
            Some(rayon::Yield::Executed) => last_job = Instant::now(),
            _ if last_job.elapsed() < PATIENCE => std::thread::yield_now(),
            _ => std::thread::sleep(NAP),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_inside_a_task_does_not_stay_to_help() {
        let (pool, busy) = (borrow(1).unwrap(), AtomicBool::new(true));
        pool.in_place_scope(|scope| {
            scope.spawn(|scope| {
                scope.spawn_broadcast(|_, _| help_while(&busy));
                assert_eq!(as_task(rayon::yield_now), Some(rayon::Yield::Executed));
                busy.store(false, Ordering::Relaxed);
            });
        });
    }
}
