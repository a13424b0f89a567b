"""Finds neighbours under any metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ... import _kernels
from ..._kernels import Matrix
from ..._runtime import Run

_NATIVE = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "cosine": "cosine",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "precomputed": "precomputed",
}
_BLOCK_DISTANCES = 1 << 21


@dataclass(frozen=True)
class Search:
    """A metric: one of the kernels' own, or anything that SciPy's `cdist` takes."""

    metric: str | Callable[..., float]
    parameters: dict[str, Any] | None

    @property
    def native(self) -> str | None:
        plain = isinstance(self.metric, str) and not self.parameters
        return _NATIVE.get(str(self.metric)) if plain else None

    def graph(self, X: Matrix, count: int, exact: bool, seed: int, run: Run) -> _kernels.Graph:
        """Return each row's nearest other rows."""
        if self.native:
            return _kernels.neighbour_graph(X, count, self.native, exact, seed, run)
        found = self._by_scipy(X, None, count, run)
        return _kernels.Graph(found, order=np.arange(X.shape[0], dtype=np.uint32), recall=1.0)

    def among(self, X: Matrix, known: Matrix | None, count: int, run: Run) -> _kernels.Neighbours:
        """Return the rows of `known` nearest to each row of X."""
        if self.native:
            return _kernels.nearest_among(X, known, count, self.native, run)
        return self._by_scipy(X, known, count, run)

    def _by_scipy(
        self, X: Matrix, known: Matrix | None, count: int, run: Run
    ) -> _kernels.Neighbours:
        from scipy.spatial.distance import cdist

        others = X if known is None else known
        if sparse.issparse(X) or sparse.issparse(others):
            raise ValueError(f"metric={self.metric!r} needs dense input")
        _kernels.check_finite(X, run)
        parameters = self._whole_table_parameters(others) | (self.parameters or {})
        found, size = [], max(1, _BLOCK_DISTANCES // len(others))
        for start in range(0, len(X), size):
            distances = cdist(X[start : start + size], others, self.metric, **parameters)
            if not np.isfinite(distances).all():
                raise ValueError(f"metric={self.metric!r} gave a distance that is not finite")
            if known is None:
                np.fill_diagonal(distances[:, start:], np.finfo(np.float64).max)
            found.append(_kernels.nearest_among(np.abs(distances), None, count, "precomputed", run))
        return _kernels.Neighbours(
            np.vstack([block.indices for block in found]),
            np.vstack([block.distances for block in found]),
        )

    def _whole_table_parameters(self, known: Matrix) -> dict[str, Any]:
        """SciPy would estimate these from each block, so that a row's batch would matter."""
        if self.metric == "seuclidean" and not self.parameters:
            return {"V": np.var(known, axis=0, ddof=1)}
        if self.metric == "mahalanobis" and not self.parameters:
            return {"VI": np.linalg.inv(np.atleast_2d(np.cov(known.T)))}
        return {}


def most_neighbours(graph: sparse.csr_array) -> int:
    """Return the most entries that any row of a sparse graph has off the diagonal."""
    lengths = np.diff(graph.indptr)
    rows = np.repeat(np.arange(len(lengths), dtype=graph.indices.dtype), lengths)
    return int((lengths - np.bincount(rows[rows == graph.indices], minlength=len(lengths))).max())
