//! A dense table's product with a packed matrix, in bands of columns that fit the cache.

use std::ops::Range;

use ndarray::{ArrayView2, Axis, s};

use crate::data::{Frame, unit_of};
use crate::runtime::{Aligned, buffer, spans};
use crate::search::{Block, Packed, Product, fill};
use crate::simd::{add_scaled, with_simd};
use crate::{Context, Real, Result, Table};

/// The bytes of a row in one band.
const BAND_BYTES: usize = 4096;
/// A row of up to this many bands is left whole, since it is then read from memory in one stream.
const WHOLE_BANDS: usize = 8;

pub struct Bands<'a, P>(Vec<Band<'a, P>>);

struct Band<'a, P> {
    table: Table<'a>,
    packed: Packed<P>,
    frame: Frame,
}

pub struct Scratch<P> {
    /// For the first band, and for the last if that is narrower.
    blocks: Vec<Block<P>>,
    totals: Aligned<P>,
    products: Aligned<P>,
}

impl<'a, P: Real> Bands<'a, P> {
    /// Prepares `(table - origin) matrixᵀ`.
    pub fn new<A: Real>(
        context: &Context,
        table: &Table<'a>,
        origin: &[f64],
        matrix: ArrayView2<A>,
    ) -> Result<Self>
    where
        for<'b> ArrayView2<'b, A>: Into<Table<'b>>,
    {
        let (columns, usual) = (table.columns(), BAND_BYTES / size_of::<P>());
        let width = if columns > WHOLE_BANDS * usual { usual } else { columns };
        let band = |span: Range<usize>| {
            let matrix = matrix.slice(s![.., span.clone()]);
            // Each column's scale moves from the matrix to the rows, so that neither overflows or
            // underflows in `P`.
            let sizes = matrix.fold_axis(Axis(0), 0.0, |&most, value| value.wide().abs().max(most));
            let units = buffer::collect(sizes.into_iter().map(unit_of))?;
            let inverses = buffer::collect(units.iter().map(|unit| unit.recip()))?;
            let frame = Frame::new(buffer::to_vec(&origin[span.clone()])?, inverses)?;
            let scaled = Frame::new(buffer::zeros(span.len())?, units)?;
            let packed = Packed::from_rows(&matrix.into(), &(0..matrix.nrows()), &scaled)?;
            Ok(Band { table: table.slice_columns(span).expect("dense"), packed, frame })
        };
        context.map(spans(columns, width), band).map(Self)
    }

    /// The length of a row of products.
    #[inline(always)]
    pub fn padded(&self) -> usize {
        self.0[0].packed.padded()
    }

    pub fn scratch(&self, rows: usize) -> Result<Scratch<P>> {
        let mut widths: Vec<_> = self.0.iter().map(|band| band.table.columns()).collect();
        widths.dedup();
        let size = rows * self.padded();
        Ok(Scratch {
            blocks: widths.iter().map(|&width| Block::new(rows, width)).collect::<Result<_>>()?,
            totals: Aligned::zeros(size)?,
            products: Aligned::zeros(if self.0.len() > 1 { size } else { 0 })?,
        })
    }

    /// Some rows' products, [`padded`](Self::padded) for each.
    pub fn multiply<'s>(&self, rows: Range<usize>, scratch: &'s mut Scratch<P>) -> &'s [P] {
        let Scratch { blocks, totals, products } = scratch;
        for (index, band) in self.0.iter().enumerate() {
            let block = &mut blocks[usize::from(band.table.columns() < self.0[0].table.columns())];
            let out = if index == 0 { &mut *totals } else { &mut *products };
            block.stage_values(&band.table, &rows, &band.frame);
            fill(Product, block, &band.packed, out);
            if index > 0 {
                with_simd!(|_| add_scaled(totals, products, P::one()));
            }
        }
        totals
    }
}
