"""A decomposition as the kernels return it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.rounding import is_constant
from ..._data.matrix import result_type
from ..._kernels import Decomposition, Doubles, Matrix, Support


class Sample(NamedTuple):
    """The rows that were decomposed."""

    weight: float
    rows: int
    dtype: np.dtype

    @classmethod
    def of(cls, X: Matrix, weights: Doubles | None) -> Sample:
        """Whole weights count as rows, so that they act exactly as repeats do."""
        if weights is None or not (np.isfinite(weights).all() and weights.any()):
            # The kernels refuse bad weights, with the better message.
            return cls(float(X.shape[0]), X.shape[0], result_type(X))
        weight, rows = float(weights.sum()), int(np.count_nonzero(weights))
        whole = rows < weight < np.inf and (weights == np.floor(weights)).all()
        return cls(weight, int(weight) if whole else rows, result_type(X))


@dataclass(frozen=True)
class Spectrum:
    """Leading components, in float64. Deviations stand in for variances, which could overflow."""

    sample: Sample
    scaled: bool
    means: Doubles
    column_deviations: Doubles
    held_axes: Doubles
    support: Support
    deviations: Doubles
    solver: str

    @classmethod
    def of(cls, sample: Sample, scaled: bool, found: Decomposition) -> Spectrum:
        return cls(
            sample,
            scaled,
            found.means,
            found.column_deviations,
            found.held_axes,
            found.support,
            found.deviations,
            found.solver,
        )

    @cached_property
    def axes(self) -> Doubles:
        return self.support.widen(self.held_axes)

    @property
    def count(self) -> int:
        return len(self.held_axes)

    @property
    def most(self) -> int:
        """The number of components that the table has."""
        return min(self.sample.rows, len(self.means))

    @property
    def varying(self) -> NDArray[np.bool_]:
        """Which columns vary by more than their rounding."""
        return ~is_constant(self.means, self.column_deviations, self.sample.dtype)

    @cached_property
    def scales(self) -> Doubles:
        return column_scales(self.column_deviations, self.scaled)

    @cached_property
    def total_deviation(self) -> float:
        """The root of the total variance, or one if there is none."""
        return total_deviation(self.column_deviations, self.scales)

    @property
    def shares(self) -> Doubles:
        return (self.deviations / self.total_deviation) ** 2

    @cached_property
    def column_shares(self) -> Doubles:
        return (self.column_deviations / self.scales / self.total_deviation) ** 2

    @cached_property
    def rounding_shares(self) -> Doubles:
        """The share of the variance that rounding each column to the input's type could make."""
        deviations = self.column_deviations
        sizes = np.hypot(
            self.means, deviations, out=np.zeros(len(deviations)), where=deviations > 0
        )
        # Noise reaches further along its best direction when columns outnumber rows.
        reach = 2 * (1 + np.sqrt(len(sizes) / self.sample.rows))
        epsilon = float(np.finfo(self.sample.dtype).eps)
        return (sizes / self.scales / self.total_deviation * (reach * epsilon)) ** 2

    @cached_property
    def resolved(self) -> NDArray[np.bool_]:
        """Which components stand clear of the input's own rounding."""
        axes, rounding = self.held_axes, self.support.pick(self.rounding_shares)
        return self.shares > np.einsum("ij,ij,j->i", axes, axes, rounding)

    def leading(self, count: int) -> Spectrum:
        if count == self.count:
            return self
        axes = self.held_axes[:count].copy()
        return replace(self, held_axes=axes, deviations=self.deviations[:count])

    def leaves_only_rounding(self, share: float) -> bool:
        """Whether the share that these components leave could be the input's rounding."""
        if share > self.rounding_shares.sum():
            return False
        outside = 1 - np.einsum("ij,ij->j", self.axes, self.axes)
        return bool(share <= outside @ self.rounding_shares)


def total_deviation(column_deviations: Doubles, scales: Doubles) -> float:
    """Return the root of the total variance, or one if there is none."""
    varying = np.flatnonzero(column_deviations > 0)
    return float(np.hypot.reduce(column_deviations[varying] / scales[varying])) or 1.0


def column_scales(column_deviations: Doubles, scaled: bool) -> Doubles:
    """Return what each centred column is divided by. A constant column is left as it is."""
    return np.where(scaled & (column_deviations > 0), column_deviations, 1.0)
