//! Dense products and decompositions.

mod chebyshev;
mod cholesky;
mod deflation;
mod eigh;
mod faer_calls;
mod gemm;
mod gram_schmidt;
mod lanczos;
mod panels;
mod partials;
mod skinny;
mod spmm;
mod streamed;
mod syrk;
mod tsqr;

pub use chebyshev::{Filter, largest_eigenvalue};
pub use cholesky::square_root;
pub use deflation::Deflation;
pub use eigh::{Spectrum, eigh};
pub use gemm::{add_outer_product, multiply, multiply_into};
pub use gram_schmidt::orthonormalise;
pub use lanczos::{Lanczos, Operator, leading_eigh};
pub use panels::{Line, Panel, PanelOperator, WIDTH, add_line, sum_lines};
pub use partials::{add_partials, parts};
pub use skinny::{Mixture, add_inner_products};
pub use spmm::SortedRows;
pub use streamed::{Streamed, for_each_block};
pub use syrk::syrk;
pub use tsqr::singular;
