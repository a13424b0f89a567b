//! A shift and a scale that rows get before a product, so that large offsets and extreme units
//! lose no precision.

use std::sync::Arc;

use crate::Result;
use crate::runtime::buffer;

/// A power of two that brings `magnitude` near one; one for zero, NaN and infinity.
pub fn unit_of(magnitude: f64) -> f64 {
    if magnitude > 0.0 && magnitude.is_finite() {
        let exponent = (magnitude.to_bits() >> 52) as i64 - 1023;
        f64::from_bits(((1023 - exponent.clamp(-1000, 960)) as u64) << 52)
    } else {
        1.0
    }
}

/// Maps a value `x` of column `j` to `(x - origin[j]) * scales[j]`.
#[derive(Clone)]
pub struct Frame(Arc<Axes>);

struct Axes {
    origin: Vec<f64>,
    scales: Vec<f64>,
    single: Option<(Vec<f32>, Vec<f32>)>,
}

impl Frame {
    pub fn new(origin: Vec<f64>, scales: Vec<f64>) -> Result<Self> {
        let narrowed = |values: &[f64]| buffer::collect(values.iter().map(|&value| value as f32));
        let is_exact = origin.iter().chain(&scales).all(|&value| f64::from(value as f32) == value);
        let single = if is_exact { Some((narrowed(&origin)?, narrowed(&scales)?)) } else { None };
        Ok(Self(Arc::new(Axes { origin, scales, single })))
    }

    /// A frame that keeps the shape of the data: every column has the same scale.
    pub fn uniform(origin: Vec<f64>, scale: f64) -> Result<Self> {
        let scales = buffer::filled(origin.len(), scale)?;
        Self::new(origin, scales)
    }

    /// A uniform frame about the same origin.
    pub fn rescaled(&self, scale: f64) -> Result<Self> {
        Self::uniform(buffer::to_vec(self.origin())?, scale)
    }

    #[inline(always)]
    pub fn origin(&self) -> &[f64] {
        &self.0.origin
    }

    #[inline(always)]
    pub fn scales(&self) -> &[f64] {
        &self.0.scales
    }

    /// The scale of a uniform frame.
    #[inline(always)]
    pub fn scale(&self) -> f64 {
        self.0.scales[0]
    }

    /// The origin and scales in float32, if that changes neither.
    #[inline(always)]
    pub fn single(&self) -> Option<(&[f32], &[f32])> {
        self.0.single.as_ref().map(|(origin, scales)| (&origin[..], &scales[..]))
    }
}
