//! The nearest centres of a block of rows, from the tile's scores.
//!
//! A row whose least score is clear of all its others has its label. For the rest, the centres
//! still in question are measured one by one in float32, and in float64 if they still tie.

use super::kernels::{Block, EVERYONE, FAR, Found, MOST_ROWS, Panels, Rounding, Screen};
use super::several::LowerBounds;
use super::tie_break::{Candidate, TieBreaker};
use crate::data::{each_row, sort_key};
use crate::runtime::{Aligned, buffer};
use crate::simd::{
    IntegerKernel, Isa, Lanes, MOST_LANES, for_each_wanted, lane_count, set_bits, squared_distance,
    with_simd,
};
use crate::{Context, Result};

/// Centres in panels.
pub struct Tiles {
    pub staged: Block<f32>,
    /// The label at each place, and each label's place.
    order: Vec<u32>,
    pub places: Vec<u32>,
    panels: Panels,
}

impl Tiles {
    pub fn new(
        context: &Context,
        staged: Block<f32>,
        order: Option<&[u32]>,
        in_bytes: bool,
    ) -> Result<Self> {
        let label = |place: u32| order.map_or(place, |order| order[place as usize]);
        let order = buffer::collect((0..staged.rows() as u32).map(label))?;
        let mut places = buffer::zeros(order.len())?;
        order.iter().zip(0..).for_each(|(&label, place)| places[label as usize] = place);
        let kernel = IntegerKernel::quickest().filter(|_| in_bytes);
        Ok(Self { panels: Panels::new(context, &staged, &order, kernel)?, staged, order, places })
    }

    /// Rows in a block whose scores stay in the second-level cache, if each row meets this share
    /// of the centres.
    pub fn block_rows(&self, share: f64) -> usize {
        let (centres, columns) = (self.order.len() as f64, self.staged.row(0).len() as f64);
        let per_row = centres * share.max(0.125)
            + columns / if self.panels.are_quantised() { 4.0 } else { 1.0 };
        ((65_536.0 / per_row) as usize / 64 * 64).clamp(64, MOST_ROWS)
    }

    /// Bounds a staged row's squared distance to one centre, from float32 differences.
    #[inline(always)]
    fn measure<S: Isa>(
        &self,
        simd: S,
        row: &[f32],
        rounding: Rounding,
        norm: f32,
        label: u32,
    ) -> Candidate {
        let squared = squared_distance(simd, row, self.staged.row(label as usize));
        let (low, high) = rounding.of_differences(squared, norm);
        Candidate { label: label as usize, low, high }
    }
}

/// One thread's buffers. Rows are known by their positions in the block.
pub struct TileScorer<'a> {
    tie_breaker: TieBreaker<'a>,
    pub tiles: &'a Tiles,
    pub screen: Screen<'a>,
    /// Each row's least score, the panel that it is in, and the row's second least score.
    first: Aligned<f32>,
    panel: Aligned<f32>,
    second: Aligned<f32>,
    pub labels: Vec<u32>,
    /// An upper bound on each row's squared distance to its centre.
    pub highs: Aligned<f32>,
    row: Aligned<f32>,
    /// The panels that the row at hand has to look into.
    open: Vec<usize>,
    /// The cost so far of deciding what eight bits left open.
    doubts: f64,
    /// How many pairs of a row and a centre have been scored.
    pub pairs: f64,
}

impl<'a> TileScorer<'a> {
    pub fn new(tie_breaker: TieBreaker<'a>, tiles: &'a Tiles, capacity: usize) -> Result<Self> {
        let (source, kept) = (tie_breaker.source, tie_breaker.source.quantised.get());
        let vector = || Aligned::zeros(capacity.next_multiple_of(MOST_LANES));
        Ok(Self {
            tie_breaker,
            tiles,
            screen: Screen::new(&source.table, &source.frame, kept, &tiles.panels, capacity)?,
            first: vector()?,
            panel: vector()?,
            second: vector()?,
            labels: vec![0; capacity],
            highs: vector()?,
            row: Aligned::zeros(tiles.staged.row(0).len())?,
            open: Vec::new(),
            doubts: 0.0,
            pairs: 0.0,
        })
    }

