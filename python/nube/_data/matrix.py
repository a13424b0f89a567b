"""Turns what users pass into what the kernels take. The kernels find NaN and infinity."""

from typing import Any

import numpy as np
from narwhals.dependencies import get_pandas
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn import get_config
from sklearn.utils import check_array

from .._base.runtime import interruptible
from .._kernels import Matrix
from .frames import column_labels, column_types, is_temporal
from .nulls import nat_as_nan, with_true_nulls
from .vectors import as_table, vector_column

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_NARROW = (np.dtype(np.float16), np.dtype(np.int8), np.dtype(np.uint8))


def is_ready(X: Any, narrow: bool) -> bool:
    """Return whether X is a dense array that the kernels take as it is."""
    return (
        type(X) is np.ndarray
        and X.ndim == 2
        and (X.dtype in _FLOATS or (narrow and X.dtype in _NARROW))
        and X.size > 0
        and X.flags.aligned
    )


def _is_canonical_csr(X: Any) -> bool:
    return (
        type(X) in (sparse.csr_matrix, sparse.csr_array)
        and X.ndim == 2
        and X.dtype in _FLOATS
        and min(X.shape) > 0
        and X.has_canonical_format
    )


def as_matrix(X: Any, name: str = "X", estimator: Any = None, *, narrow: bool = False) -> Matrix:
    """Return a float32 or float64 array or canonical CSR matrix, copying only if it must.

    With `narrow`, a dense float16, int8 or uint8 table keeps its type. Only kernels may read it.
    """
    return matrix_and_header(X, name, estimator, narrow)[0]


def matrix_and_header(X: Any, name: str, estimator: Any, narrow: bool) -> tuple[Matrix, Any]:
    """Return `as_matrix(X)` and `header_of(X)`, from one reading of X."""
    if is_ready(X, narrow) or _is_canonical_csr(X):
        return X, X
    values = X if (column := vector_column(X)) is None else as_table(column, name)
    matrix = values if is_ready(values, narrow) else _converted(values, name, estimator, narrow)
    return matrix, X if column is None else _vector_header(X, values)


def header_of(X: Any) -> Any:
    """Return an object with X's width and column names: X, unless it is a column of vectors."""
    column = vector_column(X)
    return X if column is None else _vector_header(X, as_table(column[:1]))


def _vector_header(X: Any, table: NDArray[Any]) -> Any:
    # Vectors of one element are an ordinary column, which keeps its name.
    return X if table.shape[1] == 1 and hasattr(X, "columns") else table


def _converted(X: Any, name: str, estimator: Any, narrow: bool) -> Matrix:
    frame = X = with_true_nulls(X)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X if X.dtype in _FLOATS else X.astype(np.float64), np.nan)
    if (pandas := get_pandas()) and np.any(getattr(X, "dtypes", getattr(X, "dtype", 0)) == "O"):
        # pandas' own missing marker does not convert to a float.
        X = np.where(pandas.isna(X), np.nan, X)
    try:
        X = interruptible(
            check_array,
            X,
            accept_sparse="csr",
            dtype=list(_FLOATS + _NARROW if narrow and not sparse.issparse(X) else _FLOATS),
            ensure_all_finite=False,
            input_name=name,
            estimator=estimator,
        )
    except ValueError as error:
        _blame_text_column(frame, name, error)
        raise
    except TypeError:
        _blame_time_column(frame, name)
        raise
    if not sparse.issparse(X):
        return np.require(nat_as_nan(X, frame), requirements=("A",))
    if not X.has_canonical_format:
        X = X.copy()
        interruptible(type(X).sum_duplicates, X)
    return X


def result_type(X: Any) -> np.dtype[np.floating[Any]]:
    """Return the type of the results for a converted matrix or a Dask array."""
    return np.dtype(np.float32 if X.dtype == np.float32 else np.float64)


def csr_class() -> Any:
    """Return the class for sparse results, by scikit-learn's `sparse_interface` setting."""
    is_array = get_config().get("sparse_interface") == "sparray"
    return sparse.csr_array if is_array else sparse.csr_matrix


def _blame_text_column(frame: Any, name: str, error: ValueError) -> None:
    for column in column_labels(frame):
        try:
            np.asarray(frame[column], dtype=np.float64)
        except (TypeError, ValueError):
            raise ValueError(f"column {column!r} of {name} is not numeric: {error}") from None


def _blame_time_column(frame: Any, name: str) -> None:
    for column, dtype in zip(getattr(frame, "columns", ()), column_types(frame), strict=False):
        if is_temporal(dtype):
            raise TypeError(
                f"column {column!r} of {name} holds dates or durations, beside columns of another "
                "type. Convert it to a number, such as days."
            ) from None


def column_names(X: Any) -> list[str] | None:
    """Return a data frame's column names."""
    X = header_of(X)
    return [str(name) for name in column_labels(X)] if hasattr(X, "columns") else None


def check_square(X: Matrix, metric: str = "precomputed") -> None:
    rows, columns = X.shape
    if rows != columns:
        raise ValueError(f"with metric={metric!r}, X must be square; it is {rows} x {columns}")


def as_doubles(column: Any) -> NDArray[np.float64]:
    """Return numbers as float64, with NaN for whatever marks a missing one."""
    values = nat_as_nan(np.asarray(with_true_nulls(column), dtype=np.float64), column)
    is_masked = isinstance(column, np.ma.MaskedArray)
    return np.where(column.mask, np.nan, values) if is_masked else values


def as_weights(sample_weight: ArrayLike | None, rows: int) -> NDArray[np.float64] | None:
    """Return a weight for each row. The kernels refuse negative, infinite and all-zero weights."""
    if sample_weight is None:
        return None
    weights = as_doubles(sample_weight)
    if weights.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows")
    return np.require(np.broadcast_to(weights, rows), requirements=("C", "A"))
