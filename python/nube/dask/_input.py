"""Turns a Dask collection into an array of whole rows."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np

from .._data.frames import is_a, is_numeric
from .._data.matrix import as_matrix
from .._data.vectors import vector_column
from ._frames import as_frame, is_frame


class Table(NamedTuple):
    """A Dask collection of rows."""

    # Two-dimensional, with every column in each block.
    array: da.Array
    # The same rows as a Dask data frame of floats or of vectors, if they come from one.
    frame: Any
    # A table in memory, with the same width and column names.
    header: Any


def as_table(X: Any) -> Table:
    """Check X. Only a column of vectors is computed, as far as its first row, for its width."""
    if isinstance(X, Table):
        return X
    if da.array_expr_enabled():
        raise ValueError(
            "nube cannot use Dask's experimental array expressions. Set Dask's "
            "array.query-planning to False before dask.array is imported."
        )
    if not dask.is_dask_collection(X) or not hasattr(X, "ndim"):
        raise TypeError(
            f"X must be a Dask array or data frame; got {type(X).__name__}. "
            "The classes outside nube.dask take tables that are in memory."
        )
    if is_frame(X) and _may_hold_vectors(frame := X.to_frame() if X.ndim == 1 else X):
        header = _first_vector(frame)
        return Table(_partitions_as_blocks(frame, as_rows(header)), frame, header)
    if X.ndim != 2 and not (is_frame(X) and X.dtype.kind == "O"):
        raise ValueError(f"X must have two dimensions, or be a column of vectors; got {X.ndim}")
    if not isinstance(X, da.Array):
        frame = _as_floats(frame)
        return Table(_partitions_as_blocks(frame, frame._meta.to_numpy()), frame, frame._meta)
    if not X.shape[1] > 0:
        raise ValueError(f"X must have a known number of columns, at least 1; got {X.shape[1]}")
    return Table(X.rechunk({1: -1}), as_frame(X), np.empty((0, X.shape[1])))


def as_rows(block: Any, columns: int | None = None) -> Any:
    """Return a partition as an array, with vectors in their own type. An array stays as it is."""
    if not hasattr(block, "iloc"):
        return block
    if not len(block):
        return np.empty((0, columns or 0))
    if not _may_hold_vectors(block):
        return block.to_numpy()
    if vector_column(block) is None:
        raise ValueError(f"row 0 of X is {block.iloc[0, 0]!r}, not a vector")
    rows = as_matrix(block, narrow=True)
    if columns not in (None, rows.shape[1]):
        raise ValueError(
            f"the vectors of X must be equally long, but these have {rows.shape[1]} elements and "
            f"the first has {columns}"
        )
    return rows


@contextmanager
def blaming(number: int) -> Iterator[None]:
    """Add the block's number to an error, since the kernels count rows from the block's start."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"In block {number}: {error}") from None


def _may_hold_vectors(frame: Any) -> bool:
    """Return whether a frame has one column, of Arrow lists or of objects, as Parquet's become."""
    if len(frame.columns) != 1:
        return False
    (dtype,) = frame.dtypes
    if is_a(dtype, "pandas", "ArrowDtype"):
        return vector_column(getattr(frame, "_meta", frame)) is not None
    return bool(dtype == np.dtype(object))


def _first_vector(frame: Any) -> Any:
    """Return the first row, since a data frame's types do not tell how long its vectors are."""
    for number, partition in enumerate(frame.simplify().to_delayed(optimize_graph=False)):
        first = dask.delayed(_first_row)(partition).compute()
        if len(first):
            with blaming(number):
                as_rows(first)
            return first
    raise ValueError("X has no rows")


def _first_row(partition: Any) -> Any:
    # A slice would bring the whole partition's buffer with it.
    return partition.take([0] if len(partition) else [])


def _partitions_as_blocks(frame: Any, like: Any) -> da.Array:
    """Return a block for each partition, where `to_dask_array` would let Dask merge some."""
    # `simplify` drops unused columns but, unlike `optimize`, does not merge partitions.
    plan, columns = frame.simplify(), like.shape[1]
    name, keys = f"rows-{dask.base.tokenize(plan)}", plan.__dask_keys__()
    blocks = {(name, at, 0): (_read, key, at, columns) for at, key in enumerate(keys)}
    chunks = (np.nan,) * len(keys), (columns,)
    return da.Array({**plan.__dask_graph__(), **blocks}, name, chunks, meta=like)


def _read(partition: Any, number: int, columns: int) -> Any:
    with blaming(number):
        return as_rows(partition, columns)


def _as_floats(frame: Any) -> Any:
    """Return a Dask data frame with one float type for all its columns."""
    for name, dtype in frame.dtypes.items():
        if dtype.kind != "b" and not is_numeric(dtype):
            raise ValueError(
                f"column {name!r} of X holds {dtype}, not numbers. A column of vectors must be X's "
                "only column, and Dask turns arrays from pandas into text unless its setting "
                "dataframe.convert-string is False."
            )
    single = all(dtype == np.float32 for dtype in frame.dtypes)
    return frame.astype(np.float32 if single else np.float64)