    /// Labels a block of rows after scoring them against every centre.
    pub fn search_all(&mut self, rows: &[u32]) -> Result<()> {
        self.score(rows);
        self.decide(rows, &EVERYONE[..rows.len()], rows.len())
    }

    /// The most rows in a block.
    pub fn capacity(&self) -> usize {
        self.labels.len()
    }

    /// Scores a block of rows against every centre.
    pub fn score(&mut self, rows: &[u32]) {
        self.screen.load(rows, &EVERYONE[..rows.len()], rows.len());
        self.screen.score_all(&EVERYONE[..rows.len()]);
    }

    /// Labels the rows that have been scored, and takes each winner out of its panel's least score.
    pub fn decide(&mut self, rows: &[u32], positions: &[u16], size: usize) -> Result<()> {
        let (mut open_rows, mut open) = (Vec::new(), Vec::new());
        with_simd!(|simd| {
            self.rank(simd, size);
            self.take_winners(simd, positions);
        });
        let (rounding, norms, highs, second) =
            (self.screen.rounding, &self.screen.norms[..], &self.highs[..], &self.second[..]);
        let is_open = |at: usize| {
            let position = usize::from(positions[at]);
            !(second[position] > rounding.limit(highs[position], norms[position]))
        };
        for_each_wanted(positions.len(), is_open, |at| {
            open_rows.push(rows[at]);
            open.push(positions[at]);
        });
        let (measured, costs) = (self.settle(&open_rows, &open)?, self.tie_breaker.source.costs);
        self.pairs += (self.screen.scored * self.screen.panels.width()) as f64;
        if self.screen.panels.are_quantised() {
            self.doubts += costs.staging() * open.len() as f64 + costs.single() * measured as f64;
        }
        Ok(())
    }

    /// Finds each row's best panel, and the least scores in and outside it.
    #[inline(always)]
    fn rank<S: Isa>(&mut self, simd: S, size: usize) {
        let ((least, stride), zero) = (self.screen.least(), Lanes::splat(simd, 0.0));
        for top in (0..size).step_by(Lanes::<S>::COUNT) {
            let (mut first, mut second, mut best, mut panel) =
                (zero.constant(FAR), zero.constant(FAR), zero, zero);
            for least in least.chunks_exact(stride) {
                let score = Lanes::load(simd, &least[top..]);
                best = score.if_below(first, panel, best);
                (first, second, panel) =
                    (first.min(score), second.min(score.max(first)), panel + 1.0);
            }
            first.store(&mut self.first[top..]);
            second.store(&mut self.second[top..]);
            best.store(&mut self.panel[top..]);
        }
    }

    /// Labels each row by its least score, and finds the next least of that panel.
    #[inline(always)]
    fn take_winners<S: Isa>(&mut self, simd: S, positions: &[u16]) {
        let (first, panels, second, highs) =
            (&self.first[..], &self.panel[..], &mut self.second[..], &mut self.highs[..]);
        let (screen, order, far) =
            (&mut self.screen, &self.tiles.order[..], Lanes::splat(simd, FAR));
        for position in positions.iter().map(|&position| usize::from(position)) {
            let (panel, score, norm) =
                (panels[position] as i32 as usize, first[position], screen.norms[position]);
            if !(norm < Rounding::LARGEST_NORM) {
                highs[position] = f32::INFINITY;
                continue;
            }
            let place = screen.place(panel, score);
            screen.take(panel, position, place);
            self.labels[position] = order[place];
            highs[position] = screen.high_of_score(position, place, score);
        }
        // Apart from the loop above, so that its small stores have landed before these wide loads.
        for positions in positions.chunks(8) {
            let mut rest = [far; 8];
            for at in 0..8 {
                let position = usize::from(positions[at.min(positions.len() - 1)]);
                let scores = screen.scores(panels[position] as i32 as usize, position);
                rest[at] = Lanes::load(simd, scores)
                    .min(Lanes::load(simd, &scores[scores.len() - Lanes::<S>::COUNT..]));
            }
            for (&position, score) in positions.iter().zip(Lanes::least_of_each(rest)) {
                let position = usize::from(position);
                screen.set_least(panels[position] as i32 as usize, position, score);
                second[position] = if score < second[position] { score } else { second[position] };
            }
        }
    }

