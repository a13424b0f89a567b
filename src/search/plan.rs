//! How a search will go. A plan is made once, and serves for as long as the centres only move.

use super::source::Source;
use crate::tuning::Route;

/// What is wanted of each row.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Goal {
    /// Its nearest centre, with bounds on its distances to that and to the rest.
    Nearest,
    /// Its few nearest centres, or those within some distance.
    Several,
    /// A lower bound on its distance to every centre.
    Every,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Plan {
    pub goal: Goal,
    pub route: Route,
    /// Whether to look for [clumps](super::clumps) among the centres.
    pub splits: bool,
}

impl Goal {
    /// Rows in lanes keep only their two best scores, so they serve the first goal alone.
    pub fn routes(self) -> &'static [Route] {
        match self {
            Self::Nearest => &[Route::RowLanes, Route::ShortLanes, Route::Tiled, Route::Screened],
            Self::Several | Self::Every => &[Route::Tiled, Route::Screened],
        }
    }
}

impl Plan {
    /// The plan that costs least, for rows that will be searched `passes` times.
    pub(super) fn cheapest(source: &Source, goal: Goal, centres: usize, passes: usize) -> Self {
        Self::least(goal, |route| source.costs.total(route, centres, source.sharing(route, passes)))
    }

    /// The cheapest plan without integers.
    pub(super) fn in_float32(source: &Source, goal: Goal, centres: usize) -> Self {
        Self::least(goal, |route| match route.in_integers() {
            true => f64::INFINITY,
            false => source.costs.total(route, centres, 1.0),
        })
    }

    fn least(goal: Goal, cost: impl Fn(Route) -> f64) -> Self {
        let route = goal.routes().iter().min_by(|&&a, &&b| cost(a).total_cmp(&cost(b)));
        let route = *route.expect("every goal has a route");
        Self { goal, route, splits: goal != Goal::Every }
    }
}
