//! faer's decompositions, run on one thread and on buffers that an interrupt can abandon.

use faer::diag::DiagMut;
use faer::dyn_stack::{MemBuffer, MemStack, StackReq};
use faer::linalg::qr::no_pivoting::factor as qr;
use faer::linalg::{evd, svd};
use faer::{ColMut, Par};
use ndarray::{Array2, ArrayView2, Axis, s};

use super::product::{Streamed, multiply, parts, to_faer, to_faer_mut};
use super::vector::{add_scaled, sum_pairs};
use super::{buffer, simd::with_simd};
use crate::runtime::Random;
use crate::{Context, Error, Result};

/// Multiply-adds that end soon enough to need no thread of their own.
const PROMPT_WORK: usize = 1 << 28;

/// Values in descending order, each with a unit vector as a row.
pub struct Spectrum {
    pub values: Vec<f64>,
    pub vectors: Array2<f64>,
}

impl Spectrum {
    pub fn leading(mut self, count: usize) -> Result<Self> {
        self.values.truncate(count);
        Ok(Self {
            vectors: buffer::copy(self.vectors.slice(s![..self.values.len(), ..]))?,
            values: self.values,
        })
    }
}

fn run<O: Send + 'static>(
    context: &Context,
    (rows, columns): (usize, usize),
    scratch: StackReq,
    job: impl FnOnce(&mut MemStack) -> Result<O> + Send + 'static,
) -> Result<O> {
    let job = move || {
        let mut memory =
            MemBuffer::try_new(scratch).map_err(|_| buffer::refusal::<u8>(scratch.size_bytes()))?;
        job(MemStack::new(&mut memory))
    };
    if rows.saturating_mul(columns * columns) < PROMPT_WORK {
        job()
    } else {
        context.abandonable(job)
    }
}

fn diagonal(values: &mut [f64]) -> DiagMut<'_, f64> {
    ColMut::from_slice_mut(values).as_diagonal_mut()
}

