//! Batches of queries against packed rows, on the distance tiles, and brute force with them.

use super::graph::{Neighbours, Output, counter};
use super::measure::Metric;
use super::pack::{Pack, Points};
use super::queries::Request;
use super::shortlist::{Errors, Shortlist};
use crate::Result;
use crate::runtime::buffer;
use crate::search::{Block, Estimator, Form, Manhattan, Packed, Panels, Rounding};
use crate::search::{SquaredByProduct, TILE_ROWS, sweep};
use crate::simd::{IntegerKernel, Lanes, set_bits, with_simd};

const BRUTE_FORCE_ROWS: usize = 96;
/// Brute force gives eight-bit estimates this many times their usual margin, so that it misses next
/// to nothing.
const BRUTE_FORCE_CAUTION: f32 = 3.0;

/// The neighbours of the listed queries among all the packs, which were made with this kernel.
pub fn brute_force(
    request: Request,
    packs: &[Vec<Pack>],
    kernel: Option<IntegerKernel>,
    rows: &[u32],
) -> Result<Neighbours> {
    let (context, finished) = (request.context, counter(request.context, rows.len()));
    let mut neighbours = Neighbours::zeros(rows.len(), request.queries.count)?;
    let size = rows.len().div_ceil(context.width()).next_multiple_of(TILE_ROWS);
    let size = size.clamp(TILE_ROWS, BRUTE_FORCE_ROWS);
    let scratch = || Batch::new(request, size.min(rows.len()), kernel);
    let mut outputs = neighbours.outputs()?;
    context.map_with(buffer::pieces(&mut outputs, size), scratch, |batch, (span, outputs)| {
        let everyone: Vec<u16> = (0..span.len() as u16).collect();
        batch.caution = BRUTE_FORCE_CAUTION;
        batch.begin(&rows[span]);
        packs.iter().flatten().try_for_each(|pack| batch.scan(&everyone, pack))?;
        batch.finish(outputs, false);
        finished(everyone.len());
        Ok(())
    })?;
    Ok(neighbours)
}

/// Some queries and their shortlists.
pub struct Batch<'a> {
    pub request: Request<'a>,
    rows: Vec<u32>,
    pub staged: Block<f32>,
    chosen: Block<f32>,
    pub estimator: Option<Estimator>,
    /// The safety factor on the typical error of an eight-bit estimate.
    caution: f32,
    lists: Vec<Shortlist>,
    /// The limit of each query that is being scanned, and NaN for one beyond float32.
    limits: Vec<f32>,
    /// Room for one query in float64.
    point: Vec<f64>,
}

impl<'a> Batch<'a> {
    /// With a kernel, the batch is for packs in its eight bits.
    pub fn new(request: Request<'a>, size: usize, kernel: Option<IntegerKernel>) -> Result<Self> {
        let columns = request.measure.table.columns();
        Ok(Self {
            request,
            rows: Vec::new(),
            staged: Block::new(size, columns)?,
            chosen: Block::new(Block::<f32>::cached_rows(columns).min(size), columns)?,
            estimator: kernel.map(|kernel| Estimator::new(size, columns, kernel)).transpose()?,
            caution: 1.0,
            lists: vec![Shortlist::default(); size],
            limits: Vec::new(),
            point: buffer::zeros(columns)?,
        })
    }

    pub fn begin(&mut self, rows: &[u32]) {
        let Request { measure, queries, .. } = self.request;
        self.rows = rows.to_vec();
        self.staged.stage(queries.table, rows, &measure.frame);
        if let Some(estimator) = &mut self.estimator {
            estimator.load(&self.staged);
        }
        for (position, &row) in rows.iter().enumerate() {
            let errors = self.errors(position);
            self.lists[position].reset(queries.count, errors, queries.tie_order(row as usize));
        }
    }

