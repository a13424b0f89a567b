"""Where a UMAP starts."""

from typing import Any

import numpy as np
from scipy import sparse

from ..._base.arguments import check_choice
from ..._base.runtime import Run
from ..._kernels import Matrix, Network, Singles
from ..maps.spectral import eigenmap
from ..maps.start import given_positions, principal_scores

_DEVIATION = 4.0
_JITTER = 0.01


def check_init(init: Any, X: Matrix, dimensions: int) -> str | Singles:
    """Return the name of the start that applies, or the caller's own positions."""
    if not isinstance(init, str):
        return given_positions(init, X, dimensions)
    check_choice("init", init, ["auto", "spectral", "pca", "random", "tswspectral", "recursive"])
    return init


def start(
    init: str | Singles,
    network: Network,
    graph: sparse.csr_matrix,
    X: Matrix | None,
    dimensions: int,
    seed: int,
    run: Run,
) -> Singles:
    random = np.random.default_rng(seed)
    positions = random.standard_normal((graph.shape[0], dimensions), np.float32)
    if not isinstance(init, str):
        shape = init - init.mean(axis=0)
    elif init == "random":
        shape = positions.copy()
    elif X is not None and init != "spectral":
        shape = principal_scores(X, dimensions, seed, run)
    else:
        shape = eigenmap(sparse.csr_array(graph, dtype=float), min(dimensions, 3), random)
    positions *= _JITTER
    if shape.any():
        positions[:, : shape.shape[1]] += _DEVIATION / shape.std(axis=0).max() * shape
    return positions
