//! The nearest centres of a few rows, from the centres as they are stored.
//!
//! Each centre is read once and never laid out, so a call costs no more than that reading, and
//! sees whatever was last written there.

use super::centres::has_length_one;
use crate::data::{Frame, unit_of};
use crate::distance::{Block, Rounding};
use crate::kmeans::options::Metric;
use crate::runtime::{Aligned, buffer, spans};
use crate::simd::{squared_distance, with_simd};
use crate::{Context, Result, Table};

/// Values of the centres in one piece.
const PIECE_VALUES: usize = 1 << 17;

/// Returns `None` where the frame does not suit the centres, or cosine would have to scale them.
/// Both tables are dense, and `table` comes from [`Metric::reading`].
pub fn labels_of_few(
    context: &Context,
    table: &Table,
    centres: &Table,
    metric: Metric,
) -> Result<Option<Vec<u32>>> {
    let (rows, columns, rounding) = (table.rows(), table.columns(), Rounding::of(table.columns()));
    table.check_rows(&(0..rows))?;
    let frame = match metric {
        Metric::Cosine => Frame::uniform(vec![0.0; columns], 1.0),
        Metric::Euclidean => {
            let (origin, mut reach) = (table.read(&[0])?.into_raw_vec_and_offset().0, 0f64);
            centres.visit(&[0, centres.rows() as u32 - 1][..], |_, centre| {
                centre.for_each_stored(|column, value| {
                    reach = reach.max((value - origin[column]).abs())
                })
            });
            Frame::uniform(origin, unit_of(reach))
        }
    };
    let block = Block::<f32>::of(table, &(0..rows), &frame)?;
    let (mut squares, size) =
        (buffer::zeros::<f32>(centres.rows() * rows)?, PIECE_VALUES.div_ceil(columns));
    let sound = context.map_with(
        spans(centres.rows(), size).zip(squares.chunks_mut(size * rows)),
        || Aligned::zeros(block.row(0).len()),
        |staged, (span, squares)| {
            let mut sound = true;
            with_simd!(|simd| centres.visit(
                &span,
                #[inline(always)]
                |position, centre| {
                    sound &=
                        metric == Metric::Euclidean || has_length_one(centre, centres.precision());
                    centre.stage(&frame, staged);
                    for (row, square) in squares[position * rows..][..rows].iter_mut().enumerate() {
                        *square = squared_distance(simd, block.row(row), staged);
                        sound &= *square < Rounding::LARGEST_NORM;
                    }
                }
            ));
            Ok(sound)
        },
    )?;
    if sound.contains(&false) || !rounding.is_usable() {
        return Ok(None);
    }
    let label = |row: usize| {
        let (norm, squares) = (block.norms[row], squares[row..].iter().step_by(rows));
        let high = rounding
            .interval(
                squares
                    .clone()
                    .fold(f32::MAX, |least, &square| if square < least { square } else { least }),
                norm,
            )
            .1;
        let open =
            (0..).zip(squares).filter(|&(_, &square)| rounding.interval(square, norm).0 <= high);
        let open: Vec<u32> = open.map(|(label, _)| label).collect();
        if table.factor(row) == 0.0 {
            Ok(Some(0))
        } else {
            nearest_in_float64(context, (table, row), centres, &open, frame.scale())
        }
    };
    (0..rows).map(label).collect()
}

/// Returns `None` if the distances vanish at this scale, which a far row or centre may have set.
fn nearest_in_float64(
    context: &Context,
    (table, row): (&Table, usize),
    centres: &Table,
    labels: &[u32],
    scale: f64,
) -> Result<Option<u32>> {
    let mut best = (f64::INFINITY, labels[0]);
    for &label in labels.iter().filter(|_| labels.len() > 1) {
        context.check()?;
        let centre = centres.read(&[label])?;
        table.visit(&(row..row + 1), |_, row| {
            let distance = row.squared_distance(buffer::flat(&centre), 0.0, scale);
            best = if distance < best.0 { (distance, label) } else { best };
        });
    }
    Ok((best.0 >= f64::MIN_POSITIVE / f64::EPSILON).then_some(best.1))
}
