//! The cells nearest to each query of a batch.

use super::batch::Batch;
use super::pack::Points;
use crate::Result;
use crate::data::{score_of, sort_key};
use crate::runtime::{Aligned, spans};
use crate::simd::{Lanes, MOST_LANES, for_each_at_most, least, set_bits, with_simd};

/// Multiples of the last query's reach that are tried before every cell is listed.
const GUESSES: [f32; 6] = [1.0, 1.2, 1.45, 1.8, 2.5, 5.0];
const VISITED: f32 = f32::NEG_INFINITY;

/// One thread's buffers.
pub struct Ranking<'a> {
    centres: &'a Points,
    /// Each query's squared distance to every centre, or [`VISITED`].
    squares: Aligned<f32>,
    cells: RankedCells,
}

/// One query's view of the cells.
pub struct RankedCells {
    /// Padded with infinity.
    distances: Aligned<f32>,
    count: usize,
    /// How far past the nearest cell the last query had to look. It is only a first guess for the
    /// next, and changes no result.
    reach: f32,
    keys: Vec<u64>,
    nearest: Vec<u32>,
}

impl<'a> Ranking<'a> {
    pub fn new(centres: &'a Points, count: usize, capacity: usize) -> Result<Self> {
        let mut distances = Aligned::zeros(count.next_multiple_of(MOST_LANES))?;
        distances.fill(f32::INFINITY);
        let cells =
            RankedCells { distances, count, reach: 0.0, keys: Vec::new(), nearest: Vec::new() };
        Ok(Self { centres, squares: Aligned::zeros(capacity * centres.padded())?, cells })
    }

    /// Calls `each` with every position of the batch. It returns how many of the nearest cells
    /// that query visits.
    pub fn for_each(
        &mut self,
        batch: &mut Batch,
        mut each: impl FnMut(usize, &mut RankedCells) -> usize,
    ) {
        let (stride, count, size) = (self.centres.padded(), self.cells.count, batch.block_rows());
        let blocks = self.squares.chunks_mut(size * stride);
        for (span, block) in spans(batch.staged.rows(), size).zip(blocks) {
            let positions: Vec<u16> = span.clone().map(|position| position as u16).collect();
            batch.distances(&positions, self.centres, block);
            for (position, squares) in span.zip(block.chunks_exact_mut(stride)) {
                self.cells.distances[..count].copy_from_slice(&squares[..count]);
                self.cells.nearest.clear();
                let visited = each(position, &mut self.cells);
                let visited = &self.cells.nearest[..visited];
                visited.iter().for_each(|&cell| squares[cell as usize] = VISITED);
            }
        }
    }

    /// Calls `each` with every cell that query `at` has not visited, and its squared distance,
    /// unless that is above `limit`.
    pub fn for_each_unvisited(&self, at: usize, limit: f32, mut each: impl FnMut(usize, f32)) {
        let squares = &self.squares[at * self.centres.padded()..][..self.centres.padded()];
        with_simd!(|simd| {
            let limit = Lanes::splat(simd, limit);
            let lanes = limit.values().len();
            for first in (0..self.cells.count).step_by(lanes) {
                let within = !limit.below(Lanes::load(simd, &squares[first..]));
                for cell in set_bits(within & (u32::MAX >> (32 - lanes))).map(|lane| first + lane) {
                    if cell < self.cells.count && squares[cell] != VISITED {
                        each(cell, squares[cell]);
                    }
                }
            }
        });
    }
}

impl RankedCells {
    pub fn distance(&self, cell: usize) -> f32 {
        self.distances[cell].max(0.0).sqrt()
    }

    /// The `wanted` nearest cells, nearest first.
    pub fn nearest(&mut self, wanted: usize) -> &[u32] {
        if self.nearest.len() < wanted {
            let lowest = with_simd!(|simd| least(simd, &self.distances)).max(0.0);
            let mut limits = GUESSES.into_iter().map(|guess| lowest + self.reach * guess);
            let (distances, keys) = (&self.distances[..], &mut self.keys);
            if !limits.any(|limit| list_within(distances, limit.min(f32::MAX), keys) >= wanted) {
                keys.clear();
                let cells = distances[..self.count].iter().zip(0..);
                keys.extend(cells.map(|(&distance, cell)| sort_key(distance, cell)));
            }
            let last = *keys.select_nth_unstable(wanted - 1).1;
            self.reach = score_of(last) - lowest;
            keys[..wanted].sort_unstable();
            self.nearest.clear();
            self.nearest.extend(keys[..wanted].iter().map(|&key| key as u32));
        }
        &self.nearest[..wanted]
    }
}

/// Lists the cells that are within the limit, and returns how many.
fn list_within(distances: &[f32], limit: f32, keys: &mut Vec<u64>) -> usize {
    keys.clear();
    with_simd!(|simd| for_each_at_most(simd, distances, limit, |cell| {
        keys.push(sort_key(distances[cell], cell as u32))
    }));
    keys.len()
}
