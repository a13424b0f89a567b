//! Estimates in eight bits from one query to rows anywhere in a table, for a walk on a graph.

use super::quantised::{Code, Quantised, Quantiser};
use crate::data::Frame;
use crate::runtime::{Aligned, buffer};
use crate::simd::{IntegerDot, IntegerKernel, IntegerTask, Lanes, MOST_LANES};
use crate::{Result, Table};

/// A row is fetched while so many before it are measured.
const AHEAD: usize = 6;

/// One thread's query.
pub struct Probe {
    kernel: IntegerKernel,
    quantiser: Quantiser,
    /// Padded with zeros to whole vectors.
    words: Aligned<u32>,
    code: Code,
    /// What the offset on a row's integers adds to its product with the query.
    excess: i32,
    columns: usize,
}

impl Probe {
    pub fn new(columns: usize, kernel: IntegerKernel) -> Result<Self> {
        let quantiser = Quantiser::for_points(columns, kernel.format())?;
        let words = Aligned::zeros(columns.div_ceil(4).next_multiple_of(MOST_LANES))?;
        Ok(Self { kernel, quantiser, words, code: Code::default(), excess: 0, columns })
    }

    /// Makes one of a table's rows the query. Returns its squared length, and the typical error of
    /// its estimates as a share of that.
    pub fn load(&mut self, table: &Table, row: u32, frame: &Frame) -> (f32, f32) {
        let (words, code) = (&mut self.words[..], std::slice::from_mut(&mut self.code));
        self.quantiser.quantise_rows(table, &[row], frame, words, code);
        let sum: i32 = bytemuck::cast_slice::<_, i8>(words).iter().map(|&x| i32::from(x)).sum();
        self.excess = sum * self.kernel.format().offset;
        (self.code.norm, self.code.deviation(self.columns))
    }

    /// Writes the squared distance to each of the listed rows, which must suit the same kernel.
    pub fn estimate(&self, rows: &Quantised, listed: &[u32], out: &mut [f32]) {
        self.kernel.run(Products { probe: self, rows, listed, out })
    }
}

struct Products<'a> {
    probe: &'a Probe,
    rows: &'a Quantised,
    listed: &'a [u32],
    out: &'a mut [f32],
}

impl IntegerTask for Products<'_> {
    type Output = ();

    #[inline(always)]
    fn run<D: IntegerDot>(self, dot: D) {
        let Self { probe, rows, listed, out } = self;
        let (simd, lanes, depth) = (dot.simd(), Lanes::<D::Simd>::COUNT, probe.columns.div_ceil(4));
        let (words, codes) = (bytemuck::cast_slice::<_, f32>(&rows.words), &rows.codes[..]);
        // The last vector may reach into the next row, where it meets the query's zeros.
        let query = &bytemuck::cast_slice::<_, f32>(&probe.words)[..depth.next_multiple_of(lanes)];
        let fetch = |row: u32| {
            buffer::prefetch(&words[row as usize * depth..][..depth]);
            buffer::prefetch_at(&codes[row as usize]);
        };
        listed.iter().take(AHEAD).copied().for_each(fetch);
        let zero = Lanes::splat(simd, 0.0);
        for (at, (&row, out)) in listed.iter().zip(out).enumerate() {
            listed.get(at + AHEAD).copied().into_iter().for_each(fetch);
            let (values, mut total) = (&words[row as usize * depth..][..query.len()], zero);
            for (values, query) in values.chunks_exact(lanes).zip(query.chunks_exact(lanes)) {
                let (values, query) = (Lanes::load(simd, values), Lanes::load(simd, query));
                let sums = dot.widen(dot.dot(zero.bits(), values.bits(), query.bits()));
                total = total.add_integers(Lanes::from_bits(simd, sums));
            }
            let sum: i32 = bytemuck::cast_slice::<_, i32>(total.values()).iter().sum();
            let (code, product) = (codes[row as usize], (sum - probe.excess) as f32);
            *out = probe.code.norm + code.norm - 2.0 * product * code.step * probe.code.step;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::Level;
    use crate::testing::cloud;
    use crate::{Context, Weights};

    #[test]
    fn every_kernel_estimates_within_a_few_deviations() {
        for kernel in IntegerKernel::all_at(Level::current()) {
            for columns in [19, 64, 203] {
                let (data, context) = (cloud(40, columns, 3), &Context::serial());
                let table = &data.view().into();
                let frame = &Frame::sampled(context, table, Weights::default()).unwrap();
                let rows = Quantised::of(context, table, &(0..40), frame, kernel.format()).unwrap();
                let (mut probe, mut found) = (Probe::new(columns, kernel).unwrap(), [0.0; 40]);
                let (norm, deviation) = probe.load(table, 7, frame);
                probe.estimate(&rows, &Vec::from_iter(0..40), &mut found);
                for (row, found) in found.into_iter().enumerate() {
                    let exact = ((&data.row(row) - &data.row(7)) * frame.scale()).pow2().sum();
                    assert!((found - exact as f32).abs() < 5.0 * deviation * (norm + exact as f32));
                }
            }
        }
    }
}
