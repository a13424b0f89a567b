"""Dense algebra that Ctrl-C can stop. One long call to BLAS or LAPACK would hold it up."""

import numpy as np

from .. import _kernels
from .._kernels import Doubles, Moments, PcaOptions
from .runtime import Run

# One call to BLAS with this many multiply-adds, or to LAPACK at this order, takes under a second.
_QUICK_WORK = 2**31
_QUICK_SIDE = 1000
_PIVOT_SIDE = 512


def product(left: Doubles, right: Doubles) -> Doubles:
    """Return `left @ right`, in blocks of rows if it is large."""
    if len(left) * right.size <= _QUICK_WORK:
        return left @ right
    if len(left) < right.shape[1]:
        return product(right.T, left.T).T
    result, band = np.empty((len(left), right.shape[1])), max(_QUICK_WORK // right.size, 1)
    for top in range(0, len(left), band):
        np.matmul(left[top : top + band], right, out=result[top : top + band])
    return result


def inverse(matrix: Doubles) -> Doubles:
    """Invert a positive definite matrix, by block Gauss-Jordan elimination if it is large."""
    if len(matrix) <= _QUICK_SIDE:
        return np.asarray(np.linalg.inv(matrix), dtype=np.float64)
    result = matrix.copy()
    for top in range(0, len(result), _PIVOT_SIDE):
        band = slice(top, top + _PIVOT_SIDE)
        multiples = result[:, band].copy()
        result[:, band] = 0
        result[band, band] = np.eye(multiples.shape[1])
        pivot_rows = np.linalg.solve(multiples[band], result[band])
        result -= product(multiples, np.asarray(pivot_rows, dtype=np.float64))
        result[band] = pivot_rows
    return result


def eigenvalues(matrix: Doubles) -> Doubles:
    """Return the eigenvalues of a positive semidefinite matrix, largest first."""
    if len(matrix) > _QUICK_SIDE:
        return eigenpairs(matrix)[0]
    return np.asarray(np.linalg.eigvalsh(matrix)[::-1], dtype=np.float64)


def eigenpairs(matrix: Doubles) -> tuple[Doubles, Doubles]:
    """Return a positive semidefinite matrix's eigenvalues, largest first, and vectors as rows."""
    side = len(matrix)
    # PCA decomposes scatter / (weight - 1), so a weight of 2 gives the matrix's own eigenpairs.
    moments = Moments(2.0, np.zeros(side), np.ones(side), matrix)
    found = _kernels.pca_from_moments(moments, PcaOptions(side), Run(1))
    return found.deviations**2, found.axes