    /// Measures the centres that the scores leave open, and returns how many.
    fn settle(&mut self, rows: &[u32], positions: &[u16]) -> Result<usize> {
        let (source, mut measured, mut beyond_float32) = (self.tie_breaker.source, 0, Vec::new());
        each_row!(source.table, rows, |simd, at, row| {
            let position = usize::from(positions[at]);
            if self.highs[position] == f32::INFINITY {
                beyond_float32.push((rows[at], position));
            } else {
                row.stage(&source.frame, &mut self.row);
                measured += self.settle_row(simd, rows[at], position);
            }
        });
        for (row, position) in beyond_float32 {
            self.labels[position] = self.tie_breaker.among_all(row)?.label;
        }
        Ok(measured)
    }

    /// Each centre measured gets its tighter bound in place of its score.
    #[inline(always)]
    fn settle_row<S: Isa>(&mut self, simd: S, row: u32, position: usize) -> usize {
        let (screen, tiles, staged) = (&mut self.screen, self.tiles, &self.row[..]);
        let (rounding, norm) = (screen.rounding, screen.norms[position]);
        let width = screen.panels.width();
        let mut best = tiles.measure(simd, staged, rounding, norm, self.labels[position]);
        let (mut limit, mut measured) = (rounding.limit(best.high, norm), 1);
        screen.list_open(position, limit, &mut self.open);
        let mut displaced = Vec::new();
        for &panel in &self.open {
            let scores = &*screen.scores(panel, position);
            let open = at_most(simd, scores, limit);
            let (mut lowest, mut rest) = (FAR, Lanes::splat(simd, FAR));
            for values in scores.chunks_exact(Lanes::<S>::COUNT) {
                let values = Lanes::load(simd, values);
                rest = rest.min(values.constant(limit).if_below(values, values, rest));
            }
            for lane in set_bits(open) {
                let label = tiles.order[panel * width + lane];
                let challenger = tiles.measure(simd, staged, rounding, norm, label);
                if self.tie_breaker.prefers(row, challenger, best) {
                    displaced.push(std::mem::replace(&mut best, challenger));
                } else {
                    lowest = lowest.min(challenger.low - norm);
                }
                measured += 1;
            }
            screen.set_least(panel, position, lowest.min(rest.least()));
            limit = limit.min(rounding.limit(best.high, norm));
        }
        for loser in displaced {
            let panel = tiles.places[loser.label] as usize / width;
            let (least, stride) = screen.least();
            let score = least[panel * stride + position].min(loser.low - norm);
            screen.set_least(panel, position, score);
        }
        (self.labels[position], self.highs[position]) = (best.label as u32, best.high);
        measured
    }

    pub fn nearest(&mut self, rows: &[u32], found: &mut Found) -> Result<()> {
        for (start, rows) in (0..).step_by(self.capacity()).zip(rows.chunks(self.capacity())) {
            self.search_all(rows)?;
            with_simd!(|simd| {
                self.rank(simd, rows.len());
                for top in (0..rows.len()).step_by(Lanes::splat(simd, 0f32).values().len()) {
                    let norms = Lanes::load(simd, &self.screen.norms[top..]);
                    let scores = Lanes::load(simd, &self.first[top..]);
                    let lowers = self.screen.rounding.lower_of_scores(scores, norms);
                    let uppers = Lanes::load(simd, &self.highs[top..]).sqrt();
                    lowers.store(&mut found.lowers[start + top..]);
                    uppers.store(&mut found.uppers[start + top..]);
                }
            });
            found.labels[start..][..rows.len()].copy_from_slice(&self.labels[..rows.len()]);
        }
        found.doubts = std::mem::take(&mut self.doubts);
        Ok(())
    }

