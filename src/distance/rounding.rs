//! How far a float32 distance from the tile can be from the true one.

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

    /// The upper end of the [`interval`](Self::interval) whose lower end is `low`, or a little
    /// more.
    #[inline(always)]
    pub fn above(self, low: f32, row_norm: f32) -> f32 {
        let absolute = self.absolute(row_norm);
        (low + absolute).max(0.0) * ((1.0 + self.relative()) / (1.0 - self.relative()).max(1e-9))
            + absolute
    }

    /// The least and greatest true value behind a computed squared distance.
    #[inline(always)]
    pub fn interval(self, squared: f32, row_norm: f32) -> (f32, f32) {
        let absolute = self.absolute(row_norm);
        (squared * (1.0 - self.relative()) - absolute, squared * (1.0 + self.relative()) + absolute)
    }
}
