"""An estimator's input columns: recorded by `fit`, and checked by its other methods."""

from typing import Any

from narwhals.dependencies import get_pandas, is_polars_dataframe
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from .._kernels import Matrix
from .matrix import header_of, is_ready, matrix_and_header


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
    if not is_polars_dataframe(X) or hasattr(X, "__dataframe__"):
        return False
    probe = BaseEstimator()
    validate_data(probe, X, skip_check_array=True)
    return not hasattr(probe, "feature_names_in_")


def check_columns(estimator: Any, X: Any, *, reset: bool) -> None:
    """Record X's width and column names on the estimator, or check them against it."""
    _check_header(estimator, header_of(X), reset)


def _check_header(estimator: Any, header: Any, reset: bool) -> None:
    header = _Header(header) if hides_its_names(header) else header
    validate_data(estimator, header, skip_check_array=True, reset=reset)


def training_matrix(estimator: Any, X: Any, *, narrow: bool = False) -> Matrix:
    """Convert X for `fit`, and record its width and column names on the estimator."""
    matrix, header = matrix_and_header(X, "X", estimator, narrow)
    if X is matrix:
        # An array has no column names, so scikit-learn's slow search for them is skipped.
        vars(estimator).pop("feature_names_in_", None)
        estimator.n_features_in_ = matrix.shape[1]
    else:
        _check_header(estimator, header, reset=True)
    return matrix


def new_matrix(estimator: Any, X: Any, *, narrow: bool = False) -> Matrix:
    """Convert X for a fitted estimator, and check its width and column names."""
    fitted, plain = vars(estimator), X
    # Arrays and small pandas frames skip scikit-learn's checks, which take longer than one row.
    if (names := fitted.get("feature_names_in_")) is not None:
        is_pandas = (pandas := get_pandas()) and type(X) is pandas.DataFrame
        few_rows = is_pandas and len(X) < 100 and X.columns.tolist() == names.tolist()
        plain = X.to_numpy() if few_rows else None
    if is_ready(plain, narrow) and fitted.get("n_features_in_") == plain.shape[1]:
        return plain
    check_is_fitted(estimator)
    matrix, header = matrix_and_header(X, "X", estimator, narrow)
    _check_header(estimator, header, reset=False)
    return matrix


def input_names(estimator: Any) -> list[str]:
    """Return the column names seen in `fit`, or scikit-learn's stand-ins x0, x1 and so on."""
    if hasattr(estimator, "feature_names_in_"):
        return [str(name) for name in estimator.feature_names_in_]
    return [f"x{column}" for column in range(estimator.n_features_in_)]
