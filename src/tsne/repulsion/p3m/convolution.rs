//! Convolves a grid with the kernel's smooth part, by FFTs that skip the padding's zeros.

use std::sync::Arc;

use ndarray::{Array3, Axis};
use realfft::{ComplexToReal, RealFftPlanner, RealToComplex};
use rustfft::num_complex::Complex;
use rustfft::{Fft, FftPlanner};

use super::plan::Grid;
use crate::runtime::buffer;
use crate::{Context, Result};

type Wave = Complex<f32>;

/// How many lines or frequencies a thread takes at once, so that strided reads use whole cache
/// lines. Many threads take fewer each.
const GROUP: usize = 16;
const LEAST_GROUP: usize = 4;
const KEPT_FILTERS: usize = 3;
const PLANNED: &str = "the lengths are the plan's";

/// Transforms and the kernel's spectrum for one grid. Every axis is padded to twice its length.
struct Filter {
    grid: Grid,
    forward_x: Arc<dyn RealToComplex<f32>>,
    inverse_x: Arc<dyn ComplexToReal<f32>>,
    /// Forward and inverse, along y and along z.
    across: [[Arc<dyn Fft<f32>>; 2]; 2],
    /// Indexed by frequencies x, y, z. The kernel is even, so it is real and half of each axis is
    /// enough.
    spectrum: Array3<f32>,
    /// A constant that was subtracted from the kernel, so that float32 keeps the slopes of a tiny
    /// map.
    level: f64,
}

pub struct Convolver {
    real: RealFftPlanner<f32>,
    complex: FftPlanner<f32>,
    precise: FftPlanner<f64>,
    filters: Vec<Filter>,
    /// Room for the grid's transform along x: line by line, and frequency by frequency.
    waves: [Vec<Wave>; 2],
}

fn padded(nodes: usize) -> usize {
    if nodes == 1 { 1 } else { 2 * nodes }
}

impl Convolver {
    pub fn new() -> Self {
        let (real, complex) = (RealFftPlanner::new(), FftPlanner::new());
        let precise = FftPlanner::new();
        Self { real, complex, precise, filters: Vec::new(), waves: Default::default() }
    }

    /// Replaces the charges, which are stored with x varying fastest, by potentials. Each charge
    /// also adds a constant to every potential; that is left out, and returned.
    pub fn convolve(&mut self, context: &Context, grid: Grid, values: &mut [f32]) -> Result<f64> {
        let filter = match self.filters.iter().position(|filter| filter.grid == grid) {
            Some(position) => self.filters.remove(position),
            None => self.filter(context, grid)?,
        };
        self.filters.truncate(KEPT_FILTERS - 1);
        self.filters.insert(0, filter);
        let (filter, width) = (&self.filters[0], grid.nodes[0]);
        let (lines, frequencies) = (values.len() / width, width + 1);
        for waves in self.waves.iter_mut().filter(|waves| waves.len() < lines * frequencies) {
            // With room to grow, since the map does.
            *waves = buffer::filled(2 * lines * frequencies, Wave::ZERO)?;
        }
        let [by_line, by_frequency] =
            self.waves.each_mut().map(|all| &mut all[..lines * frequencies]);
        let (forward, inverse) = (&filter.forward_x, &filter.inverse_x);
        let group = (lines.min(frequencies) / context.width()).clamp(LEAST_GROUP, GROUP);

        let scratch = || Ok((forward.make_input_vec(), forward.make_scratch_vec()));
        let pieces = values.chunks(group * width).zip(by_line.chunks_mut(group * frequencies));
        context.map_with(pieces, scratch, |(line, scratch), (values, waves)| {
            for (values, waves) in values.chunks(width).zip(waves.chunks_mut(frequencies)) {
                line[..width].copy_from_slice(values);
                line[width..].fill(0.0);
                forward.process_with_scratch(line, waves, scratch).expect(PLANNED);
            }
            Ok(())
        })?;

        let pieces = by_frequency.chunks_mut(group * lines).enumerate();
        let scratch = || Ok(Slab::new(filter));
        context.map_with(pieces, scratch, |slab, (index, waves)| {
            transpose(by_line, frequencies, index * group, waves, lines);
            for (frequency, waves) in (index * group..).zip(waves.chunks_mut(lines)) {
                slab.filter(filter, frequency, waves);
            }
            Ok(())
        })?;

        let scratch = || Ok((inverse.make_output_vec(), inverse.make_scratch_vec()));
        let pieces = values.chunks_mut(group * width).zip(by_line.chunks_mut(group * frequencies));
        context.map_with(
            (0..).zip(pieces),
            scratch,
            |(line, scratch), (at, (values, waves))| {
                transpose(by_frequency, lines, at * group, waves, frequencies);
                for (values, waves) in values.chunks_mut(width).zip(waves.chunks_mut(frequencies)) {
                    (waves[0].im, waves[width].im) = (0.0, 0.0);
                    inverse.process_with_scratch(waves, line, scratch).expect(PLANNED);
                    values.copy_from_slice(&line[..width]);
                }
                Ok(())
            },
        )?;
        Ok(filter.level)
    }

    fn filter(&mut self, context: &Context, grid: Grid) -> Result<Filter> {
        let lengths = grid.nodes.map(padded);
        let Self { real, complex, precise, .. } = self;
        let along_x = || Ok((real.plan_fft_forward(lengths[0]), real.plan_fft_inverse(lengths[0])));
        let mut both =
            |length| [complex.plan_fft_forward(length), complex.plan_fft_inverse(length)];
        let across = || Ok([both(lengths[1]), both(lengths[2])]);
        let ((spectrum, level), ((forward_x, inverse_x), across)) =
            context.join(|| spectrum(context, precise, grid), || context.join(along_x, across))?;
        Ok(Filter { grid, forward_x, inverse_x, across, spectrum, level })
    }
}

