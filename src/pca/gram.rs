//! Eigenvectors of the rows' inner products, turned into axes by one more pass.

use std::ops::Range;

use faer::Accum;
use ndarray::{Axis, s};

use super::model::Found;
use super::options::{Problem, Solver};
use super::standard::Standard;
use crate::data::{each_row, typed};
use crate::linalg::{Spectrum, Streamed, for_each_block, leading_eigh, multiply_into};
use crate::linalg::{orthonormalise, syrk};
use crate::runtime::{Random, buffer, spans};
use crate::stats::Centred;
use crate::{Error, Real, Result, Table};

const PIECE_COLUMNS: usize = 504;

/// The standardised table, transposed.
pub struct Transposed<'a> {
    table: Table<'a>,
    standard: &'a Standard,
    root_weights: Vec<f64>,
}

impl<'a> Transposed<'a> {
    /// Returns `None` for a sparse table.
    pub fn new(problem: Problem<'a>, standard: &'a Standard) -> Result<Option<Self>> {
        let root_weights = problem.weights.roots(problem.table.rows())?;
        Ok(problem.table.transposed().map(|table| Self { table, standard, root_weights }))
    }
}

impl<P: Real> Streamed<P> for Transposed<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.table.rows(), self.table.columns())
    }

    fn fill(&self, columns: Range<usize>, out: &mut [P]) {
        let roots = &self.root_weights;
        each_row!(self.table, &columns, |position, column| {
            let (at, outs) = (columns.start + position, out[position * roots.len()..].iter_mut());
            let (origin, factor) = (self.standard.origin(at), self.standard.factors[at]);
            typed!(column.values, |values| for ((out, x), root) in outs.zip(values).zip(roots) {
                *out = P::of((x.wide() - origin) * root * factor);
            })
        });
    }
}

/// Turns eigenvectors `u` of a dense table's Gram matrix `XXᵀ` into those of `XᵀX`: `Xᵀu`,
/// normalised.
pub fn axes(problem: Problem, standard: &Standard, left: Spectrum) -> Result<Spectrum> {
    let Problem { context, table, weights, .. } = problem;
    let (count, columns) = (left.values.len(), table.columns());
    let mut vectors = buffer::matrix(count, columns)?;
    let outs = vectors.axis_chunks_iter_mut(Axis(1), PIECE_COLUMNS);
    context.for_each(spans(columns, PIECE_COLUMNS).zip(outs), |(piece, mut out)| {
        let frame = &standard.frame(piece.clone())?;
        let table = &table.slice_columns(piece).expect("dense");
        let band = Centred { table, weights, frame, with_ones: false };
        for_each_block(context, &band, 0..table.rows(), 64, &mut |rows, block| {
            multiply_into(out.view_mut(), Accum::Add, left.vectors.slice(s![.., rows]), block);
            Ok(())
        })
    })?;
    orthonormalise(context, &mut vectors, 0..count, &mut Random::new(0))?;
    Ok(Spectrum { values: left.values, vectors })
}

pub fn solve<P: Real>(problem: Problem) -> Result<Found> {
    let Problem { context, table, options, .. } = problem;
    let standard = Standard::of(problem)?;
    let dense_only =
        || Error::Invalid("the Gram solver needs dense input; use svd_solver='auto'".into());
    let transposed = Transposed::new(problem, &standard)?.ok_or_else(dense_only)?;
    let products = syrk::<P>(context, &transposed)?;
    let wanted = options.components.clamp(1, table.rows());
    let spectrum = axes(problem, &standard, leading_eigh::<P>(context, products.view(), wanted)?)?;
    Ok(Found { standard, spectrum, solver: Solver::Gram })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Weights;
    use crate::pca::Options;
    use crate::testing::{cloud, largest_gap, tuned};

    #[test]
    fn either_layout_and_any_strips_give_the_same_inner_products() {
        for (rows, columns) in [(2, 3), (49, 257), (205, 600)] {
            let data = cloud(rows, columns, 2);
            let by_column = data.t().as_standard_layout().to_owned();
            let options = Options { scale: true, ..Options::new(1) };
            let options = options.check(rows as f64, columns).unwrap();
            let products = |table: Table, threads| {
                let (context, weights) = (&tuned(threads, |_| ()), Weights::default());
                let problem = Problem { context, table: &table, weights, options };
                let standard = Standard::of(problem).unwrap();
                let matrix = &Transposed::new(problem, &standard).unwrap().unwrap();
                [syrk::<f32>(context, matrix).unwrap(), syrk::<f64>(context, matrix).unwrap()]
            };
            let centred = &data - &data.mean_axis(Axis(0)).unwrap();
            let scaled = &centred / centred.pow2().sum_axis(Axis(0)).sqrt();
            let found = products(data.view().into(), 1);
            assert!(largest_gap(&found[0], &scaled.dot(&scaled.t())) < 1e-4);
            assert!(largest_gap(&found[1], &scaled.dot(&scaled.t())) < 1e-12);
            assert_eq!(found, products(data.view().into(), 40));
            assert_eq!(found, products(by_column.t().into(), 3));
        }
    }
}
