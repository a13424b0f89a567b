//! The singular value decomposition of a tall matrix, by TSQR (Demmel et al. 2012).

use faer::Par;
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::linalg::svd;
use ndarray::{Array2, ArrayView2, s};

use super::eigh::Spectrum;
use super::faer_calls::{decompose, diagonal, to_faer, to_faer_mut};
use super::partials::parts;
use super::streamed::{Streamed, for_each_block};
use crate::runtime::buffer;
use crate::{Context, Error, Result};

/// The singular values and right singular vectors of a matrix, by QR of its blocks and then SVD.
pub fn singular(context: &Context, matrix: &dyn Streamed<f64>) -> Result<Spectrum> {
    let (rows, columns) = matrix.shape();
    let block_rows = (4 * columns).max(512);
    let triangles = context.map(parts(rows, block_rows, 8 * columns * columns), |part| {
        let mut triangle = Array2::zeros((0, columns));
        for_each_block(context, matrix, part, block_rows, &mut |_, block| {
            triangle = stacked_triangle(context, triangle.view(), block)?;
            Ok(())
        })?;
        Ok(triangle)
    })?;
    let mut triangles = triangles.into_iter();
    let first = triangles.next().unwrap_or_else(|| Array2::zeros((0, columns)));
    let triangle = triangles
        .try_fold(first, |top, part| stacked_triangle(context, top.view(), part.view()))?;
    let (rank, no, thin) =
        (triangle.nrows(), svd::ComputeSvdVectors::No, svd::ComputeSvdVectors::Thin);
    let scratch = svd::svd_scratch::<f64>(rank, columns, no, thin, Par::Seq, Default::default());
    decompose(context, (8 * rank, columns), scratch, move |stack| {
        let (mut values, mut vectors) = (buffer::zeros(rank)?, buffer::matrix(rank, columns)?);
        let (matrix, diagonal) = (to_faer(triangle.view()), diagonal(&mut values));
        let right = Some(to_faer_mut(vectors.view_mut().reversed_axes()));
        svd::svd(matrix, diagonal, None, right, Par::Seq, stack, Default::default())
            .map_err(|_| Error::NoConvergence("the singular value decomposition"))?;
        Ok(Spectrum { values, vectors })
    })
}

/// The R of the QR decomposition of `top` stacked on `bottom`.
fn stacked_triangle(
    context: &Context,
    top: ArrayView2<f64>,
    bottom: ArrayView2<f64>,
) -> Result<Array2<f64>> {
    let (rows, columns) = (top.nrows() + bottom.nrows(), top.ncols());
    let mut stacked = buffer::matrix::<f64>(columns, rows)?.reversed_axes();
    stacked.slice_mut(s![..top.nrows(), ..]).assign(&top);
    stacked.slice_mut(s![top.nrows().., ..]).assign(&bottom);
    let (rank, block) = (rows.min(columns), qr::recommended_block_size::<f64>(rows, columns));
    let scratch =
        qr::qr_in_place_scratch::<f64>(rows, columns, block, Par::Seq, Default::default());
    decompose(context, (rows, columns), scratch, move |stack| {
        let mut reflectors = buffer::matrix::<f64>(rank, block)?.reversed_axes();
        let matrix = to_faer_mut(stacked.view_mut());
        let reflectors = to_faer_mut(reflectors.view_mut());
        qr::qr_in_place(matrix, reflectors, Par::Seq, stack, Default::default());
        let mut triangle = buffer::matrix(rank, columns)?;
        for row in 0..rank {
            triangle.slice_mut(s![row, row..]).assign(&stacked.slice(s![row, row..]));
        }
        Ok(triangle)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{cloud, largest_gap};

    fn rebuilt(values: impl Iterator<Item = f64>, vectors: &Array2<f64>) -> Array2<f64> {
        vectors.t().dot(&Array2::from_diag(&ndarray::Array1::from_iter(values))).dot(vectors)
    }

    #[test]
    fn decompositions_rebuild_the_scatter_matrix() {
        let context = Context::serial();
        for (rows, columns) in [(3000, 9), (400, 150), (5, 5), (4, 1)] {
            let mut data = cloud(rows, columns, 3);
            data.column_mut(columns / 2).fill(0.0);
            let scatter = data.t().dot(&data);
            let eigen = crate::linalg::eigh(&context, scatter.clone()).unwrap();
            let singular = singular(&context, &data).unwrap();
            assert!(eigen.values.is_sorted_by(|a, b| a >= b));
            let values = eigen.values.into_iter();
            assert!(largest_gap(&rebuilt(values, &eigen.vectors), &scatter) < 1e-8);
            let squares = singular.values.iter().map(|value| value * value);
            assert!(largest_gap(&rebuilt(squares, &singular.vectors), &scatter) < 1e-8);
        }
    }
}
