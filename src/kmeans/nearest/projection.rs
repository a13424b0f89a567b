//! Cheap, exact lower bounds on distances between long rows.
//!
//! A row is shortened to its leading principal components and the length of the rest. The product
//! of two shortened rows is at least that of the full rows, so their distance is no greater.

use ndarray::{Array2, Axis};

use crate::data::Frame;
use crate::distance::{Block, Packed, Product, Rounding, fill};
use crate::linalg::{multiply, orthonormalise};
use crate::runtime::{Random, buffer, spans};
use crate::simd::{Isa, dot};
use crate::{Context, Result, Table};

const LEAST_COLUMNS: usize = 192;
const LEAST_ROWS: usize = 4096;
const SAMPLE_ROWS: usize = 1024;
/// With less of the variance than this, the bounds rule out too little.
const LEAST_CAPTURED: f64 = 0.5;
const PIECE_ROWS: usize = 1024;

pub struct Projection {
    axes: Packed<f32>,
    /// The axes and one more column, for the length of the rest.
    pub width: usize,
    pub rounding: Rounding,
    rows: Array2<f32>,
}

/// Projected centres, for single distances and for the tile.
pub struct Shortened {
    pub rows: Block<f32>,
    pub packed: Packed<f32>,
}

impl Projection {
    pub fn if_worthwhile(
        context: &Context,
        table: &Table,
        frame: &Frame,
        clusters: usize,
    ) -> Result<Option<Self>> {
        let columns = table.columns();
        let width = (columns / 12).next_multiple_of(16).clamp(32, 128);
        // Each of the coordinates carries the rounding of a whole product.
        let rounding = Rounding::of((columns + 8) * (2 + width.isqrt()));
        if table.is_sparse()
            || !rounding.is_usable()
            || columns < LEAST_COLUMNS
            || table.rows() < LEAST_ROWS
            || clusters < 2 * width
        {
            return Ok(None);
        }
        let Some(axes) = leading_axes(context, table, frame, width - 1)? else { return Ok(None) };
        let plain = Frame::uniform(vec![0.0; columns], 1.0);
        let axes = Packed::from_block(&Block::of(&axes.view().into(), &(0..width - 1), &plain)?)?;
        let mut projection = Self { axes, width, rounding, rows: Array2::default((0, 0)) };
        let mut rows = buffer::matrix(table.rows(), width)?;
        let size = Block::<f32>::cached_rows(columns);
        let pieces = spans(table.rows(), PIECE_ROWS)
            .zip(buffer::flat_mut(&mut rows).chunks_mut(PIECE_ROWS * width));
        context.map_with(
            pieces,
            || Block::new(size, columns),
            |block, (piece, out)| {
                for (span, out) in spans(piece.len(), size).zip(out.chunks_mut(size * width)) {
                    block.stage(table, &(piece.start + span.start..piece.start + span.end), frame);
                    projection.shorten(block, out);
                }
                Ok(())
            },
        )?;
        projection.rows = rows;
        Ok(Some(projection))
    }

    fn shorten(&self, block: &Block<f32>, out: &mut [f32]) {
        let (stride, leading) = (self.axes.padded(), self.width - 1);
        let mut products = vec![0.0; block.rows() * stride];
        fill(Product, block, &self.axes, &mut products);
        for ((out, products), norm) in
            out.chunks_exact_mut(self.width).zip(products.chunks_exact(stride)).zip(&block.norms)
        {
            out[..leading].copy_from_slice(&products[..leading]);
            let rest = norm - products[..leading].iter().map(|value| value * value).sum::<f32>();
            // Rounded up: a longer rest only loosens the bound.
            out[leading] = (rest.max(0.0) + 0.5 * self.rounding.relative() * norm).sqrt();
        }
    }

    /// The shortened rows of a block, with the full rows' lengths.
    pub fn shortened(&self, block: &Block<f32>) -> Result<Shortened> {
        let mut values = buffer::zeros(block.rows() * self.width)?;
        self.shorten(block, &mut values);
        let mut short = Block::new(block.rows(), self.width)?;
        values
            .chunks_exact(self.width)
            .zip(&block.norms)
            .for_each(|(row, &norm)| short.push(row, norm));
        Ok(Shortened { packed: Packed::from_block(&short)?, rows: short })
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f32] {
        &buffer::flat(&self.rows)[row * self.width..][..self.width]
    }

    /// A lower bound on the squared distance from a row, of squared length `norm`, to a centre.
    #[inline(always)]
    pub fn lower_bound<S: Isa>(
        &self,
        simd: S,
        row: usize,
        norm: f32,
        centres: &Shortened,
        label: usize,
    ) -> f32 {
        let product = dot(simd, self.row(row), centres.rows.row(label));
        self.rounding.interval(norm + centres.rows.norms[label] - 2.0 * product, norm).0
    }

    /// Every row's leading components.
    pub fn components(&self) -> ndarray::ArrayView2<'_, f32> {
        self.rows.slice(ndarray::s![.., ..self.width - 1])
    }
}

/// Orthonormal axes near the leading ones of a sample, unless they capture too little of it.
fn leading_axes(
    context: &Context,
    table: &Table,
    frame: &Frame,
    count: usize,
) -> Result<Option<Array2<f64>>> {
    let mut random = Random::new(0);
    let block = Block::<f64>::of(table, &random.subset(table.rows(), SAMPLE_ROWS)[..], frame)?;
    if block.norms.iter().any(|&norm| !(norm < Rounding::LARGEST_NORM.into())) {
        return Ok(None);
    }
    let sample = block.view();
    let mut axes = buffer::copy(sample.split_at(Axis(0), count).0)?;
    for _ in 0..3 {
        axes = multiply(context, multiply(context, axes.view(), sample.t())?.view(), sample)?;
        orthonormalise(context, &mut axes, 0..count, &mut random)?;
    }
    let captured = multiply(context, axes.view(), sample.t())?.pow2().sum();
    Ok((captured >= LEAST_CAPTURED * block.norms.iter().sum::<f64>()).then_some(axes))
}
