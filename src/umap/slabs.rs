//! Rows that move, one in each SIMD lane, with their edges side by side (the sliced ELLPACK format).

use ndarray::ArrayView2;

use crate::Result;
use crate::error::ensure;
use crate::runtime::{Aligned, buffer, mix, spans};
use crate::simd::{Isa, Lanes, lane_count, with_simd};

/// Added to the squared distance of a pair that pushes, and the most that a pair does, as in UMAP.
const SOFTENING: f32 = 1e-3;
const MOST_FORCE: f32 = 4.0;
/// Added to every squared distance, so that rows at one point divide by no zero.
const LEAST_SQUARE: f32 = 1e-8;
/// The rows that push a slab in an epoch. They share the weight of all that UMAP would draw.
const SAMPLES: u64 = 16;
/// What Adam keeps of the mean force, and of the mean squared force, from one epoch to the next.
const MEMORY: [f32; 2] = [0.8, 0.9];
/// Steps shrink with forces below this, so that an island in empty space comes to rest.
const DAMPING: f32 = 0.05;
/// Beyond this, squared distances on the map leave no room in float32.
const MOST_REACH: f32 = 1e9;

/// Positions, row by row. An odd number of axes is padded with a zero, so that axes load in pairs.
pub struct Map {
    pub values: Vec<f32>,
    pub axes: usize,
}

impl Map {
    /// `row_at` says which of the positions goes to each place.
    pub fn new(positions: ArrayView2<f32>, row_at: impl Fn(usize) -> usize) -> Result<Self> {
        let is_sound =
            !positions.is_empty() && positions.iter().all(|value| value.abs() < MOST_REACH);
        ensure!(is_sound, "the map is empty, or holds NaN or values beyond {MOST_REACH:e}");
        let axes = positions.ncols().next_multiple_of(2);
        let mut values = buffer::zeros(positions.nrows() * axes)?;
        for (place, out) in values.chunks_mut(axes).enumerate() {
            out.iter_mut().zip(positions.row(row_at(place))).for_each(|(out, &value)| *out = value);
        }
        Ok(Self { values, axes })
    }

    #[inline(always)]
    pub fn position(&self, place: usize) -> &[f32] {
        &self.values[place * self.axes..][..self.axes]
    }
}

/// The settings of one epoch.
#[derive(Clone, Copy)]
pub struct Epoch {
    pub number: usize,
    pub b: f32,
    pub step: f32,
    pub repulsion: f32,
    /// The rows that push are drawn from this.
    pub seed: u64,
}

/// A *slab* is one vector of rows. Its edges are padded to the most that any of them has.
pub struct Slabs {
    /// Where each slab's edges start, followed by the total.
    starts: Vec<usize>,
    ends: Vec<u32>,
    /// Each row's add up to one.
    weights: Aligned<f32>,
    /// For each slab: a vector for each axis of the positions, the same of the mean forces, and one
    /// of the mean squared forces.
    state: Aligned<f32>,
    axes: usize,
}

impl Slabs {
    /// `edges` gives a row's other ends and their weights, `place` an end's place on the map, and
    /// `start` the place at whose position a row starts.
    pub fn new<'a>(
        map: &Map,
        rows: usize,
        edges: impl Fn(usize) -> (&'a [u32], &'a [f32]),
        place: impl Fn(u32) -> u32,
        start: impl Fn(usize) -> usize,
    ) -> Result<Self> {
        let (lanes, axes, mut starts) = (lane_count::<f32>(), map.axes, vec![0]);
        for slab in spans(rows, lanes) {
            let depth = slab.map(|row| edges(row).0.len()).max().unwrap_or(0);
            starts.push(starts[starts.len() - 1] + depth * lanes);
        }
        let (stored, size) = (starts[starts.len() - 1], (2 * axes + 1) * lanes);
        let (mut ends, mut weights) = (buffer::zeros(stored)?, Aligned::zeros(stored)?);
        let mut state = Aligned::zeros(rows.div_ceil(lanes) * size)?;
        for row in 0..rows {
            let ((slab, lane), (own_ends, own_weights)) = ((row / lanes, row % lanes), edges(row));
            let total: f32 = own_weights.iter().sum();
            let slots = (starts[slab] + lane..).step_by(lanes);
            for (slot, (&end, weight)) in slots.zip(own_ends.iter().zip(own_weights)) {
                (ends[slot], weights[slot]) = (place(end), weight / total);
            }
            for (axis, &value) in map.position(start(row)).iter().enumerate() {
                state[slab * size + axis * lanes + lane] = value;
            }
        }
        Ok(Self { starts, ends, weights, state, axes })
    }

    /// Writes the rows' positions, one row after another.
    pub fn write(&self, out: &mut [f32]) {
        let (lanes, axes) = (lane_count::<f32>(), self.axes);
        for (state, out) in
            self.state.chunks((2 * axes + 1) * lanes).zip(out.chunks_mut(lanes * axes))
        {
            for (axis, values) in state.chunks_exact(lanes).take(axes).enumerate() {
                out[axis..]
                    .iter_mut()
                    .step_by(axes)
                    .zip(values)
                    .for_each(|(out, &value)| *out = value);
            }
        }
    }

    /// Moves every row once. With `vary`, each slab is pushed by rows of its own.
    pub fn advance(&mut self, map: &Map, epoch: Epoch, vary: bool) {
        with_simd!(|simd| {
            let zero = Lanes::splat(simd, 0.0);
            let many = || vec![zero; self.axes];
            // A flat map's vectors stay in registers.
            match self.axes {
                2 => self.advance_in(simd, map, epoch, vary, [[zero; 2]; 3]),
                _ => self.advance_in(simd, map, epoch, vary, [many(), many(), many()]),
            }
        })
    }

    #[inline(always)]
    fn advance_in<S: Isa>(
        &mut self,
        simd: S,
        map: &Map,
        epoch: Epoch,
        vary: bool,
        [mut here, mut gaps, mut force]: [impl AsMut<[Lanes<S>]>; 3],
    ) {
        let mut slab =
            Slab { simd, here: here.as_mut(), gaps: gaps.as_mut(), force: force.as_mut() };
        let (lanes, axes) = (Lanes::<S>::COUNT, slab.here.len());
        let states = self.state.chunks_exact_mut((2 * axes + 1) * lanes);
        for (number, (span, state)) in (0..).zip(self.starts.windows(2).zip(states)) {
            for axis in 0..axes {
                slab.here[axis] = Lanes::load(simd, &state[axis * lanes..]);
                slab.force[axis] = Lanes::splat(simd, 0.0);
            }
            let edges = span[0]..span[1];
            let strength = slab.pull(map, &self.ends[edges.clone()], &self.weights[edges], epoch.b);
            let seed = mix(epoch.seed ^ (number * u64::from(vary)));
            slab.push(map, strength * epoch.repulsion, epoch.b, seed);
            slab.step(state, epoch);
        }
    }
}

