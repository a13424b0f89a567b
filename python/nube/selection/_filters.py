"""Filters that judge columns by their gaps, their variance or their correlations."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.utils import Tags

from .. import _kernels
from .._base.arguments import check_count, check_number
from .._base.estimator import all_or_nothing
from .._base.rounding import constant_columns
from .._base.runtime import Run
from .._base.types import Integer, Number, Self, TableLike
from .._data.features import input_names, training_matrix
from .._io.schema import Schema
from .._kernels import Doubles, Matrix
from ._base import Selector

# The tolerance at the threshold, so that threshold=1 drops exact copies despite rounding.
_ROUNDING = 1e-12


class _Filter(Selector):
    n_jobs: Integer | None

    def fit(self, X: TableLike, y: object = None) -> Self:
        """Decide which columns to keep.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with NaN for a missing value.
        y : ignored
            Accepted so that the model fits in a pipeline.

        Returns
        -------
        self
        """
        with all_or_nothing(self):
            self._drop(self._reasons(training_matrix(self, X), Run(self.n_jobs)))
        return self

    @abstractmethod
    def _reasons(self, X: Matrix, run: Run) -> dict[int, str]:
        """Return the reason for each column that is dropped."""

    def _counts_and_spreads(self, X: Matrix, run: Run) -> tuple[Doubles, Doubles]:
        columns = _kernels.column_statistics(X, None, run)
        infinite = np.flatnonzero((columns.lowest == -np.inf) | (columns.highest == np.inf))
        if infinite.size:
            column = infinite[0]
            raise ValueError(
                f"X contains infinity in column {column} ({input_names(self)[column]!r}). "
                "Drop the row, or replace the value with NaN."
            )
        return columns.counts, np.where(constant_columns(columns, X.dtype), 0.0, columns.spreads)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class MissingFilter(_Filter):
    """Drop the columns with too many missing values.

    Parameters
    ----------
    threshold : float, default=0.5
        A column goes if more than this share of it is NaN.
    n_jobs : int or None, default=None
        Threads. None uses all that are allowed.

    Attributes
    ----------
    missing_shares_ : ndarray of shape (n_features,)
        The share of each column's values that are missing.
    support_ : ndarray of shape (n_features,)
        True for the columns kept.
    dropped_ : dict of str to str
        The reason for each of the others, by name.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    _schema = Schema("missing_shares_", "support_", "dropped_")
    if TYPE_CHECKING:
        _with_pandas: "PandasMissingFilter"
        _with_polars: "PolarsMissingFilter"
    missing_shares_: Doubles

    def __init__(self, threshold: Number = 0.5, *, n_jobs: Integer | None = None) -> None:
        self.threshold = threshold
        self.n_jobs = n_jobs

    def _reasons(self, X: Matrix, run: Run) -> dict[int, str]:
        threshold, rows = check_number("threshold", self.threshold, 0, 1), X.shape[0]
        missing = rows - _kernels.column_statistics(X, None, run).counts
        self.missing_shares_ = missing / rows
        return {
            column: f"{missing[column]:,.0f} of {rows:,} values are missing, "
            f"more than {100 * threshold:g}%"
            for column in np.flatnonzero(self.missing_shares_ > threshold).tolist()
        }


