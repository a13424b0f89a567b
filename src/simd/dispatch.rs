//! Compiles a kernel for every instruction set, and runs it for one.

use pulp::Simd;

use super::isa::Isa;
use super::lanes::Lanes;
use super::real::Real;

/// Compiles the body once for each instruction set and runs the current one.
///
/// What the body calls must be `#[inline(always)]`, closures included, to be compiled with it.
macro_rules! with_simd {
    (|$simd:pat_param| $body:expr) => {{
        use $crate::simd::{Level, vectorize};
        match Level::current() {
            Level::Scalar(token) => vectorize(
                token,
                #[inline(always)]
                |$simd| $body,
            ),
            #[cfg(target_arch = "aarch64")]
            Level::Neon(token) => vectorize(
                token,
                #[inline(always)]
                |$simd| $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(token) => vectorize(
                token,
                #[inline(always)]
                |$simd| $body,
            ),
            #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
            Level::Avx512(token) => vectorize(
                token,
                #[inline(always)]
                |$simd| $body,
            ),
        }
    }};
}
pub(crate) use with_simd;

/// The bound makes the closure `FnOnce` itself. Any other kind would be called through a shim
/// that is compiled without the instruction set.
#[inline(always)]
pub fn vectorize<S: Isa, O>(simd: S, body: impl FnOnce(S) -> O) -> O {
    struct Job<S, F>(S, F);

    impl<S, O, F: FnOnce(S) -> O> pulp::WithSimd for Job<S, F> {
        type Output = O;

        #[inline(always)]
        fn with_simd<Any: Simd>(self, _: Any) -> O {
            (self.1)(self.0)
        }
    }

    Simd::vectorize(simd, Job(simd, body))
}

/// How many values of type `T` a vector holds at the current level.
pub fn lane_count<T: Real>() -> usize {
    fn count<S: Isa, T: Real>(_: S) -> usize {
        Lanes::<S, T>::COUNT
    }
    with_simd!(|simd| count::<_, T>(simd))
}
