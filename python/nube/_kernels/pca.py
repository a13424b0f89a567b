"""Principal components."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from .. import _nube
from .arrays import Doubles, Floats, Matrix
from .columns import Moments
from .runtime import RunSettings

project = _nube.project
project_uncentred = _nube.project_uncentred
reconstruct = _nube.reconstruct
squared_residuals = _nube.squared_residuals

Solver: TypeAlias = Literal["auto", "covariance", "gram", "full", "iterative"]


@dataclass(frozen=True)
class PcaOptions:
    components: int  # From 0 to the number of columns; those past the rank get deviation 0.
    scale: bool = False  # A constant column is left unscaled.
    solver: Solver = "auto"
    tolerance: float | None = None
    seed: int = 0


@dataclass(frozen=True, eq=False)
class Decomposition:
    means: Doubles
    column_deviations: Doubles
    axes: Doubles  # As rows.
    deviations: Doubles  # Along the axes.
    solver: Solver  # The one that gave the result.


@dataclass(frozen=True, eq=False)
class SingularAxes:
    """A truncated SVD. Its deviations divide by the number of rows."""

    axes: Floats  # As rows.
    singular_values: Doubles
    deviations: Doubles  # Of the scores.
    total_deviation: float  # The root of the sum of the columns' variances.


def truncated_svd(X: Matrix, options: PcaOptions, run: RunSettings) -> SingularAxes:
    return SingularAxes(**_nube.truncated_svd(X, options, run))


def pca_fit(
    X: Matrix, weights: Doubles | None, options: PcaOptions, run: RunSettings
) -> Decomposition:
    return Decomposition(**_nube.pca_fit(X, weights, options, run))


def pca_from_moments(moments: Moments, options: PcaOptions, run: RunSettings) -> Decomposition:
    return Decomposition(**_nube.pca_from_moments(moments, options, run))