/// The spectrum and the level of a [`Filter`].
fn spectrum(
    context: &Context,
    precise: &mut FftPlanner<f64>,
    grid: Grid,
) -> Result<(Array3<f32>, f64)> {
    let (lengths, spacing) = (grid.nodes.map(padded), f64::from(grid.spacing));
    let level = grid.split.smooth((spacing * grid.nodes[0] as f64 / 2.0).powi(2));
    let shape = lengths.map(|length| length / 2 + 1);
    let mut spectrum = Array3::from_shape_vec(shape, buffer::zeros::<f64>(shape.iter().product())?)
        .expect("the length is the product");
    context.for_each(spectrum.outer_iter_mut().enumerate(), |(x, mut slab)| {
        slab.indexed_iter_mut().for_each(|((y, z), value)| {
            *value = grid.split.smooth((x * x + y * y + z * z) as f64 * spacing * spacing) - level
        });
        Ok(())
    })?;
    for (axis, &length) in lengths.iter().enumerate().filter(|&(_, &length)| length > 1) {
        let transform = precise.plan_fft_forward(length);
        // Spreading and gathering each blur by a cubic B-spline; this undoes both.
        let blur = |frequency: usize| {
            (2.0 + (std::f64::consts::TAU * frequency as f64 / length as f64).cos()) / 3.0
        };
        let gains: Vec<f64> =
            (0..=length / 2).map(|frequency| blur(frequency).powi(-2) / length as f64).collect();
        let mut lanes: Vec<_> = spectrum.lanes_mut(Axis(axis)).into_iter().collect();
        let size = context.share(lanes.len(), LEAST_GROUP..=GROUP).next_multiple_of(2);
        context.for_each(lanes.chunks_mut(size), |lanes| {
            let mut line = vec![Complex::ZERO; length];
            let mut scratch = vec![Complex::ZERO; transform.get_inplace_scratch_len()];
            // Even lines have real transforms, so two fit in one complex transform.
            for pair in lanes.chunks_mut(2) {
                for (at, value) in line.iter_mut().enumerate() {
                    let mirrored = at.min(length - at);
                    *value = Complex::new(pair[0][mirrored], pair[pair.len() - 1][mirrored]);
                }
                transform.process_with_scratch(&mut line, &mut scratch);
                for (at, (value, gain)) in line.iter().zip(&gains).enumerate() {
                    (pair[0][at], pair[pair.len() - 1][at]) = (value.re * gain, value.im * gain);
                }
            }
            Ok(())
        })?;
    }
    Ok((spectrum.mapv(|value| value as f32), level))
}

/// Fills the rows of `out`, each `out_width` apart, with consecutive columns of `source`.
fn transpose(source: &[Wave], width: usize, first: usize, out: &mut [Wave], out_width: usize) {
    let count = out.len() / out_width;
    for (position, row) in source.chunks_exact(width).take(out_width).enumerate() {
        for (out, &value) in out.chunks_exact_mut(out_width).zip(&row[first..first + count]) {
            out[position] = value;
        }
    }
}

/// Buffers for the line or plane that belongs to one frequency of x.
struct Slab {
    along_y: Vec<Wave>,
    along_z: Vec<Wave>,
    scratch: Vec<Wave>,
}

impl Slab {
    fn new(filter: &Filter) -> Self {
        let [_, height, depth] = filter.grid.nodes;
        let transforms = filter.across.as_flattened().iter();
        let scratch = transforms.map(|transform| transform.get_inplace_scratch_len()).max();
        let lengths =
            [padded(height) * depth, padded(height) * padded(depth), scratch.unwrap_or(0)];
        let [along_y, along_z, scratch] = lengths.map(|length| vec![Wave::ZERO; length]);
        Self { along_y, along_z, scratch }
    }

    fn filter(&mut self, filter: &Filter, frequency: usize, waves: &mut [Wave]) {
        let ([_, height, depth], [y, z]) = (filter.grid.nodes, &filter.across);
        let (tall, deep) = (padded(height), padded(depth));
        let gains = filter.spectrum.index_axis(Axis(0), frequency).to_slice().expect("row-major");
        for (line, waves) in self.along_y.chunks_mut(tall).zip(waves.chunks(height)) {
            line[..height].copy_from_slice(waves);
            line[height..].fill(Wave::ZERO);
        }
        y[0].process_with_scratch(&mut self.along_y, &mut self.scratch);
        if depth == 1 {
            amplify(&mut self.along_y, gains);
        } else {
            self.along_z.fill(Wave::ZERO);
            transpose(&self.along_y, tall, 0, &mut self.along_z, deep);
            z[0].process_with_scratch(&mut self.along_z, &mut self.scratch);
            for (at, line) in self.along_z.chunks_mut(deep).enumerate() {
                amplify(line, &gains[at.min(tall - at) * (depth + 1)..][..depth + 1]);
            }
            z[1].process_with_scratch(&mut self.along_z, &mut self.scratch);
            transpose(&self.along_z, deep, 0, &mut self.along_y, tall);
        }
        y[1].process_with_scratch(&mut self.along_y, &mut self.scratch);
        for (waves, line) in waves.chunks_mut(height).zip(self.along_y.chunks(tall)) {
            waves.copy_from_slice(&line[..height]);
        }
    }
}

/// Multiplies a line of frequencies by gains that are given for its first half and mirrored.
fn amplify(line: &mut [Wave], gains: &[f32]) {
    let (rising, falling) = line.split_at_mut(gains.len());
    rising.iter_mut().zip(gains).for_each(|(wave, gain)| *wave *= gain);
    falling.iter_mut().rev().zip(&gains[1..]).for_each(|(wave, gain)| *wave *= gain);
}
