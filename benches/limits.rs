//! The machine's bare limits, and the least time that they allow each dense PCA race:
//! `cargo bench --bench limits`.

use std::hint::black_box;
use std::time::Instant;

use nube::runtime::buffer;
use nube::simd::{Isa, Lanes, Level, lane_count, vectorize};
use nube::{Context, Real};

const CHAINS: usize = 12;
const STEPS: usize = 1 << 24;
const BYTES: usize = 1 << 29;

#[inline(always)]
fn multiply_add<S: Isa, P: Real>(simd: S) -> P {
    let factor = Lanes::splat(simd, black_box(P::of(0.5)));
    let mut totals = black_box([factor; CHAINS]);
    for _ in 0..STEPS {
        for total in &mut totals {
            *total = total.mul_add(factor, factor);
        }
    }
    totals.iter().fold(P::zero(), |sum, total| sum + total.sum())
}

fn at_this_level<P: Real>() -> P {
    macro_rules! run {
        ($simd:expr) => {
            vectorize(
                $simd,
                #[inline(always)]
                |simd| multiply_add(simd),
            )
        };
    }
    match Level::current() {
        Level::Scalar(simd) => run!(simd),
        #[cfg(target_arch = "aarch64")]
        Level::Neon(simd) => run!(simd),
        #[cfg(target_arch = "x86_64")]
        Level::Avx2(simd) => run!(simd),
        #[cfg(all(target_arch = "x86_64", feature = "avx512"))]
        Level::Avx512(simd) => run!(simd),
    }
}

/// The best rate, in a few tries, at which all the threads together do so much work.
fn rate(context: &Context, work: usize, share: impl Fn(usize) + Sync) -> f64 {
    let attempt = |_| {
        let start = Instant::now();
        let each = |thread| {
            share(thread);
            Ok(())
        };
        context.map(0..context.threads(), each).unwrap();
        work as f64 / start.elapsed().as_secs_f64()
    };
    (0..9).map(attempt).fold(0.0, f64::max)
}

fn arithmetic<P: Real>(context: &Context) -> f64 {
    let work = context.threads() * STEPS * CHAINS * lane_count::<P>();
    rate(context, work, |_| _ = black_box(at_this_level::<P>()))
}

fn main() {
    let context = &Context::new(None).unwrap();
    let (single, double) = (arithmetic::<f32>(context), arithmetic::<f64>(context));
    let (words, share) = (buffer::filled(BYTES / 8, 1u64).unwrap(), BYTES / 8 / context.threads());
    let read = rate(context, BYTES, |thread| {
        black_box(words[thread * share..][..share].iter().fold(0, |all, word| all ^ word));
    });
    let write = rate(context, BYTES, |_| _ = black_box(buffer::filled(share, 1u64)));
    println!(
        "G multiply-adds a second: {:.0} in float32, {:.0} in float64",
        single / 1e9,
        double / 1e9
    );
    println!("GB a second: {:.1} read, {:.1} written to new memory", read / 1e9, write / 1e9);
    println!("| Race | Arithmetic, s | Memory, s |\n|---|---|---|");
    // Two passes, for the smaller scatter matrix and the scores. A wide table needs one more for
    // its axes; noisy takes ten products of 16 vectors in place of the scatter matrix.
    for (race, rows, columns, components, bytes, products, passes) in [
        ("fashion", 7e4, 784.0, 50.0, 4.0, 392.5, 2.0),
        ("fashion64", 7e4, 784.0, 784.0, 8.0, 392.5, 2.0),
        ("tall", 2e6, 30.0, 5.0, 8.0, 15.5, 2.0),
        ("fashion_wide", 784.0, 5e4, 20.0, 8.0, 412.5, 3.0),
        ("noisy", 2e4, 5e3, 20.0, 4.0, 320.0, 11.0),
    ] {
        let speed = if bytes == 4.0 { single } else { double };
        let arithmetic = rows * columns * (products + components) / speed;
        let memory = rows * bytes * (passes * columns / read + components / write);
        println!("| pca/{race} | {arithmetic:.3} | {memory:.3} |");
    }
}
