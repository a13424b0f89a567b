"""Where a t-SNE map starts."""

import sys
from typing import Any

import numpy as np

from ... import _kernels
from ..._base.arguments import check_choice
from ..._base.runtime import Run
from ..._kernels import Matrix, Singles
from ..maps.spectral import eigenmap
from ..maps.start import given_positions, principal_scores

_DEVIATION = 1e-4
# Noise of this relative size separates identical rows, and fills dimensions that the data lack.
_JITTER = 0.01


def check_init(init: Any, X: Matrix, dimensions: int, metric: object) -> str | Singles:
    """Return the name of the start that applies, or the caller's own positions."""
    if not isinstance(init, str):
        return given_positions(init, X, dimensions)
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
    elif init == "pca" and (scores := principal_scores(X, dimensions, seed, run)).size:
        positions *= _JITTER
        positions[:, : scores.shape[1]] += scores
    return (_DEVIATION * positions).astype(np.float32)
