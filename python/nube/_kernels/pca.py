"""Principal components."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from .. import _nube
from .arrays import Codes, Doubles, Floats, Matrix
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
class Support:
    """The columns in which some axes are held, or None for all. The axes are zero in the others."""

    columns: Codes | None
    width: int

    def pick(self, values: Doubles) -> Doubles:
        return values if self.columns is None else values[self.columns]

    def widen(self, held: Doubles) -> Doubles:
        return held if self.columns is None else np.asarray(self.widen_as(held, held.dtype))

    def widen_as(self, held: Doubles, dtype: DTypeLike) -> Floats:
        """Always a new array."""
        if self.columns is None:
            return held.astype(dtype)
        wide = np.zeros((len(held), self.width), dtype)
        for row, values in zip(wide, held.astype(dtype), strict=True):
            row[self.columns] = values
        return wide


@dataclass(frozen=True, eq=False)
class Decomposition:
    means: Doubles
    column_deviations: Doubles
    held_axes: Doubles  # As rows.
    held_columns: Codes | None
    deviations: Doubles  # Along the axes.
    solver: Solver  # The one that gave the result.

    @property
    def support(self) -> Support:
        return Support(self.held_columns, len(self.means))

    @property
    def axes(self) -> Doubles:
        return self.support.widen(self.held_axes)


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
