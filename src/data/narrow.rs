//! Dense float16, int8 and uint8 values, widened to float32 a row at a time. That loses nothing.

use half::f16;
use half::slice::HalfFloatSliceExt;
use ndarray::Array2;

use super::strided::{GATHER_ROWS, RowList, View, gather};
use crate::Result;
use crate::runtime::buffer;
use crate::simd::with_simd;

/// Something that exists for float16, for int8 or for uint8.
#[derive(Clone, Copy)]
pub enum Narrow<H, S, U> {
    Half(H),
    Signed(S),
    Unsigned(U),
}

pub type NarrowView<'a> = Narrow<View<'a, f16>, View<'a, i8>, View<'a, u8>>;
pub type NarrowArray = Narrow<Array2<f16>, Array2<i8>, Array2<u8>>;

/// Evaluates the body on the contents of a [`Narrow`].
macro_rules! narrow {
    ($value:expr, |$inner:pat_param| $body:expr) => {
        match $value {
            $crate::data::narrow::Narrow::Half($inner) => $body,
            $crate::data::narrow::Narrow::Signed($inner) => $body,
            $crate::data::narrow::Narrow::Unsigned($inner) => $body,
        }
    };
}
pub(super) use narrow;

impl NarrowView<'_> {
    pub fn value_bytes(&self) -> usize {
        if matches!(self, Self::Half(_)) { 2 } else { 1 }
    }

    /// The row at `position` of the list. Positions must come in order, with the same `widened`.
    #[inline(always)]
    pub fn read<'b>(
        &self,
        rows: &(impl RowList + ?Sized),
        position: usize,
        widened: &'b mut Vec<f32>,
    ) -> &'b [f32] {
        let (mut listed, columns) = ([0; GATHER_ROWS], narrow!(self, |view| view.ncols()));
        // Long rows are widened one at a time, so that each is still in the cache when it is used.
        let one_by_one = columns >= 256 && narrow!(self, |view| view.strides()[1] == 1);
        let (batch, place) =
            if one_by_one { (1, 0) } else { (GATHER_ROWS, position % GATHER_ROWS) };
        if place == 0 {
            let listed = &mut listed[..batch.min(rows.count() - position)];
            listed.iter_mut().zip(position..).for_each(|(row, at)| *row = rows.at(at));
            self.widen(listed, rows.at((position + 2).min(rows.count() - 1)), widened);
        }
        &widened[place * columns..][..columns]
    }

    #[inline(never)]
    fn widen(&self, rows: &[usize], coming: usize, widened: &mut Vec<f32>) {
        let columns = narrow!(self, |view| view.ncols());
        if narrow!(self, |view| view.strides()[1] != 1) {
            return narrow!(self, |view| gather(view, rows, widened, f32::from));
        }
        widened.resize(rows.len() * columns, 0.0);
        narrow!(self, |view| buffer::prefetch(&adjacent(view, coming)[..columns.min(2048)]));
        with_simd!(|_| for (&row, out) in rows.iter().zip(widened.chunks_exact_mut(columns)) {
            match self {
                Self::Half(view) => adjacent(view, row).convert_to_f32_slice(out),
                Self::Signed(view) => convert(adjacent(view, row), out),
                Self::Unsigned(view) => convert(adjacent(view, row), out),
            }
        })
    }

    /// A compact copy of the listed rows, as narrow as they are.
    pub fn copy_rows(&self, rows: &[u32]) -> Result<NarrowArray> {
        Ok(match self {
            Self::Half(view) => Narrow::Half(copy_rows(view, rows)?),
            Self::Signed(view) => Narrow::Signed(copy_rows(view, rows)?),
            Self::Unsigned(view) => Narrow::Unsigned(copy_rows(view, rows)?),
        })
    }
}

#[inline(always)]
fn adjacent<'b, T>(view: &'b View<T>, row: usize) -> &'b [T] {
    view.row(row).to_slice().expect("a row's values are adjacent")
}

#[inline(always)]
fn convert<T: Copy + Into<f32>>(values: &[T], out: &mut [f32]) {
    for (out, &value) in out.iter_mut().zip(values) {
        *out = value.into();
    }
}

fn copy_rows<T: bytemuck::Pod>(view: &View<T>, rows: &[u32]) -> Result<Array2<T>> {
    let mut copy = buffer::matrix(rows.len(), view.ncols())?;
    for (mut out, &row) in copy.rows_mut().into_iter().zip(rows) {
        out.assign(&view.row(row as usize));
    }
    Ok(copy)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::table::Table;
    use crate::testing::cloud;
    use ndarray::{Axis, s};

    #[test]
    fn every_layout_and_copy_reads_as_the_widened_values() {
        let listed: Vec<u32> = (0..70).rev().collect();
        for columns in [1, 5, 300] {
            let data = cloud(300, 300, 1).mapv(|value| (value * 40.0).round().clamp(0.0, 127.0));
            let (signed, unsigned) = (data.mapv(|v| v as i8), data.mapv(|v| v as u8));
            let halves = data.mapv(f16::from_f64);
            let rows: Vec<usize> = listed.iter().map(|&row| row as usize).collect();
            for table in [Table::from(halves.view()), signed.view().into(), unsigned.view().into()]
            {
                let transposed = table.transposed().unwrap();
                for (table, data) in [(table, data.view()), (transposed, data.t())] {
                    let band = table.slice_columns(0..columns).unwrap();
                    let expected = data.slice(s![.., ..columns]).select(Axis(0), &rows);
                    assert_eq!(band.read(&listed).unwrap(), expected);
                    let copy = band.gather(&crate::Context::serial(), &listed).unwrap();
                    assert_eq!(copy.table().read(&(0..70).collect::<Vec<_>>()).unwrap(), expected);
                    assert!(copy.table().value_bytes() <= 2 && !copy.table().is_single());
                }
            }
        }
    }
}
