//! Greedy k-means++ (Arthur and Vassilvitskii 2007): each centre is the best of a few candidates,
//! drawn in proportion to their cost.

mod batched;
mod greedy;
mod one_by_one;
mod pool;

pub use greedy::{Effort, TRIALS, plus_plus, plus_plus_rows};
