//! New rows on a fitted map. Each minimises its own divergence while the map stays fixed.

use ndarray::ArrayView2;

use super::attraction::pull;
use super::edges::Links;
use super::kernel::Kernel;
use super::map::{Point, check_map};
use super::options::Valid;
use super::perplexity::Calibrator;
use super::repulsion::{Field, Repulsion};
use crate::graph::{check_neighbours, is_copy, medoid};
use crate::runtime::buffer;
use crate::simd::{Isa, with_simd};
use crate::{Context, Result};

/// Low, as in openTSNE, so that a row joins its closest neighbours rather than their average.
const PERPLEXITY: f32 = 5.0;
const EXAGGERATION: f32 = 1.5;
const STEPS: usize = 80;
const RATE: f32 = 0.3;
const MOMENTUM: f32 = 0.8;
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
        let (rows, count) = indices.dim();
        check_neighbours(context, indices, distances, self.map.len())?;
        let (mut placed, perplexity) = (buffer::zeros(rows)?, PERPLEXITY.min(count as f32 / 2.0));
        let pieces = buffer::pieces(&mut placed, PIECE_ROWS);
        let scratch = || Calibrator::new(count);
        context.map_with(pieces, scratch, |calibrator, (span, placed)| {
            context.report("placing", span.start, rows);
            for (row, placed) in span.zip(placed) {
                let distances = distances.row(row).to_slice().expect("row-major");
                let mut indices = indices.row(row).to_vec();
                indices.resize(calibrator.probabilities.len(), 0);
                *placed = with_simd!(|simd| if is_copy(distances) {
                    self.map[indices[0] as usize]
                } else {
                    calibrator.calibrate(simd, distances, &[perplexity]);
                    self.descend(simd, &indices, &calibrator.probabilities)
                });
            }
            Ok(())
        })?;
        Ok(placed)
    }

    /// Finds the position of a row that has these weights on these rows of the map.
    #[inline(always)]
    fn descend<S: Isa>(&self, simd: S, indices: &[u32], weights: &[f32]) -> Point<D> {
        let mut point = self.map[medoid(indices, weights, |row| &self.map[row])];
        let (kernel, links) = (Kernel::new(self.options.dof as f32), Links::new(indices, weights));
        let exaggeration = EXAGGERATION * self.options.exaggeration as f32;
        let mut velocity = [0.0; D];
        for _ in 0..STEPS {
            let attraction = pull(simd, kernel, point, links, &self.map).force;
            let effect = self.field.probe(simd, point, None);
            for axis in 0..D {
                let repulsion = effect.force[axis] / (exaggeration * effect.weight.max(1e-6));
                velocity[axis] = MOMENTUM * velocity[axis] - RATE * (attraction[axis] - repulsion);
                point[axis] += velocity[axis];
            }
        }
        point
    }
}
