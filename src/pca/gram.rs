//! Eigenvectors of the rows' inner products, turned into axes by one more pass.

use std::ops::Range;

use faer::Accum;
use ndarray::Axis;

use super::standard::Standard;
use super::{Found, Options, Solver};
use crate::linalg::buffer;
use crate::linalg::decompose::{Spectrum, orthonormalise};
use crate::linalg::krylov::leading_eigen;
use crate::linalg::product::{Streamed, multiply_into, scatter};
use crate::linalg::simd::with_simd;
use crate::runtime::{Random, spans};
use crate::{Context, Error, Real, Result, Table, Weights};

const PIECE_COLUMNS: usize = 1024;

/// The standardised table, transposed.
pub struct Transposed<'a, T> {
    table: Table<'a, T>,
    standard: &'a Standard,
    root_weights: Vec<f64>,
}

impl<'a, T: Real> Transposed<'a, T> {
    /// Returns `None` for a sparse table.
    pub fn new(table: &Table<'a, T>, weights: Weights, standard: &'a Standard) -> Option<Self> {
        let root_weights = (0..table.rows()).map(|row| weights.of(row).sqrt()).collect();
        Some(Self { table: table.transposed()?, standard, root_weights })
    }

    /// Turns eigenvectors of the rows' inner products into those of the columns' scatter matrix.
    pub fn axes(&self, context: &Context, left: Spectrum) -> Result<Spectrum> {
        let (count, columns) = (left.values.len(), self.table.rows());
        let mut vectors = buffer::matrix(count, columns)?;
        let pieces =
            spans(columns, PIECE_COLUMNS).zip(vectors.axis_chunks_iter_mut(Axis(1), PIECE_COLUMNS));
        context.for_each(pieces, |(piece, mut out)| {
            self.for_each_block(context, piece.clone(), 64, |block, values| {
                let out = out
                    .slice_mut(ndarray::s![.., block.start - piece.start..block.end - piece.start]);
                multiply_into(out, Accum::Replace, left.vectors.view(), values.t());
                Ok(())
            })
        })?;
        orthonormalise(context, &mut vectors, 0..count, &mut Random::new(0))?;
        Ok(Spectrum { values: left.values, vectors })
    }
}

impl<T: Real, P: Real> Streamed<P> for Transposed<'_, T> {
    fn shape(&self) -> (usize, usize) {
        (self.table.rows(), self.table.columns())
    }

    fn fill(&self, columns: Range<usize>, out: &mut [P]) {
        let rows = self.root_weights.len();
        with_simd!(|_| self.table.visit(
            &columns,
            #[inline(always)]
            |position, column| {
                let (mean, factor) = (
                    self.standard.means[columns.start + position],
                    self.standard.factors[columns.start + position],
                );
                for ((out, value), root) in out[position * rows..][..rows]
                    .iter_mut()
                    .zip(column.stored())
                    .zip(&self.root_weights)
                {
                    *out = P::of((value.wide() - mean) * root * factor);
                }
            }
        ));
    }
}

pub fn solve<P: Real, T: Real>(
    context: &Context,
    table: &Table<T>,
    weights: Weights,
    options: &Options,
) -> Result<Found> {
    let standard = Standard::of(context, table, weights, options.scale)?;
    let dense_only =
        || Error::Invalid("the Gram solver needs dense input; use svd_solver='auto'".into());
    let transposed = Transposed::new(table, weights, &standard).ok_or_else(dense_only)?;
    let left = leading_eigen(
        context,
        scatter::<P>(context, &transposed)?,
        options.components.clamp(1, table.rows()),
    )?;
    let spectrum = transposed.axes(context, left)?;
    Ok(Found { standard, spectrum, solver: Solver::Gram })
}
