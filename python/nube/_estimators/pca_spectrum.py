"""A decomposition as the kernels return it, and the variance that its first components leave."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _nube

if TYPE_CHECKING:
    from .._input import Matrix
    from .._nube import Doubles, Moments
    from .._runtime import Run

# The multiply-adds spent on a sample's residuals, and the bounds on its rows.
_SAMPLE_WORK = 20_000_000
_SAMPLE_ROWS = (32, 4096)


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
            return cls(float(X.shape[0]), X.shape[0], X.dtype)
        weight, rows = float(weights.sum()), int(np.count_nonzero(weights))
        whole = rows < weight < np.inf and (weights == np.floor(weights)).all()
        return cls(weight, int(weight) if whole else rows, X.dtype)


class Rest(NamedTuple):
    """The share of the variance that is left out, and how many equal directions it acts like."""

    share: float
    freedom: float


@dataclass(frozen=True)
class Spectrum:
    """Leading components, in float64. Deviations stand in for variances, which could overflow."""

    sample: Sample
    scaled: bool
    means: Doubles
    column_deviations: Doubles
    axes: Doubles
    deviations: Doubles
    solver: str

    @property
    def most(self) -> int:
        """The number of components that the table has."""
        return min(self.sample.rows, len(self.means))

    @cached_property
    def scales(self) -> Doubles:
        return column_scales(self.column_deviations, self.scaled)

    @cached_property
    def total_deviation(self) -> float:
        """The root of the total variance, or one if there is none."""
        return float(np.hypot.reduce(self.column_deviations / self.scales)) or 1.0

    @property
    def shares(self) -> Doubles:
        return (self.deviations / self.total_deviation) ** 2

    @cached_property
    def column_shares(self) -> Doubles:
        return (self.column_deviations / self.scales / self.total_deviation) ** 2

    @cached_property
    def rounding_shares(self) -> Doubles:
        """The share of the variance that rounding each column to the input's type could make."""
        sizes = np.hypot(self.means, self.column_deviations) * (self.column_deviations > 0)
        # Noise reaches further along its best direction when columns outnumber rows.
        reach = 2 * (1 + np.sqrt(len(sizes) / self.sample.rows))
        epsilon = float(np.finfo(self.sample.dtype).eps)
        return (sizes / self.scales / self.total_deviation * (reach * epsilon)) ** 2

    @cached_property
    def resolved(self) -> NDArray[np.bool_]:
        """Which components stand clear of the input's own rounding."""
        return self.shares > np.einsum("ij,ij,j->i", self.axes, self.axes, self.rounding_shares)

    def leading(self, count: int) -> Spectrum:
        if count == len(self.axes):
            return self
        return replace(self, axes=self.axes[:count].copy(), deviations=self.deviations[:count])

    def is_rounding(self, rest: Rest) -> bool:
        """Whether what these components leave could be the input's rounding and no more."""
        if rest.share == 0 or rest.share > self.rounding_shares.sum():
            return rest.share == 0
        outside = 1 - np.einsum("ij,ij->j", self.axes, self.axes)
        return bool(rest.share <= outside @ self.rounding_shares)


def column_scales(column_deviations: Doubles, scaled: bool) -> Doubles:
    """Return what each centred column is divided by. A constant column is left as it is."""
    return np.where(scaled & (column_deviations > 0), column_deviations, 1.0)


def rest_from_spectrum(spectrum: Spectrum, count: int) -> Rest:
    """Add up the components after `count`; those not found are taken to be equal."""
    known, unknown = spectrum.shares[count:], spectrum.most - len(spectrum.axes)
    unseen = max(spectrum.column_shares.sum() - spectrum.shares.sum(), 0.0) if unknown else 0.0
    return _rest(known.sum() + unseen, known @ known + unseen**2 / max(unknown, 1))


def rest_from_moments(kept: Spectrum, moments: Moments) -> Rest:
    """Take the kept components out of the covariance."""
    scatter = moments[3]
    squares = scatter.diagonal()
    factors = np.sqrt(kept.column_shares / np.where(squares > 0, squares, np.inf))
    residual = scatter * factors * factors[:, None] - (kept.axes.T * kept.shares) @ kept.axes
    return _rest(np.trace(residual), np.vdot(residual, residual))


def rest_from_rows(kept: Spectrum, X: Matrix, weights: Doubles | None, run: Run) -> Rest:
    """Subtract the kept variance from the total, and judge the freedom from a few rows."""

    def errors(rows: Matrix) -> Doubles:
        units = kept.scales * kept.total_deviation
        return _nube.squared_residuals(rows, kept.means, units, kept.axes, run)

    share = kept.column_shares.sum() - kept.shares.sum()
    if share < np.sqrt(np.finfo(X.dtype).eps):
        # The subtraction has lost half its digits, so it is worth a pass to measure instead.
        weight = kept.sample.weight
        share = np.average(errors(X), weights=weights) * weight / (weight - 1)
    size = int(np.clip(_SAMPLE_WORK // (kept.axes.size + X.shape[1]), *_SAMPLE_ROWS))
    chances = None if weights is None else weights / weights.sum()
    sampled = errors(X[np.sort(np.random.default_rng(0).choice(X.shape[0], size, p=chances))])
    # For normal data, the errors' variance is twice the sum of the squared eigenvalues.
    freedom = _rest(sampled.mean(), sampled.var() / 2).freedom
    return Rest(float(share), freedom)


def _rest(total: float, squares: float) -> Rest:
    """From the sum of the eigenvalues left out, and the sum of their squares."""
    total = max(float(total), 0.0)
    return Rest(total, max(total**2 / float(squares), 1.0) if squares > 0 else 1.0)
