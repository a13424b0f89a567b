//! An undirected graph with weighted edges.

use std::ops::Range;

use crate::data::CsrBuffers;
use crate::runtime::{buffer, spans};
use crate::{Context, Result};

const PIECE_NODES: usize = 2048;

/// Each edge is listed at both of its ends, with a weight above zero. There are no loops.
pub struct Network {
    edges: CsrBuffers<f32>,
    /// The weight of each node's edges. In a merged graph it counts those inside the node too.
    pub strengths: Vec<f64>,
}

impl Network {
    /// `list` adds the edges of some nodes, which are `most` at most, and ends each node's row.
    pub(crate) fn listed(
        context: &Context,
        nodes: usize,
        most: impl Fn(Range<usize>) -> usize + Sync,
        list: impl Fn(Range<usize>, &mut CsrBuffers<f32>) -> Result<()> + Sync,
    ) -> Result<Self> {
        let mut strengths = buffer::zeros(nodes)?;
        let size = context.share(nodes, 1..=PIECE_NODES);
        let parts =
            context.map(spans(nodes, size).zip(strengths.chunks_mut(size)), |(span, out)| {
                let mut part = CsrBuffers::with_capacity(span.len(), nodes, most(span.clone()))?;
                list(span, &mut part)?;
                for (at, out) in out.iter_mut().enumerate() {
                    *out = part.view().row(at).1.iter().map(|&weight| f64::from(weight)).sum();
                }
                Ok(part)
            })?;
        Ok(Self { edges: CsrBuffers::stacked(parts, nodes)?, strengths })
    }

    pub fn nodes(&self) -> usize {
        self.strengths.len()
    }

    /// Twice the number of edges.
    pub fn stored(&self) -> usize {
        self.edges.parts().1.len()
    }

    /// Twice the weight of all the edges.
    pub fn total(&self) -> f64 {
        self.strengths.iter().sum()
    }

    /// The other ends of a node's edges, and their weights.
    #[inline(always)]
    pub fn edges(&self, node: usize) -> (&[u32], &[f32]) {
        self.edges.view().row(node)
    }

    /// Starts loading a node's edges.
    #[inline(always)]
    pub fn prefetch(&self, node: usize) {
        let (ends, weights) = self.edges(node);
        buffer::prefetch(ends);
        buffer::prefetch(weights);
    }

    pub fn matrix(&self) -> &CsrBuffers<f32> {
        &self.edges
    }
}
