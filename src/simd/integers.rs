//! Products of small integers, four bytes or two shorts to a lane: a few lines for each
//! instruction set.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use bytemuck::cast;
use pulp::Simd;

use super::isa::*;
use super::level::Level;

type Words<D> = <<D as IntegerDot>::Simd as Simd>::u32s;

/// A value of such a type proves that the processor has its instructions.
pub trait IntegerDot: Copy {
    type Simd: Isa;
    /// The greatest size of a point's value. A row's values may reach 127.
    const RANGE: i32 = 127;
    /// What is added to a row's values, for instructions that read them as unsigned.
    const OFFSET: i32 = 128;
    /// Whether [`dot`](Self::dot) adds in the two halves of each lane, which wrap at sixteen bits.
    const IN_HALVES: bool = false;
    /// Vector instructions in one [`dot`](Self::dot).
    const COST: f64 = 1.0;
    /// The same for [`dot_pairs`](Self::dot_pairs).
    const PAIR_COST: f64 = 8.0;

    fn simd(self) -> Self::Simd;
    /// Adds, in each lane, the products of its four `row` bytes and its four signed `point` bytes.
    fn dot(self, total: Words<Self>, row: Words<Self>, point: Words<Self>) -> Words<Self>;

    /// Turns the sums of [`dot`](Self::dot) into one of 32 bits in each lane.
    #[inline(always)]
    fn widen(self, total: Words<Self>) -> Words<Self> {
        total
    }

    /// Adds, in each lane, the products of its two pairs of signed sixteen-bit values.
    #[inline(always)]
    fn dot_pairs(self, mut total: Words<Self>, a: Words<Self>, b: Words<Self>) -> Words<Self> {
        let (a, b) = ([a], [b]);
        let pairs =
            bytemuck::cast_slice::<_, i16>(&a).iter().zip(bytemuck::cast_slice::<_, i16>(&b));
        let totals = bytemuck::cast_slice_mut::<_, i32>(std::slice::from_mut(&mut total));
        for (at, (&a, &b)) in pairs.enumerate() {
            totals[at / 2] = totals[at / 2].wrapping_add(i32::from(a) * i32::from(b));
        }
        total
    }

    /// Runs the task, compiled with these instructions.
    fn run<T: IntegerTask>(self, task: T) -> T::Output {
        super::vectorize(
            self.simd(),
            #[inline(always)]
            |_| task.run(self),
        )
    }
}

/// Work that is generic in the primitive. Its `run` must be `#[inline(always)]`.
pub trait IntegerTask {
    type Output;
    fn run<D: IntegerDot>(self, dot: D) -> Self::Output;
}

/// The definition, in plain integers, at the width of any instruction set.
#[derive(Clone, Copy)]
pub struct Portable<S>(pub S);

impl<S: Isa> IntegerDot for Portable<S> {
    type Simd = S;
    const COST: f64 = 16.0;

    fn simd(self) -> S {
        self.0
    }

    #[inline(always)]
    fn dot(self, mut total: S::u32s, row: S::u32s, point: S::u32s) -> S::u32s {
        let pairs = bytemuck::bytes_of(&row).iter().zip(bytemuck::bytes_of(&point));
        let totals = bytemuck::cast_slice_mut::<_, i32>(std::slice::from_mut(&mut total));
        for (at, (&row, &point)) in pairs.enumerate() {
            totals[at / 4] = totals[at / 4].wrapping_add(i32::from(row) * i32::from(point as i8));
        }
        total
    }
}

/// `vpmaddubsw` saturates at sixteen bits, which seven-bit points never reach. Its sums stay in
/// sixteen bits, which halves the multiplications.
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy)]
pub struct Maddubs<S>(S);

