"""A fitted model's row-by-row methods, applied to a Dask collection when it is computed."""

from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from typing import Any, Protocol, TypeVar, overload

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.utils.validation import check_is_fitted

from .._base.types import DaskCollection, DenseLike, Sparse
from .._data.features import check_columns
from .._data.matrix import result_type
from ._frames import FrameResult
from ._input import as_rows, as_table, blaming

Method = Callable[[Any, Any], Any]
_Result = TypeVar("_Result", covariant=True)


class LazyMethod(Protocol[_Result]):
    """What `lazy` makes, once it is bound to a model."""

    @overload
    def __call__(self, X: DaskCollection) -> da.Array: ...
    @overload
    def __call__(self, X: DenseLike | Sparse) -> _Result: ...


def lazy(
    method: Callable[[Any, Any], _Result], *, takes_features: bool = True
) -> LazyMethod[_Result]:
    """Make a method return a Dask array when it is given a Dask collection."""

    @wraps(method)
    def dispatch(model: Any, X: Any) -> Any:
        if not dask.is_dask_collection(X):
            return method(model, X)
        return map_rows(method, model, X, takes_features=takes_features)

    return dispatch  # type: ignore[return-value]


def map_rows(method: Method, model: Any, X: Any, *, takes_features: bool = True) -> da.Array:
    """Return `method(model, block)` for each block of X's rows, as one Dask array."""
    check_is_fitted(model)
    rows, frame, header = as_table(X)
    if takes_features:
        check_columns(model, header, reset=False)
    # Copy the model, so that a later fit cannot change the result. Blocks have no column names.
    model = copy(model)
    vars(model).pop("feature_names_in_", None)
    # A trial row gives the result's shape and type, and raises any error common to all blocks.
    # Its values are tiny so that nothing overflows, and differ because some metrics refuse a
    # constant row.
    made_up = 1e-30 * np.arange(1, rows.shape[1] + 1, dtype=result_type(rows))
    empty = _call(method, model, made_up[None])[:0]
    job = (method, model, rows.shape[1], empty)
    # Dropping an axis would have Dask join the blocks along it, which fails for some sparse ones.
    table = _as_columns(empty)
    result = rows.map_blocks(
        _apply_to_block,
        dask.delayed(job, traverse=False),
        chunks=(rows.chunks[0], table.shape[1]),
        dtype=table.dtype,
        meta=table,
    )
    if empty.ndim == 1:
        result = result[:, 0]
    if frame is None:
        return result
    return FrameResult.of(result, partial(_OnPartitions(job, result.name).of, frame))


class _OnPartitions:
    """A callable that holds the job, since older Dask's `map_partitions` takes no delayed one."""

    def __init__(self, job: tuple[Any, ...], token: str) -> None:
        self._job, self._token = job, token

    def of(self, frame: Any) -> Any:
        *_, empty = self._job
        return frame.map_partitions(self, meta=_indexed(empty, frame._meta.index))

    def __call__(self, partition: Any, partition_info: Any = None) -> Any:
        number = partition_info["number"] if partition_info else 0
        return _indexed(_apply(partition, self._job, number), partition.index)

    def __dask_tokenize__(self) -> str:
        return self._token


def _indexed(values: NDArray[Any], index: Any) -> Any:
    import pandas

    return (pandas.Series if values.ndim == 1 else pandas.DataFrame)(values, index=index)


def _as_columns(values: NDArray[Any]) -> NDArray[Any]:
    return values[:, None] if values.ndim == 1 else values


def _apply_to_block(rows: Any, job: tuple[Any, ...], block_id: tuple[int, ...] = (0,)) -> Any:
    return _as_columns(_apply(rows, job, block_id[0]))


def _apply(rows: Any, job: tuple[Any, ...], number: int) -> NDArray[Any]:
    method, model, columns, empty = job
    with blaming(number):
        rows = as_rows(rows, columns)
        # One shard's vectors may have another type than the first's.
        return (
            _call(method, model, rows).astype(empty.dtype, copy=False) if rows.shape[0] else empty
        )


def _call(method: Method, model: Any, rows: Any) -> NDArray[Any]:
    with config_context(transform_output="default"):
        return np.asarray(method(model, rows))
