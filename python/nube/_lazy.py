"""A fitted model's row-by-row methods, applied to a Dask collection when it is computed."""

from collections.abc import Callable
from copy import copy
from functools import wraps
from typing import Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from ._dask_input import as_array, blaming, check_columns, float_type

Method = Callable[[Any, Any], Any]


def lazy(method: Method, *, takes_features: bool = True) -> Callable[..., Any]:
    """Make a method return a Dask array when it is given a Dask collection."""

    @wraps(method)
    def dispatch(model: Any, X: Any) -> Any:
        if not dask.is_dask_collection(X):
            return method(model, X)
        return map_rows(method, model, X, takes_features=takes_features)

    return dispatch


def map_rows(method: Method, model: Any, X: Any, *, takes_features: bool = True) -> da.Array:
    """Return `method(model, block)` for each block of X's rows, as one Dask array."""
    check_is_fitted(model)
    rows = as_array(X)
    if takes_features:
        check_columns(model, X, reset=False)
    # A copy, so that a later fit cannot change the result. Blocks reach it without their names.
    model = copy(model)
    vars(model).pop("feature_names_in_", None)
    # One made-up row gives the result's shape and type, and raises now what every block would.
    # It is near zero, so that it overflows no model, but some metrics refuse a constant row.
    made_up = 1e-30 * np.arange(1, rows.shape[1] + 1, dtype=float_type(rows.dtype))
    empty = np.asarray(method(model, made_up[None]))[:0]
    return rows.map_blocks(
        _apply,
        dask.delayed((method, model, empty), traverse=False),
        chunks=(rows.chunks[0], *empty.shape[1:]),
        drop_axis=1 if empty.ndim == 1 else None,
        dtype=empty.dtype,
        meta=empty,
    )


def _apply(rows: Any, job: tuple[Any, ...], block_id: tuple[int, ...] = (0,)) -> NDArray[Any]:
    method, model, empty = job
    with blaming(block_id[0]):
        return np.asarray(method(model, rows)) if rows.shape[0] else empty
