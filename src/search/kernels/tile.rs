//! The distance tile: six rows against two vectors of packed points, finished in registers.

use super::block::{Block, TILE_ROWS};
use crate::data::{Frame, RowList};
use crate::runtime::{Aligned, spans};
use crate::simd::{Isa, Lanes, lane_count, with_simd};
use crate::{Real, Result, Table};

/// Points in panels two vectors wide, each holding its points column by column.
pub struct Packed<P> {
    values: Aligned<P>,
    /// Squared lengths, and infinity for the points that pad the last panel.
    norms: Aligned<P>,
    columns: usize,
    width: usize,
}

impl<P: Real> Packed<P> {
    fn new(count: usize, columns: usize) -> Result<Self> {
        let width = 2 * lane_count::<P>();
        let padded = count.next_multiple_of(width);
        let mut norms = Aligned::zeros(padded)?;
        norms.fill(P::infinity());
        let values = Aligned::zeros(padded.saturating_mul(columns))?;
        Ok(Self { values, norms, columns, width })
    }

    fn insert(&mut self, first: usize, block: &Block<P>) {
        for position in 0..block.rows() {
            let (panel, lane) = ((first + position) / self.width, (first + position) % self.width);
            let panel =
                &mut self.values[panel * self.width * self.columns..][..self.width * self.columns];
            for (column, &value) in panel.chunks_exact_mut(self.width).zip(block.row(position)) {
                column[lane] = value;
            }
            self.norms[first + position] = block.norms[position];
        }
    }

    pub fn from_block(block: &Block<P>) -> Result<Self> {
        let mut packed = Self::new(block.rows(), block.columns)?;
        packed.insert(0, block);
        Ok(packed)
    }

    pub fn from_rows(table: &Table, rows: &(impl RowList + ?Sized), frame: &Frame) -> Result<Self> {
        let size = Block::<P>::cached_rows(table.columns()).min(rows.count()).max(1);
        let mut packed = Self::new(rows.count(), table.columns())?;
        let mut block = Block::new(size, table.columns())?;
        for span in spans(rows.count(), size) {
            block.stage(table, &rows.listed(span.clone())[..], frame);
            packed.insert(span.start, &block);
        }
        Ok(packed)
    }

    /// Adds to a point's squared length, as if it had one more coordinate that every row lacks.
    /// Only [`SquaredByProduct`] sees it.
    pub fn lengthen(&mut self, point: usize, squared: P) {
        self.norms[point] += squared;
    }

    /// The number of points with the padding.
    #[inline(always)]
    pub fn padded(&self) -> usize {
        self.norms.len()
    }

    /// Squared distances from `row` to the vector of points that starts at `first`, from
    /// differences: for the few pairs whose [`SquaredByProduct`] has cancelled.
    #[inline(always)]
    pub fn squared_differences<S: Isa>(&self, simd: S, row: &[P], first: usize) -> Lanes<S, P> {
        let size = self.width * self.columns;
        let panel = &self.values[first / self.width * size..][..size];
        let mut total = Lanes::splat(simd, P::zero());
        for (column, &value) in panel.chunks_exact(self.width).zip(row) {
            let points = Lanes::load(simd, &column[first % self.width..]);
            total = SquaredByDifference::step(total.constant(value), points, total);
        }
        SquaredByDifference::finish(total, P::zero(), Lanes::load(simd, &self.norms[first..]))
    }
}

/// What a tile computes for each pair. All but [`Product`] give infinity for padding.
pub trait Form {
    #[inline(always)]
    fn step<S: Isa, P: Real>(
        row: Lanes<S, P>,
        points: Lanes<S, P>,
        total: Lanes<S, P>,
    ) -> Lanes<S, P> {
        row.mul_add(points, total)
    }

    #[inline(always)]
    fn finish<S: Isa, P: Real>(
        total: Lanes<S, P>,
        _row_norm: P,
        norms: Lanes<S, P>,
    ) -> Lanes<S, P> {
        norms.if_below(total.constant(P::infinity()), total, norms)
    }
}

/// The inner product.
pub struct Product;
/// The squared distance as `|x|² + |c|² - 2 x·c`: the quickest form, good to within [`Rounding`].
pub struct SquaredByProduct;
/// The squared distance from differences: twice the work, and no cancellation.
pub struct SquaredByDifference;
/// The sum of absolute differences.
pub struct Manhattan;

impl Form for Product {
    #[inline(always)]
    fn finish<S: Isa, P: Real>(total: Lanes<S, P>, _: P, _: Lanes<S, P>) -> Lanes<S, P> {
        total
    }
}

impl Form for SquaredByProduct {
    #[inline(always)]
    fn finish<S: Isa, P: Real>(total: Lanes<S, P>, row_norm: P, norms: Lanes<S, P>) -> Lanes<S, P> {
        total.mul_add(total.constant(P::of(-2.0)), norms + row_norm)
    }
}

impl Form for SquaredByDifference {
    #[inline(always)]
    fn step<S: Isa, P: Real>(
        row: Lanes<S, P>,
        points: Lanes<S, P>,
        total: Lanes<S, P>,
    ) -> Lanes<S, P> {
        (row - points).mul_add(row - points, total)
    }
}

