//! The eigendecomposition of a symmetric matrix.

use faer::Par;
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use ndarray::{Array2, Axis, s};

use super::faer_calls::{decompose, diagonal, to_faer, to_faer_mut};
use crate::runtime::buffer;
use crate::{Context, Error, Result};

/// Values in descending order, each with a unit vector as a row.
pub struct Spectrum {
    pub values: Vec<f64>,
    pub vectors: Array2<f64>,
}

impl Spectrum {
    pub fn leading(mut self, count: usize) -> Result<Self> {
        self.values.truncate(count);
        let vectors = buffer::copy(self.vectors.slice(s![..self.values.len(), ..]))?;
        Ok(Self { vectors, ..self })
    }
}

/// All eigenpairs of a symmetric matrix.
pub fn eigh(context: &Context, matrix: Array2<f64>) -> Result<Spectrum> {
    let (size, with_vectors) = (matrix.nrows(), ComputeEigenvectors::Yes);
    let scratch = self_adjoint_evd_scratch::<f64>(size, with_vectors, Par::Seq, Default::default());
    decompose(context, matrix.dim(), scratch, move |stack| {
        let (mut values, mut vectors) = (buffer::zeros(size)?, buffer::matrix(size, size)?);
        let (matrix, diagonal) = (to_faer(matrix.t()), diagonal(&mut values));
        let columns = Some(to_faer_mut(vectors.view_mut().reversed_axes()));
        self_adjoint_evd(matrix, diagonal, columns, Par::Seq, stack, Default::default())
            .map_err(|_| Error::NoConvergence("the eigendecomposition"))?;
        values.reverse();
        vectors.invert_axis(Axis(0));
        Ok(Spectrum { values, vectors: buffer::copy(vectors.view())? })
    })
}
