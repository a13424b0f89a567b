"""The record of a fitted PCA, and its calls to the kernels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike, NDArray
from scipy import sparse

from ... import _kernels
from ..._base import linalg
from ..._base.runtime import Run
from ..._kernels import Doubles, Floats, Matrix, Support
from .rest import Rest
from .rotation import varimax
from .spectrum import Spectrum, total_deviation

# The relative error, in machine epsilons, that a row may have from its input and its projection.
ROUNDING_MARGIN = 32
# Residuals are divided by a margin and squared, which a smaller one could overflow.
_LEAST_MARGIN = 1e-100
# For this few rows, selecting columns first would change the order of the sums, and so the bits.
_FEW_ROWS = 4


@dataclass(frozen=True, eq=False)
class Fit:
    """All that a fitted PCA computes from, in float64.

    The *axes* are the eigenvectors. The *components* are the axes after any rotation.
    """

    dtype: np.dtype  # Of the fitted rows.
    weight: float
    means: Doubles
    scaled: bool
    scales: Doubles
    column_deviations: Doubles
    # Arrays named `held_` omit the empty columns of a very sparse table. `support` lists the rest.
    support: Support
    held_axes: Doubles
    axis_deviations: Doubles
    resolved: NDArray[np.bool_]  # Which axes vary more than the input's rounding could.
    solver: str
    rotation: Doubles | None
    rest_deviation: float  # The root of the variance left out. `Rest` explains the next two.
    rest_spread: float
    rest_freedom: float
    noise_deviation: float
    score_units: Doubles  # The length along each component of a score of one.
    held_to_scores: Doubles  # Scaling, whitening and rotation in one matrix.

    @classmethod
    def of(cls, kept: Spectrum, rest: Rest, *, rotate: bool, whiten: bool) -> Fit:
        left_out = kept.most - kept.count
        share = 0.0 if left_out == 0 or kept.leaves_only_rounding(rest.share) else rest.share
        rest_deviation = kept.total_deviation * share**0.5
        plain = cls(
            dtype=kept.sample.dtype,
            weight=kept.sample.weight,
            means=kept.means,
            scaled=kept.scaled,
            scales=kept.scales,
            column_deviations=kept.column_deviations,
            support=kept.support,
            held_axes=kept.held_axes,
            axis_deviations=kept.deviations,
            resolved=kept.resolved,
            solver=kept.solver,
            rotation=_rotation_of(kept) if rotate else None,
            rest_deviation=rest_deviation,
            rest_spread=rest.spread,
            rest_freedom=rest.freedom,
            noise_deviation=rest_deviation / max(left_out, 1) ** 0.5,
            score_units=np.ones(kept.count),
            held_to_scores=kept.held_axes,
        )
        _, deviations = plain.held_components()
        # A division that overflows here is reported later, by `variances_as`.
        with np.errstate(over="ignore", invalid="ignore"):
            to_scores = _score_matrix(plain, deviations, whiten)
        units = deviations if whiten else plain.score_units
        return replace(plain, score_units=units, held_to_scores=to_scores)

    @property
    def count(self) -> int:
        return len(self.held_axes)

    @cached_property
    def axes(self) -> Doubles:
        return self.support.widen(self.held_axes)

    @cached_property
    def to_scores(self) -> Doubles:
        is_plain = self.held_to_scores is self.held_axes
        return self.axes if is_plain else self.support.widen(self.held_to_scores)

    @property
    def total_deviation(self) -> float:
        """The root of the total variance, or one if there is none."""
        return total_deviation(self.column_deviations, self.scales)

    def components(self) -> tuple[Doubles, Doubles]:
        """Return the components as unit rows, and the deviations of their scores."""
        if self.rotation is None:
            return self.axes, self.axis_deviations
        components, deviations = self.held_components()
        return self.support.widen(components), deviations

    def held_components(self) -> tuple[Doubles, Doubles]:
        if self.rotation is None:
            return self.held_axes, self.axis_deviations
        mixture = self.rotation * self.axis_deviations
        deviations = np.hypot.reduce(mixture, axis=1)
        mixture = np.where(self.resolved[:, None], mixture, self.rotation)
        mixture /= np.where(self.resolved, deviations, 1)[:, None]
        return linalg.product(mixture, self.held_axes), deviations

    def variance_ratios(self, deviations: Doubles) -> Floats:
        return ((deviations / self.total_deviation) ** 2).astype(self.dtype)

    def whitening(self) -> Doubles:
        """Return the rows that give each axis unit variance, or zeros for a null one."""
        return self.support.widen(_held_whitening(self))

    def scores(self, X: Matrix, run: Run) -> Floats:
        columns = self.support.columns
        if columns is None or not sparse.issparse(X) or X.shape[0] <= _FEW_ROWS:
            return _kernels.project(X, self.means, self.to_scores, run)
        _kernels.check_finite(X, run)
        return _kernels.project(X[:, columns], self.means[columns], self.held_to_scores, run)

    def project(self, X: Matrix, matrix: Doubles, run: Run) -> Floats:
        """Return the centred rows' products with the rows of `matrix`."""
        return _kernels.project(X, self.means, matrix, run)

    def reconstruct(self, scores: Matrix, run: Run) -> Floats:
        matrix = self.components()[0] * self.score_units[:, None] * self.scales
        return _kernels.reconstruct(scores, self.means, matrix, run)

    def squared_residuals(self, X: Matrix, axes: Doubles, run: Run, unit: float = 1.0) -> Doubles:
        """Return what `axes` leave of each centred and scaled row, measured in `unit`."""
        units = self.scales * unit
        errors = _kernels.squared_residuals(X, self.means, units, axes, run)
        constant = self.scaled & (self.column_deviations == 0) & (self.means != 0)
        if not constant.any():
            return errors
        # A column that was constant in the fit is not scaled, so its rounding error could outweigh
        # the other columns. It is counted only in rows where it differs by more than rounding.
        margins = ROUNDING_MARGIN * float(np.finfo(self.dtype).eps) * np.abs(self.means)
        constant_units = np.where(constant, np.maximum(margins, _LEAST_MARGIN), np.inf)
        departures = _kernels.squared_residuals(X, self.means, constant_units, axes[:0], run)
        units[constant] = np.inf
        others = _kernels.squared_residuals(X, self.means, units, axes, run)
        return np.where(departures <= constant.sum(), others, errors)