impl Form for Manhattan {
    #[inline(always)]
    fn step<S: Isa, P: Real>(
        row: Lanes<S, P>,
        points: Lanes<S, P>,
        total: Lanes<S, P>,
    ) -> Lanes<S, P> {
        (row - points).abs() + total
    }
}

/// Reduces the form of every pair while it is in a register. The closure is called with a row of
/// the block, the first of a vector of points, and their values. Each row meets the points in
/// ascending order, and the last vectors may hold padding. Rows and points must have been staged in
/// one frame, whose units the values are in. `search/mod.rs` has a worked example.
///
/// Use it inside `with_simd!`, whose instruction set the closure then gets too.
macro_rules! sweep {
    ($form:expr, $simd:expr, $block:expr, $points:expr, |$($argument:pat_param),+| $body:expr) => {
        $crate::search::for_each_vector($form, $simd, $block, $points, #[inline(always)] |$($argument),+| $body)
    };
}
pub(crate) use sweep;

/// What [`sweep`] calls.
#[inline(always)]
pub fn for_each_vector<F: Form, S: Isa, P: Real>(
    _form: F,
    simd: S,
    block: &Block<P>,
    points: &Packed<P>,
    mut take: impl FnMut(usize, usize, Lanes<S, P>),
) {
    let (lanes, columns, count) = (Lanes::<S, P>::COUNT, points.columns, block.rows());
    assert!(points.width == 2 * lanes && block.columns == columns);
    let panels = points.values.chunks_exact(2 * lanes * columns);
    for (index, (panel, norms)) in panels.zip(points.norms.chunks_exact(2 * lanes)).enumerate() {
        for top in (0..count).step_by(TILE_ROWS) {
            // A short last tile repeats its final row.
            let mut rows = [&[][..]; TILE_ROWS];
            for (offset, row) in rows.iter_mut().enumerate() {
                *row = &block.row((top + offset).min(count - 1))[..columns];
            }
            let mut totals = [[Lanes::splat(simd, P::zero()); 2]; TILE_ROWS];
            for (column, pair) in (0..columns).zip(panel.chunks_exact(2 * lanes)) {
                let (left, right) = (Lanes::load(simd, pair), Lanes::load(simd, &pair[lanes..]));
                for (row, totals) in rows.iter().zip(&mut totals) {
                    // SAFETY: each row was cut to `columns` values above.
                    let value = Lanes::splat(simd, unsafe { *row.get_unchecked(column) });
                    *totals = [F::step(value, left, totals[0]), F::step(value, right, totals[1])];
                }
            }
            let norms = [Lanes::load(simd, norms), Lanes::load(simd, &norms[lanes..])];
            for (row, totals) in (top..count).zip(totals) {
                let (first, norm) = (2 * index * lanes, block.norms[row]);
                take(row, first, F::finish(totals[0], norm, norms[0]));
                take(row, first + lanes, F::finish(totals[1], norm, norms[1]));
            }
        }
    }
}

/// Writes the form of every pair to `out`, one row of [`Packed::padded`] values for each row.
pub fn fill<F: Form, P: Real>(form: F, block: &Block<P>, points: &Packed<P>, out: &mut [P]) {
    let stride = points.padded();
    with_simd!(|simd| sweep!(form, simd, block, points, |row, first, values| {
        values.store(&mut out[row * stride + first..])
    }));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Weights;
    use crate::search::kernels::rounding::Rounding;
    use crate::testing::cloud;

    #[test]
    fn every_form_matches_its_definition() {
        for (rows, columns) in [(1, 1), (7, 3), (45, 17), (33, 70)] {
            let data = cloud(rows, columns, 3) + 1e9;
            let table = Table::from(data.view());
            let frame =
                Frame::sampled(&crate::Context::serial(), &table, Weights::default()).unwrap();
            let block = Block::<f32>::of(&table, &(0..rows), &frame).unwrap();
            let points = Packed::from_block(&block).unwrap();
            let mut out = [(); 3].map(|()| vec![0.0; rows * points.padded()]);
            fill(SquaredByProduct, &block, &points, &mut out[0]);
            fill(SquaredByDifference, &block, &points, &mut out[1]);
            fill(Manhattan, &block, &points, &mut out[2]);
            for (i, j) in ndarray::indices((rows, rows)) {
                let gaps = (&data.row(i) - &data.row(j)) * frame.scale();
                let [product, difference, manhattan] =
                    out.each_ref().map(|out| out[i * points.padded() + j]);
                let (low, high) = Rounding::of(columns).interval(product, block.norms[i]);
                assert!((low.into()..=high.into()).contains(&gaps.dot(&gaps)));
                assert!((f64::from(difference) - gaps.dot(&gaps)).abs() <= 1e-5 * gaps.dot(&gaps));
                assert!((f64::from(manhattan) - gaps.abs().sum()).abs() <= 1e-5 * gaps.abs().sum());
            }
            assert!(
                out.iter()
                    .all(|out| out[rows..points.padded()].iter().all(|value| value.is_infinite()))
            );
        }
    }
}
