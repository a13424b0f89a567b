"""Starts that every map offers: the rows' principal components, and the caller's positions."""

from typing import Any

import numpy as np
from scipy import sparse

from ... import _kernels
from ..._base.runtime import Run, interruptible
from ..._kernels import Floats, Matrix, Singles


def principal_scores(X: Matrix, dimensions: int, seed: int, run: Run) -> Floats:
    """Return up to so many scores, the first with a deviation of one. Equal rows have none."""
    if sparse.issparse(X):
        _kernels.check_finite(X, run)  # First, so that an error gives X's own column number.
        X = _used_columns(X)
    count = min(dimensions, X.shape[1])
    pca = _kernels.pca_fit(X, None, _kernels.PcaOptions(count, tolerance=1e-3, seed=seed), run)
    if pca.deviations[0] == 0:
        return np.empty((X.shape[0], 0))
    return _kernels.project(X, pca.means, pca.axes / pca.deviations[0], run)


def given_positions(init: Any, X: Matrix, dimensions: int) -> Singles:
    """Return `init`, once it is checked."""
    positions, shape = np.asarray(init, dtype=np.float64), (X.shape[0], dimensions)
    if positions.shape != shape:
        raise ValueError(
            f"init has shape {positions.shape}, but (n_samples, n_components) is {shape}"
        )
    wild = ~(np.abs(positions) < 1e12).all(axis=1)
    if wild.any():
        raise ValueError(f"init has NaN, infinity or a value beyond 1e12 at row {wild.argmax()}")
    if (positions == positions[0]).all() and (X[1:] != X[:-1]).sum():
        raise ValueError("init puts every row at one point, from which none can move")
    return positions.astype(np.float32)


def _used_columns(X: sparse.csr_array) -> sparse.csr_array:
    """Drop the empty columns, for each of which PCA would keep a mean and its axes' entries."""
    # Sort the indices only if a mask of the columns would be larger.
    if X.shape[1] > 8 * X.nnz:
        used, indices = interruptible(np.unique, X.indices, return_inverse=True)
        columns = len(used)
    else:
        is_used = np.zeros(X.shape[1], dtype=bool)
        is_used[X.indices] = True
        counts = np.cumsum(is_used, dtype=X.indices.dtype)
        columns, indices = int(counts[-1]), counts[X.indices] - 1
    return sparse.csr_array((X.data, indices, X.indptr), shape=(X.shape[0], max(1, columns)))