    fn errors(&self, position: usize) -> Errors {
        let (columns, norm) = (self.point.len(), self.staged.norms[position]);
        let (rounding, estimator) = (Rounding::of(columns), self.estimator.as_ref());
        let lost = estimator.map_or(0.0, |estimator| self.caution * estimator.deviation(position));
        let absolute = match self.request.measure.metric {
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
        Block::<f32>::cached_rows(self.point.len())
    }

    /// Writes the rough squared distances from some queries to all the points, padding included.
    pub fn distances(&mut self, positions: &[u16], points: &Points, out: &mut [f32]) {
        match points {
            Points::Floats(packed) => {
                self.choose(positions);
                let metric = self.request.measure.metric;
                metric.fill(&self.chosen, packed, out);
                if metric == Metric::Manhattan {
                    out[..positions.len() * packed.padded()].iter_mut().for_each(|x| *x *= *x);
                }
            }
            Points::Bytes(panels) => {
                let estimator = self.estimator.as_mut().expect("the batch is for eight bits");
                let (width, stride) = (panels.width(), points.padded());
                estimator.choose(positions);
                for panel in 0..panels.count() {
                    let scores = estimator.scores(panels, panel).0.chunks_exact(width);
                    let rows = positions.iter().zip(scores).enumerate();
                    with_simd!(|simd| for (at, (&position, scores)) in rows {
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
        self.request.measure.metric.length(self.lists[position].last_score())
    }

    fn choose(&mut self, positions: &[u16]) {
        self.chosen.clear();
        for position in positions.iter().map(|&position| usize::from(position)) {
            self.chosen.push(self.staged.row(position), self.staged.norms[position]);
        }
    }

    /// Offers a pack's rows to the queries at these positions of the batch.
    pub fn scan(&mut self, positions: &[u16], pack: &Pack) -> Result<()> {
        let Request { context, measure, queries } = self.request;
        context.check()?;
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
            match (&pack.points, measure.metric) {
                (Points::Bytes(panels), _) => self.offer_estimates(positions, rows, panels),
                (Points::Floats(to), Metric::Manhattan) => {
                    self.offer(Manhattan, positions, rows, to)
                }
                (Points::Floats(to), _) => self.offer(SquaredByProduct, positions, rows, to),
            }
            for position in positions.iter().map(|&position| usize::from(position)) {
                let rescore = measure.rescore(queries.table, self.rows[position], &mut self.point);
                self.lists[position].prune(rescore);
            }
        }
        Ok(())
    }

    fn offer(&mut self, form: impl Form, positions: &[u16], rows: &[u32], points: &Packed<f32>) {
        self.choose(positions);
        with_simd!(|simd| {
            let limits = &self.limits[..];
            sweep!(form, simd, &self.chosen, points, |at, first, scores| {
                let near = scores.at_most(scores.constant(limits[at]));
                if near != 0 {
                    let position = usize::from(positions[at]);
                    let own = self.request.queries.own(self.rows[position]);
                    for lane in set_bits(near).filter(|lane| rows[first + lane] != own) {
                        self.lists[position].push(scores.values()[lane], rows[first + lane]);
                    }
                }
            })
        });
    }

    fn offer_estimates(&mut self, positions: &[u16], rows: &[u32], panels: &Panels) {
        let estimator = self.estimator.as_mut().expect("the batch is for eight bits");
        let (width, norms) = (panels.width(), &self.staged.norms);
        for (limit, &position) in self.limits.iter_mut().zip(positions) {
            *limit -= norms[usize::from(position)];
        }
        estimator.choose(positions);
        with_simd!(|simd| for (panel, rows) in rows.chunks(width).enumerate() {
            let (scores, least) = estimator.scores(panels, panel);
            for (at, (&least, &limit)) in least.iter().zip(&self.limits).enumerate() {
                if least <= limit {
                    let (position, scores) = (usize::from(positions[at]), &scores[at * width..]);
                    let (limit, mut near) = (Lanes::splat(simd, limit), 0);
                    for first in (0..width).step_by(limit.values().len()) {
                        near |= Lanes::load(simd, &scores[first..]).at_most(limit) << first;
                    }
                    near &= u32::MAX >> (32 - rows.len());
                    let own = self.request.queries.own(self.rows[position]);
                    for lane in set_bits(near).filter(|&lane| rows[lane] != own) {
                        self.lists[position].push(scores[lane] + norms[position], rows[lane]);
                    }
                }
            }
        });
    }

    pub fn finish(&mut self, outputs: &mut [Output], is_rough: bool) {
        let Request { measure, queries, .. } = self.request;
        for ((list, &row), output) in self.lists.iter_mut().zip(&self.rows).zip(outputs) {
            let rescore = measure.rescore(queries.table, row, &mut self.point);
            match is_rough {
                true => list.write(measure.metric, output),
                false => list.finish(rescore, measure.metric, output),
            }
        }
    }
}
