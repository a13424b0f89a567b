"""Where a t-SNE map starts."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ... import _kernels
from ..._input import check_choice
from ..._kernels import Matrix
from ..._runtime import Run

_DEVIATION = 1e-4
# Noise, as a share of the deviation, that parts identical rows and fills directions the data lack.
_JITTER = 0.01


def start(
    init: Any, X: Matrix, dimensions: int, precomputed: bool, seed: int, run: Run
) -> _kernels.TsneState:
    """Return the state before the first step."""
    positions = _positions(init, X, dimensions, precomputed, seed, run)
    return _kernels.TsneState(
        positions=positions,
        velocities=np.zeros_like(positions),
        gains=np.ones_like(positions),
        steps=0,
        least_divergence=sys.float_info.max,
        best_step=0,
    )


def _positions(
    init: Any, X: Matrix, dimensions: int, precomputed: bool, seed: int, run: Run
) -> NDArray[np.float32]:
    """Return the first positions, of shape (n_samples, dimensions)."""
    shape = (X.shape[0], dimensions)
    if not isinstance(init, str):
        return _given(init, shape)
    positions = np.random.default_rng(seed).standard_normal(shape)
    if check_choice("init", init, ["pca", "random"]) == "pca" and not precomputed:
        count = min(dimensions, X.shape[1])
        pca = _kernels.pca_fit(X, None, _kernels.PcaOptions(count, tolerance=1e-3, seed=seed), run)
        if pca.deviations[0] > 0:
            positions *= _JITTER
            positions[:, :count] += _kernels.project(
                X, pca.means, pca.axes / pca.deviations[0], run
            )
    return (_DEVIATION * positions).astype(np.float32)


def _given(init: Any, shape: tuple[int, int]) -> NDArray[np.float32]:
    positions = np.asarray(init, dtype=np.float64)
    if positions.shape != shape:
        raise ValueError(
            f"init has shape {positions.shape}, but (n_samples, n_components) is {shape}"
        )
    wild = ~(np.abs(positions) < 1e12).all(axis=1)
    if wild.any():
        raise ValueError(f"init has NaN, infinity or a value beyond 1e12 at row {wild.argmax()}")
    if (positions == positions[0]).all():
        raise ValueError("init puts every row at one point, from which none can move")
    return positions.astype(np.float32)
