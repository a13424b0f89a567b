//! Ordering rows: a counting sort in steps, for callers that move several arrays by one key.

use crate::Result;
use crate::runtime::buffer;

/// Values loaded ahead of a run of stores. Where loads may not pass a store whose address is still
/// unknown, as under some Spectre defences, this is several times quicker than one at a time.
const RUN: usize = 8;

/// Where each of the keys, which are below `count`, stands after a stable sort; and where each
/// value of the key starts, followed by the total.
#[inline(always)]
pub fn sorted_places(keys: &[u32], count: usize) -> Result<(Vec<u32>, Vec<u32>)> {
    let (mut places, mut starts) =
        (buffer::zeros::<u32>(keys.len())?, buffer::zeros::<u32>(count + 1)?);
    let sizes = &mut starts[1..];
    let mut rank = |key: u32| {
        sizes[key as usize] += 1;
        sizes[key as usize] - 1
    };
    let ((runs, rest), (place_runs, place_rest)) =
        (keys.as_chunks::<RUN>(), places.as_chunks_mut::<RUN>());
    for (&run, places) in runs.iter().zip(place_runs) {
        places.iter_mut().zip(run).for_each(|(place, key)| *place = rank(key));
    }
    place_rest.iter_mut().zip(rest).for_each(|(place, &key)| *place = rank(key));
    let mut total = 0;
    for start in &mut starts {
        total += *start;
        *start = total;
    }
    places.iter_mut().zip(keys).for_each(|(place, &key)| *place += starts[key as usize]);
    Ok((places, starts))
}

/// Puts each value in its place.
#[inline(always)]
pub fn scatter_to<V: Copy>(out: &mut [V], places: &[u32], values: &[V]) {
    places.iter().zip(values).for_each(|(&place, &value)| out[place as usize] = value);
}

/// A key whose integer order is by score, then by index. Negative scores count as zero.
#[inline(always)]
pub fn sort_key(score: f32, index: u32) -> u64 {
    u64::from(if score > 0.0 { score.to_bits() } else { 0 }) << 32 | u64::from(index)
}
