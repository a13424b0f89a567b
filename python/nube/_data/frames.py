"""The columns of pandas, polars and Arrow data frames.

Narwhals tells which library an object is from, without importing any. Columns stay in their own
library's types, since Narwhals' wrappers refuse repeated column names and Arrow's record batches.
"""

import sys
from decimal import Decimal
from typing import Any

from narwhals.dependencies import is_pandas_dataframe, is_polars_dataframe


def is_a(value: Any, library: str, *classes: str) -> bool:
    """Return `isinstance` for classes of a library, which need not be imported or have them all."""
    module = sys.modules.get(library)
    return any(isinstance(value, getattr(module, each, ())) for each in classes)


def is_arrow_frame(X: Any) -> bool:
    return is_a(X, "pyarrow", "Table", "RecordBatch")


def is_frame(X: Any) -> bool:
    """Return whether X is a pandas or polars data frame."""
    return is_pandas_dataframe(X) or is_polars_dataframe(X)


def column_at(X: Any, position: int) -> Any:
    """Return a column of a data frame or an array, without a copy."""
    if is_arrow_frame(X):
        return X.column(position)
    return (X.iloc if is_pandas_dataframe(X) else X)[:, position]


def column_labels(X: Any) -> Any:
    # An Arrow table's `columns` are its data.
    return X.column_names if is_arrow_frame(X) else getattr(X, "columns", ())


def column_types(X: Any) -> list[Any]:
    return list(getattr(X, "dtypes", ())) if hasattr(X, "columns") else []


def is_numeric(dtype: Any) -> bool:
    """Return whether a NumPy, pandas or polars type holds numbers. Booleans are not numbers."""
    if hasattr(dtype, "is_numeric"):
        return bool(dtype.is_numeric())
    # pandas gives Arrow's decimals the kind of objects.
    is_decimal = is_a(dtype, "pandas", "ArrowDtype") and dtype.type is Decimal
    return is_decimal or getattr(dtype, "kind", "O") in "iuf"


def is_temporal(dtype: Any) -> bool:
    """Return whether a NumPy, pandas or polars type holds dates or durations."""
    return bool(dtype.is_temporal() if hasattr(dtype, "is_temporal") else dtype.kind in "mM")
