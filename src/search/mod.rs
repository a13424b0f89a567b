//! The nearest of some fixed points, for k-means, `predict`, neighbours and the silhouette.
//!
//! A [`Search`] joins a [`Source`] of rows to some [`Centres`]. Its [`Plan`] names the cheapest
//! route, its [`Layout`] is the centres packed for that route, and each thread has a [`Worker`],
//! which gives a row its nearest centre, its few nearest, or a lower bound on every distance.
//!
//! The kernels only screen. Each has a proven bound on its error, and float64 differences decide
//! whatever that leaves open, so every route gives the same result.
//!
//! Words used throughout:
//! - To *stage* a row is to copy it into a buffer in the [frame's](crate::data::Frame) coordinates.
//!   Every distance here is in the frame's units.
//! - A *norm* is a staged row's squared length, and a *score* is a squared distance less that norm.
//! - `low` and `high` bound a squared distance; `lower` and `upper` bound a distance.
//! - A *panel* is one or two vectors of centres. A centre's *place* is its index in the panels,
//!   and a row's *position* is its index in the block or list at hand.
//! - A row or centre is *open* while the bounds leave it undecided.
//!
//! To reduce distances in some other way, hand a closure to `sweep!`, as the test below does.

mod centres;
mod clumps;
mod costs;
mod exponion;
mod few_rows;
#[allow(unsafe_code)]
mod kernels;
mod layout;
mod locality;
mod plan;
mod row_lanes;
#[allow(clippy::module_inception)]
mod search;
mod several;
mod source;
mod sparse;
mod split;
mod tie_break;
mod tiled;
mod worker;

pub use centres::{Centres, has_length_one};
pub use clumps::{Clump, Clumps};
pub use exponion::CentreNeighbours;
pub use few_rows::FewRows;
pub(crate) use kernels::sweep;
pub use kernels::{
    Block, Estimator, Form, Found, MOST_ROWS, Manhattan, Packed, Panels, Probe, Product, Quantised,
    Rounding, Screen, SquaredByDifference, SquaredByProduct, TILE_ROWS, fill, for_each_vector,
};
pub use layout::Layout;
pub use locality::by_locality;
pub use plan::{Goal, Plan};
pub use search::Search;
pub use several::Close;
pub use source::{FEW_ROWS, Source};
pub use tiled::TileScorer;
pub use worker::{Scorer, Worker};

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Frame;
    use crate::simd::with_simd;
    use crate::testing::cloud;
    use crate::{Context, Table, Weights};

    /// The worked example of a reducer.
    #[test]
    fn a_reducer_counts_the_points_within_a_radius_of_each_row() {
        let (data, radius) = (cloud(90, 7, 3), 1.5);
        let table = Table::from(data.view());

        // Rows and points must share a frame, and the radius must be in its units.
        let frame = Frame::sampled(&Context::serial(), &table, Weights::default()).unwrap();
        let limit = (radius * frame.scale()).powi(2);
        let rows = Block::<f64>::of(&table, &(0..50), &frame).unwrap();
        let points = Packed::from_rows(&table, &(0..90), &frame).unwrap();

        // The points that pad the last vector are at infinity, so they are never counted.
        // `SquaredByProduct` is quicker, but pairs near the limit would have to be measured again.
        let mut counts = [0; 50];
        with_simd!(|simd| sweep!(SquaredByDifference, simd, &rows, &points, |row, _, squares| {
            counts[row] += squares.at_most(squares.constant(limit)).count_ones() as usize
        }));

        for (row, count) in data.rows().into_iter().zip(counts) {
            let distances =
                data.rows().into_iter().map(|point| (&point - &row).pow2().sum().sqrt());
            assert_eq!(count, distances.filter(|&distance| distance <= radius).count());
        }
        assert!(counts.iter().any(|count| (2..90).contains(count)));
    }
}
