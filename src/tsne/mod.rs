//! t-SNE in separate steps: [`Affinities`] from neighbours, an [`Optimiser`] that moves a [`State`]
//! to any step, and [`place`] for new rows.

mod affinities;
mod attraction;
mod kernel;
mod map;
mod optimiser;
mod options;
mod perplexity;
mod placement;
mod repulsion;

pub use affinities::Affinities;
pub use map::Point;
pub use optimiser::{Optimiser, State};
pub use options::{EARLY_STEPS, Options, Phase, Valid};
pub use placement::place;
pub use repulsion::Repulsion;
