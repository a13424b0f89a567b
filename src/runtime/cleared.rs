//! Buffers that all threads clear or fill. The allocator would clear reused memory on one.

use std::mem::MaybeUninit;

use bytemuck::Pod;
use ndarray::{Array2, ArrayView2, Axis};

use super::buffer::{with_capacity, zeros};
use crate::{Context, Result};

const PIECE_BYTES: usize = 1 << 17;
/// From this size on, glibc asks the system for fresh pages, which are zero already.
const FRESH_BYTES: usize = 32 << 20;

pub fn zeros_on<T: Pod + Send>(context: &Context, len: usize) -> Result<Vec<T>> {
    if !(PIECE_BYTES..FRESH_BYTES).contains(&len.saturating_mul(size_of::<T>())) {
        return zeros(len);
    }
    let (mut values, size) = (with_capacity::<T>(len)?, PIECE_BYTES / size_of::<T>());
    context.for_each(values.spare_capacity_mut()[..len].chunks_mut(size), |piece| {
        piece.fill(MaybeUninit::zeroed());
        Ok(())
    })?;
    // SAFETY: every piece has been zeroed, or `for_each` would have failed, and `T` is `Pod`.
    unsafe { values.set_len(len) };
    Ok(values)
}

/// A row-major matrix of zeros.
pub fn matrix_on<T: Pod + Send>(
    context: &Context,
    rows: usize,
    columns: usize,
) -> Result<Array2<T>> {
    let values = zeros_on(context, rows.saturating_mul(columns))?;
    Ok(Array2::from_shape_vec((rows, columns), values).expect("the length is the product"))
}

/// A row-major copy, with some `spare` rows of zeros after it.
pub fn copy_on(context: &Context, source: ArrayView2<f64>, spare: usize) -> Result<Array2<f64>> {
    let (rows, columns) = source.dim();
    let mut copy = matrix_on(context, rows + spare, columns)?;
    let size = (PIECE_BYTES / size_of::<f64>()).div_ceil(columns.max(1));
    let (mut top, _) = copy.view_mut().split_at(Axis(0), rows);
    let pieces =
        top.axis_chunks_iter_mut(Axis(0), size).zip(source.axis_chunks_iter(Axis(0), size));
    context.for_each(pieces, |(mut out, source)| {
        out.assign(&source);
        Ok(())
    })?;
    Ok(copy)
}

/// The parts' values, one after another.
pub fn concat_on<T: Pod + Send>(context: &Context, parts: Vec<Vec<T>>) -> Result<Vec<T>> {
    let len = parts.iter().map(Vec::len).sum();
    let mut all = with_capacity::<T>(len)?;
    if len * size_of::<T>() < PIECE_BYTES {
        parts.into_iter().for_each(|part| all.extend(part));
        return Ok(all);
    }
    let mut room = all.spare_capacity_mut();
    let pieces = parts.into_iter().map(|part| (room.split_off_mut(..part.len()), part));
    context.for_each(pieces, |(room, part)| {
        let room = room.expect("there is room for all");
        room.iter_mut().zip(part).for_each(|(slot, value)| _ = slot.write(value));
        Ok(())
    })?;
    // SAFETY: the parts, whose lengths add up to `len`, have been written end to end, or `for_each`
    // would have failed.
    unsafe { all.set_len(len) };
    Ok(all)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::cloud;

    #[test]
    fn short_and_long_parts_are_joined_in_order() {
        for size in [3, 9000] {
            let parts: Vec<Vec<u32>> =
                (0..9).map(|at| (at..at + at % 4 * size).collect()).collect();
            let expected = parts.concat();
            assert_eq!(concat_on(&Context::new(Some(3)).unwrap(), parts).unwrap(), expected);
        }
    }

    #[test]
    fn a_copy_of_any_size_and_layout_ends_in_zeros() {
        let context = Context::new(Some(3)).unwrap();
        for rows in [1, 2000] {
            drop(std::hint::black_box(vec![1.0; (rows + 2) * 50]));
            let source = cloud(50, rows, 1).reversed_axes();
            let copy = copy_on(&context, source.view(), 2).unwrap();
            let (top, spare) = copy.view().split_at(Axis(0), rows);
            assert_eq!(top, source);
            assert_eq!(spare, Array2::<f64>::zeros((2, 50)));
        }
    }
}
