//! A SIMD vector with ordinary operators.

use std::ops::{Add, AddAssign, Div, Mul, Sub};

use super::isa::Isa;
use super::real::Real;

/// The most lanes that any level has. A length padded to this suits every level.
pub const MOST_LANES: usize = 16;

#[derive(Clone, Copy)]
pub struct Lanes<S: Isa, T: Real = f32> {
    simd: S,
    raw: T::Vector<S>,
}

impl<S: Isa, T: Real> Lanes<S, T> {
    pub const COUNT: usize = size_of::<T::Vector<S>>() / size_of::<T>();

    #[inline(always)]
    pub fn splat(simd: S, value: T) -> Self {
        Self { simd, raw: T::splat(simd, value) }
    }

    /// Loads the first [`COUNT`](Self::COUNT) values.
    #[inline(always)]
    pub fn load(simd: S, values: &[T]) -> Self {
        Self {
            simd,
            raw: bytemuck::pod_read_unaligned(bytemuck::cast_slice(&values[..Self::COUNT])),
        }
    }

    #[inline(always)]
    pub fn store(self, values: &mut [T]) {
        values[..Self::COUNT].copy_from_slice(self.values());
    }

    #[inline(always)]
    pub fn values(&self) -> &[T] {
        bytemuck::cast_slice(std::slice::from_ref(&self.raw))
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn constant(self, value: T) -> Self {
        Self::splat(self.simd, value)
    }

    #[inline(always)]
    fn with(self, raw: T::Vector<S>) -> Self {
        Self { simd: self.simd, raw }
    }

    /// `self * factor + term`, fused where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: Self, term: Self) -> Self {
        self.with(T::mul_add_lanes(self.simd, [self.raw, factor.raw, term.raw]))
    }

    #[inline(always)]
    pub fn min(self, other: Self) -> Self {
        self.with(T::min_lanes(self.simd, self.raw, other.raw))
    }

    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(T::max_lanes(self.simd, self.raw, other.raw))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(T::abs_lanes(self.simd, self.raw))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(T::sqrt_lanes(self.simd, self.raw))
    }

    #[inline(always)]
    pub fn sum(self) -> T {
        T::sum_of_lanes(self.simd, self.raw)
    }

    #[inline(always)]
    pub fn least(self) -> T {
        T::least_of_lanes(self.simd, self.raw)
    }

    /// One bit for each lane, set where `self <= limit`.
    #[inline(always)]
    pub fn at_most(self, limit: Self) -> u32 {
        T::at_most_bits(self.simd, self.raw, limit.raw)
    }

    #[inline(always)]
    pub fn if_below(self, limit: Self, then: Self, otherwise: Self) -> Self {
        self.with(T::select_less(self.simd, [self.raw, limit.raw, then.raw, otherwise.raw]))
    }

    /// The polynomial with these coefficients, constant term first.
    #[inline(always)]
    pub fn polynomial<const N: usize>(self, coefficients: [T; N]) -> Self {
        let mut value = self.constant(coefficients[N - 1]);
        for &coefficient in coefficients[..N - 1].iter().rev() {
            value = value.mul_add(self, self.constant(coefficient));
        }
        value
    }
}

/// Adding this rounds a small float to an integer, which then sits in the low bits.
const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

