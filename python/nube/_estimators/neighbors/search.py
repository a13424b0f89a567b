"""Finds neighbours under any metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..._base.estimator import kept_by
from ..._base.runtime import Run
from ..._kernels import Aim, Index, Matrix
from .kept_rows import unchanged_rows
from .matrix_index import MatrixIndex
from .scipy_metric import check_parameters

_NATIVE = {
    "euclidean": "euclidean",
    "l2": "euclidean",
    "cosine": "cosine",
    "manhattan": "manhattan",
    "cityblock": "manhattan",
    "l1": "manhattan",
    "precomputed": "precomputed",
}


@dataclass(frozen=True)
class Search:
    """A metric: one of the kernels' own, or anything that SciPy's `cdist` takes."""

    metric: str | Callable[..., float]
    parameters: dict[str, Any] | None

    def check(self) -> None:
        check_parameters(self.metric, self.parameters)

    @property
    def native(self) -> str | None:
        plain = isinstance(self.metric, str) and not self.parameters
        return _NATIVE.get(str(self.metric)) if plain else None

    def index(self, known: Matrix, aim: Aim | None, run: Run) -> Index | MatrixIndex:
        """Only the kernels' own metrics have an approximate search, which `aim` allows."""
        if self.native in (None, "precomputed"):
            return MatrixIndex(known, self.metric, self.parameters or {})
        return Index(known, str(self.native), aim, run)

    def kept_index(self, model: object, aim: Aim | None, run: Run) -> Index | MatrixIndex:
        """Return an index over a model's fitted rows. Once built, it notices changes by itself."""

        def build() -> Index | MatrixIndex:
            return self.index(unchanged_rows(model, run), aim, run)

        if self.native in (None, "precomputed"):
            return build()
        return kept_by(model).get("index", (self.native, aim), build)


def most_neighbours(graph: sparse.csr_array) -> int:
    """Return the most entries that any row of a sparse graph has off the diagonal."""
    lengths = np.diff(graph.indptr)
    rows = np.repeat(np.arange(len(lengths), dtype=graph.indices.dtype), lengths)
    return int((lengths - np.bincount(rows[rows == graph.indices], minlength=len(lengths))).max())
