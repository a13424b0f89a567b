//! What every map does with the neighbours of its rows, and of the new rows that it places.

use ndarray::ArrayView2;

use crate::error::ensure;
use crate::runtime::buffer;
use crate::simd::with_simd;
use crate::{Context, Result};

const PIECE_ENTRIES: usize = 1 << 16;
const COPY_SHARE: f32 = 1e-4;

/// Checks that the neighbours are row-major, and among the `known` rows.
pub fn check_neighbours(
    context: &Context,
    indices: ArrayView2<u32>,
    distances: ArrayView2<f32>,
    known: usize,
) -> Result<()> {
    let fit = indices.dim() == distances.dim() && !indices.is_empty();
    ensure!(fit, "the neighbours' indices and distances must have one shape, not empty");
    let are_row_major = indices.is_standard_layout() && distances.is_standard_layout();
    ensure!(are_row_major, "the neighbours must be in row-major order");
    context.for_each(indices.to_slice().expect("row-major").chunks(PIECE_ENTRIES), |indices| {
        let most = with_simd!(|_| indices.iter().fold(0, |most, &index| most.max(index)));
        ensure!((most as usize) < known, "a neighbour's index is out of range");
        Ok(())
    })?;
    let are_finite = distances.column(0).iter().all(|distance| distance.is_finite());
    ensure!(are_finite, "every row needs a neighbour at a finite distance");
    Ok(())
}

/// Each row's position in the order.
pub fn inverse(order: &[u32], rows: usize) -> Result<Vec<u32>> {
    let mut positions = buffer::filled(rows, u32::MAX)?;
    for (&row, position) in order.iter().zip(0..).filter(|&(&row, _)| (row as usize) < rows) {
        positions[row as usize] = position;
    }
    let is_complete = order.len() == rows && !positions.contains(&u32::MAX);
    ensure!(is_complete, "the order must list every row once");
    Ok(positions)
}

/// Whether a row equals its nearest neighbour, up to rounding in the steps that produced it.
pub fn is_copy(distances: &[f32]) -> bool {
    let typical = distances[distances.iter().filter(|distance| distance.is_finite()).count() / 2];
    distances[0] <= COPY_SHARE * typical
}

/// The neighbour whose weighted distance to the others, on the map, is least. A new row starts
/// there, since the neighbours' mean could lie between two groups.
#[inline(always)]
pub fn medoid<'a>(
    indices: &[u32],
    weights: &[f32],
    position: impl Fn(usize) -> &'a [f32],
) -> usize {
    let neighbours = || {
        let weighted = indices.iter().zip(weights).filter(|&(_, &weight)| weight > 0.0);
        weighted.map(|(&index, &weight)| (index as usize, weight))
    };
    let remoteness = |from: &[f32]| -> f32 {
        let squared = |to: &[f32]| from.iter().zip(to).map(|(a, b)| (a - b).powi(2)).sum::<f32>();
        neighbours().map(|(to, weight)| weight * squared(position(to)).sqrt()).sum()
    };
    let starts = neighbours().map(|(index, _)| (remoteness(position(index)), index));
    starts.min_by(|a, b| a.0.total_cmp(&b.0)).map_or(indices[0] as usize, |start| start.1)
}
