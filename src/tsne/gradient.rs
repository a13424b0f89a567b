//! The two halves of the gradient.

use std::ops::Range;

use super::affinities::Affinities;
use super::attraction::pull;
use super::kernel::Kernel;
use super::map::Point;
use super::repulsion::Repulsion;
use crate::runtime::{buffer, spans};
use crate::simd::with_simd;
use crate::{Context, Result};

pub struct Gradient<const D: usize> {
    attraction: Vec<Point<D>>,
    /// Not yet divided by the normaliser.
    repulsion: Vec<Point<D>>,
    pub normaliser: f64,
    /// Of each row's attraction.
    pub stiffness: Vec<f32>,
}

impl<const D: usize> Gradient<D> {
    pub fn new(rows: usize) -> Result<Self> {
        Ok(Self {
            attraction: buffer::zeros(rows)?,
            repulsion: buffer::zeros(rows)?,
            normaliser: 1.0,
            stiffness: buffer::zeros(rows)?,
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

    /// Finds the forces on this map.
    pub fn refresh(
        &mut self,
        context: &Context,
        kernel: Kernel,
        (affinities, repulsion): (&Affinities, &mut Repulsion),
        map: &[Point<D>],
    ) -> Result<()> {
        let size = context.share(map.len(), 64..=affinities.piece_rows());
        let outputs = self.attraction.chunks_mut(size).zip(self.stiffness.chunks_mut(size));
        let attract = || {
            context.for_each(
                spans(map.len(), size).zip(outputs),
                |(rows, (forces, stiffnesses))| {
                    with_simd!(|simd| for ((row, force), stiffness) in
                        rows.zip(forces).zip(stiffnesses)
                    {
                        let pull = pull(simd, kernel, map[row], affinities.row(row), map);
                        (*force, *stiffness) = (pull.force, pull.stiffness);
                    });
                    Ok(())
                },
            )
        };
        // Side by side, so that the attraction fills the time that the mesh spends on one thread.
        (self.normaliser, ()) =
            context.join(|| repulsion.repel(context, map, &mut self.repulsion), attract)?;
        Ok(())
    }
}
