//! New rows on a fitted map. Each descends its own divergence against the map, which stays still.

use ndarray::ArrayView2;

use super::attraction::pull;
use super::conditional::check_neighbours;
use super::edges::Links;
use super::kernel::Kernel;
use super::map::{Point, check_map};
use super::options::Valid;
use super::perplexity::Calibrator;
use super::repulsion::{Field, Repulsion};
use crate::runtime::{buffer, spans};
use crate::simd::{Isa, with_simd};
use crate::{Context, Result};

/// Low, as in openTSNE, so that a row joins its closest neighbours rather than their average.
const PERPLEXITY: f32 = 5.0;
const EXAGGERATION: f32 = 1.5;
const STEPS: usize = 80;
const RATE: f32 = 0.3;
const MOMENTUM: f32 = 0.8;
const COPY_SHARE: f32 = 1e-4;
const PIECE_ROWS: usize = 16;
/// The field is planned for this many probes a fitted row, whatever the batch holds.
const PASSES: f32 = 8.0;

/// A fitted map, with the field that new rows feel on it.
pub struct Placer<const D: usize> {
    map: Vec<Point<D>>,
    field: Field<D>,
    options: Valid,
}

impl<const D: usize> Placer<D> {
    pub fn new(context: &Context, map: Vec<Point<D>>, options: Valid) -> Result<Self> {
        check_map(&map)?;
        let mut repulsion = Repulsion::new(options.dof as f32, options.angle as f32);
        Ok(Self { field: repulsion.field(context, &map, PASSES)?, map, options })
    }

    /// Places rows by their neighbours among the map's. A copy of a fitted row gets its position.
    pub fn place(
        &self,
        context: &Context,
        indices: ArrayView2<u32>,
        distances: ArrayView2<f32>,
    ) -> Result<Vec<Point<D>>> {
        let (Self { map, field, options }, (rows, count)) = (self, indices.dim());
        check_neighbours(context, indices, distances, map.len())?;
        let mut placed = buffer::zeros(rows)?;
        context.map_with(
            spans(rows, PIECE_ROWS).zip(placed.chunks_mut(PIECE_ROWS)),
            || Ok(Calibrator::new(count)),
            |calibrator, (span, placed)| {
                context.report("placing", span.start, rows);
                for (row, placed) in span.zip(placed) {
                    let (mut indices, distances) = (
                        indices.row(row).to_vec(),
                        distances.row(row).to_slice().expect("row-major"),
                    );
                    indices.resize(calibrator.probabilities.len(), 0);
                    *placed = with_simd!(|simd| if is_copy(distances) {
                        map[indices[0] as usize]
                    } else {
                        calibrator.calibrate(
                            simd,
                            distances,
                            &[PERPLEXITY.min(count as f32 / 2.0)],
                        );
                        descend(simd, (&indices, &calibrator.probabilities), map, field, options)
                    });
                }
                Ok(())
            },
        )?;
        Ok(placed)
    }
}

/// Whether a row is its nearest neighbour, but for rounding in whatever made it.
fn is_copy(distances: &[f32]) -> bool {
    let typical = distances[distances.iter().filter(|distance| distance.is_finite()).count() / 2];
    distances[0] <= COPY_SHARE * typical
}

#[inline(always)]
fn descend<S: Isa, const D: usize>(
    simd: S,
    row: (&[u32], &[f32]),
    map: &[Point<D>],
    field: &Field<D>,
    options: &Valid,
) -> Point<D> {
    // Start on the neighbour that is nearest the others, never in the gap between two groups.
    let neighbours = || {
        row.0
            .iter()
            .zip(row.1)
            .filter(|&(_, &weight)| weight > 0.0)
            .map(|(&index, &weight)| (map[index as usize], weight))
    };
    let remoteness = |from: Point<D>| -> f32 {
        neighbours()
            .map(|(to, weight)| {
                weight * (0..D).map(|axis| (from[axis] - to[axis]).powi(2)).sum::<f32>().sqrt()
            })
            .sum()
    };
    let start = neighbours()
        .map(|(point, _)| (remoteness(point), point))
        .min_by(|a, b| a.0.total_cmp(&b.0));
    let (mut point, mut velocity) = (start.map_or([0.0; D], |start| start.1), [0.0; D]);
    let exaggeration = EXAGGERATION * options.exaggeration as f32;
    let links = Links::new(row.0, row.1);
    for _ in 0..STEPS {
        let (attraction, effect) = (
            pull(simd, Kernel::new(options.dof as f32), point, links, map).force,
            field.probe(simd, point, None),
        );
        for axis in 0..D {
            let gradient =
                attraction[axis] - effect.force[axis] / (exaggeration * effect.weight.max(1e-6));
            velocity[axis] = MOMENTUM * velocity[axis] - RATE * gradient;
            point[axis] += velocity[axis];
        }
    }
    point
}
