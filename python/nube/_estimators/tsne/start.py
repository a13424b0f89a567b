"""Where a t-SNE map starts."""

import sys
from typing import Any

import numpy as np
from scipy import sparse

from ... import _kernels
from ..._base.arguments import check_choice
from ..._base.runtime import Run, interruptible
from ..._kernels import Matrix, Singles
from .spectral import eigenmap

_DEVIATION = 1e-4
# Noise of this relative size separates identical rows, and fills dimensions that the data lack.
_JITTER = 0.01


def check_init(init: Any, X: Matrix, dimensions: int, metric: object) -> str | Singles:
    """Return the name of the start that applies, or the caller's own positions."""
    if not isinstance(init, str):
        return _given(init, X, (X.shape[0], dimensions))
    check_choice("init", init, ["pca", "random", "spectral"])
    if init == "pca" and metric in ("precomputed", "affinities"):
        return "random" if metric == "precomputed" else "spectral"
    return init


def start(
    init: str | Singles, X: Matrix, dimensions: int, seed: int, run: Run
) -> _kernels.TsneState:
    """Return the state before the first step. For "spectral", X is the graph."""
    positions = _positions(init, X, dimensions, seed, run) if isinstance(init, str) else init
    return _kernels.TsneState(
        positions=positions,
        velocities=np.zeros_like(positions),
        gains=np.ones_like(positions),
        steps=0,
        least_divergence=sys.float_info.max,
        best_step=0,
    )


def _positions(init: str, X: Matrix, dimensions: int, seed: int, run: Run) -> Singles:
    random = np.random.default_rng(seed)
    positions = random.standard_normal((X.shape[0], dimensions))
    if init == "spectral":
        positions = _JITTER * positions + eigenmap(X, dimensions, random)
    elif init == "pca":
        if sparse.issparse(X):
            _kernels.check_finite(X, run)  # First, so that an error gives X's own column number.
            X = _used_columns(X)
        count = min(dimensions, X.shape[1])
        pca = _kernels.pca_fit(X, None, _kernels.PcaOptions(count, tolerance=1e-3, seed=seed), run)
        if pca.deviations[0] > 0:
            positions *= _JITTER
            positions[:, :count] += _kernels.project(
                X, pca.means, pca.axes / pca.deviations[0], run
            )
    return (_DEVIATION * positions).astype(np.float32)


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


def _given(init: Any, X: Matrix, shape: tuple[int, int]) -> Singles:
    positions = np.asarray(init, dtype=np.float64)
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
