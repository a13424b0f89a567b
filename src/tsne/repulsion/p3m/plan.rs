//! Chooses how to sum the repulsion, from the map alone: a run that is resumed chooses the same.

use crate::simd::{Lanes, MOST_LANES, with_simd};
use crate::tsne::kernel::{Kernel, Split};
use crate::tsne::map::Point;
use crate::tuning::Tuning;

/// Cells are this many times narrower along the first axis, where it costs no extra runs.
pub const SLICES: usize = 4;
/// Nodes that a mesh has beyond its points, along each axis.
pub const MARGIN: usize = 6;
const SAMPLE: usize = 1024;
/// At most this many outlying points are left outside the mesh, and summed exactly.
const MOST_STRAYS: usize = 256;
/// Spacings are powers of `2^(1 / RUNGS)`, so that one spectrum of the kernel serves for many
/// steps.
const RUNGS: f32 = 4.0;
const LEAST_SPACING: f32 = 1e-9;

// Costs, in the time that one pair of the exact sum takes.
const COST_OF_POINT: [f32; 3] = [60.0, 130.0, 400.0];
const COST_OF_NODE: [f32; 3] = [30.0, 90.0, 200.0];
const COST_OF_RUN: f32 = 70.0;
const COST_OF_NEAR_PAIR: f32 = 1.8;

#[derive(Clone, Copy)]
pub struct Bounds<const D: usize> {
    pub low: Point<D>,
    pub high: Point<D>,
}

impl<const D: usize> Bounds<D> {
    fn of<'a>(points: impl Iterator<Item = &'a Point<D>>) -> Self {
        let (mut low, mut high) = ([f32::INFINITY; D], [f32::NEG_INFINITY; D]);
        for point in points {
            for axis in 0..D {
                low[axis] = if point[axis] < low[axis] { point[axis] } else { low[axis] };
                high[axis] = if point[axis] > high[axis] { point[axis] } else { high[axis] };
            }
        }
        Self { low, high }
    }

    /// As [`of`](Self::of), a run of points at a time.
    fn of_all(points: &[Point<D>]) -> Self {
        let (runs, rest) = points.as_chunks::<MOST_LANES>();
        let Some(&first) = runs.first() else { return Self::of(rest.iter()) };
        let (mut lows, mut highs) = (first, first);
        with_simd!(|simd| {
            let zero = Lanes::splat(simd, 0f32);
            let lanes = zero.values().len();
            // So many vectors hold a run at any level.
            let empty = [zero.constant(f32::INFINITY), zero.constant(f32::NEG_INFINITY)];
            let mut ends = [[empty; D]; MOST_LANES];
            let ends = &mut ends.as_flattened_mut()[..D * MOST_LANES / lanes];
            for run in runs {
                let vectors = run.as_flattened().chunks_exact(lanes);
                for ([low, high], values) in ends.iter_mut().zip(vectors) {
                    let values = Lanes::load(simd, values);
                    (*low, *high) = (low.min(values), high.max(values));
                }
            }
            for (at, [low, high]) in ends.iter().enumerate() {
                low.store(&mut lows.as_flattened_mut()[at * lanes..]);
                high.store(&mut highs.as_flattened_mut()[at * lanes..]);
            }
        });
        Self::of(lows.iter().chain(&highs).chain(rest))
    }

    /// The bounds of all the points but a few far ones, and whether there are any such.
    fn of_bulk(points: &[Point<D>], sample: &[Point<D>]) -> (Self, bool) {
        let whole = Self::of_all(points);
        let (mut usual, trimmed) = (whole, sample.len() / 50);
        for axis in 0..D {
            let mut values: Vec<f32> = sample.iter().map(|point| point[axis]).collect();
            let mut ranked = |rank| *values.select_nth_unstable_by(rank, f32::total_cmp).1;
            (usual.low[axis], usual.high[axis]) =
                (ranked(trimmed), ranked(sample.len() - 1 - trimmed));
        }
        let fence = usual.widened(0.5 * usual.longest());
        if fence.contains(whole.low) && fence.contains(whole.high)
            || points.iter().filter(|&&point| !fence.contains(point)).count() > MOST_STRAYS
        {
            return (whole, false);
        }
        (Self::of(points.iter().filter(|&&point| fence.contains(point))), true)
    }

    fn widened(&self, margin: f32) -> Self {
        Self { low: self.low.map(|low| low - margin), high: self.high.map(|high| high + margin) }
    }

    #[inline(always)]
    pub fn contains(&self, point: Point<D>) -> bool {
        (0..D).fold(true, |inside, axis| {
            inside & (self.low[axis] <= point[axis]) & (point[axis] <= self.high[axis])
        })
    }

    pub fn extent(&self, axis: usize) -> f32 {
        self.high[axis] - self.low[axis]
    }

    fn longest(&self) -> f32 {
        (0..D).map(|axis| self.extent(axis)).fold(0.0, f32::max)
    }
}

