//! The instruction sets, and the few operations that pulp lacks.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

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

/// An instruction set, with what pulp lacks.
pub trait Isa: Simd {
    /// Whether there are registers for sixteen sums beside their operands.
    const ROOMY: bool = false;

    /// Reads each lane's bits as a signed integer, and converts that.
    #[inline(always)]
    fn convert_integers(self, mut lanes: Self::f32s) -> Self::f32s {
        for lane in bytemuck::cast_slice_mut::<_, f32>(std::slice::from_mut(&mut lanes)) {
            *lane = lane.to_bits() as i32 as f32;
        }
        lanes
    }

    /// Four vectors, of the first to the fourth of the values that `four` gives for each lane.
    #[inline(always)]
    fn transpose(self, four: impl Fn(usize) -> [f32; 4]) -> [Self::f32s; 4] {
        let mut vectors = [self.splat_f32s(0.0); 4];
        let values = bytemuck::cast_slice_mut::<_, f32>(&mut vectors);
        for lane in 0..Self::F32_LANES {
            for (at, value) in four(lane).into_iter().enumerate() {
                values[at * Self::F32_LANES + lane] = value;
            }
        }
        vectors
    }

    /// The least lane of each vector.
    #[inline(always)]
    fn least_of_each(self, vectors: [Self::f32s; 8]) -> [f32; 8] {
        let mut least = [0.0; 8];
        for at in 0..8 {
            least[at] = self.reduce_min_f32s(vectors[at]);
        }
        least
    }

    #[inline(always)]
    fn bits_32(self, mask: Self::m32s) -> u32 {
        let chosen = [self.select_u32s(mask, self.splat_u32s(1), self.splat_u32s(0))];
        bytemuck::cast_slice::<_, u32>(&chosen).iter().rfold(0, |bits, lane| bits << 1 | lane)
    }

    #[inline(always)]
    fn bits_64(self, mask: Self::m64s) -> u32 {
        let chosen = [self.select_u64s(mask, self.splat_u64s(1), self.splat_u64s(0))];
        let lanes = bytemuck::cast_slice::<_, u64>(&chosen);
        lanes.iter().rfold(0, |bits, &lane| bits << 1 | lane as u32)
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
impl Isa for Neon {
    const ROOMY: bool = true;
}

#[cfg(target_arch = "x86_64")]
impl Isa for V3 {
    #[inline(always)]
    fn convert_integers(self, lanes: Self::f32s) -> Self::f32s {
        bytemuck::cast(self.avx._mm256_cvtepi32_ps(bytemuck::cast(lanes)))
    }

    #[inline(always)]
    fn transpose(self, four: impl Fn(usize) -> [f32; 4]) -> [Self::f32s; 4] {
        let (avx, mut v) = (self.avx, [self.avx._mm256_setzero_ps(); 4]);
        for at in 0..4 {
            v[at] = avx._mm256_set_m128(bytemuck::cast(four(at + 4)), bytemuck::cast(four(at)));
        }
        let low = [avx._mm256_unpacklo_ps(v[0], v[1]), avx._mm256_unpacklo_ps(v[2], v[3])];
        let high = [avx._mm256_unpackhi_ps(v[0], v[1]), avx._mm256_unpackhi_ps(v[2], v[3])];
        bytemuck::cast([
            avx._mm256_shuffle_ps::<0x44>(low[0], low[1]),
            avx._mm256_shuffle_ps::<0xEE>(low[0], low[1]),
            avx._mm256_shuffle_ps::<0x44>(high[0], high[1]),
            avx._mm256_shuffle_ps::<0xEE>(high[0], high[1]),
        ])
    }

    /// Each round halves both the vectors and the lanes that each one's values take up.
    #[inline(always)]
    fn least_of_each(self, vectors: [Self::f32s; 8]) -> [f32; 8] {
        let (avx, mut v) = (self.avx, bytemuck::cast::<_, [__m256; 8]>(vectors));
        for at in 0..4 {
            let (a, b) = (v[2 * at], v[2 * at + 1]);
            v[at] = avx._mm256_min_ps(avx._mm256_unpacklo_ps(a, b), avx._mm256_unpackhi_ps(a, b));
        }
        for at in 0..2 {
            let (a, b) = (v[2 * at], v[2 * at + 1]);
            v[at] = avx._mm256_min_ps(
                avx._mm256_shuffle_ps::<0x44>(a, b),
                avx._mm256_shuffle_ps::<0xEE>(a, b),
            );
        }
        bytemuck::cast(avx._mm256_min_ps(
            avx._mm256_permute2f128_ps::<0x20>(v[0], v[1]),
            avx._mm256_permute2f128_ps::<0x31>(v[0], v[1]),
        ))
    }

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
    const ROOMY: bool = true;

    #[inline(always)]
    fn convert_integers(self, lanes: Self::f32s) -> Self::f32s {
        bytemuck::cast(self.avx512f._mm512_cvtepi32_ps(bytemuck::cast(lanes)))
    }

    #[inline(always)]
    fn transpose(self, four: impl Fn(usize) -> [f32; 4]) -> [Self::f32s; 4] {
        let (f, mut v) = (self.avx512f, [self.avx512f._mm512_setzero_ps(); 4]);
        for at in 0..4 {
            v[at] = f._mm512_castps128_ps512(bytemuck::cast(four(at)));
            v[at] = f._mm512_insertf32x4::<1>(v[at], bytemuck::cast(four(at + 4)));
            v[at] = f._mm512_insertf32x4::<2>(v[at], bytemuck::cast(four(at + 8)));
            v[at] = f._mm512_insertf32x4::<3>(v[at], bytemuck::cast(four(at + 12)));
        }
        let low = [f._mm512_unpacklo_ps(v[0], v[1]), f._mm512_unpacklo_ps(v[2], v[3])];
        let high = [f._mm512_unpackhi_ps(v[0], v[1]), f._mm512_unpackhi_ps(v[2], v[3])];
        bytemuck::cast([
            f._mm512_shuffle_ps::<0x44>(low[0], low[1]),
            f._mm512_shuffle_ps::<0xEE>(low[0], low[1]),
            f._mm512_shuffle_ps::<0x44>(high[0], high[1]),
            f._mm512_shuffle_ps::<0xEE>(high[0], high[1]),
        ])
    }

    /// As for AVX2, with one more round.
    #[inline(always)]
    fn least_of_each(self, vectors: [Self::f32s; 8]) -> [f32; 8] {
        let (f, mut v) = (self.avx512f, bytemuck::cast::<_, [__m512; 8]>(vectors));
        for at in 0..4 {
            let (a, b) = (v[2 * at], v[2 * at + 1]);
            v[at] = f._mm512_min_ps(f._mm512_unpacklo_ps(a, b), f._mm512_unpackhi_ps(a, b));
        }
        for at in 0..2 {
            let (a, b) = (v[2 * at], v[2 * at + 1]);
            v[at] = f._mm512_min_ps(
                f._mm512_shuffle_ps::<0x44>(a, b),
                f._mm512_shuffle_ps::<0xEE>(a, b),
            );
        }
        let v = f._mm512_min_ps(
            f._mm512_shuffle_f32x4::<0x88>(v[0], v[1]),
            f._mm512_shuffle_f32x4::<0xDD>(v[0], v[1]),
        );
        let v = f._mm512_min_ps(
            f._mm512_shuffle_f32x4::<0x88>(v, v),
            f._mm512_shuffle_f32x4::<0xDD>(v, v),
        );
        bytemuck::cast(f._mm512_castps512_ps256(v))
    }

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
