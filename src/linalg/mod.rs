//! Tables, SIMD tiles, products and decompositions. The only home of `unsafe`.

pub mod buffer;
pub mod columns;
pub mod correlation;
pub mod decompose;
mod frame;
pub mod krylov;
mod lanes;
pub mod moments;
pub mod product;
mod real;
mod row;
pub mod simd;
mod sparse;
mod table;
pub mod tile;
pub mod vector;

pub use frame::{Frame, unit_of};
pub use lanes::{Lanes, MOST_LANES};
pub use real::Real;
pub use row::{Entries, Row};
pub use sparse::{Csr, CsrBuffers};
pub use table::{Gathered, RowList, Table, Weights};
