//! The epochs of a whole map, and those of new rows on a map that stays as it is.

use ndarray::{Array2, ArrayView2, s};

use super::options::{Options, Valid};
use super::slabs::{Epoch, Map, Slabs};
use crate::error::ensure;
use crate::graph::{Network, check_neighbours, inverse, is_copy, medoid, memberships};
use crate::runtime::{buffer, mix};
use crate::tuning::knob;
use crate::{Context, Result};

/// The rows of a piece are sorted by their numbers of edges, so that a slab has little padding.
const PIECE_ROWS: usize = 256;
/// Beyond this, squared distances on the map leave no room in float32.
const MOST_REACH: f32 = 1e9;

/// Moves the rows from their `start`. In `order`, neighbours should be close.
pub fn lay_out(
    context: &Context,
    network: &Network,
    order: &[u32],
    start: ArrayView2<f32>,
    options: Options,
) -> Result<Array2<f32>> {
    let (options, rows, mut order) = (options.check()?, network.nodes(), buffer::to_vec(order)?);
    ensure!(start.nrows() == rows, "the start must have one position for each row");
    inverse(&order, rows)?;
    let degree = |&row: &u32| network.edges(row as usize).0.len();
    order.chunks_mut(PIECE_ROWS).for_each(|piece| piece.sort_by_key(degree));
    let places = inverse(&order, rows)?;
    let mut map = padded(start, |place| order[place] as usize)?;
    let (axes, size) = (map.axes, PIECE_ROWS * map.axes);
    let mut pieces =
        context.map(order.chunks(PIECE_ROWS).zip(map.values.chunks(size)), |(rows, start)| {
            let edges = |at: usize| network.edges(rows[at] as usize);
            Slabs::new(
                rows.len(),
                axes,
                edges,
                |end| places[end as usize],
                |at| &start[at * axes..][..axes],
            )
        })?;
    let mut next = buffer::zeros(map.values.len())?;
    for epoch in epochs(options, knob("LR", 1.0), knob("RAMP", 0.0)).enumerate() {
        context.report("layout", epoch.0, options.epochs);
        context.for_each(
            (0u64..).zip(pieces.iter_mut().zip(next.chunks_mut(size))),
            |(at, (slabs, out))| {
                slabs.advance(&map, Epoch { seed: mix(epoch.1.seed ^ at), ..epoch.1 }, 1);
                slabs.write(out);
                Ok(())
            },
        )?;
        std::mem::swap(&mut map.values, &mut next);
    }
    let mut positions = buffer::matrix(rows, start.ncols())?;
    for ((_, out), &place) in buffer::bands(&mut positions, 1).zip(&places) {
        out.copy_from_slice(&map.values[place as usize * axes..][..out.len()]);
    }
    Ok(positions)
}

/// Places new rows by their neighbours on a fitted map. All meet the same random rows, so none
/// depends on the others. A copy of a fitted row gets its position.
pub fn place(
    context: &Context,
    fitted: ArrayView2<f32>,
    indices: ArrayView2<u32>,
    distances: ArrayView2<f32>,
    connectivity: f64,
    options: Options,
) -> Result<Array2<f32>> {
    check_neighbours(context, indices, distances, fitted.nrows())?;
    let (options, map) = (options.check()?, padded(fitted, |row| row)?);
    let (weights, axes) = (memberships(context, distances, connectivity)?, map.axes);
    let position = |row: usize| &map.values[row * axes..][..axes];
    let mut placed = buffer::matrix(indices.nrows(), axes)?;
    context.for_each(buffer::bands(&mut placed, PIECE_ROWS), |(span, out)| {
        context.report("placing", span.start, indices.nrows());
        let ends = |at: usize| {
            indices
                .index_axis_move(ndarray::Axis(0), span.start + at)
                .to_slice()
                .expect("row-major")
        };
        let edges = |at: usize| (ends(at), buffer::row(&weights, span.start + at));
        let start = |at: usize| position(medoid(edges(at).0, edges(at).1, position));
        let mut slabs = Slabs::new(span.len(), axes, edges, |end| end, start)?;
        for epoch in epochs(options, knob("PLR", 0.1), 0.0) {
            context.check()?;
            slabs.advance(&map, epoch, 0);
        }
        slabs.write(out);
        for (at, out) in out.chunks_mut(axes).enumerate() {
            if is_copy(distances.row(span.start + at).to_slice().expect("row-major")) {
                out.copy_from_slice(position(ends(at)[0] as usize));
            }
        }
        Ok(())
    })?;
    buffer::copy(placed.slice(s![.., ..fitted.ncols()]))
}

/// The step falls from `first` to nothing.
fn epochs(options: Valid, first: f64, ramp: f64) -> impl Iterator<Item = Epoch> {
    let knobs = [knob("SAMPLES", 16.0), knob("B1", 0.8), knob("B2", 0.9), knob("DAMP", 0.05)]
        .map(|x| x as f32);
    let (power, last, rep) = (knob("LRPOW", 2.0), knob("LREND", 0.02), knob("REP", 0.5));
    (0..options.epochs).map(move |epoch| {
        let done = epoch as f64 / options.epochs as f64;
        Epoch {
            options,
            step: (options.learning_rate * (first * (1.0 - done).powf(power) + last)) as f32,
            repulsion: (options.repulsion * rep * ((done + 1e-9) / ramp).min(1.0)) as f32,
            seed: mix(mix(options.seed) ^ epoch as u64),
            is_first: epoch == 0,
            knobs,
        }
    })
}

/// The positions of the rows that `row_at` gives for each place.
fn padded(positions: ArrayView2<f32>, row_at: impl Fn(usize) -> usize) -> Result<Map> {
    let is_sound = !positions.is_empty() && positions.iter().all(|value| value.abs() < MOST_REACH);
    ensure!(is_sound, "the map is empty, or holds NaN or values beyond {MOST_REACH:e}");
    let axes = positions.ncols().next_multiple_of(2);
    let mut values = buffer::zeros(positions.nrows() * axes)?;
    for (place, out) in values.chunks_mut(axes).enumerate() {
        out.iter_mut().zip(positions.row(row_at(place))).for_each(|(out, &value)| *out = value);
    }
    Ok(Map { values, axes })
}
