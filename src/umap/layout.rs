//! The epochs of a whole map, and those of new rows on a map that stays as it is.

use ndarray::{Array2, ArrayView2, s};

use super::options::{Options, Valid};
use super::slabs::{Epoch, Map, Slabs};
use crate::error::ensure;
use crate::graph::{Network, check_neighbours, inverse, is_copy, medoid, memberships};
use crate::runtime::{buffer, mix};
use crate::{Context, Result};

/// The rows of a piece are sorted by their numbers of edges, so that a slab has little padding.
const PIECE_ROWS: usize = 256;
/// The step in the first epoch of a map, in that of new rows, and in the last of both.
const FIRST_STEP: f64 = 1.0;
const PLACING_STEP: f64 = 0.05;
const LAST_STEP: f64 = 0.003;
/// Repulsion rises over this share of a map's epochs. Until then the edges untangle the start.
const RISE: f64 = 0.5;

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
    let mut map = Map::new(start, |place| order[place] as usize)?;
    let mut pieces = context.map(order.chunks(PIECE_ROWS), |rows| {
        let edges = |at: usize| network.edges(rows[at] as usize);
        let place = |row: u32| places[row as usize];
        Slabs::new(&map, rows.len(), edges, place, |at| place(rows[at]) as usize)
    })?;
    let mut next = buffer::zeros(map.values.len())?;
    for epoch in epochs(options, FIRST_STEP, RISE) {
        context.report("layout", epoch.number, options.epochs);
        let outputs = next.chunks_mut(PIECE_ROWS * map.axes);
        context.for_each(
            (0u64..).zip(pieces.iter_mut().zip(outputs)),
            |(piece, (slabs, out))| {
                slabs.advance(&map, Epoch { seed: mix(epoch.seed ^ piece), ..epoch }, true);
                slabs.write(out);
                Ok(())
            },
        )?;
        std::mem::swap(&mut map.values, &mut next);
    }
    let mut positions = buffer::matrix(rows, start.ncols())?;
    for ((_, out), &place) in buffer::bands(&mut positions, 1).zip(&places) {
        out.copy_from_slice(&map.position(place as usize)[..out.len()]);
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
    let (options, map, (rows, count)) =
        (options.check()?, Map::new(fitted, |row| row)?, indices.dim());
    let weights = memberships(context, distances, connectivity)?;
    let (indices, distances) = indices.to_slice().zip(distances.to_slice()).expect("row-major");
    let mut placed = buffer::matrix(rows, map.axes)?;
    context.for_each(buffer::bands(&mut placed, PIECE_ROWS), |(span, out)| {
        context.report("placing", span.start, rows);
        let own = |at: usize| (span.start + at) * count..(span.start + at + 1) * count;
        let edges = |at: usize| (&indices[own(at)], &buffer::flat(&weights)[own(at)]);
        let start = |at: usize| medoid(edges(at).0, edges(at).1, |row| map.position(row));
        let mut slabs = Slabs::new(&map, span.len(), edges, |end| end, start)?;
        for epoch in epochs(options, PLACING_STEP, 0.0) {
            context.check()?;
            slabs.advance(&map, epoch, false);
        }
        slabs.write(out);
        for (at, out) in out.chunks_mut(map.axes).enumerate() {
            if is_copy(&distances[own(at)]) {
                out.copy_from_slice(map.position(edges(at).0[0] as usize));
            }
        }
        Ok(())
    })?;
    buffer::copy(placed.slice(s![.., ..fitted.ncols()]))
}

/// The step falls from `first` as a square, and repulsion is whole after the share `rise`.
fn epochs(options: Valid, first: f64, rise: f64) -> impl Iterator<Item = Epoch> {
    (0..options.epochs).map(move |number| {
        let done = number as f64 / options.epochs as f64;
        Epoch {
            number,
            b: options.b as f32,
            step: (options.learning_rate * (first * (1.0 - done).powi(2) + LAST_STEP)) as f32,
            repulsion: (options.repulsion * if done < rise { done / rise } else { 1.0 }) as f32,
            seed: mix(mix(options.seed) ^ number as u64),
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::fuzzy_union;
    use crate::neighbors::{Index, Metric};
    use crate::testing::cloud;

    #[test]
    fn clusters_come_apart_on_any_number_of_threads_and_axes() {
        let (data, context) = (cloud(603, 20, 3), &Context::serial());
        let table = &data.view().into();
        let index = Index::build(context, table, Metric::Euclidean, None).unwrap();
        let graph = index.graph(context, table, 10).unwrap();
        let (indices, distances) =
            (graph.neighbours.indices.view(), graph.neighbours.distances.view());
        let weights = memberships(context, distances, 1.0).unwrap();
        let network = fuzzy_union(context, indices, weights.view(), 1.0).unwrap();
        let options = Options { b: 0.9, epochs: 200, learning_rate: 1.0, repulsion: 5.0, seed: 0 };
        for axes in [2, 3] {
            let start = cloud(603, axes, 1).mapv(|value| 5.0 * value as f32);
            let run =
                |context| lay_out(context, &network, &graph.order, start.view(), options).unwrap();
            let (map, threads) = (run(context), Context::new(Some(3)).unwrap());
            assert_eq!(
                map,
                lay_out(&threads, &network, &graph.order, start.view(), options).unwrap()
            );
            let new = place(context, map.view(), indices, distances, 1.0, options).unwrap();
            let (one, near) = (s![600..601, ..], distances.slice(s![600..601, ..]));
            let alone = place(context, map.view(), indices.slice(one), near, 1.0, options).unwrap();
            assert_eq!(alone, new.slice(one));
            let at_home = new.rows().into_iter().enumerate().filter(|(row, point)| {
                let gap = |other: &usize| (&map.row(*other) - point).pow2().sum().to_bits();
                (0..603).filter(|other| other != row).min_by_key(gap).unwrap() % 3 == row % 3
            });
            assert!(at_home.count() > 590);
        }
    }
}