    /// Writes a lower bound on each row's squared distance to every centre, which must be in order.
    pub fn lows(&mut self, rows: &[u32], out: &mut [f32]) {
        let (count, size, width) =
            (self.tiles.order.len(), self.capacity(), self.screen.panels.width());
        for (rows, out) in rows.chunks(size).zip(out.chunks_mut(size * count)) {
            self.score(rows);
            with_simd!(|_| for (position, out) in out.chunks_exact_mut(count).enumerate() {
                let (rounding, norm) = (self.screen.rounding, self.screen.norms[position]);
                for (panel, out) in out.chunks_mut(width).enumerate() {
                    let scores = self.screen.scores(panel, position);
                    for (out, &mut score) in out.iter_mut().zip(scores) {
                        *out = rounding.low_of_score(score, norm);
                    }
                }
            });
        }
    }
}

/// The bounds of the block that was scored last, whose centres must be in label order. Only the
/// panels whose least score is low enough are looked into.
impl LowerBounds for TileScorer<'_> {
    /// The `count`-th least of the panels' least scores, for a vector of rows at a time.
    fn reaches(&mut self, count: usize, out: &mut [f32]) {
        if count > self.screen.panels.count() {
            return out.fill(f32::INFINITY);
        }
        let ((least, stride), lanes) = (self.screen.least(), lane_count::<f32>());
        with_simd!(|simd| {
            let mut best = vec![Lanes::splat(simd, FAR); count];
            for (top, out) in (0..).step_by(lanes).zip(out.chunks_mut(lanes)) {
                best.fill(Lanes::splat(simd, FAR));
                for least in least.chunks_exact(stride) {
                    let mut score = Lanes::load(simd, &least[top..]);
                    for best in &mut best {
                        (*best, score) = (best.min(score), best.max(score));
                    }
                }
                let scores = best[count - 1].values().iter().zip(&self.screen.norms[top..]);
                for (out, (&score, &norm)) in out.iter_mut().zip(scores) {
                    *out = self.screen.rounding.low_of_score(score, norm);
                }
            }
        })
    }

    #[inline(always)]
    fn list<S: Isa>(&mut self, simd: S, position: usize, limit: f32, keys: &mut Vec<u64>) {
        let (screen, count) = (&mut self.screen, self.tiles.order.len());
        let (rounding, norm) = (screen.rounding, screen.norms[position]);
        let width = screen.panels.width();
        if !(norm < Rounding::LARGEST_NORM) {
            return keys.extend((0..count as u32).map(|label| sort_key(0.0, label)));
        }
        let highest = rounding.limit(limit, norm);
        screen.list_open(position, highest, &mut self.open);
        for &panel in &self.open {
            let scores = &*screen.scores(panel, position);
            for lane in set_bits(at_most(simd, scores, highest)) {
                let low = rounding.low_of_score(scores[lane], norm);
                let label = panel * width + lane;
                keys.extend((low <= limit && label < count).then_some(sort_key(low, label as u32)));
            }
        }
    }
}

/// A bit for each of a panel's scores that is at most the limit.
#[inline(always)]
fn at_most<S: Isa>(simd: S, scores: &[f32], limit: f32) -> u32 {
    let mut bits = 0;
    for (vector, scores) in scores.chunks_exact(Lanes::<S>::COUNT).enumerate() {
        let within = Lanes::load(simd, scores).at_most(Lanes::splat(simd, limit));
        bits |= within << (vector * Lanes::<S>::COUNT);
    }
    bits
}
