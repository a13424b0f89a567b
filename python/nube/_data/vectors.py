"""Reads a column whose cells are vectors as a table, without a copy where it can."""

from inspect import signature
from typing import Any

import numpy as np
from narwhals.dependencies import get_pyarrow, is_pandas_series, is_polars_series
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from .frames import column_at, column_labels, is_a, is_arrow_frame, is_frame

_ARROW_LISTS = "FixedSizeListType", "ListType", "LargeListType", "ListViewType", "LargeListViewType"


def vector_column(X: Any) -> Any:
    """Return the column of vectors that X is, or that is X's only column. Otherwise None.

    It is a polars Series, an Arrow ChunkedArray or an ndarray of objects.
    """
    if (is_frame(X) or is_arrow_frame(X)) and len(column_labels(X)) == 1:
        X = column_at(X, 0)
    if is_pandas_series(X):
        if is_a(X.dtype, "pandas", "ArrowDtype"):
            X = get_pyarrow().array(X.array)
        elif X.dtype == object:
            X = X.to_numpy()

    if is_polars_series(X):
        X = X.ext.storage() if is_a(X.dtype, "polars", "BaseExtension") else X
        return X if is_a(X.dtype, "polars", "Array", "List") else None
    if is_a(X, "pyarrow", "Array", "ChunkedArray"):
        return _arrow_lists(X)
    if type(X) is np.ndarray and X.ndim == 1 and X.dtype == object:
        return X if any(map(_is_vector, X)) else None
    return None


def as_table(column: Any, name: str = "X") -> NDArray[Any]:
    """Return a row for each vector of a `vector_column`, with the elements' own type."""
    if not len(column):
        raise ValueError(f"{name} has no rows")
    if isinstance(column, np.ndarray):
        return _from_objects(column, name)
    return (_from_polars if is_polars_series(column) else _from_arrow)(column, name)


def _is_vector(cell: Any) -> bool:
    return cell.ndim > 0 if isinstance(cell, np.ndarray) else isinstance(cell, list | tuple)


def _arrow_lists(column: Any) -> Any:
    kind, chunks = column.type, getattr(column, "chunks", [column])
    # A tensor of two or more dimensions is also stored as a flat list, but is not a vector.
    if is_a(kind, "pyarrow", "FixedShapeTensorType") and len(kind.shape) == 1:
        kind, chunks = kind.storage_type, [chunk.storage for chunk in chunks]
    if not is_a(kind, "pyarrow", *_ARROW_LISTS):
        return None
    # Empty chunks are dropped, since Arrow copies any column that has more than one chunk.
    return get_pyarrow().chunked_array([chunk for chunk in chunks if len(chunk)], kind)


def _from_arrow(column: Any, name: str) -> NDArray[Any]:
    from pyarrow import compute

    if column.null_count:
        raise _null_row(name, compute.index(column.is_null(), True).as_py())
    width = getattr(column.type, "list_size", None)
    if width is None:
        width = _common_length(compute.list_value_length(column).to_numpy(), name)
    values = compute.list_flatten(column)
    if values.null_count:
        raise _null_element(name, compute.index(values.is_null(), True).as_py(), width)
    return values.to_numpy().reshape(len(column), width)


def _from_polars(column: Any, name: str) -> NDArray[Any]:
    if column.has_nulls():
        raise _null_row(name, column.is_null().arg_max())
    if is_a(column.dtype, "polars", "List"):
        # polars 2.0 copies a List to explode it, but not an Array.
        column = column.list.to_array(_common_length(column.list.len().to_numpy(), name))
    # The last releases of polars 1 warn unless they are given this option, which earlier ones lack.
    options = dict.fromkeys(signature(column.explode).parameters.keys() & {"empty_as_null"}, False)
    width, values = column.dtype.size, column.explode(**options)
    if values.has_nulls():
        raise _null_element(name, values.is_null().arg_max(), width)
    values = values.to_numpy()
    return values.reshape(len(column), width, *values.shape[1:])


def _from_objects(cells: NDArray[Any], name: str) -> NDArray[Any]:
    """Stack the cells. A null element stays, and becomes NaN in the conversion to floats."""
    for row, cell in enumerate(cells):
        if not _is_vector(cell):
            raise ValueError(f"row {row} of {name} is {cell!r}, not a vector")
    _common_length(np.fromiter(map(len, cells), np.intp, len(cells)), name)
    if (view := _shared_rows(cells)) is not None:
        return view
    is_masked = any(isinstance(cell, np.ma.MaskedArray) for cell in cells)
    return np.ma.stack(list(cells)) if is_masked else np.array(list(cells))


def _shared_rows(cells: NDArray[Any]) -> NDArray[Any] | None:
    """Return a view of cells that are evenly spaced in one buffer, as when pandas reads Parquet."""
    first = cells[0]
    if type(first) is not np.ndarray or first.ndim != 1 or first.base is None:
        return None
    # The cells must share one buffer, so that a view of the first keeps all of them alive.
    if not all(
        type(cell) is np.ndarray
        and cell.base is first.base
        and (cell.dtype, cell.strides) == (first.dtype, first.strides)
        for cell in cells
    ):
        return None
    steps = np.diff(np.fromiter((cell.ctypes.data for cell in cells), np.uintp).view(np.intp))
    if not len(steps) or (steps != steps[0]).any():
        return None
    return as_strided(first, (len(cells), len(first)), (steps[0], *first.strides), writeable=False)


def _common_length(lengths: NDArray[Any], name: str) -> int:
    row = (lengths != lengths[0]).argmax()
    if row:
        raise ValueError(
            f"the vectors of {name} must be equally long, but row {row} has {lengths[row]} "
            f"elements and row 0 has {lengths[0]}"
        )
    return int(lengths[0])


def _null_row(name: str, row: int) -> ValueError:
    return ValueError(f"row {row} of {name} is null, not a vector")


def _null_element(name: str, position: int, width: int) -> ValueError:
    row, column = divmod(position, width)
    return ValueError(f"{name} contains a null at row {row}, column {column}")
