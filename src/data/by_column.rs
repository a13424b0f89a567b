//! Dense rows, transposed so that a SIMD vector holds the same column of several rows.

use ndarray::ArrayView2;

use super::element::typed;
use super::frame::Frame;
use super::row::each_row;
use super::table::Table;
use crate::simd::{Isa, Lanes, MOST_LANES, Real, lane_count, with_simd};

impl Table<'_> {
    /// Writes up to two vectors of rows, in the frame's coordinates, column by column. The last
    /// row fills any spare lanes.
    pub fn stage_columns(&self, rows: &[u32], frame: &Frame, out: &mut [f32]) {
        if self.narrow().is_some() {
            return self.stage_narrow_columns(rows, frame, out);
        }
        let factors = self.factors.as_ref().map(|factors| &factors[..]);
        typed!(&self.storage, |storage| {
            let view = storage.dense().expect("sparse rows are never staged by column");
            with_simd!(|simd| stage(simd, view, rows, factors, frame, out))
        })
    }

    #[inline(never)]
    fn stage_narrow_columns(&self, rows: &[u32], frame: &Frame, out: &mut [f32]) {
        let (width, mut staged) = (2 * lane_count::<f32>(), vec![0.0; self.columns()]);
        each_row!(self, rows, |lane, row| {
            row.stage(frame, &mut staged);
            let end = if lane + 1 == rows.len() { width } else { lane + 1 };
            for (out, &value) in out.chunks_exact_mut(width).zip(&staged) {
                out[lane..end].fill(value);
            }
        })
    }
}

#[inline(always)]
fn stage<S: Isa, T: Real>(
    simd: S,
    view: ArrayView2<T>,
    rows: &[u32],
    factors: Option<&[f64]>,
    frame: &Frame,
    out: &mut [f32],
) {
    let (lanes, columns) = (Lanes::<S>::COUNT, view.ncols());
    let (row_stride, stride) = (view.strides()[0], view.strides()[1]);
    let single = frame.single().filter(|_| T::IS_SINGLE && factors.is_none());
    for first in [0, lanes] {
        let (mut starts, mut scalings) = ([0; MOST_LANES], [1.0; MOST_LANES]);
        for lane in 0..lanes {
            let row = rows[(first + lane).min(rows.len() - 1)] as usize;
            assert!(row < view.nrows());
            starts[lane] = row as isize * row_stride;
            scalings[lane] = factors.map_or(1.0, |factors| factors[row]);
        }
        if stride != 1 || columns < 4 {
            for column in 0..columns {
                let mut values = [T::zero(); MOST_LANES];
                for lane in 0..lanes {
                    // SAFETY: the assertion covers the row, and the loop's range the column.
                    values[lane] =
                        unsafe { *view.as_ptr().offset(starts[lane] + column as isize * stride) };
                }
                let (origin, scale) = (frame.origin()[column], frame.scales()[column]);
                let out = &mut out[2 * lanes * column + first..][..lanes];
                for lane in 0..lanes {
                    out[lane] = ((values[lane].wide() * scalings[lane] - origin) * scale) as f32;
                }
            }
            continue;
        }
        for column in (0..columns).step_by(4) {
            // The last four columns may overlap those before.
            let column = column.min(columns - 4);
            // SAFETY: the assertion covers the row, whose values are adjacent, and four are left.
            let four = |lane: usize| unsafe {
                view.as_ptr().offset(starts[lane]).add(column).cast::<[T; 4]>().read()
            };
            let out = &mut out[2 * lanes * column + first..][..7 * lanes];
            if let Some((origin, scales)) = single {
                let vectors = Lanes::transposed(
                    simd,
                    #[inline(always)]
                    |lane| bytemuck::pod_read_unaligned(&bytemuck::bytes_of(&four(lane))[..16]),
                );
                for at in 0..4 {
                    ((vectors[at] - origin[column + at]) * scales[column + at])
                        .store(&mut out[2 * lanes * at..]);
                }
            } else {
                let origin = &frame.origin()[column..][..4];
                let scales = &frame.scales()[column..][..4];
                let vectors = Lanes::transposed(
                    simd,
                    #[inline(always)]
                    |lane| {
                        let (values, mut staged) = (four(lane), [0.0; 4]);
                        for at in 0..4 {
                            staged[at] = ((values[at].wide() * scalings[lane] - origin[at])
                                * scales[at]) as f32;
                        }
                        staged
                    },
                );
                for at in 0..4 {
                    vectors[at].store(&mut out[2 * lanes * at..]);
                }
            }
        }
    }
}