/// One vector for each axis: of the rows' positions, their gaps to other rows, and their forces.
struct Slab<'a, S: Isa> {
    simd: S,
    here: &'a mut [Lanes<S>],
    gaps: &'a mut [Lanes<S>],
    force: &'a mut [Lanes<S>],
}

impl<S: Isa> Slab<'_, S> {
    /// Adds the gradient of `log q` along each edge, where `q = 1 / (1 + d^(2 b))`. Returns the
    /// sum of the weights.
    #[inline(always)]
    fn pull(&mut self, map: &Map, ends: &[u32], weights: &[f32], b: f32) -> Lanes<S> {
        let (simd, lanes, pairs) = (self.simd, Lanes::<S>::COUNT, self.here.len() / 2);
        let (positions, mut strength) = (map.values.as_chunks::<2>().0, Lanes::splat(simd, 0.0));
        for (ends, weights) in ends.chunks_exact(lanes).zip(weights.chunks_exact(lanes)) {
            for pair in 0..pairs {
                let [x, y] = Lanes::gather(
                    simd,
                    #[inline(always)]
                    |lane| &positions[ends[lane] as usize * pairs + pair],
                );
                self.gaps[2 * pair] = x - self.here[2 * pair];
                self.gaps[2 * pair + 1] = y - self.here[2 * pair + 1];
            }
            let (squared, weight) = (squared_length(self.gaps), Lanes::load(simd, weights));
            let odds = power(squared, b);
            self.add_gaps(weight * (2.0 * b) * odds / odds.mul_add(squared, squared));
            strength += weight;
        }
        strength
    }

    /// Adds the gradient of `log (1 - q)` from some random rows, which share this `weight`.
    #[inline(always)]
    fn push(&mut self, map: &Map, weight: Lanes<S>, b: f32, seed: u64) {
        let (rows, share) =
            ((map.values.len() / map.axes) as u64, weight * (2.0 * b / SAMPLES as f32));
        // One row from each stretch of the map's order, so that they are spread over the map.
        for sample in 0..SAMPLES {
            let mark = (sample << 32 | mix(seed ^ sample) >> 32) / SAMPLES;
            let there = map.position(((mark * rows) >> 32) as usize);
            for axis in 0..self.here.len() {
                self.gaps[axis] = self.here[axis] - there[axis];
            }
            let squared = squared_length(self.gaps);
            let spread = (squared + SOFTENING) * (power(squared, b) + 1.0);
            self.add_gaps(share / spread.max(squared.sqrt() * (2.0 * b / MOST_FORCE)));
        }
    }

    #[inline(always)]
    fn add_gaps(&mut self, factor: Lanes<S>) {
        for (force, gap) in self.force.iter_mut().zip(&*self.gaps) {
            *force = gap.mul_add(factor, *force);
        }
    }

    /// Adam (Kingma and Ba 2015), with one scale for all the axes, so that none is favoured.
    #[inline(always)]
    fn step(&self, state: &mut [f32], epoch: Epoch) {
        let (simd, lanes, axes) = (self.simd, Lanes::<S>::COUNT, self.here.len());
        let (state, scales) = state.split_at_mut(2 * axes * lanes);
        let memory = if epoch.number == 0 { 0.0 } else { MEMORY[1] };
        let scale =
            Lanes::load(simd, scales) * memory + squared_length(self.force) * (1.0 - memory);
        scale.store(scales);
        let step = scale.constant(epoch.step) / (scale.sqrt() + DAMPING);
        for axis in 0..axes {
            let mean = &mut state[(axes + axis) * lanes..];
            let velocity =
                Lanes::load(simd, mean) * MEMORY[0] + self.force[axis] * (1.0 - MEMORY[0]);
            velocity.store(mean);
            velocity.mul_add(step, self.here[axis]).store(&mut state[axis * lanes..]);
        }
    }
}

#[inline(always)]
fn squared_length<S: Isa>(axes: &[Lanes<S>]) -> Lanes<S> {
    let mut total = axes[0].constant(LEAST_SQUARE);
    for &axis in axes {
        total = axis.mul_add(axis, total);
    }
    total
}

/// `d^(2 b)`, capped so that it stays finite when multiplied by `d²`.
#[inline(always)]
fn power<S: Isa>(squared: Lanes<S>, b: f32) -> Lanes<S> {
    (squared.log2() * b).min(squared.constant(40.0)).exp2()
}
