"""Turns what users pass into what the kernels take. The kernels find NaN and infinity."""

import math
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from ._kernels import Matrix
from ._runtime import interruptible
from ._types import Integer
from ._vectors import as_table, vector_column, with_true_nulls

Seed: TypeAlias = Integer | np.random.RandomState | np.random.Generator | None

_FLOATS = (np.dtype(np.float64), np.dtype(np.float32))
_NARROW = (np.dtype(np.float16), np.dtype(np.int8), np.dtype(np.uint8))
_LARGEST_COUNT = 2**62
_NAT_AS_FLOAT = -(2.0**63)


def _is_ready(X: Any, narrow: bool) -> bool:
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
    if _is_ready(X, narrow) or _is_canonical_csr(X):
        return X
    if (column := vector_column(X)) is not None:
        return as_matrix(as_table(column, name), name, estimator, narrow=narrow)
    frame = X = with_true_nulls(X)
    if isinstance(X, np.ma.MaskedArray):
        X = np.ma.filled(X if X.dtype in _FLOATS else X.astype(np.float64), np.nan)
    if "pandas" in sys.modules and np.any(getattr(X, "dtypes", getattr(X, "dtype", 0)) == "O"):
        # pandas' own missing marker does not convert to a float.
        X = np.where(sys.modules["pandas"].isna(X), np.nan, X)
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
        return np.require(_nat_as_nan(X, frame), requirements=("A",))
    if not X.has_canonical_format:
        X = X.copy()
        interruptible(type(X).sum_duplicates, X)
    return X


def result_type(X: Matrix) -> np.dtype[np.floating[Any]]:
    """Return the type of the results that a converted X gives."""
    return np.dtype(np.float32 if X.dtype == np.float32 else np.float64)


def _nat_as_nan(values: NDArray[Any], source: Any) -> NDArray[Any]:
    """Mend a conversion to floats, which takes a missing date or duration for the least int64."""
    if all(map(_is_numeric, _column_types(source) or [getattr(source, "dtype", None)])):
        return values
    suspects = values == _NAT_AS_FLOAT
    if not suspects.any():
        return values
    cells = np.asarray(source)[suspects]
    values = values.copy()
    values[suspects] = np.where(cells != cells, np.nan, _NAT_AS_FLOAT)
    return values


def _is_numeric(dtype: Any) -> bool:
    if hasattr(dtype, "is_numeric"):  # Polars.
        return bool(dtype.is_numeric())
    return getattr(dtype, "kind", "O") in "biuf"


def _blame_text_column(frame: Any, name: str, error: ValueError) -> None:
    for column in _column_labels(frame):
        try:
            np.asarray(frame[column], dtype=np.float64)
        except (TypeError, ValueError):
            raise ValueError(f"column {column!r} of {name} is not numeric: {error}") from None


def _blame_time_column(frame: Any, name: str) -> None:
    for column, dtype in zip(getattr(frame, "columns", ()), _column_types(frame), strict=False):
        if dtype.is_temporal() if hasattr(dtype, "is_temporal") else dtype.kind in "mM":
            raise TypeError(
                f"column {column!r} of {name} holds dates or durations, beside columns of another "
                "type. Convert it to a number, such as days."
            ) from None


def _column_types(X: Any) -> list[Any]:
    return list(getattr(X, "dtypes", ())) if hasattr(X, "columns") else []


def _column_labels(frame: Any) -> Any:
    # An Arrow table's `columns` are its data.
    is_arrow = hasattr(type(frame), "column_names")
    return frame.column_names if is_arrow else getattr(frame, "columns", ())


def _with_true_columns(X: Any) -> Any:
    """Return X, or for a column of vectors a stand-in that has their width and no names."""
    if (column := vector_column(X)) is None:
        return X
    first = as_table(column[:1])
    # Vectors of one element are an ordinary column, which keeps its name.
    return X if first.shape[1] == 1 and hasattr(X, "columns") else first


def column_names(X: Any) -> list[str] | None:
    """Return a data frame's column names."""
    X = _with_true_columns(X)
    return [str(name) for name in _column_labels(X)] if hasattr(X, "columns") else None


class _Header:
    """A frame's shape and names, through the interchange protocol."""

    def __init__(self, frame: Any) -> None:
        self.shape, self._names = frame.shape, frame.columns

    def __dataframe__(self) -> "_Header":
        return self

    def column_names(self) -> list[str]:
        return list(self._names)


def hides_its_names(X: Any) -> bool:
    """Whether X is a polars frame whose names this scikit-learn cannot read.

    Older scikit-learn reads them through the interchange protocol, which polars 2 dropped.
    """
    polars = sys.modules.get("polars")
    if polars is None or not isinstance(X, polars.DataFrame) or hasattr(X, "__dataframe__"):
        return False
    probe = BaseEstimator()
    validate_data(probe, X, skip_check_array=True)
    return not hasattr(probe, "feature_names_in_")


