//! The two mean distances that make a row's silhouette.

/// A row's mean distance to the rest of its cluster, and to the nearest other cluster.
#[derive(Clone, Copy)]
pub struct Means {
    own: f64,
    other: f64,
}

impl Means {
    pub const UNKNOWN: Self = Self { own: f64::NAN, other: f64::INFINITY };

    #[inline(always)]
    pub fn record(&mut self, sum: f64, size: f64, is_own: bool) {
        if is_own { self.own = sum / (size - 1.0) } else { self.other = self.other.min(sum / size) }
    }

    /// Zero for a row that is alone in its cluster, or at distance zero from two clusters.
    pub fn silhouette(self) -> f64 {
        let width = (self.other - self.own) / self.other.max(self.own);
        if width.is_finite() { width } else { 0.0 }
    }
}
