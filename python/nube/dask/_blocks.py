"""A Dask collection as blocks of whole rows, and one pass over them."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import dask
import numpy as np
from numpy.typing import NDArray

from .._base.runtime import Run
from .._data.features import check_columns
from .._data.matrix import as_matrix, as_weights, column_names, result_type
from .._kernels import Matrix
from ._input import as_rows, as_table, blaming
from ._weights import weighted_blocks

Summary = TypeVar("Summary")

_FAN_IN = 8


class Block(NamedTuple):
    """Some rows, as the kernels take them. At least one has weight."""

    number: int
    X: Matrix
    weights: NDArray[np.float64] | None
    run: Run


class Blocks:
    """The rows that an estimator is fitted to. Records their width and names on it."""

    rows: int  # Known after a pass.

    def __init__(self, estimator: Any, X: Any, sample_weight: Any, *, reset: bool = True) -> None:
        self.table = table = as_table(X)
        check_columns(estimator, table.header, reset=reset)
        self.columns, self.dtype = table.array.shape[1], result_type(table.array)
        self._names, self._n_jobs = column_names(table.header), estimator.n_jobs
        self._blocks = weighted_blocks(table, sample_weight)

    def reduce(
        self,
        summarise: Callable[..., Summary],
        merge: Callable[..., Summary],
        *arguments: Any,
        finish: Callable[[Summary], Any] | None = None,
    ) -> Any:
        """Merge `summarise(block, *arguments)` over all blocks, and `finish` that on a worker.

        The tree of merges is fixed, so neither the workers nor their timing changes a bit.
        """
        job = (summarise, arguments, self._n_jobs, self._names, self.columns)
        shared = dask.delayed(job, traverse=False)
        parts = [
            dask.delayed(_summarise)(number, pair, shared)
            for number, pair in enumerate(self._blocks)
        ]
        while len(parts) > 1:
            groups = (parts[start : start + _FAN_IN] for start in range(0, len(parts), _FAN_IN))
            parts = [dask.delayed(_merge)(merge, *group) for group in groups]
        self.rows, summary = dask.delayed(_finish)(finish, parts[0]).compute()
        return summary


def _summarise(number: int, pair: tuple[Any, Any], job: tuple[Any, ...]) -> tuple[int, Any]:
    rows, weights = pair
    summarise, arguments, n_jobs, names, columns = job
    with blaming(number), Run(n_jobs, names=names) as run:
        rows = as_rows(rows, columns)
        weights = as_weights(weights, rows.shape[0])
        if rows.shape[0] == 0 or (weights is not None and not weights.any()):
            return rows.shape[0], None
        block = Block(number, as_matrix(rows, narrow=True), weights, run)
        return rows.shape[0], summarise(block, *arguments)


def _merge(merge: Callable[..., Any], *parts: tuple[int, Any]) -> tuple[int, Any]:
    present = [summary for _, summary in parts if summary is not None]
    return sum(rows for rows, _ in parts), merge(*present) if present else None


def _finish(finish: Callable[[Any], Any] | None, total: tuple[int, Any]) -> tuple[int, Any]:
    rows, summary = total
    if summary is None:
        raise ValueError("X has no rows, or every sample_weight is zero")
    return rows, finish(summary) if finish else summary