def check_columns(estimator: Any, X: Any, *, reset: bool) -> None:
    """Record X's width and column names on the estimator, or check them against it."""
    X = _with_true_columns(X)
    header = _Header(X) if hides_its_names(X) else X
    validate_data(estimator, header, skip_check_array=True, reset=reset)


def training_matrix(estimator: Any, X: Any, *, narrow: bool = False) -> Matrix:
    """Convert X for `fit`, and record its width and column names on the estimator."""
    matrix = as_matrix(X, estimator=estimator, narrow=narrow)
    if X is matrix:
        # It has no names. To learn that, scikit-learn would scan every package for plug-ins.
        vars(estimator).pop("feature_names_in_", None)
        estimator.n_features_in_ = matrix.shape[1]
    else:
        check_columns(estimator, X, reset=True)
    return matrix


def new_matrix(estimator: Any, X: Any, *, narrow: bool = False) -> Matrix:
    """Convert X for a fitted estimator, and check its width and column names."""
    fitted, plain = vars(estimator), X
    # scikit-learn's checks take longer than one row does, and the usual inputs need only these.
    if (names := fitted.get("feature_names_in_")) is not None:
        is_pandas = "pandas" in sys.modules and type(X) is sys.modules["pandas"].DataFrame
        few_rows = is_pandas and len(X) < 100 and X.columns.tolist() == names.tolist()
        plain = X.to_numpy() if few_rows else None
    if _is_ready(plain, narrow) and fitted.get("n_features_in_") == plain.shape[1]:
        return plain
    check_is_fitted(estimator)
    matrix = as_matrix(X, estimator=estimator, narrow=narrow)
    check_columns(estimator, X, reset=False)
    return matrix


@contextmanager
def all_or_nothing(estimator: Any) -> Iterator[None]:
    """Put the estimator's attributes back if the block fails or is interrupted."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        vars(estimator).clear()
        vars(estimator).update(before)
        raise


def check_square(X: Matrix, metric: str = "precomputed") -> None:
    rows, columns = X.shape
    if rows != columns:
        raise ValueError(f"with metric={metric!r}, X must be square; it is {rows} x {columns}")


def as_doubles(column: Any) -> NDArray[np.float64]:
    """Return numbers as float64, with NaN for whatever marks a missing one."""
    values = _nat_as_nan(np.asarray(with_true_nulls(column), dtype=np.float64), column)
    is_masked = isinstance(column, np.ma.MaskedArray)
    return np.where(column.mask, np.nan, values) if is_masked else values


def as_weights(sample_weight: ArrayLike | None, rows: int) -> NDArray[np.float64] | None:
    """Return one weight a row. The kernels refuse negative, infinite and all-zero weights."""
    if sample_weight is None:
        return None
    weights = as_doubles(sample_weight)
    if weights.shape not in ((), (rows,)):
        raise ValueError(f"sample_weight has shape {weights.shape}, but X has {rows} rows")
    return np.require(np.broadcast_to(weights, rows), requirements=("C", "A"))


def as_seed(random_state: Seed) -> int:
    """Return a seed for the kernels. A generator is advanced; None uses NumPy's global one."""
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**32))
    if isinstance(random_state, Integral):
        return check_count("random_state", random_state, least=0)
    return int(check_random_state(random_state).randint(2**32, dtype=np.int64))


def check_count(name: str, value: Any, least: int = 1) -> int:
    """Return an integer argument, or raise an error that names it."""
    if not isinstance(value, Integral) or not least <= int(value) <= _LARGEST_COUNT:
        raise ValueError(f"{name} must be an integer of at least {least}; got {value!r}")
    return int(value)


def as_number(name: str, value: Any) -> float:
    """Return an argument whose range the kernels check."""
    if not isinstance(value, Real):
        raise ValueError(f"{name} must be a number; got {value!r}")
    return float(value)


def check_number(
    name: str, value: Any, least: float = 0, most: float = math.inf, *, above: bool = False
) -> float:
    """Return a finite argument from `least` (excluded if `above`) to `most`, or raise."""
    number = float(value) if isinstance(value, Real) else math.nan
    if not (math.isfinite(number) and least <= number <= most) or (above and number == least):
        low = f"above {least:g}" if above else f"of at least {least:g}"
        high = f" and at most {most:g}" if math.isfinite(most) else ""
        raise ValueError(f"{name} must be a finite number {low}{high}; got {value!r}")
    return number


def check_choice(name: str, value: Any, choices: Collection[Any]) -> Any:
    """Return an argument that is one of `choices`, or raise an error that lists them."""
    if not isinstance(value, str | bool | np.bool_ | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}")
    return value
