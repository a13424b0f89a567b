//! Batches of rows against packed rows, on the distance tiles.

use super::graph::Output;
use super::measure::{Measure, Metric};
use super::pack::{Pack, Points};
use super::queries::Queries;
use super::shortlist::{Errors, Shortlist};
use crate::Result;
use crate::search::{
    Block, Estimator, Form, Manhattan, Packed, Panels, Rounding, SquaredByProduct, fill, sweep,
};
use crate::simd::{IntegerKernel, Isa, Lanes, set_bits, with_simd};

/// Some queries and their shortlists.
pub struct Batch<'a> {
    measure: &'a Measure<'a>,
    queries: &'a Queries<'a>,
    rows: Vec<u32>,
    pub staged: Block<f32>,
    chosen: Block<f32>,
    pub estimator: Option<Estimator>,
    /// The safety factor on the typical error of an eight-bit estimate.
    pub caution: f32,
    lists: Vec<Shortlist>,
    /// The limit of each query that is being scanned, and NaN for one beyond float32.
    limits: Vec<f32>,
}

impl<'a> Batch<'a> {
    /// With a kernel, the batch is for packs in its eight bits.
    pub fn new(
        measure: &'a Measure<'a>,
        queries: &'a Queries<'a>,
        capacity: usize,
        kernel: Option<IntegerKernel>,
    ) -> Result<Self> {
        let columns = measure.table.columns();
        Ok(Self {
            measure,
            queries,
            rows: Vec::new(),
            staged: Block::new(capacity, columns)?,
            chosen: Block::new(Block::<f32>::cached_rows(columns).min(capacity), columns)?,
            estimator: kernel
                .map(|kernel| Estimator::new(capacity, columns, kernel))
                .transpose()?,
            caution: 1.0,
            lists: vec![Shortlist::default(); capacity],
            limits: Vec::new(),
        })
    }

    pub fn begin(&mut self, rows: &[u32]) {
        self.rows = rows.to_vec();
        self.staged.stage(self.queries.table, rows, &self.measure.frame);
        if let Some(estimator) = &mut self.estimator {
            estimator.load(&self.staged);
        }
        for (position, &row) in rows.iter().enumerate() {
            let (errors, ties) = (self.errors(position), self.queries.tie_order(row as usize));
            self.lists[position].reset(self.queries.count, errors, ties);
        }
    }

    fn errors(&self, position: usize) -> Errors {
        let (columns, norm) = (self.measure.table.columns(), self.staged.norms[position]);
        let rounding = Rounding::of(columns);
        let lost = self
            .estimator
            .as_ref()
            .map_or(0.0, |estimator| self.caution * estimator.deviation(position));
        let absolute = match self.measure.metric {
            _ if !(norm < Rounding::LARGEST_NORM) => f32::INFINITY,
            Metric::Manhattan => {
                2.0 * f32::EPSILON * (columns as f32).sqrt() * norm.sqrt() + Rounding::FLOOR
            }
            _ => rounding.absolute(norm) + lost * norm,
        };
        let estimated = self.estimator.is_some();
        Errors { relative: rounding.relative() + 0.5 * lost, absolute, estimated }
    }

    /// The most positions that [`distances`](Self::distances) takes at once.
    pub fn block_rows(&self) -> usize {
        Block::<f32>::cached_rows(self.measure.table.columns())
    }

    /// Writes the rough squared distances from some queries to all the points, padding included.
    pub fn distances(&mut self, positions: &[u16], points: &Points, out: &mut [f32]) {
        match points {
            Points::Floats(packed) => {
                self.choose(positions);
                if self.measure.metric == Metric::Manhattan {
                    fill(Manhattan, &self.chosen, packed, out);
                    out[..positions.len() * packed.padded()].iter_mut().for_each(|x| *x *= *x);
                } else {
                    fill(SquaredByProduct, &self.chosen, packed, out);
                }
            }
            Points::Bytes(panels) => {
                let estimator = self.estimator.as_mut().expect("the batch is for eight bits");
                let (width, stride) = (panels.width(), points.padded());
                for panel in 0..panels.count() {
                    let scores = estimator.scores(panels, panel, positions).0.chunks_exact(width);
                    with_simd!(|simd| for (at, (&position, scores)) in
                        positions.iter().zip(scores).enumerate()
                    {
                        let norm = Lanes::splat(simd, self.staged.norms[usize::from(position)]);
                        for first in (0..width).step_by(norm.values().len()) {
                            (Lanes::load(simd, &scores[first..]) + norm)
                                .store(&mut out[at * stride + panel * width + first..]);
                        }
                    });
                }
            }
        }
    }

