//! A row's few nearest centres, from lower bounds on all its distances.

use crate::data::sort_key;
use crate::simd::for_each_wanted;

/// One thread's buffers.
#[derive(Default)]
pub struct Several {
    keys: Vec<u64>,
    found: Vec<(f64, u32)>,
}

impl Several {
    /// The `count` least squared distances with their labels, in order; the lowest label wins a tie.
    /// `exact` is called only for the centres that the bounds in `lows` cannot rule out.
    #[inline(always)]
    pub fn nearest(
        &mut self,
        lows: &mut [f32],
        count: usize,
        mut exact: impl FnMut(usize) -> f64,
    ) -> &[(f64, u32)] {
        self.found.clear();
        self.shortlist(lows, count);
        let mut farthest = 0f64;
        for &key in &self.keys {
            let label = key as u32 as usize;
            let squared = exact(label);
            self.found.push((squared, label as u32));
            (farthest, lows[label]) = (farthest.max(squared), f32::NAN);
        }
        let limit = (farthest as f32).next_up();
        for_each_wanted(
            lows.len(),
            #[inline(always)]
            |label| lows[label] <= limit,
            #[inline(always)]
            |label| self.found.push((exact(label), label as u32)),
        );
        self.found.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        &self.found[..count]
    }

    /// Keeps only the keys of the `count` smallest lower bounds.
    #[inline(always)]
    fn shortlist(&mut self, lows: &[f32], count: usize) {
        const RUN: usize = 64;
        let (keys, mut limit) = (&mut self.keys, f32::INFINITY);
        keys.clear();
        for (first, run) in (0..).step_by(RUN).zip(lows.chunks(RUN)) {
            for_each_wanted(
                run.len(),
                #[inline(always)]
                |at| run[at] <= limit,
                #[inline(always)]
                |at| keys.push(sort_key(run[at].max(0.0), (first + at) as u32)),
            );
            if keys.len() >= 2 * count {
                limit = lows[*keys.select_nth_unstable(count - 1).1 as u32 as usize];
                keys.truncate(count);
            }
        }
        keys.select_nth_unstable(count - 1);
        keys.truncate(count);
    }
}
