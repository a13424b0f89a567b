//! The eigendecomposition of a symmetric matrix.

use faer::Par;
use faer::linalg::evd;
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
        Ok(Self {
            vectors: buffer::copy(self.vectors.slice(s![..self.values.len(), ..]))?,
            values: self.values,
        })
    }
}

/// All eigenpairs of a symmetric matrix.
pub fn eigh(context: &Context, matrix: Array2<f64>) -> Result<Spectrum> {
    let size = matrix.nrows();
    let scratch = evd::self_adjoint_evd_scratch::<f64>(
        size,
        evd::ComputeEigenvectors::Yes,
        Par::Seq,
        Default::default(),
    );
    decompose(context, matrix.dim(), scratch, move |stack| {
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
