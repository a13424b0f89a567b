//! Tables, SIMD tiles, products and decompositions. The only home of `unsafe`.

mod block;
pub mod buffer;
pub mod columns;
pub mod correlation;
pub mod decompose;
mod extent;
mod frame;
pub mod krylov;
mod lanes;
pub mod moments;
pub mod product;
mod real;
mod rounding;
mod row;
pub mod scatter;
pub mod simd;
pub mod sorting;
mod sparse;
mod table;
pub mod tile;
pub mod vector;
mod weights;

pub use extent::Extent;
pub use frame::{Frame, unit_of};
pub use lanes::{Lanes, MOST_LANES};
pub use real::Real;
pub use row::{Entries, Row};
pub use sparse::{Csr, CsrBuffers};
pub use table::{Gathered, RowList, Table};
pub use weights::Weights;
