//! The instruction sets, and the few operations that pulp lacks.

use pulp::Simd;

#[cfg(target_arch = "aarch64")]
pub use pulp::aarch64::Neon;
#[cfg(target_arch = "x86_64")]
pub use pulp::x86::V3;
#[cfg(all(target_arch = "x86_64", feature = "avx512"))]
pub use pulp::x86::V4;
// Unit tests get a portable level as wide as AVX-512, so that any processor exercises that width.
#[cfg(not(test))]
pub use pulp::Scalar;
#[cfg(test)]
pub use pulp::Scalar512b as Scalar;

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
pub fn set_bits(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits = bits.into();
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
