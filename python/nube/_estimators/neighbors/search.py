"""Finds neighbours under any metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ... import _kernels
from ..._kernels import Matrix
from ..._runtime import Run
from .scipy_metric import ScipyMetric, check_parameters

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
    spread_ties: bool = True

    def check(self) -> None:
        check_parameters(self.metric, self.parameters)

    @property
    def native(self) -> str | None:
        plain = isinstance(self.metric, str) and not self.parameters
        return _NATIVE.get(str(self.metric)) if plain else None

    def graph(self, X: Matrix, count: int, exact: bool, seed: int, run: Run) -> _kernels.Graph:
        """Return each row's nearest other rows."""
        if self.native:
            return _kernels.neighbour_graph(
                X, count, self.native, exact, seed, run, spread_ties=self.spread_ties
            )
        found = self._by_scipy(X, None, count, run)
        return _kernels.Graph(found, order=np.arange(X.shape[0], dtype=np.uint32), recall=1.0)

    def among(self, X: Matrix, known: Matrix | None, count: int, run: Run) -> _kernels.Neighbours:
        """Return the rows of `known` nearest to each row of X."""
        if self.native:
            return _kernels.nearest_among(
                X, known, count, self.native, run, spread_ties=self.spread_ties
            )
        return self._by_scipy(X, known, count, run)

    def _by_scipy(
        self, X: Matrix, known: Matrix | None, count: int, run: Run
    ) -> _kernels.Neighbours:
        others = X if known is None else known
        if sparse.issparse(X) or sparse.issparse(others):
            weighted = " with metric_params" if self.parameters else ""
            raise ValueError(f"metric={self.metric!r}{weighted} needs dense input")
        _kernels.check_finite(X, run)
        metric = ScipyMetric(self.metric, self.parameters or {}, others)
        found, size = [], max(1, _BLOCK_DISTANCES // len(others))
        for start in range(0, len(X), size):
            distances = metric.distances(X[start : start + size], start, known is None)
            first = start if known is None else None
            found.append(
                _kernels.nearest_among(
                    distances,
                    None,
                    count,
                    "precomputed",
                    run,
                    first=first,
                    spread_ties=self.spread_ties,
                )
            )
        return _kernels.Neighbours(
            np.vstack([block.indices for block in found]),
            np.vstack([block.distances for block in found]),
        )


def most_neighbours(graph: sparse.csr_array) -> int:
    """Return the most entries that any row of a sparse graph has off the diagonal."""
    lengths = np.diff(graph.indptr)
    rows = np.repeat(np.arange(len(lengths), dtype=graph.indices.dtype), lengths)
    return int((lengths - np.bincount(rows[rows == graph.indices], minlength=len(lengths))).max())