impl<S: Isa> Lanes<S, f32> {
    /// 0, 1, 2 and so on.
    #[inline(always)]
    pub fn steps(simd: S) -> Self {
        const STEPS: [f32; MOST_LANES] =
            [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        Self::load(simd, &STEPS)
    }

    /// One vector for each of the up to three coordinates of the points at `indices`.
    #[inline(always)]
    pub fn gather<const D: usize>(simd: S, points: &[[f32; D]], indices: &[u32]) -> [Self; D] {
        let mut chosen = [&points[0]; MOST_LANES];
        for (chosen, &index) in chosen.iter_mut().zip(&indices[..Self::COUNT]) {
            *chosen = &points[index as usize];
        }
        let [first, second] = simd.unzip(
            #[inline(always)]
            |lane| [chosen[lane][0], chosen[lane][1.min(D - 1)]],
        );
        let mut coordinates = [Self { simd, raw: first }; D];
        if D > 1 {
            coordinates[1].raw = second;
        }
        if D > 2 {
            coordinates[2].raw = simd.unzip(
                #[inline(always)]
                |lane| [chosen[lane][1], chosen[lane][2]],
            )[1];
        }
        coordinates
    }

    /// Two to the power of each lane, to about 2e-7. Powers below -125 count as -125.
    #[inline(always)]
    pub fn exp2(self) -> Self {
        let simd = self.simd;
        let power = self.max(self.constant(-125.0));
        let rounded = power + ROUNDER;
        let rest = (power - (rounded - ROUNDER)) * std::f32::consts::LN_2;
        let series =
            rest.polynomial([1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0]);
        let exponent = simd.wrapping_dyn_shl_u32s(bytemuck::cast(rounded.raw), simd.splat_u32s(23));
        self.with(bytemuck::cast(simd.add_u32s(bytemuck::cast(series.raw), exponent)))
    }

    /// The binary logarithm of positive lanes, to about 1e-7.
    #[inline(always)]
    pub fn log2(self) -> Self {
        let simd = self.simd;
        // Split into a power of two and a mantissa between 1/sqrt(2) and sqrt(2).
        let least = std::f32::consts::FRAC_1_SQRT_2.to_bits();
        let bits = simd.add_u32s(bytemuck::cast(self.raw), simd.splat_u32s(1f32.to_bits() - least));
        let biased = simd.wrapping_dyn_shr_u32s(bits, simd.splat_u32s(23));
        let exponent = simd.add_u32s(biased, simd.splat_u32s(ROUNDER.to_bits()));
        let fraction = simd.and_u32s(bits, simd.splat_u32s((1 << 23) - 1));
        let mantissa = self.with(bytemuck::cast(simd.add_u32s(fraction, simd.splat_u32s(least))));
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        let half_log = ratio * (ratio * ratio).polynomial([1.0, 1.0 / 3.0, 0.2, 1.0 / 7.0]);
        let whole = self.with(bytemuck::cast(exponent)) - (ROUNDER + 127.0);
        half_log.mul_add(self.constant(2.0 * std::f32::consts::LOG2_E), whole)
    }
}

macro_rules! operator {
    ($trait:ident, $method:ident, $lanes:ident) => {
        impl<S: Isa, T: Real> $trait for Lanes<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.with(T::$lanes(self.simd, self.raw, other.raw))
            }
        }

        impl<S: Isa, T: Real> $trait<T> for Lanes<S, T> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: T) -> Self {
                self.$method(self.constant(other))
            }
        }
    };
}

operator!(Add, add, add_lanes);
operator!(Sub, sub, sub_lanes);
operator!(Mul, mul, mul_lanes);
operator!(Div, div, div_lanes);

impl<S: Isa, T: Real> AddAssign for Lanes<S, T> {
    #[inline(always)]
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::simd::dispatch::with_simd;

    /// A portable stand-in with NEON's width.
    impl Isa for pulp::Scalar128b {}

    fn check_functions(simd: impl Isa) {
        for step in -400..400 {
            let power = step as f32 * 0.173;
            let value = Lanes::splat(simd, power).exp2().values()[0];
            assert!((f64::from(value) / f64::from(power).exp2() - 1.0).abs() < 4e-7);
            let back = Lanes::splat(simd, value).log2().values()[0];
            assert!((back - power).abs() < 4e-7 * power.abs().max(1.0));
        }
    }

    #[test]
    fn exp2_and_log2_match_the_standard_library() {
        with_simd!(|simd| check_functions(simd));
    }

    #[test]
    fn comparison_bits_are_in_lane_order() {
        let values: Vec<f32> = (0..16).map(|lane| (lane % 3) as f32).collect();
        let (wide, narrow) =
            (Lanes::load(pulp::Scalar512b, &values), Lanes::load(pulp::Scalar128b, &values));
        assert_eq!(wide.at_most(wide.constant(0.0)), 0b1001_0010_0100_1001);
        assert_eq!(narrow.at_most(narrow.constant(1.0)), 0b1011);
    }
}
