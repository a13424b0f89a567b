"""Statistics of columns."""

from dataclasses import dataclass

from .. import _nube
from .arrays import Doubles, Matrix
from .runtime import RunSettings

check_finite = _nube.check_finite
check_unchanged = _nube.check_unchanged
correlations = _nube.correlations
fingerprints = _nube.fingerprints


@dataclass(frozen=True, eq=False)
class ColumnStatistics:
    """One value a column. A spread is the root of the weighted sum of squared deviations."""

    counts: Doubles
    lowest: Doubles
    highest: Doubles
    means: Doubles
    spreads: Doubles


@dataclass(frozen=True, eq=False)
class Moments:
    """The total weight, and the scatter matrix of `(X - means) * scales`."""

    weight: float
    means: Doubles
    scales: Doubles
    scatter: Doubles


def column_statistics(X: Matrix, weights: Doubles | None, run: RunSettings) -> ColumnStatistics:
    """Describe each column, skipping NaN and allowing infinity."""
    return ColumnStatistics(**_nube.column_statistics(X, weights, run))


def moments(X: Matrix, weights: Doubles | None, run: RunSettings) -> Moments:
    return Moments(**_nube.moments(X, weights, run))


def merge_moments(first: Moments, second: Moments) -> Moments:
    return Moments(**_nube.merge_moments(first, second))