#[cfg(target_arch = "x86_64")]
macro_rules! maddubs {
    ($simd:ty, $costs:expr, $set:ident, $maddubs:ident, $add:ident, $madd:ident) => {
        impl IntegerDot for Maddubs<$simd> {
            type Simd = $simd;
            const RANGE: i32 = 63;
            const IN_HALVES: bool = true;
            const COST: f64 = $costs.0;
            const PAIR_COST: f64 = $costs.1;

            #[inline(always)]
            fn simd(self) -> $simd {
                self.0
            }

            #[inline(always)]
            fn dot(self, total: Words<Self>, row: Words<Self>, point: Words<Self>) -> Words<Self> {
                cast(self.0.$set.$add(cast(total), self.0.$set.$maddubs(cast(row), cast(point))))
            }

            #[inline(always)]
            fn widen(self, total: Words<Self>) -> Words<Self> {
                cast(self.0.$set.$madd(cast(total), cast(self.0.splat_u32s(0x0001_0001))))
            }

            #[inline(always)]
            fn dot_pairs(self, total: Words<Self>, a: Words<Self>, b: Words<Self>) -> Words<Self> {
                self.0.add_u32s(total, cast(self.0.$set.$madd(cast(a), cast(b))))
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
maddubs!(V3, (1.25, 1.3), avx2, _mm256_maddubs_epi16, _mm256_add_epi16, _mm256_madd_epi16);
#[cfg(all(target_arch = "x86_64", feature = "avx512"))]
maddubs!(V4, (2.2, 2.0), avx512bw, _mm512_maddubs_epi16, _mm512_add_epi16, _mm512_madd_epi16);

/// One instruction for the whole product: VNNI's `vpdpbusd`, or Arm's `sdot`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[derive(Clone, Copy)]
pub struct Fused<S>(S);

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! fused {
    ($simd:ty, $offset:literal, $features:literal, $instruction:ident $(, $pairs:ident)?) => {
        impl IntegerDot for Fused<$simd> {
            type Simd = $simd;
            const OFFSET: i32 = $offset;

            #[inline(always)]
            fn simd(self) -> $simd {
                self.0
            }

            #[inline(always)]
            fn dot(self, total: Words<Self>, row: Words<Self>, point: Words<Self>) -> Words<Self> {
                // SAFETY: `IntegerKernel::all_at` makes a `Fused` only if the instruction is there.
                cast(unsafe { $instruction(cast(total), cast(row), cast(point)) })
            }

            $(
            const PAIR_COST: f64 = 1.0;

            #[inline(always)]
            fn dot_pairs(self, total: Words<Self>, a: Words<Self>, b: Words<Self>) -> Words<Self> {
                // SAFETY: as above; both instructions come with the same feature.
                cast(unsafe { $pairs(cast(total), cast(a), cast(b)) })
            }
            )?

            fn run<T: IntegerTask>(self, task: T) -> T::Output {
                #[target_feature(enable = $features)]
                fn enter<T: IntegerTask>(dot: Fused<$simd>, task: T) -> T::Output {
                    task.run(dot)
                }
                // SAFETY: as above; the token inside proves the other features.
                unsafe { enter(self, task) }
            }
        }
    };
}

#[cfg(target_arch = "x86_64")]
fused!(V3, 128, "avx2,fma,bmi1,bmi2,avxvnni", _mm256_dpbusd_avx_epi32, _mm256_dpwssd_avx_epi32);
#[cfg(all(target_arch = "x86_64", feature = "avx512"))]
fused!(
    V4,
    128,
    "avx2,fma,bmi1,bmi2,avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vnni",
    _mm512_dpbusd_epi32,
    _mm512_dpwssd_epi32
);
#[cfg(target_arch = "aarch64")]
fused!(Neon, 0, "neon,dotprod", sdot);

/// Rust has no stable intrinsic for this instruction.
#[cfg(target_arch = "aarch64")]
#[target_feature(enable = "neon,dotprod")]
#[inline]
fn sdot(
    mut total: std::arch::aarch64::int32x4_t,
    row: std::arch::aarch64::int8x16_t,
    point: std::arch::aarch64::int8x16_t,
) -> std::arch::aarch64::int32x4_t {
    // SAFETY: the instruction touches only these three registers.
    unsafe {
        std::arch::asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) total, in(vreg) row, in(vreg) point,
            options(pure, nomem, nostack, preserves_flags),
        );
    }
    total
}

/// A primitive chosen at run time.
#[derive(Clone, Copy)]
pub enum IntegerKernel {
    Portable(Portable<Scalar>),
    #[cfg(target_arch = "aarch64")]
    Neon(Fused<Neon>),
    #[cfg(target_arch = "x86_64")]
    Avx2(Maddubs<V3>),
    #[cfg(target_arch = "x86_64")]
    AvxVnni(Fused<V3>),
    #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
    Avx512(Maddubs<V4>),
    #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
    Avx512Vnni(Fused<V4>),
}

/// A primitive's constants.
#[derive(Clone, Copy)]
pub struct IntegerFormat {
    pub range: i32,
    pub offset: i32,
    pub in_halves: bool,
    pub cost: f64,
    pub pair_cost: f64,
}

impl IntegerKernel {
    /// This processor's primitives as wide as the level, slowest first.
    pub fn all_at(level: Level) -> impl Iterator<Item = Self> {
        let kernels = match level {
            Level::Scalar(simd) => [Some(Self::Portable(Portable(simd))), None],
            #[cfg(target_arch = "aarch64")]
            Level::Neon(simd) => [
                std::arch::is_aarch64_feature_detected!("dotprod")
                    .then_some(Self::Neon(Fused(simd))),
                None,
            ],
            #[cfg(target_arch = "x86_64")]
            Level::Avx2(simd) => [
                Some(Self::Avx2(Maddubs(simd))),
                is_x86_feature_detected!("avxvnni").then_some(Self::AvxVnni(Fused(simd))),
            ],
            #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
            Level::Avx512(simd) => [
                Some(Self::Avx512(Maddubs(simd))),
                is_x86_feature_detected!("avx512vnni").then_some(Self::Avx512Vnni(Fused(simd))),
            ],
        };
        kernels.into_iter().flatten()
    }

    pub fn quickest() -> Option<Self> {
        Self::all_at(Level::current()).last()
    }

    pub fn run<T: IntegerTask>(self, task: T) -> T::Output {
        match self {
            Self::Portable(dot) => dot.run(task),
            #[cfg(target_arch = "aarch64")]
            Self::Neon(dot) => dot.run(task),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(dot) => dot.run(task),
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni(dot) => dot.run(task),
            #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
            Self::Avx512(dot) => dot.run(task),
            #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
            Self::Avx512Vnni(dot) => dot.run(task),
        }
    }

    pub fn format(self) -> IntegerFormat {
        struct Describe;

        impl IntegerTask for Describe {
            type Output = IntegerFormat;

            #[inline(always)]
            fn run<D: IntegerDot>(self, _: D) -> IntegerFormat {
                IntegerFormat {
                    range: D::RANGE,
                    offset: D::OFFSET,
                    in_halves: D::IN_HALVES,
                    cost: D::COST,
                    pair_cost: D::PAIR_COST,
                }
            }
        }
        self.run(Describe)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::Random;

    struct Compare;

    impl IntegerTask for Compare {
        type Output = ();

        fn run<D: IntegerDot>(self, dot: D) {
            let (simd, mut random) = (dot.simd(), Random::new(0));
            let (mut found, mut expected) = (simd.splat_u32s(5), simd.splat_u32s(5));
            for round in 0..2000 {
                // The first rounds take only the ends of the range, where a sum could saturate.
                let mut bytes = |range: i32| {
                    let mut words = simd.splat_u32s(0);
                    bytemuck::bytes_of_mut(&mut words).fill_with(|| match round < 200 {
                        true => [-range, range][random.below(2)] as u8,
                        false => (random.below(2 * range as usize + 1) as i32 - range) as u8,
                    });
                    words
                };
                let (values, row) = (bytes(D::RANGE), bytes(127));
                let shifted = |offset: i32| {
                    let mut words = row;
                    let bytes = bytemuck::bytes_of_mut(&mut words);
                    bytes.iter_mut().for_each(|byte| *byte = byte.wrapping_add(offset as u8));
                    words
                };
                let zero = simd.splat_u32s(0);
                found = simd.add_u32s(found, dot.widen(dot.dot(zero, shifted(D::OFFSET), values)));
                expected = Portable(simd).dot(expected, shifted(128), values);
                let surplus = simd.splat_u32s((128 - D::OFFSET) as u32 * 0x0101_0101);
                expected = simd.sub_u32s(expected, Portable(simd).dot(zero, surplus, values));
                found = dot.dot_pairs(found, values, row);
                expected = Portable(simd).dot_pairs(expected, values, row);
                assert_eq!(bytemuck::bytes_of(&found), bytemuck::bytes_of(&expected));
            }
        }
    }

    #[test]
    fn every_primitive_matches_plain_integers() {
        let kernels = Level::available().into_iter().flat_map(IntegerKernel::all_at);
        kernels.for_each(|kernel| kernel.run(Compare));
    }
}
