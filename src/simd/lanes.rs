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
        let bytes = bytemuck::cast_slice(&values[..Self::COUNT]);
        Self { simd, raw: bytemuck::pod_read_unaligned(bytes) }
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

    /// One bit for each lane, set where `self < limit`.
    #[inline(always)]
    pub fn below(self, limit: Self) -> u32 {
        self.at_most(limit) & !limit.at_most(self)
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
pub const ROUNDER: f32 = 1.5 * (1 << 23) as f32;

impl<S: Isa> Lanes<S, f32> {
    /// 0, 1, 2 and so on.
    #[inline(always)]
    pub fn steps(simd: S) -> Self {
        const STEPS: [f32; MOST_LANES] =
            [0., 1., 2., 3., 4., 5., 6., 7., 8., 9., 10., 11., 12., 13., 14., 15.];
        Self::load(simd, &STEPS)
    }

    #[inline(always)]
    pub fn from_bits(simd: S, bits: S::u32s) -> Self {
        Self { simd, raw: bytemuck::cast(bits) }
    }

    #[inline(always)]
    pub fn bits(self) -> S::u32s {
        bytemuck::cast(self.raw)
    }

    /// Reads each lane's bits as a signed integer, and converts that.
    #[inline(always)]
    pub fn converted(self) -> Self {
        self.with(self.simd.convert_integers(self.raw))
    }

    /// The bits of `self` that are in `mask`, and those of `others`.
    #[inline(always)]
    pub fn masked(self, mask: Self, others: Self) -> Self {
        let simd = self.simd;
        Self::from_bits(simd, simd.or_u32s(simd.and_u32s(self.bits(), mask.bits()), others.bits()))
    }

    /// Adds the lanes' bits as integers.
    #[inline(always)]
    pub fn add_integers(self, other: Self) -> Self {
        Self::from_bits(self.simd, self.simd.add_u32s(self.bits(), other.bits()))
    }

    /// Each lane's low sixteen bits, below those of `upper`.
    #[inline(always)]
    pub fn paired_with(self, upper: Self) -> Self {
        let shifted = self.simd.wrapping_dyn_shl_u32s(upper.bits(), self.simd.splat_u32s(16));
        self.masked(self.constant(f32::from_bits(0xffff)), Self::from_bits(self.simd, shifted))
    }

    /// Replaces each lane's lowest five bits by `first`, `first + 1` and so on, so that a minimum
    /// tells where it came from. The lanes must be finite.
    #[inline(always)]
    pub fn tagged(self, first: usize) -> Self {
        const TAGS: [u32; 2 * MOST_LANES] = {
            let (mut tags, mut at) = ([0; 2 * MOST_LANES], 0);
            while at < tags.len() {
                (tags[at], at) = (at as u32, at + 1);
            }
            tags
        };
        let tags = Self::load(self.simd, bytemuck::cast_slice(&TAGS[first..]));
        self.masked(self.constant(f32::from_bits(!31)), tags)
    }

    /// Four vectors, of the first to the fourth of the values that `four` gives for each lane.
    #[inline(always)]
    pub fn transposed(simd: S, four: impl Fn(usize) -> [f32; 4]) -> [Self; 4] {
        let [a, b, c, d] = simd.transpose(four);
        [Self { simd, raw: a }, Self { simd, raw: b }, Self { simd, raw: c }, Self { simd, raw: d }]
    }

    /// The least lane of each vector.
    #[inline(always)]
    pub fn least_of_each(vectors: [Self; 8]) -> [f32; 8] {
        let mut raw = [vectors[0].raw; 8];
        for at in 0..8 {
            raw[at] = vectors[at].raw;
        }
        vectors[0].simd.least_of_each(raw)
    }

    /// The Walsh-Hadamard transform of the lanes, which lengthens them by the root of their count.
    #[inline(always)]
    pub fn hadamard(self) -> Self {
        self.butterflies::<1>().butterflies::<2>().butterflies::<4>().butterflies::<8>()
    }

    #[inline(always)]
    fn butterflies<const APART: usize>(self) -> Self {
        if APART >= Self::COUNT {
            return self;
        }
        let (mut partners, mut signs) = ([0.0; MOST_LANES], [0.0; MOST_LANES]);
        for lane in 0..Self::COUNT {
            partners[lane] = self.values()[lane ^ APART];
            signs[lane] = if lane & APART == 0 { 1.0 } else { -1.0 };
        }
        self.mul_add(Self::load(self.simd, &signs), Self::load(self.simd, &partners))
    }

    /// At most the square root of lanes that are not negative, and within 1e-5 of it. Two Newton
    /// steps, which can only fall short, take less time than the instruction.
    #[inline(always)]
    pub fn root_below(self) -> Self {
        let simd = self.simd;
        let halved = simd.wrapping_dyn_shr_u32s(self.bits(), simd.splat_u32s(1));
        let inverse = Self::from_bits(simd, simd.sub_u32s(simd.splat_u32s(0x5f37_5a86), halved));
        let half = self * -0.5;
        let inverse = inverse * (half * inverse).mul_add(inverse, self.constant(1.5));
        self * inverse * (half * inverse).mul_add(inverse, self.constant(1.5 - 1e-6))
    }

    /// One vector for each of the up to three coordinates of the point that each lane is given.
    #[inline(always)]
    pub fn gather<'a, const D: usize>(simd: S, point: impl Fn(usize) -> &'a [f32; D]) -> [Self; D] {
        let mut chosen = [point(0); MOST_LANES];
        for lane in 1..Self::COUNT {
            chosen[lane] = point(lane);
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

    fn check_shuffles<S: Isa>(simd: S) {
        let count = Lanes::<S>::COUNT;
        let values: Vec<f32> = (0..8 * count).map(|at| (at * at * 7 % 101) as f32).collect();
        let vectors: [_; 8] = std::array::from_fn(|at| Lanes::load(simd, &values[at * count..]));
        assert_eq!(Lanes::least_of_each(vectors), vectors.map(Lanes::least));
        let columns = Lanes::transposed(simd, |lane| values.as_chunks().0[lane]);
        for (at, column) in columns.iter().enumerate() {
            assert!(column.values().iter().eq(values[at..4 * count].iter().step_by(4)));
        }
        for (lane, &found) in vectors[1].hadamard().values().iter().enumerate() {
            let sign = |other: usize| {
                if (lane & other).count_ones().is_multiple_of(2) { 1.0 } else { -1.0 }
            };
            let expected: f32 = (0..count).map(|other| sign(other) * values[count + other]).sum();
            assert_eq!(found, expected);
        }
        for value in (-3000..3600).map(|power| 10f32.powf(power as f32 / 100.0)).chain([0.0]) {
            let (found, root) =
                (Lanes::splat(simd, value).root_below().values()[0], f64::from(value).sqrt());
            assert!((root * (1.0 - 1e-5)..=root).contains(&found.into()), "{value}");
        }
    }

    #[test]
    fn shuffles_and_roots_match_their_definitions() {
        with_simd!(|simd| check_shuffles(simd));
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
