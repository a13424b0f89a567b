"""Turns a Dask collection into an array of whole rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dask
import dask.array as da
import numpy as np
from sklearn.utils.validation import validate_data

from .._data.frames import is_numeric


def as_array(X: Any) -> da.Array:
    """Return a two-dimensional Dask array whose blocks have every column."""
    if da.array_expr_enabled():
        raise ValueError(
            "nube cannot use Dask's experimental array expressions. Set Dask's "
            "array.query-planning to False before dask.array is imported."
        )
    if not dask.is_dask_collection(X) or not hasattr(X, "ndim"):
        raise TypeError(
            f"X must be a Dask array or data frame; got {type(X).__name__}. "
            "nube.KMeans and nube.PCA take tables that are in memory."
        )
    if X.ndim != 2:
        raise ValueError(f"X must have two dimensions; got {X.ndim}")
    if not isinstance(X, da.Array):
        return _partitions_as_blocks(as_floats(X))
    if not X.shape[1] > 0:
        raise ValueError(f"X must have a known number of columns, at least 1; got {X.shape[1]}")
    return X.rechunk({1: -1})


def _partitions_as_blocks(frame: Any) -> da.Array:
    """Return a block for each partition, where `to_dask_array` would let Dask merge some."""
    # `simplify` drops unused columns but, unlike `optimize`, does not merge partitions.
    plan = frame.simplify()
    name, keys = f"rows-{dask.base.tokenize(plan)}", plan.__dask_keys__()
    blocks = {(name, number, 0): (np.asarray, key) for number, key in enumerate(keys)}
    chunks = (np.nan,) * len(keys), (len(frame.columns),)
    return da.Array({**plan.__dask_graph__(), **blocks}, name, chunks, meta=frame._meta.to_numpy())


def check_columns(estimator: Any, X: Any, *, reset: bool) -> None:
    """Record or check the width and the column names, on a stand-in that has no rows."""
    if isinstance(X, da.Array):
        empty = np.empty((0, X.shape[1]))
    else:
        import pandas

        empty = pandas.DataFrame(columns=X.columns)
    validate_data(estimator, empty, skip_check_array=True, reset=reset)


@contextmanager
def blaming(number: int) -> Iterator[None]:
    """Add the block's number to an error, since the kernels count rows from the block's start."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In block {number}: {error}") from None


def as_floats(frame: Any) -> Any:
    """Return a Dask data frame with one float type for all its columns."""
    for name, dtype in frame.dtypes.items():
        if dtype.kind != "b" and not is_numeric(dtype):
            raise ValueError(f"column {name!r} of X holds {dtype}, not numbers")
    single = all(dtype == np.float32 for dtype in frame.dtypes)
    return frame.astype(np.float32 if single else np.float64)