class VarianceFilter(_Filter):
    """Drop the columns that hardly vary.

    Parameters
    ----------
    threshold : float, default=0.0
        A column goes if its variance is no more than this, in its own units squared. Zero drops
        the empty columns, and those that are constant, or constant but for rounding.
    n_jobs : int or None, default=None
        Threads. None uses all that are allowed.

    Attributes
    ----------
    variances_ : ndarray of shape (n_features,)
        Over the values present, with their number as the denominator; NaN if there are none.
    support_ : ndarray of shape (n_features,)
        True for the columns kept.
    dropped_ : dict of str to str
        The reason for each of the others, by name.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    _schema = Schema("variances_", "support_", "dropped_")
    if TYPE_CHECKING:
        _with_pandas: "PandasVarianceFilter"
        _with_polars: "PolarsVarianceFilter"
    variances_: Doubles

    def __init__(self, threshold: Number = 0.0, *, n_jobs: Integer | None = None) -> None:
        self.threshold = threshold
        self.n_jobs = n_jobs

    def _reasons(self, X: Matrix, run: Run) -> dict[int, str]:
        threshold = check_number("threshold", self.threshold)
        counts, spreads = self._counts_and_spreads(X, run)
        # The decision rests on deviations, which stay in range when variances do not.
        with np.errstate(all="ignore"):
            deviations = np.where(counts > 0, spreads / np.sqrt(counts), np.nan)
            self.variances_ = deviations**2
        kept = deviations > np.sqrt(threshold) * (1 + _ROUNDING)

        def reason(column: int) -> str:
            if counts[column] == 0:
                return "every value is missing"
            if deviations[column] == 0:
                return "every value is the same"
            return f"its variance, {self.variances_[column]:.3g}, is not above {threshold:g}"

        return {column: reason(column) for column in np.flatnonzero(~kept).tolist()}


class CorrelationFilter(_Filter):
    """Drop the columns that repeat another.

    Columns are taken in order of fewest missing values, then from left to right. Each is kept
    unless its Pearson correlation with one already kept reaches the threshold. A pair is compared
    over the rows where both are present. A constant column correlates with nothing, and stays.

    Parameters
    ----------
    threshold : float, default=0.9
        The least absolute correlation that counts as a repeat.
    min_periods : int, default=3
        A pair that shares fewer rows than this is not compared.
    n_jobs : int or None, default=None
        Threads. None uses all that are allowed.

    Attributes
    ----------
    support_ : ndarray of shape (n_features,)
        True for the columns kept.
    dropped_ : dict of str to str
        For each of the others, by name, the kept column that it is most like.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    _schema = Schema("support_", "dropped_")
    if TYPE_CHECKING:
        _with_pandas: "PandasCorrelationFilter"
        _with_polars: "PolarsCorrelationFilter"

    def __init__(
        self, threshold: Number = 0.9, *, min_periods: Integer = 3, n_jobs: Integer | None = None
    ) -> None:
        self.threshold = threshold
        self.min_periods = min_periods
        self.n_jobs = n_jobs

    def _reasons(self, X: Matrix, run: Run) -> dict[int, str]:
        threshold = check_number("threshold", self.threshold, 0, 1, above=True)
        least_rows = check_count("min_periods", self.min_periods)
        counts, spreads = self._counts_and_spreads(X, run)
        correlations, names = _kernels.correlations(X, run), input_names(self)
        correlations[spreads == 0] = correlations[:, spreads == 0] = np.nan

        def comparable(first: int, second: int) -> bool:
            certain = counts[first] + counts[second] - X.shape[0]
            return certain >= least_rows or _present(X, [first, second]).sum() >= least_rows

        kept, reasons = np.zeros(len(names), dtype=bool), {}
        for column in np.argsort(-counts, kind="stable").tolist():
            strengths = np.abs(correlations[column])
            rivals = np.flatnonzero(kept & (strengths >= threshold - _ROUNDING))
            rivals = rivals[np.argsort(-strengths[rivals], kind="stable")]
            twin = next((rival for rival in rivals.tolist() if comparable(column, rival)), None)
            if twin is None:
                kept[column] = True
            else:
                correlation = correlations[column, twin]
                reasons[column] = f"its correlation with {names[twin]} is {correlation:.3f}"
        return reasons


def _present(X: Matrix, columns: list[int]) -> NDArray[np.bool_]:
    """Return which rows have a value in all of these columns."""
    values: Any = X[:, columns]
    return ~np.isnan(values.toarray() if sparse.issparse(values) else values).any(axis=1)


if TYPE_CHECKING:
    from .._base.inherited import GivesPandas, GivesPolars

    class PandasMissingFilter(GivesPandas, MissingFilter): ...  # type: ignore[misc, unused-ignore]

    class PolarsMissingFilter(GivesPolars, MissingFilter): ...  # type: ignore[misc]

    class PandasVarianceFilter(GivesPandas, VarianceFilter): ...  # type: ignore[misc, unused-ignore]

    class PolarsVarianceFilter(GivesPolars, VarianceFilter): ...  # type: ignore[misc]

    class PandasCorrelationFilter(GivesPandas, CorrelationFilter): ...  # type: ignore[misc, unused-ignore]

    class PolarsCorrelationFilter(GivesPolars, CorrelationFilter): ...  # type: ignore[misc]
