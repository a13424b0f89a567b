//! t-SNE in separate steps: [`Affinities`] from neighbours, an [`Optimiser`] that moves a [`State`]
//! to any step, and [`place`] for new rows.

mod affinities;
mod attraction;
mod cells;
mod convolution;
mod kernel;
mod mesh;
mod optimiser;
mod perplexity;
mod placement;
mod plan;
mod repulsion;

pub use affinities::Affinities;
pub use optimiser::{EARLY_STEPS, Optimiser, State};
pub use placement::place;
pub use repulsion::Repulsion;

use crate::Result;
use crate::error::ensure;

/// A position on the map.
pub type Point<const D: usize> = [f32; D];

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// Degrees of freedom of the map's kernel. Fewer give heavier tails, and finer clusters.
    pub dof: f32,
    /// Zero makes the repulsion exact; larger values make it quicker and rougher.
    pub angle: f32,
    /// What the attraction is multiplied by for the first [`EARLY_STEPS`].
    pub early_exaggeration: f32,
    /// What it is multiplied by afterwards.
    pub exaggeration: f32,
    /// In scikit-learn's units. By default, the number of rows over the current exaggeration,
    /// for a gradient without its constant factor.
    pub learning_rate: Option<f32>,
    /// Stops after this many steps without a fall in the divergence.
    pub patience: usize,
    pub min_grad_norm: f64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            dof: 1.0,
            angle: 0.5,
            early_exaggeration: 12.0,
            exaggeration: 1.0,
            learning_rate: None,
            patience: 300,
            min_grad_norm: 1e-7,
        }
    }
}

/// Beyond this, squared distances on the map leave no room in float32.
const MOST_REACH: f32 = 1e12;

fn check_map<const D: usize>(points: &[Point<D>]) -> Result<()> {
    ensure!(points.len() > 1, "a map needs at least two rows");
    ensure!(
        points.as_flattened().iter().all(|value| value.abs() < MOST_REACH),
        "the map holds NaN or values beyond {MOST_REACH:e}; check init, and lower \
         learning_rate or the exaggeration"
    );
    Ok(())
}
