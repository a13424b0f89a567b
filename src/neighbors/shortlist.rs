//! One row's candidates, kept until their rounding can no longer change who is nearest.

use std::cmp::Ordering;

use super::graph::Output;
use super::measure::{Metric, Rescore};
use super::ties::TieOrder;
use crate::data::{score_of, sort_key};

/// Scores that rounding could change by more than this share are worked out again.
const ACCURACY: f32 = 1e-3;

/// How far the scores that are pushed may be from the exact ones.
#[derive(Default, Clone, Copy)]
pub struct Errors {
    pub relative: f32,
    pub absolute: f32,
    /// These are typical errors, not proven bounds.
    pub estimated: bool,
}

#[derive(Default, Clone)]
pub struct Shortlist {
    /// A score's bits above a row number, so that integer order is by score, then by row.
    keys: Vec<u64>,
    /// No row with a greater score can be among the nearest.
    pub limit: f32,
    /// Nor can one whose exact score gives it a greater [`standing`].
    bar: u64,
    ties: TieOrder,
    count: usize,
    errors: Errors,
}

/// A key whose integer order is by score, then by the order among ties.
#[inline(always)]
fn standing(key: u64, ties: TieOrder) -> u64 {
    key >> 32 << 32 | u64::from(ties.place(key as u32))
}

impl Shortlist {
    /// Starts a search for `count` rows whose scores have the given errors.
    pub fn reset(&mut self, count: usize, errors: Errors, ties: TieOrder) {
        self.keys.clear();
        (self.bar, self.ties) = (u64::MAX, ties);
        (self.limit, self.count, self.errors) = (f32::MAX, count, errors);
    }

    #[inline(always)]
    pub fn push(&mut self, score: f32, row: u32) {
        // Once the list is full of exact copies, a row can enter only by the order among ties.
        // Checking that first saves rescoring.
        if self.bar >> 32 != 0 || self.ties.place(row) < self.bar as u32 {
            self.keys.push(sort_key(score, row));
        }
    }

    /// As [`push`](Self::push), for a score that rescoring would not change.
    #[inline(always)]
    pub fn push_exact(&mut self, score: f32, row: u32) {
        if standing(sort_key(score, row), self.ties) < self.bar {
            self.keys.push(sort_key(score, row));
        }
    }

    /// Whether any of these rows could get in with an exact score of `least` or more.
    #[inline(always)]
    pub fn may_take(&self, least: f32, rows: &[u32]) -> bool {
        match (sort_key(least, 0) >> 32).cmp(&(self.bar >> 32)) {
            Ordering::Equal => {
                rows.iter().fold(false, |any, &row| any | (self.ties.place(row) < self.bar as u32))
            }
            order => order == Ordering::Less,
        }
    }

    /// Drops the rows that cannot be among the nearest, if there are enough to be worth it.
    pub fn prune(&mut self, rescore: impl Rescore) {
        let crowd = self.count + self.count / 2 + 8;
        if self.keys.len() > crowd {
            self.trim();
            if self.keys.len() > crowd {
                self.resolve(rescore);
            }
        }
    }

    /// The score of the last neighbour so far: an upper bound, unless the scores are estimates.
    pub fn last_score(&mut self) -> f32 {
        self.trim();
        if self.errors.estimated && self.errors.absolute.is_finite() {
            score_of(self.keys[self.count - 1])
        } else {
            self.limit
        }
    }

    fn trim(&mut self) {
        let (_, &mut last, beyond) = self.keys.select_nth_unstable(self.count - 1);
        let Errors { relative, absolute, .. } = self.errors;
        self.limit = self.limit.min(score_of(last) * (1.0 + 3.0 * relative) + 3.0 * absolute);
        let mut kept = 0;
        for position in 0..beyond.len() {
            beyond[kept] = beyond[position];
            kept += usize::from(score_of(beyond[position]) <= self.limit);
        }
        self.keys.truncate(self.count + kept);
    }

    fn resolve(&mut self, rescore: impl Rescore) {
        let rows: Vec<u32> = self.keys.iter().map(|&key| key as u32).collect();
        rescore(&rows, &mut |position, exact| {
            self.keys[position] = sort_key((exact as f32).min(f32::MAX), rows[position])
        });
        let (last, ties) = (self.count - 1, self.ties);
        self.keys.select_nth_unstable_by_key(last, |&key| standing(key, ties));
        self.bar = standing(self.keys[last], ties);
        self.keys.truncate(self.count);
    }

    pub fn finish(&mut self, rescore: impl Rescore, metric: Metric, output: &mut Output) {
        self.trim();
        if self.keys.len() > self.count
            || self.errors.estimated
            || self.keys.iter().any(|&key| self.errors.absolute > ACCURACY * score_of(key))
        {
            self.resolve(rescore);
        }
        self.write(metric, output);
    }

    /// Writes the rows whose scores are least, as they stand.
    pub fn write(&mut self, metric: Metric, output: &mut Output) {
        self.keys.sort_unstable();
        output.write(self.keys.iter().map(|&key| (key as u32, metric.distance(score_of(key)))));
    }
}
