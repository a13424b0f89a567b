"""Reads the pandas, polars and Arrow columns that NumPy cannot, or would misread.

A column of vectors becomes a table, in place where it can.

A library is looked up in `sys.modules`: until it is imported, X cannot be one of its objects.
"""

import sys
from decimal import Decimal
from inspect import signature
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

_ARROW_LISTS = "FixedSizeListType", "ListType", "LargeListType", "ListViewType", "LargeListViewType"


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


def with_true_nulls(X: Any) -> Any:
    """Return a column or a table, with each Arrow dictionary that has a null decoded.

    Arrow and older pandas give NumPy one of the dictionary's values in place of such a null.
    """
    if _is(X, "pyarrow", "Table", "RecordBatch"):
        return type(X).from_arrays(list(map(with_true_nulls, X.columns)), X.column_names)
    if _is(X, "pyarrow", "ChunkedArray") and _is(X.type, "pyarrow", "DictionaryType"):
        for kind in _steps_to_values(X.type) if X.null_count else ():
            X = X.cast(kind)
    elif _is(X, "pandas", "DataFrame"):
        for position in [j for j, dtype in enumerate(X.dtypes) if _is_dictionary(dtype)]:
            X = X.copy(deep=False)
            X.isetitem(position, with_true_nulls(X.iloc[:, position]))
    elif _is_dictionary(getattr(X, "dtype", None)) and X.isna().any():
        for kind in _steps_to_values(X.dtype.pyarrow_dtype):
            X = X.astype(sys.modules["pandas"].ArrowDtype(kind))
    return X


def is_decimal(dtype: Any) -> bool:
    """Return whether a pandas type holds Arrow's decimals, whose kind is that of objects."""
    return _is(dtype, "pandas", "ArrowDtype") and dtype.type is Decimal


def _is_dictionary(dtype: Any) -> bool:
    return _is(getattr(dtype, "pyarrow_dtype", None), "pyarrow", "DictionaryType")


def _steps_to_values(dictionary: Any) -> tuple[Any, Any]:
    """Return the casts that decode a dictionary. Arrow cannot decode polars' string views."""
    arrow, values = sys.modules["pyarrow"], dictionary.value_type
    values = arrow.large_string() if str(values) == "string_view" else values
    return arrow.dictionary(dictionary.index_type, values), values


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
    if not _is(kind, "pyarrow", *_ARROW_LISTS):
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
    # The last releases of polars 1 warn unless they are given this option, which earlier ones lack.
    options = dict.fromkeys(signature(column.explode).parameters.keys() & {"empty_as_null"}, False)
    width, values = column.dtype.size, column.explode(**options)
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
