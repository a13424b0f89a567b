"""Principal components."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

from .. import _nube
from .arrays import Doubles, Matrix
from .columns import Moments
from .runtime import RunSettings

project = _nube.project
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


def pca_fit(
    X: Matrix, weights: Doubles | None, options: PcaOptions, run: RunSettings
) -> Decomposition:
    return Decomposition(**_nube.pca_fit(X, weights, options, run))


def pca_from_moments(moments: Moments, options: PcaOptions, run: RunSettings) -> Decomposition:
    return Decomposition(**_nube.pca_from_moments(moments, options, run))
