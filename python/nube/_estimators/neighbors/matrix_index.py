"""Neighbours from a matrix of distances: the caller's own, or SciPy's a block at a time."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ... import _kernels
from ..._base.runtime import Run
from ..._data.matrix import check_square
from ..._kernels import Codes, Doubles, Graph, Matrix, Neighbours
from .scipy_metric import ScipyMetric

_BLOCK_DISTANCES = 1 << 21


@dataclass(frozen=True)
class MatrixIndex:
    """An exact search with the same methods as the kernels' `Index`."""

    known: Matrix
    metric: str | Callable[..., float]
    parameters: Mapping[str, Any]
    argument: str
    recall: float = 1.0

    def graph(self, count: int, run: Run) -> Graph:
        if self.metric == "precomputed":
            check_square(self.known)
        found = self._nearest(self.known, count, run, skip_self=True)
        return Graph(found, np.arange(self.known.shape[0], dtype=np.uint32), self.recall)

    def query(self, X: Matrix, count: int, run: Run) -> Neighbours:
        return self._nearest(X, count, run, skip_self=False)

    def distances(self, X: Matrix, listed: Codes, run: Run) -> Doubles:
        blocks = []
        for top, block in self._blocks(X, run, skip_self=X is self.known):
            columns = listed[top : top + block.shape[0]]
            rows = np.repeat(np.arange(len(columns)), columns.shape[1])
            blocks.append(np.asarray(block[rows, columns.ravel()]).reshape(columns.shape))
        return np.vstack(blocks, dtype=np.float64)

    def _nearest(self, X: Matrix, count: int, run: Run, *, skip_self: bool) -> Neighbours:
        found = [
            _kernels.least_distances(block, count, run, first=top if skip_self else None)
            for top, block in self._blocks(X, run, skip_self=skip_self)
        ]
        if len(found) == 1:
            return found[0]
        return Neighbours(
            np.vstack([block.indices for block in found]),
            np.vstack([block.distances for block in found]),
        )

    def _blocks(self, X: Matrix, run: Run, *, skip_self: bool) -> Iterator[tuple[int, Matrix]]:
        """Yield the index of each block's first row, and the block's distances to `known`."""
        if self.metric == "precomputed":
            yield 0, X
            return
        if sparse.issparse(X) or sparse.issparse(self.known):
            weighted = f" with {self.argument}" if self.parameters else ""
            raise ValueError(f"metric={self.metric!r}{weighted} needs dense input")
        _kernels.check_finite(X, run)
        metric = ScipyMetric(self.metric, self.parameters, self.known, self.argument)
        size = max(1, _BLOCK_DISTANCES // len(self.known))
        for top in range(0, len(X), size):
            yield top, metric.distances(X[top : top + size], top, skip_self)
