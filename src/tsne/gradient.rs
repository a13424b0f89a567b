//! The two halves of the gradient, of which the slow parts may be held for a few steps.

use std::ops::{Range, RangeInclusive};

use super::affinities::Affinities;
use super::attraction::pull;
use super::kernel::Kernel;
use super::map::Point;
use super::repulsion::Repulsion;
use crate::runtime::{buffer, spans};
use crate::simd::with_simd;
use crate::{Context, Result};

const PIECE_ROWS: RangeInclusive<usize> = 256..=2048;

pub struct Gradient<const D: usize> {
    attraction: Vec<Point<D>>,
    /// Not yet divided by the normaliser.
    repulsion: Vec<Point<D>>,
    pub normaliser: f64,
    /// Of each row's attraction. This and the next are for split affinities alone.
    pub stiffness: Vec<f32>,
    /// The attraction, less that of the heavy edges if they had the weight of all. Those answer a
    /// row's own moves as all would, so what is left changes slowly.
    held: Vec<Point<D>>,
}

impl<const D: usize> Gradient<D> {
    pub fn new(affinities: &Affinities) -> Result<Self> {
        let rows = affinities.rows();
        let split = if affinities.is_split() { rows } else { 0 };
        Ok(Self {
            attraction: buffer::zeros(rows)?,
            repulsion: buffer::zeros(rows)?,
            normaliser: 1.0,
            stiffness: buffer::zeros(split)?,
            held: buffer::zeros(split)?,
        })
    }

    /// The whole gradient of some rows, coordinate by coordinate.
    #[inline(always)]
    pub fn slopes(&self, rows: Range<usize>, exaggeration: f32) -> impl Iterator<Item = f32> {
        let (pulls, pushes) = (&self.attraction[rows.clone()], &self.repulsion[rows]);
        let per_weight = self.normaliser.recip() as f32;
        let pairs = pulls.as_flattened().iter().zip(pushes.as_flattened());
        pairs.map(move |(pull, push)| exaggeration * pull - per_weight * push)
    }

    /// Finds every force anew.
    pub fn refresh(
        &mut self,
        context: &Context,
        kernel: Kernel,
        (affinities, repulsion): (&Affinities, &mut Repulsion),
        map: &[Point<D>],
    ) -> Result<()> {
        let size = context.share(map.len(), 64..=affinities.piece_rows());
        let mut extras = self.stiffness.chunks_mut(size).zip(self.held.chunks_mut(size));
        let pieces = spans(map.len(), size)
            .zip(self.attraction.chunks_mut(size))
            .map(move |piece| (piece, extras.next().unwrap_or_default()));
        let attract = || {
            context.for_each(pieces, |((rows, out), (stiffness, held))| {
                with_simd!(|simd| for (at, (row, out)) in rows.zip(out).enumerate() {
                    let light = pull(simd, kernel, map[row], affinities.light(row), map);
                    *out = light.force;
                    if let Some((links, share)) = affinities.heavy(row) {
                        let heavy = pull(simd, kernel, map[row], links, map);
                        stiffness[at] = light.stiffness + heavy.stiffness;
                        for axis in 0..D {
                            out[axis] += heavy.force[axis];
                            held[at][axis] = light.force[axis] - share * heavy.force[axis];
                        }
                    }
                });
                Ok(())
            })
        };
        // Side by side, so that the attraction fills the time that the mesh spends on one thread.
        (self.normaliser, ()) =
            context.join(|| repulsion.repel(context, map, &mut self.repulsion), attract)?;
        Ok(())
    }

    /// Brings the heavy edges' attraction up to date, and holds the other forces.
    pub fn follow(
        &mut self,
        context: &Context,
        kernel: Kernel,
        affinities: &Affinities,
        map: &[Point<D>],
    ) -> Result<()> {
        let size = context.share(self.held.len(), PIECE_ROWS);
        let pieces = spans(self.held.len(), size).zip(self.attraction.chunks_mut(size));
        context.for_each(pieces, |(rows, out)| {
            with_simd!(
                |simd| for ((row, out), held) in rows.clone().zip(out).zip(&self.held[rows]) {
                    if let Some((links, share)) = affinities.heavy(row) {
                        let heavy = pull(simd, kernel, map[row], links, map).force;
                        for axis in 0..D {
                            out[axis] = held[axis] + (1.0 + share) * heavy[axis];
                        }
                    }
                }
            );
            Ok(())
        })
    }
}