/// All eigenpairs of a symmetric matrix.
pub fn symmetric_eigen(context: &Context, matrix: Array2<f64>) -> Result<Spectrum> {
    let size = matrix.nrows();
    let scratch = evd::self_adjoint_evd_scratch::<f64>(
        size,
        evd::ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    run(context, matrix.dim(), scratch, move |stack| {
        let (mut values, mut vectors) = (vec![0.0; size], buffer::matrix(size, size)?);
        let columns = to_faer_mut(vectors.view_mut().reversed_axes());
        evd::self_adjoint_evd(
            to_faer(matrix.t()),
            diagonal(&mut values),
            Some(columns),
            Par::Seq,
            stack,
            Default::default(),
        )
        .map_err(|_| Error::NoConvergence("the eigendecomposition"))?;
        values.reverse();
        vectors.invert_axis(Axis(0));
        Ok(Spectrum { values, vectors: buffer::copy(vectors.view())? })
    })
}

/// The singular values and right singular vectors of a matrix, by QR of its blocks and then SVD.
pub fn singular(context: &Context, matrix: &impl Streamed<f64>) -> Result<Spectrum> {
    let (rows, columns) = matrix.shape();
    let block_rows = (4 * columns).max(512);
    let triangles = context.map(parts(rows, block_rows, 8 * columns * columns), |part| {
        let mut triangle = Array2::zeros((0, columns));
        matrix.for_each_block(context, part, block_rows, |_, block| {
            triangle = stacked_triangle(context, triangle.view(), block)?;
            Ok(())
        })?;
        Ok(triangle)
    })?;
    let mut triangle = Array2::zeros((0, columns));
    for part in triangles {
        triangle = if triangle.is_empty() {
            part
        } else {
            stacked_triangle(context, triangle.view(), part.view())?
        };
    }
    let (rank, no, thin) =
        (triangle.nrows(), svd::ComputeSvdVectors::No, svd::ComputeSvdVectors::Thin);
    let scratch = svd::svd_scratch::<f64>(rank, columns, no, thin, Par::Seq, Default::default());
    run(context, (8 * rank, columns), scratch, move |stack| {
        let (mut values, mut vectors) = (vec![0.0; rank], buffer::matrix(rank, columns)?);
        let right = to_faer_mut(vectors.view_mut().reversed_axes());
        svd::svd(
            to_faer(triangle.view()),
            diagonal(&mut values),
            None,
            Some(right),
            Par::Seq,
            stack,
            Default::default(),
        )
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
    run(context, (rows, columns), scratch, move |stack| {
        let mut reflectors = buffer::matrix::<f64>(rank, block)?.reversed_axes();
        let (matrix, reflectors) =
            (to_faer_mut(stacked.view_mut()), to_faer_mut(reflectors.view_mut()));
        qr::qr_in_place(matrix, reflectors, Par::Seq, stack, Default::default());
        let mut triangle = buffer::matrix(rank, columns)?;
        for row in 0..rank {
            triangle.slice_mut(s![row, row..]).assign(&stacked.slice(s![row, row..]));
        }
        Ok(triangle)
    })
}

/// Makes the rows from `first` on orthonormal, given that those before are. A row that depends on
/// earlier ones is replaced by a random direction.
pub fn orthonormalise(
    context: &Context,
    vectors: &mut Array2<f64>,
    rows: std::ops::Range<usize>,
    random: &mut Random,
) -> Result<()> {
    const GROUP: usize = 32;
    let length = vectors.ncols();
    for start in rows.clone().step_by(GROUP) {
        let (done, mut group) =
            vectors.slice_mut(s![..rows.end.min(start + GROUP), ..]).split_at(Axis(0), start);
        // A sweep that removes most of a row leaves rounding behind, so sweep until none does.
        loop {
            let before: Vec<f64> =
                group.rows().into_iter().map(|row| row.dot(&row).sqrt()).collect();
            let overlaps = multiply(context, group.view(), done.t())?;
            group -= &multiply(context, overlaps.view(), done.view())?;
            let values = group.as_slice_mut().expect("row-major");
            if with_simd!(|_| gram_schmidt(values, length, &before, random)) {
                break;
            }
        }
    }
    Ok(())
}

/// One sweep over a few rows. Returns whether every row kept most of its length from `before`.
#[inline(always)]
fn gram_schmidt(values: &mut [f64], length: usize, before: &[f64], random: &mut Random) -> bool {
    let mut settled = true;
    for (index, &before) in before.iter().enumerate() {
        let (earlier, rest) = values.split_at_mut(index * length);
        let row = &mut rest[..length];
        for other in earlier.chunks_exact(length) {
            add_scaled(row, other, -sum_pairs(row, other, |a, b| a * b));
        }
        let mut after = sum_pairs(row, row, |a, b| a * b).sqrt();
        settled &= after > 0.1 * before;
        if !(after > 1e-14 * before) {
            row.fill_with(|| random.uniform() - 0.5);
            after = sum_pairs(row, row, |a, b| a * b).sqrt();
        }
        row.iter_mut().for_each(|value| *value /= after);
    }
    settled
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
            let eigen = symmetric_eigen(&context, scatter.clone()).unwrap();
            let singular = singular(&context, &data).unwrap();
            assert!(eigen.values.is_sorted_by(|a, b| a >= b));
            assert!(
                largest_gap(&rebuilt(eigen.values.into_iter(), &eigen.vectors), &scatter) < 1e-8
            );
            let squares = singular.values.iter().map(|value| value * value);
            assert!(largest_gap(&rebuilt(squares, &singular.vectors), &scatter) < 1e-8);
        }
    }

    #[test]
    fn dependent_rows_become_an_orthonormal_basis() {
        let mut vectors = cloud(70, 3, 1).dot(&cloud(3, 70, 1));
        orthonormalise(&Context::serial(), &mut vectors, 0..70, &mut Random::new(0)).unwrap();
        assert!(largest_gap(&vectors.dot(&vectors.t()), &Array2::eye(70)) < 1e-13);
    }
}
