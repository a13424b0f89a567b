"""Missing values that a plain conversion to NumPy would lose."""

from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas, get_pyarrow, is_pandas_dataframe
from numpy.typing import NDArray

from .frames import column_types, is_a, is_arrow_frame, is_numeric

_NAT_AS_FLOAT = -(2.0**63)


def is_missing(cell: Any) -> bool:
    # NaN and NaT are not equal to themselves, and comparing pandas' NA gives NA.
    same = cell == cell
    return cell is None or not (same is True or same is np.True_)


def nat_as_nan(values: NDArray[Any], source: Any) -> NDArray[Any]:
    """Put NaN where `source` has NaT, which conversion to floats turns into the least int64."""
    types = column_types(source) or [getattr(source, "dtype", None)]
    if all(is_numeric(dtype) or getattr(dtype, "kind", None) == "b" for dtype in types):
        return values
    suspects = values == _NAT_AS_FLOAT
    if not suspects.any():
        return values
    cells = np.asarray(source)[suspects]
    values = values.copy()
    values[suspects] = np.where(cells != cells, np.nan, _NAT_AS_FLOAT)
    return values


def with_true_nulls(X: Any) -> Any:
    """Return a column or a table, with each Arrow dictionary that has a null decoded.

    Arrow and older pandas give NumPy one of the dictionary's values in place of such a null.
    """
    if is_arrow_frame(X):
        return type(X).from_arrays(list(map(with_true_nulls, X.columns)), X.column_names)
    if is_a(X, "pyarrow", "ChunkedArray") and is_a(X.type, "pyarrow", "DictionaryType"):
        for kind in _steps_to_values(X.type) if X.null_count else ():
            X = X.cast(kind)
    elif is_pandas_dataframe(X):
        for position in [j for j, dtype in enumerate(X.dtypes) if _is_dictionary(dtype)]:
            X = X.copy(deep=False)
            X.isetitem(position, with_true_nulls(X.iloc[:, position]))
    elif _is_dictionary(getattr(X, "dtype", None)) and X.isna().any():
        for kind in _steps_to_values(X.dtype.pyarrow_dtype):
            X = X.astype(get_pandas().ArrowDtype(kind))
    return X


def _is_dictionary(dtype: Any) -> bool:
    return is_a(getattr(dtype, "pyarrow_dtype", None), "pyarrow", "DictionaryType")


def _steps_to_values(dictionary: Any) -> tuple[Any, Any]:
    """Return the two casts that decode a dictionary. Arrow cannot decode string views in one."""
    arrow, values = get_pyarrow(), dictionary.value_type
    values = arrow.large_string() if str(values) == "string_view" else values
    return arrow.dictionary(dictionary.index_type, values), values
