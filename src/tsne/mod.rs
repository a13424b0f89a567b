//! t-SNE in separate steps: [`Conditional`] weights from neighbours, an [`Optimiser`] that moves a
//! [`State`] to any step, and a [`Placer`] for new rows.

mod affinities;
mod attraction;
mod conditional;
#[allow(unsafe_code)]
mod edges;
mod gradient;
mod kernel;
mod map;
mod optimiser;
mod options;
mod perplexity;
mod placement;
mod repulsion;
mod step;

pub use conditional::Conditional;
pub use map::Point;
pub use optimiser::Optimiser;
pub use options::{EARLY_STEPS, Options, Phase, Valid};
pub use placement::Placer;
pub use repulsion::Repulsion;
pub use step::State;
