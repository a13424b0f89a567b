"""Finds neighbours under any metric."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ..._base.arguments import DISTANCES
from ..._base.estimator import kept_by
from ..._base.runtime import Run
from ..._kernels import Aim, Index, Matrix, check_unchanged
from .matrix_index import MatrixIndex


@dataclass(frozen=True)
class Search:
    """A metric: one of the kernels' own, or anything that SciPy's `cdist` takes."""

    metric: str | Callable[..., float]
    parameters: dict[str, Any] | None
    argument: str = "metric_params"  # What the caller knows the parameters as.

    @property
    def native(self) -> str | None:
        """The kernels' name for the metric, if they have it."""
        plain = isinstance(self.metric, str) and not self.parameters
        return DISTANCES.get(str(self.metric)) if plain else None

    def index(self, known: Matrix, aim: Aim | None, run: Run) -> Index | MatrixIndex:
        """Only the kernels' own metrics have an approximate search, which `aim` allows."""
        if self.native in (None, "precomputed"):
            return MatrixIndex(known, self.metric, self.parameters or {}, self.argument)
        return Index(known, str(self.native), aim, run)

    def kept_index(self, model: object, aim: Aim | None, run: Run) -> Index | MatrixIndex:
        """Return the model's cached index. The kernels' index checks the rows that it reads."""

        def build() -> Index | MatrixIndex:
            return self.index(unchanged_rows(model, run), aim, run)

        if self.native in (None, "precomputed"):
            return build()
        return kept_by(model).get("index", (self.native, aim), build)


def unchanged_rows(model: object, run: Run) -> Matrix:
    """Return the rows that the model was fitted on, or raise if the caller has changed them since.

    An old saved model has no fingerprints, and needs none: nobody else holds its rows.
    """
    rows, fingerprints = vars(model)["_rows"], vars(model).get("_fingerprints")
    if fingerprints is not None:
        check_unchanged(rows, fingerprints, run)
    return rows


def most_neighbours(graph: sparse.csr_array) -> int:
    """Return the most entries that any row of a sparse graph has off the diagonal."""
    lengths = np.diff(graph.indptr)
    rows = np.repeat(np.arange(len(lengths), dtype=graph.indices.dtype), lengths)
    return int((lengths - np.bincount(rows[rows == graph.indices], minlength=len(lengths))).max())
