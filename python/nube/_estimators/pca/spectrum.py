"""A decomposition as the kernels return it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._base.rounding import is_constant
from ..._data.matrix import result_type
from ..._kernels import Decomposition, Doubles, Matrix


class Sample(NamedTuple):
    """The rows that were decomposed."""

    weight: float
    rows: int
    dtype: np.dtype

    @classmethod
    def of(cls, X: Matrix, weights: Doubles | None) -> Sample:
        """Count integer weights as rows, so that they give the same result as repeated rows."""
        if weights is None or not (np.isfinite(weights).all() and weights.any()):
            # The kernels refuse bad weights, with the better message.
            return cls(float(X.shape[0]), X.shape[0], result_type(X))
        weight, rows = float(weights.sum()), int(np.count_nonzero(weights))
        whole = rows < weight < np.inf and (weights == np.floor(weights)).all()
        return cls(weight, int(weight) if whole else rows, result_type(X))


@dataclass(frozen=True, eq=False)
class Spectrum(Decomposition):
    """A decomposition of a sample. It holds standard deviations, since variances could overflow."""

    sample: Sample
    scaled: bool

    @classmethod
    def of(cls, sample: Sample, scaled: bool, found: Decomposition) -> Spectrum:
        return cls(**vars(found), sample=sample, scaled=scaled)

    @cached_property
    def axes(self) -> Doubles:
        return super().axes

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
        """What each centred column is divided by. A constant column is left as it is."""
        return np.where(self.scaled & (self.column_deviations > 0), self.column_deviations, 1.0)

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
        # The largest singular value of noise grows as 1 + sqrt(columns / rows) (Marchenko-Pastur).
        reach = 2 * (1 + np.sqrt(len(sizes) / self.sample.rows))
        epsilon = float(np.finfo(self.sample.dtype).eps)
        return (sizes / self.scales / self.total_deviation * (reach * epsilon)) ** 2

    @cached_property
    def resolved(self) -> NDArray[np.bool_]:
        """Which components have more variance than the input's rounding could give them."""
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
