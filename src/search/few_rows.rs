//! The nearest centres of a few rows, from the centres as they are stored.
//!
//! Each centre is read once and never laid out, so a call costs no more than that reading, and
//! sees whatever was last written there.

use super::centres::has_length_one;
use super::kernels::{Block, Rounding};
use crate::data::{Frame, each_row, unit_of};
use crate::runtime::{Aligned, buffer, spans};
use crate::simd::squared_distance;
use crate::{Context, Result, Table};

/// Values of the centres in one piece.
const PIECE_VALUES: usize = 1 << 17;

/// A few rows, and their float32 squared distances to every centre.
pub struct FewRows<'a> {
    context: &'a Context,
    table: Table<'a>,
    centres: &'a Table<'a>,
    norms: Vec<f32>,
    /// Centre by centre.
    squares: Vec<f32>,
    /// The unit of the distances.
    pub scale: f64,
}

impl<'a> FewRows<'a> {
    /// Returns `None` where the frame does not suit the centres, or cosine would have to scale them.
    /// Both tables are dense, and under cosine `table` is normalised.
    pub fn of(context: &'a Context, table: Table<'a>, centres: &'a Table) -> Result<Option<Self>> {
        let (rows, columns) = (table.rows(), table.columns());
        table.check_rows(&(0..rows))?;
        let is_cosine = table.factors().is_some();
        let frame = match is_cosine {
            true => Frame::uniform(buffer::zeros(columns)?, 1.0)?,
            false => {
                let (origin, mut reach) = (table.read(&[0])?.into_raw_vec_and_offset().0, 0f64);
                let mut stretch =
                    |at: usize, value: f64| reach = reach.max((value - origin[at]).abs());
                let ends = [0, centres.rows() as u32 - 1];
                centres.visit(&ends[..], |_, centre| centre.for_each_stored(&mut stretch));
                Frame::uniform(origin, unit_of(reach))?
            }
        };
        let block = Block::<f32>::of(&table, &(0..rows), &frame)?;
        let mut squares = buffer::zeros::<f32>(centres.rows() * rows)?;
        let size = PIECE_VALUES.div_ceil(columns);
        let sound = context.map_with(
            spans(centres.rows(), size).zip(squares.chunks_mut(size * rows)),
            || Aligned::zeros(block.row(0).len()),
            |staged, (span, squares)| {
                let mut sound = true;
                each_row!(centres, &span, |simd, position, centre| {
                    sound &= !is_cosine || has_length_one(centre, centres.precision());
                    centre.stage(&frame, staged);
                    for (row, square) in squares[position * rows..][..rows].iter_mut().enumerate() {
                        *square = squared_distance(simd, block.row(row), staged);
                        sound &= *square < Rounding::LARGEST_NORM;
                    }
                });
                Ok(sound)
            },
        )?;
        let is_sound = !sound.contains(&false) && Rounding::of(columns).is_usable();
        let (norms, scale) = (block.norms, frame.scale());
        Ok(is_sound.then_some(Self { context, table, centres, norms, squares, scale }))
    }

    /// The row's nearest centre. Returns `None` where [`nearest`](Self::nearest) would.
    pub fn label(&self, row: usize) -> Result<Option<u32>> {
        Ok(match self.open(row, 1)?[..] {
            [only] => Some(only),
            ref open => self.measured(row, open)?.map(|found| found[0].1),
        })
    }

    /// At least the `count` least squared distances, with their labels, in order. Returns `None` if
    /// one underflows, as it can when a far row or centre has set the scale.
    pub fn nearest(&self, row: usize, count: usize) -> Result<Option<Vec<(f64, u32)>>> {
        self.measured(row, &self.open(row, count)?)
    }

    /// The centres that may be among the `count` nearest.
    fn open(&self, row: usize, count: usize) -> Result<Vec<u32>> {
        // Under cosine a row of zeros ties with every centre.
        if self.table.factor(row) == 0.0 {
            return buffer::collect(0..count as u32);
        }
        let squares = self.squares[row..].iter().copied().step_by(self.table.rows());
        let (norm, all) = (self.norms[row], squares.clone());
        let last = match count {
            1 => all.fold(f32::MAX, |least, square| if square < least { square } else { least }),
            _ => *buffer::collect(all)?.select_nth_unstable_by(count - 1, f32::total_cmp).1,
        };
        let rounding = Rounding::of(self.table.columns());
        let high = rounding.interval(last, norm).1;
        let open =
            squares.zip(0..).filter(|&(square, _)| rounding.interval(square, norm).0 <= high);
        buffer::collect(open.map(|(_, label)| label))
    }

    fn measured(&self, row: usize, labels: &[u32]) -> Result<Option<Vec<(f64, u32)>>> {
        let mut found = buffer::with_capacity(labels.len())?;
        for &label in labels {
            self.context.check()?;
            let centre = self.centres.read(&[label])?;
            each_row!(self.table, &(row..row + 1), |_, row| {
                let squared = row.squared_distance(buffer::flat(&centre), 0.0, self.scale);
                found.push((if row.factor == 0.0 { 2.0 } else { squared }, label));
            });
        }
        found.sort_by(|a, b| a.0.total_cmp(&b.0));
        let vanishes = |&(squared, label): &(f64, u32)| {
            squared < f64::MIN_POSITIVE / f64::EPSILON
                && self.centres.read(&[label]).ok() != self.table.read(&[row as u32]).ok()
        };
        Ok((!found.iter().any(vanishes)).then_some(found))
    }
}
