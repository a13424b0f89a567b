//! What every kernel is handed: where to run, whether to stop, and where to report.

use std::ops::{Range, RangeInclusive};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

use rayon::ThreadPool;

use super::pool::lock;
use super::queue::Queue;
use super::{buffer, pool};
use crate::tuning::Tuning;
use crate::{Error, Result};

const POLL: Duration = Duration::from_millis(50);
/// A job of fewer multiply-adds than this is over before another thread could wake.
const THREAD_WORK: f64 = 3e5;

/// Notes a point in the trace. Without the feature, it is nothing.
macro_rules! mark {
    ($($mark:tt)+) => {
        #[cfg(feature = "scaling")]
        super::trace::mark(super::trace::Mark::$($mark)+)
    };
}

/// How far the current stage of a call has come.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Progress {
    pub stage: &'static str,
    pub done: usize,
    pub total: usize,
}

/// The threads, cancellation flag and progress of one call.
///
/// Wherever a cut could change the rounding, it follows the work's shape alone, and results come
/// back in the pieces' order. So the number of threads never changes a bit of the answer.
#[derive(Default)]
pub struct Context {
    pub tuning: Tuning,
    pool: Option<ThreadPool>,
    cancelled: AtomicBool,
    progress: Mutex<Option<Progress>>,
}

/// Cuts `0..count` into consecutive ranges of at most `size`.
pub fn spans(count: usize, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    split(0..count, size)
}

/// Cuts a range into consecutive ones of at most `size`.
pub fn split(all: Range<usize>, size: usize) -> impl ExactSizeIterator<Item = Range<usize>> + Send {
    let (end, size) = (all.end, size.max(1));
    all.step_by(size).map(move |start| start..end.min(start + size))
}

/// Lowers a flag when it is dropped.
struct Clears<'a>(&'a AtomicBool);

impl Drop for Clears<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Relaxed);
    }
}

impl Context {
    /// Runs everything on the calling thread.
    pub fn serial() -> Self {
        Self::default()
    }

    /// Runs on `threads` threads, or on [`default_threads`](super::default_threads).
    pub fn new(threads: Option<usize>) -> Result<Self> {
        let mut context = Self::serial();
        context.pool = Some(pool::borrow(threads.unwrap_or_else(pool::default_threads).max(1))?);
        Ok(context)
    }

    /// As [`new`](Self::new), with no more threads than about `work` multiply-adds can keep busy.
    pub fn for_work(threads: Option<usize>, work: f64) -> Result<Self> {
        let shares = (work / THREAD_WORK) as usize;
        if shares == 0 {
            return Ok(Self::serial());
        }
        let most = threads.unwrap_or_else(pool::default_threads);
        // Few sizes, so that the pools that are kept between calls serve again.
        let fewer = (1 << (shares.ilog2() & !1)).max(2);
        Self::new(Some(if shares >= most { most } else { fewer }))
    }

    pub fn threads(&self) -> usize {
        self.pool.as_ref().map_or(1, ThreadPool::current_num_threads)
    }

    /// The number of threads to divide work among, where the division cannot change the result.
    pub fn width(&self) -> usize {
        #[cfg(feature = "scaling")]
        if let Some(cores) = self.pool.as_ref().and(super::trace::cores()) {
            return cores;
        }
        self.threads()
    }

    /// A piece size, within `sizes`, that gives each thread a few pieces of `count` items. It
    /// depends on the number of threads, so use it only where the division cannot change the
    /// result.
    pub fn share(&self, count: usize, sizes: RangeInclusive<usize>) -> usize {
        count.div_ceil((4 * (self.width() - 1)).max(1)).max(*sizes.start()).min(*sizes.end())
    }

    /// Makes the running call return [`Error::Interrupted`] soon.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }

    pub fn report(&self, stage: &'static str, done: usize, total: usize) {
        *lock(&self.progress) = Some(Progress { stage, done, total });
    }

    pub fn progress(&self) -> Option<Progress> {
        *lock(&self.progress)
    }

