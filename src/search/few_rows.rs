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
    table: Table<'a>,
    centres: &'a Table<'a>,
    rounding: Rounding,
    norms: Vec<f32>,
    /// Centre by centre.
    squares: Vec<f32>,
    /// The unit of the distances.
    pub scale: f64,
}

impl<'a> FewRows<'a> {
    /// Returns `None` where the frame does not suit the centres, or cosine would have to scale them.
    /// Both tables are dense, and under cosine `table` is normalised.
    pub fn of(context: &Context, table: Table<'a>, centres: &'a Table<'a>) -> Result<Option<Self>> {
        let (rows, columns, rounding) =
            (table.rows(), table.columns(), Rounding::of(table.columns()));
        table.check_rows(&(0..rows))?;
        let is_cosine = table.factors().is_some();
        let frame = match is_cosine {
            true => Frame::uniform(buffer::zeros(columns)?, 1.0)?,
            false => {
                let (origin, mut reach) = (table.read(&[0])?.into_raw_vec_and_offset().0, 0f64);
                centres.visit(&[0, centres.rows() as u32 - 1][..], |_, centre| {
                    centre.for_each_stored(|column, value| {
                        reach = reach.max((value - origin[column]).abs())
                    })
                });
                Frame::uniform(origin, unit_of(reach))?
            }
        };
        let block = Block::<f32>::of(&table, &(0..rows), &frame)?;
        let (mut squares, size) =
            (buffer::zeros::<f32>(centres.rows() * rows)?, PIECE_VALUES.div_ceil(columns));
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
        if sound.contains(&false) || !rounding.is_usable() {
            return Ok(None);
        }
        Ok(Some(Self {
            table,
            centres,
            rounding,
            norms: block.norms,
            squares,
            scale: frame.scale(),
        }))
    }

    /// The row's nearest centre. Returns `None` where [`nearest`](Self::nearest) would.
    pub fn label(&self, context: &Context, row: usize) -> Result<Option<u32>> {
        Ok(match self.open(row, 1)[..] {
            [only] => Some(only),
            ref open => self.measured(context, row, open)?.map(|found| found[0].1),
        })
    }

    /// At least the `count` least squared distances, with their labels, in order. Returns `None` if
    /// they vanish at this scale, which a far row or centre may have set.
    pub fn nearest(
        &self,
        context: &Context,
        row: usize,
        count: usize,
    ) -> Result<Option<Vec<(f64, u32)>>> {
        self.measured(context, row, &self.open(row, count))
    }

    /// The centres that may be among the `count` nearest.
    fn open(&self, row: usize, count: usize) -> Vec<u32> {
        // Under cosine a row of zeros ties with every centre.
        if self.table.factor(row) == 0.0 {
            return (0..count as u32).collect();
        }
        let squares = self.squares[row..].iter().copied().step_by(self.table.rows());
        let (norm, all) = (self.norms[row], squares.clone());
        let last = match count {
            1 => all.fold(f32::MAX, |least, square| if square < least { square } else { least }),
            _ => *Vec::from_iter(all).select_nth_unstable_by(count - 1, f32::total_cmp).1,
        };
        let high = self.rounding.interval(last, norm).1;
        (0..)
            .zip(squares)
            .filter(|&(_, square)| self.rounding.interval(square, norm).0 <= high)
            .map(|(label, _)| label)
            .collect()
    }

    fn measured(
        &self,
        context: &Context,
        row: usize,
        labels: &[u32],
    ) -> Result<Option<Vec<(f64, u32)>>> {
        let mut found = buffer::with_capacity(labels.len())?;
        for &label in labels {
            context.check()?;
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
