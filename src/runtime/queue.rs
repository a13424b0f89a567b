//! Hands out the numbers of a parallel stretch's pieces.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::Scope;

use super::pool::{self, lock};
use crate::{Error, Result};

/// How many more threads each thread wakes. Two rounds reach 64, and none spends long on waking.
const RECRUITS: usize = 8;

pub(super) struct Queue {
    count: usize,
    next: AtomicUsize,
    /// The first piece that failed, and its error.
    failure: Mutex<Option<(usize, Error)>>,
}

impl Queue {
    pub fn new(count: usize) -> Self {
        Self { count, next: AtomicUsize::new(0), failure: Mutex::new(None) }
    }

    pub fn left(&self) -> usize {
        self.count.saturating_sub(self.next.load(Ordering::Relaxed))
    }

    pub fn draw(&self) -> Option<usize> {
        Some(self.next.fetch_add(1, Ordering::Relaxed)).filter(|&number| number < self.count)
    }

    /// Runs `worker` here and on up to `others` more threads, for as long as there are pieces.
    pub fn recruit<'a>(&'a self, scope: &Scope<'a>, others: usize, worker: &'a (dyn Fn() + Sync)) {
        let others = others.min(self.left().saturating_sub(1));
        for recruit in 0..others.min(RECRUITS) {
            let further = (others - 1 - recruit) / RECRUITS;
            scope.spawn(move |scope| pool::as_task(|| self.recruit(scope, further, worker)));
        }
        worker();
    }

    /// Hands out no more. All earlier pieces have been drawn, so the first to fail will be known.
    #[cold]
    pub fn fail(&self, number: usize, error: Error) {
        self.next.fetch_max(self.count, Ordering::Relaxed);
        let mut first = lock(&self.failure);
        if first.as_ref().is_none_or(|(earlier, _)| number < *earlier) {
            *first = Some((number, error));
        }
    }

    pub fn into_result(self) -> Result<()> {
        lock(&self.failure).take().map_or(Ok(()), |(_, error)| Err(error))
    }
}