    /// Runs `job` on the pool while the calling thread calls `watch` twenty times a second.
    pub fn supervise<O: Send>(&self, job: impl FnOnce() -> O + Send, mut watch: impl FnMut()) -> O {
        let (mut job, mut output) = (Some(job), None);
        self.watch_over(&mut || output = job.take().map(|job| job()), &mut watch);
        output.expect("the scope passes on the job's panic")
    }

    /// Thread 0 runs the job and the others stay awake to help it.
    ///
    /// The job waits only for its own tasks. A task that no thread has begun is run by whoever
    /// waits for it, and one that has begun is never buried under a helper's loop (see
    /// [`pool::help_while`]). So the job ends, and with it the helpers and the watch.
    fn watch_over(&self, job: &mut (dyn FnMut() + Send), watch: &mut dyn FnMut()) {
        // A nested call must not wait for the thread that it is on. The outer one is watching.
        let Some(pool) = self.pool.as_ref().filter(|pool| pool.current_thread_index().is_none())
        else {
            return job();
        };
        let (running, finished) = channel::<()>();
        let (job, busy) = (Mutex::new(Some((job, running))), AtomicBool::new(true));
        pool.in_place_scope(|scope| {
            scope.spawn_broadcast(|_, thread| {
                if thread.index() > 0 {
                    pool::help_while(&busy);
                } else if let Some((job, _dropped_on_exit)) = lock(&job).take() {
                    let _also_on_a_panic = Clears(&busy);
                    job();
                }
            });
            while finished.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                watch();
            }
        });
    }

    /// Runs a job that cannot poll for cancellation on a thread that is left behind on an
    /// interrupt.
    pub fn abandonable<O: Send + 'static>(
        &self,
        job: impl FnOnce() -> Result<O> + Send + 'static,
    ) -> Result<O> {
        let (sender, receiver) = channel();
        let thread = std::thread::Builder::new()
            .spawn(move || sender.send(job()).is_ok())
            .map_err(|cause| Error::OutOfMemory(format!("a thread: {cause}")))?;
        loop {
            match receiver.recv_timeout(POLL) {
                Ok(output) => return output,
                Err(RecvTimeoutError::Timeout) => self.check()?,
                Err(RecvTimeoutError::Disconnected) => {
                    std::panic::resume_unwind(thread.join().expect_err("it sent nothing"))
                }
            }
        }
    }

    #[cfg_attr(feature = "scaling", track_caller)]
    pub fn join<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> Result<A> + Send,
        second: impl FnOnce() -> Result<B> + Send,
    ) -> Result<(A, B)> {
        mark!(Open(std::panic::Location::caller()));
        let (first, second) = match self.pool.as_ref().filter(|_| self.threads() > 1) {
            Some(pool) => pool.join(|| pool::as_task(first), || pool::as_task(second)),
            None => {
                let first = first();
                mark!(Piece);
                let second = second();
                mark!(Piece);
                (first, second)
            }
        };
        mark!(Close);
        Ok((first?, second?))
    }

    /// Calls `work` on every piece, in parallel, and returns the outputs in order.
    #[cfg_attr(feature = "scaling", track_caller)]
    pub fn map<I: Send, O: Send>(
        &self,
        pieces: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        self.map_with(pieces, || Ok(()), |(), piece| work(piece))
    }

    #[cfg_attr(feature = "scaling", track_caller)]
    pub fn for_each<I: Send>(
        &self,
        pieces: impl IntoIterator<Item = I>,
        work: impl Fn(I) -> Result<()> + Sync,
    ) -> Result<()> {
        self.map(pieces, work).map(drop)
    }

    /// As [`map`](Self::map), with scratch space that each thread makes once.
    #[cfg_attr(feature = "scaling", track_caller)]
    pub fn map_with<I: Send, S, O: Send>(
        &self,
        pieces: impl IntoIterator<Item = I>,
        new_scratch: impl Fn() -> Result<S> + Sync,
        work: impl Fn(&mut S, I) -> Result<O> + Sync,
    ) -> Result<Vec<O>> {
        // Each piece has a lock of its own, which only the thread that draws its number takes.
        let slots = pieces.into_iter().map(|piece| Mutex::new((Some(piece), None)));
        let slots = buffer::collect(slots)?;
        mark!(Open(std::panic::Location::caller()));
        let queue = Queue::new(slots.len());
        self.on_threads(&queue, &|| {
            let mut scratch = None;
            while let Some(position) = queue.draw() {
                let (piece, output) = &mut *lock(&slots[position]);
                let outcome = self.check().and_then(|()| {
                    if scratch.is_none() {
                        scratch = Some(new_scratch()?);
                        mark!(Scratch);
                    }
                    let scratch = scratch.as_mut().expect("made above");
                    work(scratch, piece.take().expect("a number is drawn once"))
                });
                match outcome {
                    Ok(done) => *output = Some(done),
                    Err(error) => queue.fail(position, error),
                }
                mark!(Piece);
            }
        });
        mark!(Close);
        queue.into_result()?;
        let output = |slot: Mutex<(_, Option<O>)>| slot.into_inner().ok()?.1;
        buffer::collect(slots.into_iter().filter_map(output))
    }

    #[inline(never)]
    fn on_threads(&self, queue: &Queue, worker: &(dyn Fn() + Sync)) {
        match (&self.pool, self.threads().min(queue.left())) {
            (Some(pool), count @ 2..) => {
                pool.in_place_scope(|scope| queue.recruit(scope, count - 1, worker));
            }
            _ => worker(),
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        if let Some(pool) = self.pool.take() {
            pool::give_back(pool);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outputs_keep_the_order_of_the_pieces() {
        let squares = Context::new(Some(5)).unwrap().map(0..1000, |i| Ok(i * i)).unwrap();
        assert_eq!(squares, (0..1000).map(|i| i * i).collect::<Vec<_>>());
    }

    #[test]
    fn every_thread_of_a_large_pool_takes_part() {
        for threads in [2, 9, 10, 64] {
            let all_here = std::sync::Barrier::new(threads);
            let wait = |_| Ok(all_here.wait().is_leader());
            let leaders = Context::new(Some(threads)).unwrap().map(0..threads, wait).unwrap();
            assert_eq!(leaders.iter().filter(|&&leads| leads).count(), 1);
        }
    }

    #[test]
    fn a_small_job_gets_a_small_pool() {
        let threads = |most, work| Context::for_work(Some(most), work).unwrap().threads();
        assert_eq!([1e3, 5e5, 2e6, 1e7, 1e8].map(|work| threads(40, work)), [1, 2, 4, 16, 40]);
        assert_eq!([threads(1, 1e9), threads(3, 2e6)], [1, 3]);
    }

    #[test]
    fn the_first_failing_piece_gives_the_error() {
        let fail_late = |i| if i < 40 { Ok(()) } else { Err(Error::Invalid(format!("{i}"))) };
        let outcome = Context::new(Some(4)).unwrap().for_each(0..100, fail_late);
        assert_eq!(outcome, Err(Error::Invalid("40".into())));
    }

    #[test]
    fn supervised_calls_may_nest_and_share_a_busy_pool() {
        let context = Context::new(Some(4)).unwrap();
        let sum = |count| Ok(context.map(0..count, Ok)?.iter().sum::<usize>());
        let nested = || context.join(|| context.supervise(|| sum(10), || ()), || sum(20));
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| {
                    for _ in 0..100 {
                        assert_eq!(context.supervise(nested, || ()), Ok((45, 190)));
                    }
                });
            }
        });
    }

    #[test]
    fn a_watcher_can_cancel_endless_work() {
        let context = Context::new(Some(2)).unwrap();
        let endless = || {
            context.abandonable(|| -> Result<()> {
                loop {
                    std::thread::park();
                }
            })
        };
        assert_eq!(context.supervise(endless, || context.cancel()), Err(Error::Interrupted));
    }
}
