//! Better neighbours from neighbours' neighbours, as in NN-descent (Dong, Moses and Li 2011).
//!
//! Each row follows the [`Links`] from its rough neighbours, nearest first, through every row that
//! is within some *slack* of its last neighbour so far. A row outside the clusters has many rows
//! within the slack, and so looks further. The links never change, so no row affects another.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::Output;
use super::links::{Links, WIDTH};
use super::queries::Request;
use super::shortlist::{Errors, Shortlist};
use crate::Result;
use crate::data::{score_of, sort_key};
use crate::runtime::buffer;
use crate::search::{Probe, Rounding};

/// The places whose links are followed at once, so that their rows can be fetched ahead.
const STRIDE: usize = 4;

/// How far a row goes.
#[derive(Clone, Copy)]
pub struct Effort {
    /// A share of the squared distance to the last neighbour.
    pub slack: f32,
    /// It gives up after this many estimates.
    pub most: usize,
}

/// One thread's buffers.
pub struct Descent<'a> {
    request: Request<'a>,
    links: &'a Links<'a>,
    probe: Probe,
    /// A place has been seen by the row at hand if it bears the current stamp.
    stamps: Vec<u8>,
    stamp: u8,
    fresh: Vec<u32>,
    scores: Vec<f32>,
    /// The least scores so far, one for each neighbour wanted.
    least: BinaryHeap<u32>,
    /// Keys of the places whose links are still to follow, and of those that have been followed.
    open: BinaryHeap<Reverse<u64>>,
    closed: Vec<u64>,
    list: Shortlist,
    point: Vec<f64>,
}

impl<'a> Descent<'a> {
    pub fn new(request: Request<'a>, links: &'a Links) -> Result<Self> {
        let columns = request.measure.table.columns();
        let room = (STRIDE * WIDTH).max(links.rough_count) + 1;
        Ok(Self {
            request,
            links,
            probe: Probe::new(columns, links.kernel)?,
            stamps: buffer::zeros(links.order.len())?,
            stamp: 0,
            fresh: buffer::zeros(room)?,
            scores: buffer::zeros(room)?,
            least: BinaryHeap::new(),
            open: BinaryHeap::new(),
            closed: Vec::new(),
            list: Shortlist::default(),
            point: buffer::zeros(columns)?,
        })
    }

    /// Searches from the row's `rough` neighbours, which must be at least as many as are wanted.
    /// Returns the number of estimates, or `None` if the row gave up.
    pub fn search(&mut self, row: u32, rough: &[u32], effort: Effort) -> Option<usize> {
        let (Request { measure, queries, .. }, links) = (self.request, self.links);
        let (norm, deviation) = self.probe.load(&measure.table, row, &measure.frame);
        let rounding = Rounding::of(self.point.len());
        let absolute = rounding.absolute(norm) + deviation * norm;
        let errors =
            Errors { relative: rounding.relative() + 0.5 * deviation, absolute, estimated: true };
        self.list.reset(queries.count, errors, queries.tie_order(row as usize));
        self.begin();
        self.see(0, [links.places[row as usize]]);
        let mut count = self.see(0, rough.iter().map(|&row| links.places[row as usize]));
        // The rough search has already seen the rest of the cells that it visited.
        for &cell in links.visits[links.places[row as usize] as usize].cells() {
            let ends = &links.starts[cell as usize..];
            self.stamps[ends[0] as usize..ends[1] as usize].fill(self.stamp);
        }
        let (mut bound, mut estimates) = (f32::INFINITY, 0);
        loop {
            estimates += count;
            if estimates > effort.most || !(norm < Rounding::LARGEST_NORM) {
                return None;
            }
            self.probe.estimate(&links.rows, &self.fresh[..count], &mut self.scores);
            for (&place, &score) in self.fresh[..count].iter().zip(&self.scores) {
                if score <= bound {
                    let key = sort_key(score, place);
                    self.open.push(Reverse(key));
                    buffer::prefetch(buffer::row(&links.ends, place as usize));
                    if self.least.len() < queries.count {
                        self.least.push((key >> 32) as u32);
                    } else if let Some(mut last) = self.least.peek_mut() {
                        *last = (*last).min((key >> 32) as u32);
                    }
                    if self.least.len() == queries.count {
                        let last = self.least.peek().map_or(0.0, |&bits| f32::from_bits(bits));
                        bound = last * (1.0 + effort.slack) + 3.0 * absolute;
                    }
                }
            }
            let before = self.closed.len();
            count = 0;
            while self.closed.len() < before + STRIDE
                && let Some(Reverse(key)) = self.open.pop().filter(|key| score_of(key.0) <= bound)
            {
                self.closed.push(key);
                count =
                    self.see(count, buffer::row(&links.ends, key as u32 as usize).iter().copied());
            }
            if self.closed.len() == before {
                return (self.least.len() == queries.count).then_some(estimates);
            }
        }
    }

    /// Measures the best rows of the last search exactly, and writes the nearest.
    pub fn finish(&mut self, row: u32, output: &mut Output) {
        let Request { measure, queries, .. } = self.request;
        for &key in &self.closed {
            self.list.push(score_of(key), self.links.order[key as u32 as usize]);
        }
        self.list.finish(
            measure.rescore(queries.table, row, &mut self.point),
            measure.metric,
            output,
        );
    }

    fn begin(&mut self) {
        if self.stamp == u8::MAX {
            self.stamps.fill(0);
            self.stamp = 0;
        }
        self.stamp += 1;
        self.least.clear();
        self.open.clear();
        self.closed.clear();
    }

    /// Lists the places that are new, after the first `count`. Returns how many are then listed.
    #[inline(always)]
    fn see(&mut self, mut count: usize, places: impl IntoIterator<Item = u32>) -> usize {
        let (stamps, fresh, stamp) = (&mut self.stamps[..], &mut self.fresh[..], self.stamp);
        for place in places {
            fresh[count] = place;
            count += usize::from(std::mem::replace(&mut stamps[place as usize], stamp) != stamp);
        }
        count
    }
}
