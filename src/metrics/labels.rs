//! Labels as consecutive codes, and the table that two labelings make.

use crate::error::ensure;
use crate::runtime::buffer;
use crate::{Context, Result};

const PIECE: usize = 1 << 16;

/// A cell of a contingency table.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Cell {
    pub first: u32,
    pub second: u32,
    pub count: u64,
}

fn sorted<K: Ord + Send + 'static>(context: &Context, mut keys: Vec<K>) -> Result<Vec<K>> {
    let small = keys.len() < PIECE;
    let sort = move || {
        keys.sort_unstable();
        Ok(keys)
    };
    if small { sort() } else { context.abandonable(sort) }
}

/// Each label's position among the distinct labels, and those in ascending order.
pub fn encode(context: &Context, labels: &[i64]) -> Result<(Vec<u32>, Vec<i64>)> {
    ensure!(labels.len() <= u32::MAX as usize, "there may be 2^32 - 1 labels at most");
    let extend = |(low, high): (i64, i64), &label| (low.min(label), high.max(label));
    let (low, high) = labels.iter().fold((i64::MAX, i64::MIN), extend);
    if high.abs_diff(low) < (context.tuning.cells_per_label * labels.len()) as u64 {
        let mut codes = buffer::zeros::<u32>((high - low) as usize + 1)?;
        labels.iter().for_each(|&label| codes[(label - low) as usize] = 1);
        let distinct =
            buffer::collect((low..=high).filter(|&label| codes[(label - low) as usize] == 1))?;
        distinct.iter().zip(0..).for_each(|(&label, code)| codes[(label - low) as usize] = code);
        let coded = buffer::collect(labels.iter().map(|&label| codes[(label - low) as usize]))?;
        return Ok((coded, distinct));
    }
    let mut distinct = sorted(context, buffer::to_vec(labels)?)?;
    distinct.dedup();
    let mut codes = buffer::zeros(labels.len())?;
    context.for_each(codes.chunks_mut(PIECE).zip(labels.chunks(PIECE)), |(codes, labels)| {
        let code_of = |label| distinct.partition_point(|other| other < label) as u32;
        codes.iter_mut().zip(labels).for_each(|(code, label)| *code = code_of(label));
        Ok(())
    })?;
    Ok((codes, distinct))
}

/// One more than the greatest code.
pub(super) fn code_count(codes: impl Iterator<Item = u32>) -> usize {
    codes.max().map_or(0, |greatest| greatest as usize + 1)
}

/// The cells above zero, in row-major order.
pub fn contingency(context: &Context, first: &[u32], second: &[u32]) -> Result<Vec<Cell>> {
    let (count, other) = (first.len(), second.len());
    ensure!(count == other, "the labelings have {count} and {other} labels");
    let [rows, columns] = [first, second].map(|codes| code_count(codes.iter().copied()) as u64);
    let keys = first.iter().zip(second).map(|(&a, &b)| u64::from(a) * columns + u64::from(b));
    let cell = |(key, count): (u64, u64)| {
        let (first, second) = ((key / columns) as u32, (key % columns) as u32);
        Cell { first, second, count }
    };
    if rows.saturating_mul(columns) <= (context.tuning.cells_per_label * count) as u64 {
        let mut counts = buffer::zeros::<u64>((rows * columns) as usize)?;
        keys.for_each(|key| counts[key as usize] += 1);
        return buffer::collect((0..).zip(counts).filter(|entry| entry.1 > 0).map(cell));
    }
    let keys = sorted(context, buffer::collect(keys)?)?;
    buffer::collect(keys.chunk_by(u64::eq).map(|run| cell((run[0], run.len() as u64))))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::tuned;

    #[test]
    fn counting_and_sorting_give_the_same_table() {
        for cells in [0, 100] {
            let context = tuned(1, |tuning| tuning.cells_per_label = cells);
            let (codes, distinct) = encode(&context, &[7, -3, 7, 20, -3]).unwrap();
            assert_eq!((&codes[..], &distinct[..]), (&[1, 0, 1, 2, 0][..], &[-3, 7, 20][..]));
            let table = contingency(&context, &codes, &[0, 1, 0, 1, 0]).unwrap();
            let table: Vec<_> =
                table.iter().map(|cell| (cell.first, cell.second, cell.count)).collect();
            assert_eq!(table, [(0, 0, 1), (0, 1, 1), (1, 0, 2), (2, 1, 1)]);
        }
    }
}
