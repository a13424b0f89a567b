//! `f32` and `f64` behind one trait.

use std::fmt::Debug;
use std::iter::Sum;

use bytemuck::Pod;
use num_traits::{Float, NumAssign};

use super::isa::Isa;

type Vector<S, T> = <T as Real>::Vector<S>;

mod sealed {
    pub trait Sealed {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// A floating-point type that the kernels accept. [`Lanes`](super::Lanes) wraps the vector half.
///
/// Sealed: unsafe code relies on `Faer` being `Self`.
pub trait Real: sealed::Sealed + Float + NumAssign + Sum + Pod + Debug + Send + Sync {
    const IS_SINGLE: bool = size_of::<Self>() == 4;
    /// The same type, under the trait that faer asks for.
    type Faer: faer::traits::RealField + Pod;
    type Vector<S: Isa>: Pod;

    fn of(value: f64) -> Self;
    fn wide(self) -> f64;

    fn splat<S: Isa>(simd: S, value: Self) -> Vector<S, Self>;
    fn add_lanes<S: Isa>(simd: S, a: Vector<S, Self>, b: Vector<S, Self>) -> Vector<S, Self>;
    fn sub_lanes<S: Isa>(simd: S, a: Vector<S, Self>, b: Vector<S, Self>) -> Vector<S, Self>;
    fn mul_lanes<S: Isa>(simd: S, a: Vector<S, Self>, b: Vector<S, Self>) -> Vector<S, Self>;
    fn div_lanes<S: Isa>(simd: S, a: Vector<S, Self>, b: Vector<S, Self>) -> Vector<S, Self>;
    fn min_lanes<S: Isa>(simd: S, a: Vector<S, Self>, b: Vector<S, Self>) -> Vector<S, Self>;
    fn max_lanes<S: Isa>(simd: S, a: Vector<S, Self>, b: Vector<S, Self>) -> Vector<S, Self>;
    fn abs_lanes<S: Isa>(simd: S, a: Vector<S, Self>) -> Vector<S, Self>;
    fn sqrt_lanes<S: Isa>(simd: S, a: Vector<S, Self>) -> Vector<S, Self>;
    fn sum_of_lanes<S: Isa>(simd: S, a: Vector<S, Self>) -> Self;
    fn least_of_lanes<S: Isa>(simd: S, a: Vector<S, Self>) -> Self;
    fn mul_add_lanes<S: Isa>(simd: S, operands: [Vector<S, Self>; 3]) -> Vector<S, Self>;
    fn at_most_bits<S: Isa>(simd: S, a: Vector<S, Self>, b: Vector<S, Self>) -> u32;
    /// `if a < b { c } else { d }` in each lane.
    fn select_less<S: Isa>(simd: S, operands: [Vector<S, Self>; 4]) -> Vector<S, Self>;
}

/// Writes methods that pass their vector arguments on to the pulp method after the `=`.
macro_rules! forward {
    ($($name:ident($($argument:ident),+) -> $output:ty = $method:ident;)+) => {$(
        #[inline(always)]
        fn $name<S: Isa>(simd: S, $($argument: Self::Vector<S>),+) -> $output {
            simd.$method($($argument),+)
        }
    )+};
}

macro_rules! real {
    ($type:ty, $vector:ident, $splat:ident, $add:ident, $sub:ident, $mul:ident, $div:ident,
     $min:ident, $max:ident, $abs:ident, $sqrt:ident, $sum:ident, $least:ident, $mul_add:ident,
     $at_most:ident, $less:ident, $select:ident, $bits:ident) => {
        impl Real for $type {
            type Faer = Self;
            type Vector<S: Isa> = S::$vector;

            #[inline(always)]
            fn of(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn wide(self) -> f64 {
                self.into()
            }

            #[inline(always)]
            fn splat<S: Isa>(simd: S, value: Self) -> S::$vector {
                simd.$splat(value)
            }

            forward! {
                add_lanes(a, b) -> S::$vector = $add;
                sub_lanes(a, b) -> S::$vector = $sub;
                mul_lanes(a, b) -> S::$vector = $mul;
                div_lanes(a, b) -> S::$vector = $div;
                min_lanes(a, b) -> S::$vector = $min;
                max_lanes(a, b) -> S::$vector = $max;
                abs_lanes(a) -> S::$vector = $abs;
                sqrt_lanes(a) -> S::$vector = $sqrt;
                sum_of_lanes(a) -> Self = $sum;
                least_of_lanes(a) -> Self = $least;
            }

            #[inline(always)]
            fn mul_add_lanes<S: Isa>(simd: S, [a, b, c]: [S::$vector; 3]) -> S::$vector {
                simd.$mul_add(a, b, c)
            }

            #[inline(always)]
            fn at_most_bits<S: Isa>(simd: S, a: S::$vector, b: S::$vector) -> u32 {
                simd.$bits(simd.$at_most(a, b))
            }

            #[inline(always)]
            fn select_less<S: Isa>(simd: S, [a, b, c, d]: [S::$vector; 4]) -> S::$vector {
                simd.$select(simd.$less(a, b), c, d)
            }
        }
    };
}

real! {
    f32, f32s, splat_f32s, add_f32s, sub_f32s, mul_f32s, div_f32s, min_f32s, max_f32s, abs_f32s,
    sqrt_f32s, reduce_sum_f32s, reduce_min_f32s, mul_add_e_f32s, less_than_or_equal_f32s,
    less_than_f32s, select_f32s, bits_32
}
real! {
    f64, f64s, splat_f64s, add_f64s, sub_f64s, mul_f64s, div_f64s, min_f64s, max_f64s, abs_f64s,
    sqrt_f64s, reduce_sum_f64s, reduce_min_f64s, mul_add_e_f64s, less_than_or_equal_f64s,
    less_than_f64s, select_f64s, bits_64
}
