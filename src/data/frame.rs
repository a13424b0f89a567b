//! The origin and unit in which rows enter a product, so that neither costs digits.

use crate::simd::Real;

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
pub struct Frame {
    origin: Vec<f64>,
    scales: Vec<f64>,
    single: Option<(Vec<f32>, Vec<f32>)>,
}

impl Frame {
    pub fn new(origin: Vec<f64>, scales: Vec<f64>) -> Self {
        let narrowed = |values: &[f64]| -> Option<Vec<f32>> {
            values
                .iter()
                .map(|&value| (f64::from(value as f32) == value).then_some(value as f32))
                .collect()
        };
        Self { single: narrowed(&origin).zip(narrowed(&scales)), origin, scales }
    }

    /// A frame that keeps the shape of the data: every column has the same scale.
    pub fn uniform(origin: Vec<f64>, scale: f64) -> Self {
        let scales = vec![scale; origin.len()];
        Self::new(origin, scales)
    }

    #[inline(always)]
    pub fn origin(&self) -> &[f64] {
        &self.origin
    }

    #[inline(always)]
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The scale of a uniform frame.
    #[inline(always)]
    pub fn scale(&self) -> f64 {
        self.scales[0]
    }

    /// The origin and scales in `P`, if that changes neither.
    #[inline(always)]
    pub fn held_as<P: Real>(&self) -> Option<[&[P]; 2]> {
        match P::IS_SINGLE {
            true => {
                self.single().map(|(origin, scales)| [origin, scales].map(bytemuck::cast_slice))
            }
            false => Some([self.origin(), self.scales()].map(bytemuck::cast_slice)),
        }
    }

    /// The origin and scales in float32, if that changes neither.
    #[inline(always)]
    pub fn single(&self) -> Option<(&[f32], &[f32])> {
        self.single.as_ref().map(|(origin, scales)| (&origin[..], &scales[..]))
    }
}
