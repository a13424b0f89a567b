//! Whether a cell may hold a row within some radius of a query, by the law of cosines.
//!
//! A row at `p` from a centre that is at `D` from the query lies at the squared distance
//! `D² + p² - 2 D p cos`, where `cos` is for the angle at the centre. Allowing any angle gives the
//! triangle inequality, which rules out almost nothing in many dimensions. There, few rows point
//! at the query, so a search allows cosines only up to some bound.

/// The least and the greatest distance of a cell's rows from its centre.
#[derive(Clone, Copy)]
pub struct Shell {
    inner: f32,
    outer: f32,
}

impl Shell {
    pub const EMPTY: Self = Self { inner: f32::INFINITY, outer: 0.0 };

    pub fn include(&mut self, radius: f32) {
        *self = Self { inner: self.inner.min(radius), outer: self.outer.max(radius) };
    }

    /// No cell whose centre is farther than this [may reach](Self::may_reach) the radius.
    pub fn farthest_centre(radius: f32, cosine: f32) -> f32 {
        if cosine < 1.0 { radius / (1.0 - cosine.max(0.0).powi(2)).sqrt() } else { f32::INFINITY }
    }

    /// Whether a row could be within `radius` of a query at `distance` from the centre.
    #[inline(always)]
    pub fn may_reach(self, distance: f32, radius: f32, cosine: f32) -> bool {
        let best = (cosine * distance).max(self.inner).min(self.outer);
        !(distance * distance + best * (best - 2.0 * cosine * distance) > radius * radius)
    }

    /// The least cosine at which it could.
    pub fn cosine_to_reach(self, distance: f32, radius: f32) -> f32 {
        let excess = distance * distance - radius * radius;
        let best = excess.max(0.0).sqrt().max(self.inner).min(self.outer);
        let cosine = (excess + best * best) / (2.0 * distance * best);
        if cosine.is_finite() { cosine.min(1.0) } else { -1.0 }
    }
}