def _held_whitening(fit: Fit) -> Doubles:
    return fit.held_axes * (1 / np.where(fit.resolved, fit.axis_deviations, np.inf))[:, None]


def _score_matrix(fit: Fit, deviations: Doubles, whiten: bool) -> Doubles:
    matrix = _held_whitening(fit) if whiten or fit.rotation is not None else fit.held_axes
    if fit.rotation is not None:
        matrix = linalg.product(fit.rotation, matrix) * (1.0 if whiten else deviations[:, None])
    return matrix / fit.support.pick(fit.scales) if fit.scaled else matrix


def variances_as(
    dtype: DTypeLike, deviations: Doubles, matter: NDArray[np.bool_] | bool = True
) -> Floats:
    """Square the deviations. Raise if one overflows, or if one of those that matter underflows."""
    with np.errstate(over="ignore", under="ignore"):
        variances = (deviations**2).astype(dtype)
    lost = np.isinf(variances) | (matter & (deviations > 0) & (variances < np.finfo(dtype).tiny))
    if lost.any():
        wider = ", or pass float64" if variances.dtype == np.float32 else ""
        raise ValueError(
            f"X has a standard deviation of {deviations[lost][0]:.3g}, whose square "
            f"{variances.dtype} cannot hold. Change the units of X{wider}."
        )
    return variances


def _rotation_of(kept: Spectrum) -> Doubles:
    """Null components stay out of the rotation, which would spread their noise over the rest."""
    rotation, resolved = np.eye(kept.count), kept.resolved
    if resolved.sum() > 1:
        loadings = kept.axes[resolved] * np.sqrt(kept.shares[resolved, None])
        rotation[np.ix_(resolved, resolved)] = varimax(loadings)
    return rotation
