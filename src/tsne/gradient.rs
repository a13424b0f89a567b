//! The gradient of the divergence: an attractive and a repulsive term.

use std::ops::Range;

use super::affinities::Affinities;
use super::attraction::pull;
use super::map::Point;
use super::repulsion::Repulsion;
use crate::runtime::buffer;
use crate::simd::with_simd;
use crate::{Context, Result};

pub struct Gradient<const D: usize> {
    attraction: Vec<Point<D>>,
    /// Not yet divided by the normaliser.
    repulsion: Vec<Point<D>>,
    pub normaliser: f64,
    /// The stiffness of each row's attraction: see [`Pull`](super::attraction::Pull).
    pub stiffness: Vec<f32>,
}

impl<const D: usize> Gradient<D> {
    pub fn new(rows: usize) -> Result<Self> {
        let (attraction, repulsion) = (buffer::zeros(rows)?, buffer::zeros(rows)?);
        Ok(Self { attraction, repulsion, normaliser: 1.0, stiffness: buffer::zeros(rows)? })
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
        affinities: &Affinities,
        repulsion: &mut Repulsion,
        map: &[Point<D>],
    ) -> Result<()> {
        let kernel = repulsion.kernel;
        let size = context.share(map.len(), 64..=affinities.piece_rows());
        let pieces =
            buffer::pieces(&mut self.attraction, size).zip(self.stiffness.chunks_mut(size));
        let attract = || {
            context.for_each(pieces, |((rows, forces), stiffnesses)| {
                let rows = rows.zip(forces).zip(stiffnesses);
                with_simd!(|simd| for ((row, force), stiffness) in rows {
                    let pull = pull(simd, kernel, map[row], affinities.row(row), map);
                    (*force, *stiffness) = (pull.force, pull.stiffness);
                });
                Ok(())
            })
        };
        // Side by side, so that the attraction fills the time that the mesh spends on one thread.
        (self.normaliser, ()) =
            context.join(|| repulsion.repel(context, map, &mut self.repulsion), attract)?;
        Ok(())
    }
}
