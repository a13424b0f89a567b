//! Input as it is stored: tables of any layout, their rows, weights and frames.

mod by_column;
mod compact;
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
mod weights;

pub use compact::Compacted;
pub use csr::{Csr, CsrBuffers};
pub(crate) use element::typed;
pub use element::{Precision, Typed};
pub use extent::Extent;
pub use fingerprints::{Fingerprints, Witness};
pub use frame::{Frame, unit_of};
pub use owned::OwnedTable;
pub use row::Row;
pub use sorting::{scatter_to, sort_key, sorted_places};
pub use strided::RowList;
pub use table::Table;
pub use weights::Weights;
