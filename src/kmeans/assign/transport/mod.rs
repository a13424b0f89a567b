//! The cheapest assignment within size limits: a transport problem (Bradley, Bennett and Demiriz
//! 2000), solved through its dual.
//!
//! Each cluster has a price, and each row takes the cluster where its cost plus that price is
//! least. Successive shortest paths between clusters then raise prices, and move rows, until every
//! size is allowed. The prices carry over to the next step, which leaves it few rows to move.

mod assigner;
mod bids;
mod market;
mod movers;
mod paths;

pub use assigner::{Prices, Transport};
