//! How far a float32 distance from the tile can be from the true one.

use crate::simd::{Isa, Lanes};

/// A proven bound on the error of a float32 [`SquaredByProduct`](super::tile::SquaredByProduct),
/// staging included.
///
/// The error is at most `g (|x| + |c|)²`, where `g` is the unit roundoff times the number of
/// terms. As `|c| <= |x| + d`, that is at most `g (8 |x|² + 2 d²)`: far points widen no margin.
#[derive(Clone, Copy)]
pub struct Rounding(f32);

impl Rounding {
    /// Squared lengths above this are too near overflow for the bound to hold.
    pub const LARGEST_NORM: f32 = 1e30;
    /// Covers what underflows.
    pub const FLOOR: f32 = 1e-32;

    /// See [`shift`](Self::shift).
    pub const SHIFT: f32 = 1.1 * f32::EPSILON;
    pub const LEAST_SHIFT: f32 = 1e-16;

    pub fn of(terms: usize) -> Self {
        Self((terms + 8) as f32 * (0.5 * f32::EPSILON))
    }

    /// With millions of terms the bound says nothing, and must not be used.
    pub fn is_usable(self) -> bool {
        self.relative() < 0.25
    }

    /// The part of the error that is a share of the squared distance.
    #[inline(always)]
    pub fn relative(self) -> f32 {
        4.0 * self.0
    }

    /// The part of the error that is a share of the row's squared length.
    #[inline(always)]
    pub fn per_norm(self) -> f32 {
        9.0 * self.0 * (1.0 + self.relative())
    }

    #[inline(always)]
    pub fn absolute(self, row_norm: f32) -> f32 {
        self.per_norm() * row_norm + Self::FLOOR
    }

    /// The lower end of the [`interval`](Self::interval), for vectors.
    #[inline(always)]
    pub fn low<S: Isa>(self, squared: Lanes<S>, row_norm: Lanes<S>) -> Lanes<S> {
        squared * (1.0 - self.relative()) - (row_norm * self.per_norm() + Self::FLOOR)
    }

    #[inline(always)]
    pub fn high<S: Isa>(self, squared: Lanes<S>, row_norm: Lanes<S>) -> Lanes<S> {
        squared * (1.0 + self.relative()) + (row_norm * self.per_norm() + Self::FLOOR)
    }

    /// The score above which a squared distance is sure to be above `high`.
    #[inline(always)]
    pub fn limit(self, high: f32, row_norm: f32) -> f32 {
        (high + 2.0 * self.absolute(row_norm)) * (1.0 + 2.0 * self.relative()) - row_norm
    }

    /// How far staging can move a distance, beside its relative error. It moves the row and the
    /// point by half an epsilon of their lengths, and the point is no longer than `|x| + d`.
    #[inline(always)]
    pub fn shift(row_norm: f32) -> f32 {
        row_norm.sqrt() * Self::SHIFT + Self::LEAST_SHIFT
    }

    /// As [`interval`](Self::interval), and far tighter, for a sum of squared differences.
    #[inline(always)]
    pub fn of_differences(self, squared: f32, row_norm: f32) -> (f32, f32) {
        let (distance, shift) = (squared.sqrt(), Self::shift(row_norm));
        let error = distance * self.relative() + shift;
        ((distance - error).max(0.0).powi(2), (distance + error).powi(2))
    }

    /// A lower bound on the squared distance behind a score. It is zero for a row beyond float32.
    #[inline(always)]
    pub fn low_of_score(self, score: f32, row_norm: f32) -> f32 {
        let low = self.interval(score + row_norm, row_norm).0;
        if row_norm < Self::LARGEST_NORM && low > 0.0 { low } else { 0.0 }
    }

    /// A lower bound on the distance, not squared, behind each score.
    #[inline(always)]
    pub fn lower_of_scores<S: Isa>(self, scores: Lanes<S>, row_norms: Lanes<S>) -> Lanes<S> {
        self.low(scores + row_norms, row_norms).max(scores.constant(0.0)).root_below()
    }

    /// The least and greatest true value behind a computed squared distance.
    #[inline(always)]
    pub fn interval(self, squared: f32, row_norm: f32) -> (f32, f32) {
        let absolute = self.absolute(row_norm);
        (squared * (1.0 - self.relative()) - absolute, squared * (1.0 + self.relative()) + absolute)
    }
}
