//! Particle-particle particle-mesh (Hockney and Eastwood): a mesh sums the kernel's smooth part,
//! and a cell list its sharp part.

mod cell_list;
mod convolution;
mod mesh;
mod plan;

pub use cell_list::CellList;
pub use convolution::Convolver;
pub use mesh::Mesh;
pub use plan::{Bounds, Plan};
