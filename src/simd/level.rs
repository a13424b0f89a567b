//! Run-time choice of the instruction set, which `NUBE_SIMD` can cap.

use std::sync::OnceLock;

use pulp::Simd;
#[cfg(target_arch = "aarch64")]
use pulp::aarch64::Neon;
#[cfg(target_arch = "x86_64")]
use pulp::x86::V3;
#[cfg(all(target_arch = "x86_64", feature = "avx512"))]
use pulp::x86::V4;
// Unit tests get a portable level as wide as AVX-512, so that any processor exercises that width.
#[cfg(not(test))]
use pulp::Scalar;
#[cfg(test)]
use pulp::Scalar512b as Scalar;

use crate::Result;
use crate::error::ensure;

/// Level names from narrowest to widest.
const NAMES: [&str; 4] = ["scalar", "neon", "avx2", "avx512"];

#[derive(Clone, Copy)]
pub enum Level {
    Scalar(Scalar),
    #[cfg(target_arch = "aarch64")]
    Neon(Neon),
    #[cfg(target_arch = "x86_64")]
    Avx2(V3),
    #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
    Avx512(V4),
}

impl Level {
    /// The levels of this processor, narrowest first.
    pub fn available() -> Vec<Self> {
        let mut levels = vec![Self::Scalar(Scalar)];
        #[cfg(target_arch = "aarch64")]
        levels.extend(Neon::try_new().map(Self::Neon));
        #[cfg(target_arch = "x86_64")]
        levels.extend(V3::try_new().map(Self::Avx2));
        #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
        levels.extend(V4::try_new().map(Self::Avx512));
        levels
    }

    /// The widest level that `NUBE_SIMD` allows, or an error if the variable names none.
    pub fn allowed() -> Result<Self> {
        let cap = std::env::var("NUBE_SIMD").unwrap_or_default().to_lowercase();
        let rank = NAMES.iter().position(|&name| name == cap);
        ensure!(cap.is_empty() || rank.is_some(), "NUBE_SIMD is {cap:?}; use one of {NAMES:?}");
        let fits = |level: &Self| rank.is_none_or(|rank| level.rank() <= rank);
        Ok(Self::available().into_iter().rfind(fits).unwrap_or(Self::Scalar(Scalar)))
    }

    /// The level in use, fixed for the life of the process.
    #[inline]
    pub fn current() -> Self {
        static CURRENT: OnceLock<Level> = OnceLock::new();
        *CURRENT.get_or_init(|| Self::allowed().unwrap_or(Self::Scalar(Scalar)))
    }

    pub fn name(self) -> &'static str {
        NAMES[self.rank()]
    }

    fn rank(self) -> usize {
        match self {
            Self::Scalar(_) => 0,
            #[cfg(target_arch = "aarch64")]
            Self::Neon(_) => 1,
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_) => 2,
            #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
            Self::Avx512(_) => 3,
        }
    }
}

/// Compiles the body once for each instruction set and runs the current one.
///
/// What the body calls must be `#[inline(always)]`, closures included, to be compiled with it.
macro_rules! with_simd {
    (|$simd:pat_param| $body:expr) => {{
        use $crate::linalg::simd::{Level, vectorize};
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
pub fn lane_count<T: super::Real>() -> usize {
    fn count<S: Isa, T: super::Real>(_: S) -> usize {
        super::Lanes::<S, T>::COUNT
    }
    with_simd!(|simd| count::<_, T>(simd))
}

/// An instruction set, with what pulp lacks: a comparison's outcome as one bit a lane.
pub trait Isa: Simd {
    #[inline(always)]
    fn bits_32(self, mask: Self::m32s) -> u32 {
        let chosen = [self.select_u32s(mask, self.splat_u32s(1), self.splat_u32s(0))];
        bytemuck::cast_slice::<_, u32>(&chosen).iter().rfold(0, |bits, lane| bits << 1 | lane)
    }

    #[inline(always)]
    fn bits_64(self, mask: Self::m64s) -> u32 {
        let chosen = [self.select_u64s(mask, self.splat_u64s(1), self.splat_u64s(0))];
        bytemuck::cast_slice::<_, u64>(&chosen)
            .iter()
            .rfold(0, |bits, &lane| bits << 1 | lane as u32)
    }

    /// The first and the second halves of the pairs that `pair` gives for each lane.
    #[inline(always)]
    fn unzip(self, pair: impl Fn(usize) -> [f32; 2]) -> [Self::f32s; 2] {
        let mut halves = [self.splat_f32s(0.0); 2];
        let (first, second) =
            bytemuck::cast_slice_mut::<_, f32>(&mut halves).split_at_mut(Self::F32_LANES);
        for lane in 0..Self::F32_LANES {
            [first[lane], second[lane]] = pair(lane);
        }
        halves
    }
}

impl Isa for Scalar {}

#[cfg(target_arch = "aarch64")]
impl Isa for Neon {}

#[cfg(target_arch = "x86_64")]
impl Isa for V3 {
    #[inline(always)]
    fn bits_32(self, mask: Self::m32s) -> u32 {
        self.avx._mm256_movemask_ps(bytemuck::cast(mask)) as u32
    }

    #[inline(always)]
    fn bits_64(self, mask: Self::m64s) -> u32 {
        self.avx._mm256_movemask_pd(bytemuck::cast(mask)) as u32
    }

    /// Eight 64-bit loads and two shuffles beat the gather instruction on many processors.
    #[inline(always)]
    fn unzip(self, pair: impl Fn(usize) -> [f32; 2]) -> [Self::f32s; 2] {
        let (avx, word) = (self.avx, |lane| bytemuck::cast::<_, f64>(pair(lane)));
        let left = avx._mm256_castpd_ps(avx._mm256_setr_pd(word(0), word(1), word(4), word(5)));
        let right = avx._mm256_castpd_ps(avx._mm256_setr_pd(word(2), word(3), word(6), word(7)));
        bytemuck::cast([
            avx._mm256_shuffle_ps::<0x88>(left, right),
            avx._mm256_shuffle_ps::<0xDD>(left, right),
        ])
    }
}

#[cfg(all(target_arch = "x86_64", feature = "avx512"))]
impl Isa for V4 {
    #[inline(always)]
    fn bits_32(self, mask: Self::m32s) -> u32 {
        mask.0.into()
    }

    #[inline(always)]
    fn bits_64(self, mask: Self::m64s) -> u32 {
        mask.0.into()
    }
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub fn set_bits(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
