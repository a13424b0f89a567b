//! The smooth part of the kernel, summed on a grid: spread by cubic B-splines, convolved, and read
//! back by the same splines and their slopes.

use std::ops::Range;

use super::convolution::Convolver;
use super::plan::{Grid, Plan};
use crate::runtime::{buffer, spans};
use crate::simd::{Isa, Lanes, add_scaled, set_bits, with_simd};
use crate::tsne::map::Point;
use crate::tsne::repulsion::exact::Effect;
use crate::{Context, Result};

/// Threads spread points onto grids of their own, which must then be added up. That pays only while
/// each grid gets this many points a node.
const POINTS_PER_NODE: usize = 2;
const MOST_PARTS: usize = 8;
const LEAST_BAND_POINTS: usize = 1024;
/// Points are tested in runs of this many: their coordinates fill whole vectors, and a 64-bit mask.
const RUN: usize = 16;

/// The four splines that cover a cell, and their slopes, as polynomials with the constant first.
const SPLINES: [[f32; 4]; 4] = [
    [1.0 / 6.0, 2.0 / 3.0, 1.0 / 6.0, 0.0],
    [-0.5, 0.0, 0.5, 0.0],
    [0.5, -1.0, 0.5, 0.0],
    [-1.0 / 6.0, 0.5, -0.5, 1.0 / 6.0],
];
const SLOPES: [[f32; 4]; 3] =
    [[-0.5, 0.0, 0.5, 0.0], [1.0, -2.0, 1.0, 0.0], [-0.5, 1.5, -1.5, 0.5]];

pub struct Mesh<const D: usize> {
    grid: Grid,
    low: Point<D>,
    potentials: Vec<f32>,
    level: f32,
    force_per_slope: f32,
}

#[inline(always)]
fn evaluate<const N: usize>(polynomials: &[[f32; 4]; N], at: f32) -> [f32; 4] {
    let mut values = polynomials[N - 1];
    for coefficients in polynomials[..N - 1].iter().rev() {
        for node in 0..4 {
            values[node] = values[node] * at + coefficients[node];
        }
    }
    values
}

#[inline(always)]
fn dot(a: [f32; 4], b: [f32; 4]) -> f32 {
    (a[0] * b[0] + a[2] * b[2]) + (a[1] * b[1] + a[3] * b[3])
}

impl<const D: usize> Mesh<D> {
    /// The nodes that a point touches along y and z.
    const REACH: [usize; 2] = [if D > 1 { 4 } else { 1 }, if D > 2 { 4 } else { 1 }];

    /// The points must lie within the plan's bounds.
    pub fn new(
        context: &Context,
        convolver: &mut Convolver,
        plan: &Plan<D>,
        points: &[Point<D>],
    ) -> Result<Self> {
        let (grid, size) = (plan.grid, plan.grid.nodes.iter().product::<usize>());
        let force_per_slope = grid.split.kernel.force_per_slope() / grid.spacing;
        let low = plan.bounds.low;
        let mesh = Self { grid, low, potentials: Vec::new(), level: 0.0, force_per_slope };
        let grids = points.len() * 4usize.pow(D as u32 - 1) / (POINTS_PER_NODE * size).max(1 << 14);
        let parts = 1 << grids.clamp(1, MOST_PARTS).ilog2();
        // Further threads share out the last axis, which leaves each node's sum in its order.
        let (layers, layer) = (grid.nodes[D - 1], size / grid.nodes[D - 1]);
        let bands = (context.width() / parts).min(points.len() / parts / LEAST_BAND_POINTS);
        let thickness = layers.div_ceil(if bands > 2 { bands } else { 1 }).max(4);
        let mut charges = buffer::zeros(size)?;
        let bands = spans(layers, thickness).zip(charges.chunks_mut(thickness * layer));
        context.for_each(bands, |(band, total)| {
            let parts = points.chunks(points.len().div_ceil(parts));
            let first = band.start.min(3) * layer;
            for part in context.map(parts, |points| mesh.charges(points, band.clone()))? {
                with_simd!(|_| add_scaled(total, &part[first..], 1.0));
            }
            Ok(())
        })?;
        let level = convolver.convolve(context, grid, &mut charges)?;
        Ok(Self { potentials: charges, level: (level * points.len() as f64) as f32, ..mesh })
    }