    /// How far a query's last neighbour is so far. It must have met enough rows.
    pub fn radius(&mut self, position: usize) -> f32 {
        self.measure.metric.length(self.lists[position].last_score())
    }

    fn choose(&mut self, positions: &[u16]) {
        self.chosen.clear();
        for position in positions.iter().map(|&position| usize::from(position)) {
            self.chosen.push(self.staged.row(position), self.staged.norms[position]);
        }
    }

    /// Offers a pack's rows to the queries at these positions of the batch.
    pub fn scan(&mut self, positions: &[u16], pack: &Pack) {
        for positions in positions.chunks(self.block_rows()) {
            self.limits.clear();
            for position in positions.iter().map(|&position| usize::from(position)) {
                let (norm, list) = (self.staged.norms[position], &mut self.lists[position]);
                self.limits.push(if norm < Rounding::LARGEST_NORM { list.limit } else { f32::NAN });
                if !(norm < Rounding::LARGEST_NORM) {
                    // Too far out for float32: every row stays in until it is scored exactly.
                    pack.rows.iter().for_each(|&row| list.push(0.0, row));
                }
            }
            let rows = &pack.rows[..];
            match &pack.points {
                Points::Bytes(panels) => {
                    with_simd!(|simd| self.offer_estimates(simd, positions, rows, panels))
                }
                Points::Floats(points) => {
                    self.choose(positions);
                    with_simd!(|simd| match self.measure.metric {
                        Metric::Manhattan => self.offer(Manhattan, simd, positions, rows, points),
                        _ => self.offer(SquaredByProduct, simd, positions, rows, points),
                    });
                }
            }
            for position in positions.iter().map(|&position| usize::from(position)) {
                self.lists[position].prune(self.queries.rescore(self.measure, self.rows[position]));
            }
        }
    }

    #[inline(always)]
    fn offer<S: Isa>(
        &mut self,
        form: impl Form,
        simd: S,
        positions: &[u16],
        rows: &[u32],
        points: &Packed<f32>,
    ) {
        let limits = &self.limits[..];
        sweep!(form, simd, &self.chosen, points, |at, first, scores| {
            let near = scores.at_most(scores.constant(limits[at]));
            if near != 0 {
                let position = usize::from(positions[at]);
                let own = self.queries.own(self.rows[position]);
                for lane in set_bits(near).filter(|lane| rows[first + lane] != own) {
                    self.lists[position].push(scores.values()[lane], rows[first + lane]);
                }
            }
        });
    }

    #[inline(always)]
    fn offer_estimates<S: Isa>(
        &mut self,
        simd: S,
        positions: &[u16],
        rows: &[u32],
        panels: &Panels,
    ) {
        let estimator = self.estimator.as_mut().expect("the batch is for eight bits");
        let (width, norms) = (panels.width(), &self.staged.norms);
        for (limit, &position) in self.limits.iter_mut().zip(positions) {
            *limit -= norms[usize::from(position)];
        }
        for (panel, rows) in rows.chunks(width).enumerate() {
            let (scores, least) = estimator.scores(panels, panel, positions);
            for (at, (&least, &limit)) in least.iter().zip(&self.limits).enumerate() {
                if least <= limit {
                    let (position, scores) = (usize::from(positions[at]), &scores[at * width..]);
                    let (own, mut near) = (self.queries.own(self.rows[position]), 0);
                    for first in (0..width).step_by(Lanes::<S>::COUNT) {
                        let scores = Lanes::load(simd, &scores[first..]);
                        near |= scores.at_most(scores.constant(limit)) << first;
                    }
                    near &= u32::MAX >> (32 - rows.len());
                    for lane in set_bits(near).filter(|&lane| rows[lane] != own) {
                        self.lists[position].push(scores[lane] + norms[position], rows[lane]);
                    }
                }
            }
        }
    }

    pub fn finish(&mut self, outputs: &mut [Output]) {
        for ((list, &row), output) in self.lists.iter_mut().zip(&self.rows).zip(outputs) {
            let rescore = self.queries.rescore(self.measure, row);
            list.finish(rescore, |score| self.measure.metric.distance(score), output);
        }
    }
}
