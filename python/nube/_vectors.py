"""Reads a pandas, polars or Arrow column of vectors as a table, in place where it can.

A library is looked up in `sys.modules`: until it is imported, X cannot be one of its objects.
"""

import sys
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray


def vector_column(X: Any) -> Any:
    """Return the column of vectors that X is, or that is X's only column. Otherwise None.

    It is a polars Series, an Arrow ChunkedArray or an ndarray of objects.
    """
    if _is(X, "pandas", "DataFrame") and X.shape[1] == 1:
        X = X.iloc[:, 0]
    elif _is(X, "polars", "DataFrame") and X.width == 1:
        X = X.to_series()
    elif _is(X, "pyarrow", "Table", "RecordBatch") and X.num_columns == 1:
        X = X.column(0)

    if _is(X, "pandas", "Series"):
        if _is(X.dtype, "pandas", "ArrowDtype"):
            X = sys.modules["pyarrow"].array(X.array)
        elif X.dtype == object:
            X = X.to_numpy()

    if _is(X, "polars", "Series"):
        X = X.ext.storage() if _is(X.dtype, "polars", "BaseExtension") else X
        return X if _is(X.dtype, "polars", "Array", "List") else None
    if _is(X, "pyarrow", "Array", "ChunkedArray"):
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
    return (_from_polars if _is(column, "polars", "Series") else _from_arrow)(column, name)


def _is(value: Any, library: str, *classes: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and any(
        isinstance(value, getattr(module, each, ())) for each in classes
    )


def _is_vector(cell: Any) -> bool:
    return cell.ndim > 0 if isinstance(cell, np.ndarray) else isinstance(cell, list | tuple)


def _arrow_lists(column: Any) -> Any:
    kind, chunks = column.type, getattr(column, "chunks", [column])
    # A tensor of more dimensions is stored flat too, but is no vector.
    if _is(kind, "pyarrow", "FixedShapeTensorType") and len(kind.shape) == 1:
        kind, chunks = kind.storage_type, [chunk.storage for chunk in chunks]
    if not _is(kind, "pyarrow", "FixedSizeListType", "ListType", "LargeListType"):
        return None
    # Two chunks are copied into one, even if one of them is empty.
    return sys.modules["pyarrow"].chunked_array([chunk for chunk in chunks if len(chunk)], kind)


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
    if _is(column.dtype, "polars", "List"):
        # polars 2.0 copies a List to explode it, but not an Array.
        column = column.list.to_array(_common_length(column.list.len().to_numpy(), name))
    width, values = column.dtype.size, column.explode(empty_as_null=False)
    if values.has_nulls():
        raise _null_element(name, values.is_null().arg_max(), width)
    values = values.to_numpy()
    return values.reshape(len(column), width, *values.shape[1:])


def _from_objects(cells: NDArray[Any], name: str) -> NDArray[Any]:
    """A null among the elements is left for the conversion to floats, which makes it NaN."""
    for row, cell in enumerate(cells):
        if not _is_vector(cell):
            raise ValueError(f"row {row} of {name} is {cell!r}, not a vector")
    _common_length(np.fromiter(map(len, cells), np.intp, len(cells)), name)
    if (view := _shared_rows(cells)) is not None:
        return view
    is_masked = any(isinstance(cell, np.ma.MaskedArray) for cell in cells)
    return np.ma.stack(list(cells)) if is_masked else np.array(list(cells))


def _shared_rows(cells: NDArray[Any]) -> NDArray[Any] | None:
    """Return the table that the cells are evenly spaced views of, as pandas' are from Parquet."""
    first = cells[0]
    if type(first) is not np.ndarray or first.ndim != 1 or first.base is None:
        return None
    # One base, so that a view of the first cell keeps every row alive.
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