    /// The charges that the points put on a band of layers of the last axis. The result has up to
    /// three more layers on either side, whose charges are incomplete.
    fn charges(&self, points: &[Point<D>], band: Range<usize>) -> Result<Vec<f32>> {
        let layers = self.grid.nodes[D - 1];
        let layer = self.grid.nodes[..D - 1].iter().product::<usize>();
        let (first, end) = (band.start.saturating_sub(3), layers.min(band.end + 3));
        let mut charges = buffer::zeros((end - first) * layer)?;
        with_simd!(|simd| if band.len() == layers {
            for &point in points {
                self.spread(point, &mut charges, 0);
            }
        } else {
            for run in points.chunks(RUN) {
                for at in set_bits(self.in_layers(simd, run, first..band.end)) {
                    self.spread(run[at / D], &mut charges, first * layer);
                }
            }
        });
        Ok(charges)
    }

    /// A mask of the points, of up to [`RUN`], whose first node is in these layers. Point `i` has
    /// bit `i * D + D - 1`.
    #[inline(always)]
    fn in_layers<S: Isa>(&self, simd: S, run: &[Point<D>], layers: Range<usize>) -> u64 {
        let mut padded = [[f32::MIN; D]; RUN];
        let run: &[_; RUN] = run.try_into().unwrap_or_else(|_| {
            padded[..run.len()].copy_from_slice(run);
            &padded
        });
        let [start, end] = [layers.start, layers.end].map(|layer| layer as f32);
        let (lanes, mut bits) = (Lanes::<S>::COUNT, 0);
        for (at, values) in run.as_flattened().chunks_exact(lanes).enumerate() {
            let position =
                (Lanes::load(simd, values) - self.low[D - 1]) * self.grid.spacing.recip();
            let within = position.constant(start).at_most(position)
                & !position.constant(end).at_most(position);
            bits |= u64::from(within) << (at * lanes);
        }
        bits & (0..RUN).fold(0, |last, point| last | 1 << (point * D + D - 1))
    }

    /// The first node that a point touches, and how far into its cell it lies along each axis.
    #[inline(always)]
    fn locate(&self, point: Point<D>) -> (usize, [f32; 3]) {
        let (mut first, mut fractions) = (0, [0.0; 3]);
        for axis in (0..D).rev() {
            let position = (point[axis] - self.low[axis]) * self.grid.spacing.recip();
            let cell = position as i32;
            (first, fractions[axis]) =
                (first * self.grid.nodes[axis] + cell as usize, position - cell as f32);
        }
        (first, fractions)
    }

    /// The splines' values along each axis; ones along an axis that the map lacks.
    #[inline(always)]
    fn weights(fractions: [f32; 3]) -> [[f32; 4]; 3] {
        let mut weights = [[1.0; 4]; 3];
        for axis in 0..D {
            weights[axis] = evaluate(&SPLINES, fractions[axis]);
        }
        weights
    }

    /// The `charges` are those of the nodes from `start` on.
    #[inline(always)]
    fn spread(&self, point: Point<D>, charges: &mut [f32], start: usize) {
        let ((first, fractions), [width, height, _]) = (self.locate(point), self.grid.nodes);
        let [along_x, along_y, along_z] = Self::weights(fractions);
        for z in 0..Self::REACH[1] {
            for y in 0..Self::REACH[0] {
                let nodes = &mut charges[first - start + (z * height + y) * width..][..4];
                add_scaled(nodes, &along_x, along_y[y] * along_z[z]);
            }
        }
    }

    #[inline(always)]
    pub fn probe(&self, point: Point<D>) -> Effect<D> {
        let ((first, fractions), [width, height, _]) = (self.locate(point), self.grid.nodes);
        let [along_x, along_y, along_z] = Self::weights(fractions);
        let (slope_y, slope_z) = (evaluate(&SLOPES, fractions[1]), evaluate(&SLOPES, fractions[2]));
        // Lines along x: of the potential, and of its slopes along y and z.
        let mut lines = [[0.0; 4]; 3];
        for z in 0..Self::REACH[1] {
            for y in 0..Self::REACH[0] {
                let nodes = &self.potentials[first + (z * height + y) * width..][..4];
                let factors =
                    [along_y[y] * along_z[z], slope_y[y] * along_z[z], along_y[y] * slope_z[z]];
                for line in 0..D {
                    add_scaled(&mut lines[line], nodes, factors[line]);
                }
            }
        }
        let mut force = [dot(lines[0], evaluate(&SLOPES, fractions[0])) * self.force_per_slope; D];
        for axis in 1..D {
            force[axis] = dot(lines[axis], along_x) * self.force_per_slope;
        }
        Effect { weight: dot(lines[0], along_x) + self.level, force }
    }
}
