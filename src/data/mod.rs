//! Input as it is stored: tables of any layout, their rows, weights and frames.

mod by_column;
mod csr;
mod element;
mod extent;
mod fingerprints;
mod frame;
mod medians;
mod narrow;
mod owned;
mod row;
mod sorting;
mod storage;
mod strided;
mod table;
mod used_columns;
mod weights;

pub use csr::{Csr, CsrBuffers};
pub(crate) use element::typed;
pub use element::{Precision, Typed};
pub use extent::Extent;
pub use fingerprints::{Fingerprints, Witness};
pub use frame::{Frame, unit_of};
pub use owned::OwnedTable;
pub use row::Row;
pub(crate) use row::each_row;
pub use sorting::{Groups, score_of, sort_key};
pub use strided::RowList;
pub use table::Table;
pub use used_columns::{UsedColumns, widen_rows};
pub use weights::Weights;
