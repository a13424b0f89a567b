//! A square root of a positive semi-definite matrix, by Cholesky's method with pivoting.

use faer::Par;
use faer::linalg::cholesky::llt_pivoting::factor::{cholesky_in_place, cholesky_in_place_scratch};
use ndarray::Array2;

use super::faer_calls::{decompose, to_faer_mut};
use crate::runtime::buffer;
use crate::{Context, Error, Result};

/// A matrix `R` for which `RᵀR` is the given one. A column counts as dependent if the others
/// explain all but the share `tolerance` of its own diagonal entry, so the rank does not depend on
/// units.
pub fn square_root(
    context: &Context,
    mut matrix: Array2<f64>,
    tolerance: f64,
) -> Result<Array2<f64>> {
    let size = matrix.nrows();
    let roots = buffer::collect(matrix.diag().iter().map(|square| square.max(0.0).sqrt()))?;
    for ((row, column), entry) in matrix.indexed_iter_mut() {
        let is_empty = roots[row] == 0.0 || roots[column] == 0.0;
        *entry = if is_empty { 0.0 } else { *entry / roots[row] / roots[column] };
    }
    let scratch = cholesky_in_place_scratch::<usize, f64>(size, Par::Seq, Default::default());
    decompose(context, (size, size), scratch, move |stack| {
        let (mut order, mut places) = (buffer::zeros::<usize>(size)?, buffer::zeros(size)?);
        let lower = to_faer_mut(matrix.view_mut().reversed_axes());
        let (found, _) =
            cholesky_in_place(lower, &mut order, &mut places, Par::Seq, stack, Default::default())
                .map_err(|_| Error::NoConvergence("the Cholesky decomposition"))?;
        let rank = (0..found.rank).take_while(|&at| matrix[(at, at)].powi(2) > tolerance).count();
        let mut root = buffer::matrix(rank, size)?;
        for row in 0..rank {
            for (place, &column) in order.iter().enumerate().skip(row) {
                root[(row, column)] = matrix[(row, place)] * roots[column];
            }
        }
        Ok(root)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap};

    #[test]
    fn the_rank_does_not_depend_on_the_columns_units() {
        let mut rows = cloud(40, 4, 2).dot(&cloud(4, 9, 4));
        rows.column_mut(7).fill(0.0);
        let units = ndarray::Array1::from_shape_fn(9, |at| 1e12f64.powi(at as i32 % 3));
        let scaled = &rows * &units;
        let root = square_root(&Context::serial(), scaled.t().dot(&scaled), 1e-13).unwrap() / units;
        assert_eq!(root.nrows(), 4);
        assert!(largest_gap(&root.t().dot(&root), &rows.t().dot(&rows)) < 1e-9);
    }
}