/// A mesh for the smooth part of the kernel, and the reach of the sharp part.
#[derive(Clone, Copy, PartialEq)]
pub struct Grid {
    pub spacing: f32,
    /// The number of nodes along each axis; one along an axis that the map lacks.
    pub nodes: [usize; 3],
    /// Zero when the mesh is fine enough for the whole kernel.
    pub cutoff: f32,
    pub split: Split,
}

pub struct Plan<const D: usize> {
    pub grid: Grid,
    pub bounds: Bounds<D>,
    pub has_strays: bool,
}

impl<const D: usize> Plan<D> {
    /// The cheapest mesh for `passes` probes of each point, or `None` if the exact sum is cheaper.
    /// A finer mesh costs more to transform, and leaves fewer near pairs.
    pub fn choose(
        tuning: &Tuning,
        points: &[Point<D>],
        kernel: Kernel,
        angle: f32,
        passes: f32,
    ) -> Option<Self> {
        let count = points.len() as f32;
        let mut least = passes * count * count;
        if angle == 0.0 || least < tuning.mesh_cost {
            return None;
        }
        let sample: Vec<Point<D>> =
            points.iter().step_by(points.len().div_ceil(SAMPLE)).copied().collect();
        let (bounds, has_strays) = Bounds::of_bulk(points, &sample);
        // New rows may settle a little outside the fitted map.
        let bounds = if passes > 1.0 { bounds.widened(0.05 * bounds.longest()) } else { bounds };
        let (crowding, longest) = (crowding(&sample, &bounds), bounds.longest().max(LEAST_SPACING));
        // The smooth part must be this many spacings wide. That sets the mesh's error.
        let smoothness = 3.0 * (0.5 / angle).sqrt().min(3.0);
        let coarsest = ((longest / [128.0, 24.0, 12.0][D - 1]).log2() * RUNGS).ceil();
        let mut best = None;
        for rung in 0.. {
            let spacing = ((coarsest - rung as f32) / RUNGS).exp2().max(LEAST_SPACING);
            let mut nodes = [1; 3];
            for axis in 0..D {
                nodes[axis] = fast_length((bounds.extent(axis) / spacing) as usize + 1 + MARGIN);
            }
            let size: usize = nodes.iter().product();
            let mesh_cost = tuning.mesh_cost + COST_OF_NODE[D - 1] * size as f32;
            if mesh_cost > least || size > [1 << 20, 1 << 22, 1 << 21][D - 1] {
                break;
            }
            let sharp = (smoothness * spacing).powi(2) - kernel.squared_width();
            let cutoff = if sharp > 0.0 { sharp.sqrt().max(spacing) } else { 0.0 };
            let runs = 3f32.powi(D as i32 - 1);
            let volume = (cutoff / longest).powi(D as i32);
            let pairs = count * (crowding * runs * (2.0 + 1.0 / SLICES as f32) * volume).min(1.0);
            let cells_cost = (runs + 1.0) * COST_OF_RUN + COST_OF_NEAR_PAIR * pairs;
            let near_cost = if cutoff > 0.0 { cells_cost } else { 0.0 };
            let cost = mesh_cost + passes * count * (COST_OF_POINT[D - 1] + near_cost);
            if cost < least {
                (least, best) = (cost, Some((spacing, nodes, cutoff)));
            }
            if cutoff == 0.0 {
                break;
            }
        }
        let (spacing, nodes, cutoff) = best?;
        let grid = Grid { spacing, nodes, cutoff, split: Split::new(kernel, cutoff) };
        Some(Self { grid, bounds, has_strays })
    }
}

/// The density around a typical point, relative to points spread evenly over the bounding cube.
fn crowding<const D: usize>(sample: &[Point<D>], bounds: &Bounds<D>) -> f32 {
    let side: usize = [1024, 64, 16][D - 1];
    let per_unit = side as f32 / bounds.longest().max(LEAST_SPACING);
    let mut bins = vec![0u32; side.pow(D as u32)];
    let mut pairs = 0;
    for point in sample {
        let bin = (0..D).fold(0, |bin, axis| {
            bin * side + (((point[axis] - bounds.low[axis]) * per_unit) as usize).min(side - 1)
        });
        pairs += bins[bin];
        bins[bin] += 1;
    }
    2.0 * pairs as f32 / (sample.len() * sample.len()) as f32 * bins.len() as f32
}

/// The next length of at least `least` that transforms quickly.
fn fast_length(least: usize) -> usize {
    let lengths = [4, 5, 6, 9, 27].map(|odd| odd * least.div_ceil(odd).next_power_of_two().max(2));
    lengths.into_iter().min().unwrap_or(least)
}
