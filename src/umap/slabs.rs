//! Rows that move, one in each SIMD lane, with their edges side by side (the sliced ELLPACK format).

use super::options::Valid;
use crate::Result;
use crate::runtime::{Aligned, buffer, mix};
use crate::simd::{Isa, Lanes, lane_count, with_simd};

/// Added to squared distances, so that rows at one point divide by no zero. UMAP's own figure.
const SOFTENING: f32 = 1e-3;
/// No pair pushes harder than this, as in UMAP.
const MOST_FORCE: f32 = 4.0;

/// Positions, row by row. An odd number of axes is padded with a zero, so that axes load in pairs.
pub struct Map {
    pub values: Vec<f32>,
    pub axes: usize,
}

/// The settings of one epoch.
#[derive(Clone, Copy)]
pub struct Epoch {
    pub options: Valid,
    pub step: f32,
    pub repulsion: f32,
    /// The rows that push are drawn from this.
    pub seed: u64,
    pub is_first: bool,
    pub knobs: [f32; 4],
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
    /// `edges` gives a row's other ends and their weights, and `place` an end's row on the map.
    pub fn new<'a>(
        rows: usize,
        axes: usize,
        edges: impl Fn(usize) -> (&'a [u32], &'a [f32]),
        place: impl Fn(u32) -> u32,
        position: impl Fn(usize) -> &'a [f32],
    ) -> Result<Self> {
        let (lanes, mut starts) = (lane_count::<f32>(), vec![0]);
        for slab in crate::runtime::spans(rows, lanes) {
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
            for (axis, &value) in position(row).iter().enumerate() {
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

    /// Moves every row once. Slab number `n` draws the rows that push it from `epoch.seed` plus
    /// `n` times `stride`.
    pub fn advance(&mut self, map: &Map, epoch: Epoch, stride: u64) {
        with_simd!(|simd| {
            let zero = Lanes::splat(simd, 0.0);
            // A flat map's vectors stay in registers.
            match self.axes {
                2 => self.advance_in(simd, map, epoch, stride, [[zero; 2]; 3]),
                axes => self.advance_in(simd, map, epoch, stride, [0; 3].map(|_| vec![zero; axes])),
            }
        })
    }

    #[inline(always)]
    fn advance_in<S: Isa>(
        &mut self,
        simd: S,
        map: &Map,
        epoch: Epoch,
        stride: u64,
        mut scratch: [impl AsMut<[Lanes<S>]>; 3],
    ) {
        let [here, gaps, force] = &mut scratch;
        let (here, gaps, force) = (here.as_mut(), gaps.as_mut(), force.as_mut());
        let (lanes, axes, zero) = (Lanes::<S>::COUNT, here.len(), Lanes::splat(simd, 0.0));
        let (pairs, rows) = (map.values.as_chunks::<2>().0, map.values.len() / axes);
        let (a, b) = (epoch.options.a as f32, epoch.options.b as f32);
        let [samples, beta1, beta2, damping] = epoch.knobs;
        let samples = samples as usize;
        let states = self.state.chunks_exact_mut((2 * axes + 1) * lanes);
        for (slab, (span, state)) in self.starts.windows(2).zip(states).enumerate() {
            for axis in 0..axes {
                (here[axis], force[axis]) = (Lanes::load(simd, &state[axis * lanes..]), zero);
            }
            let ends = self.ends[span[0]..span[1]].chunks_exact(lanes);
            let mut strength = zero;
            for (ends, weights) in ends.zip(self.weights[span[0]..span[1]].chunks_exact(lanes)) {
                let mut squared = zero.constant(1e-8);
                for pair in 0..axes / 2 {
                    let there = Lanes::gather(
                        simd,
                        #[inline(always)]
                        |lane| &pairs[ends[lane] as usize * (axes / 2) + pair],
                    );
                    for (axis, there) in (2 * pair..).zip(there) {
                        gaps[axis] = there - here[axis];
                        squared = gaps[axis].mul_add(gaps[axis], squared);
                    }
                }
                let (odds, weight) = (odds(squared, a, b), Lanes::load(simd, weights));
                let pull = weight * (2.0 * b) * odds / odds.mul_add(squared, squared);
                (0..axes).for_each(
                    #[inline(always)]
                    |axis| force[axis] = gaps[axis].mul_add(pull, force[axis]),
                );
                strength += weight;
            }
            // One row from each stretch of the map's order, whose neighbours are close in it.
            let share = strength * (epoch.repulsion / samples as f32);
            let seed = mix(epoch.seed.wrapping_add(slab as u64 * stride));
            for sample in 0..samples as u64 {
                let mark = (sample << 32 | mix(seed ^ sample) >> 32) / samples as u64;
                let there = &map.values[((mark * rows as u64) >> 32) as usize * axes..][..axes];
                let mut squared = zero.constant(1e-8);
                for axis in 0..axes {
                    gaps[axis] = here[axis] - there[axis];
                    squared = gaps[axis].mul_add(gaps[axis], squared);
                }
                let spread = (squared + SOFTENING) * (odds(squared, a, b) + 1.0);
                let push = share * (2.0 * b) / spread.max(squared.sqrt() * (2.0 * b / MOST_FORCE));
                (0..axes).for_each(
                    #[inline(always)]
                    |axis| force[axis] = gaps[axis].mul_add(push, force[axis]),
                );
            }
            // Adam (Kingma and Ba 2015), with one scale for all the axes, so that none is favoured.
            let mut squared = zero;
            (0..axes).for_each(
                #[inline(always)]
                |axis| squared = force[axis].mul_add(force[axis], squared),
            );
            let (state, scales) = state.split_at_mut(2 * axes * lanes);
            let memory = if epoch.is_first { 0.0 } else { beta2 };
            let scale = Lanes::load(simd, scales) * memory + squared * (1.0 - memory);
            scale.store(scales);
            let step = zero.constant(epoch.step) / (scale.sqrt() + damping);
            for axis in 0..axes {
                let mean = &mut state[(axes + axis) * lanes..];
                let velocity = Lanes::load(simd, mean) * beta1 + force[axis] * (1.0 - beta1);
                velocity.store(mean);
                velocity.mul_add(step, here[axis]).store(&mut state[axis * lanes..]);
            }
        }
    }
}

/// `a d^(2 b)`: the odds against two rows at this squared distance being joined.
#[inline(always)]
fn odds<S: Isa>(squared: Lanes<S>, a: f32, b: f32) -> Lanes<S> {
    (squared.log2() * b).min(squared.constant(40.0)).exp2() * a
}
