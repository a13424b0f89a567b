//! An order of centres in which near ones are close, so that they share a panel or a batch.

use super::kernels::Block;
use crate::runtime::buffer;
use crate::simd::{add_scaled, dot, with_simd};
use crate::{Context, Result};

/// Steps of the power method that find each cut's direction.
const POWER_STEPS: usize = 2;

/// Halves the centres across their longest axis, again and again, at multiples of `run`.
pub fn by_locality(context: &Context, centres: &Block<f32>, run: usize) -> Result<Vec<u32>> {
    let mut order = buffer::collect(0..centres.rows() as u32)?;
    let mut parts = vec![&mut order[..]];
    loop {
        parts.retain(|part| part.len() > run);
        if parts.is_empty() {
            return Ok(order);
        }
        parts = context.map(parts, |part| halves(centres, part, run))?.into_flattened();
    }
}

fn halves<'a>(centres: &Block<f32>, part: &'a mut [u32], run: usize) -> Result<[&'a mut [u32]; 2]> {
    let zeros = || buffer::zeros::<f32>(centres.row(0).len());
    let (mut mean, mut axis, mut next) = (zeros()?, zeros()?, zeros()?);
    let mut keys = buffer::with_capacity(part.len())?;
    with_simd!(|simd| {
        for &label in &*part {
            add_scaled(&mut mean, centres.row(label as usize), (part.len() as f32).recip());
        }
        axis.copy_from_slice(centres.row(part[0] as usize));
        add_scaled(&mut axis, &mean, -1.0);
        for _ in 0..POWER_STEPS {
            let (level, length) = (dot(simd, &axis, &mean), dot(simd, &axis, &axis).sqrt());
            next.fill(0.0);
            for &label in &*part {
                let centre = centres.row(label as usize);
                add_scaled(&mut next, centre, (dot(simd, &axis, centre) - level) / length);
            }
            std::mem::swap(&mut axis, &mut next);
        }
        for &label in &*part {
            keys.push((dot(simd, &axis, centres.row(label as usize)), label));
        }
    });
    let cut = part.len().div_ceil(run) / 2 * run;
    keys.select_nth_unstable_by(cut, |a, b| a.0.total_cmp(&b.0));
    part.iter_mut().zip(&keys).for_each(|(label, key)| *label = key.1);
    Ok(part.split_at_mut(cut).into())
}
