"""The variance that the kept components leave, estimated from eigenvalues, moments or rows."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ... import _kernels
from ..._base import linalg
from ..._base.runtime import Run
from ..._data.matrix import result_type
from ..._kernels import Doubles, Matrix, Moments
from .spectrum import Spectrum

# Residuals are sampled from as many rows as this many multiply-adds allow, within these bounds.
_SAMPLE_WORK = 20_000_000
_SAMPLE_ROWS = (32, 4096)
_PROBES = 128


class Rest(NamedTuple):
    """The share of the variance left out, and the shape of a row's squared error.

    The error is modelled as its mean times `1 + spread * (chi2(freedom) - freedom) / freedom**0.5`.
    """

    share: float
    spread: float
    freedom: float

    @classmethod
    def of(cls, total: float, squares: float, cubes: float) -> Rest:
        """Match three moments, given the sums of the powers of the eigenvalues left out."""
        if min(total, squares) <= 0:
            return cls(max(float(total), 0.0), 0.0, 1.0)
        # The sums may be estimates, so clip them to the range that exact ones have.
        spread = min(squares**0.5 / total, 1.0)
        skew = min(max(cubes / squares / squares**0.5, spread), 1.0)
        return cls(float(total), float(spread), float(skew**-2))


def rest_from_spectrum(spectrum: Spectrum, count: int) -> Rest:
    """Add up the components after `count`; those not found are taken to be equal."""
    known, unknown = spectrum.shares[count:], spectrum.most - spectrum.count
    unseen = max(spectrum.column_shares.sum() - spectrum.shares.sum(), 0.0) / max(unknown, 1)
    return Rest.of(*((known**power).sum() + unknown * unseen**power for power in (1, 2, 3)))


def rest_from_moments(kept: Spectrum, moments: Moments) -> Rest:
    """Take the kept components out of the covariance."""
    scatter = moments.scatter
    squares = scatter.diagonal()
    factors = np.sqrt(kept.column_shares / np.where(squares > 0, squares, np.inf))
    explained = linalg.product(kept.axes.T * kept.shares, kept.axes)
    residual = scatter * factors * factors[:, None] - explained
    # Beside a huge column, the subtraction leaves rounding errors along the axes. Project them out.
    for _side in range(2):
        along = linalg.product(kept.axes.T, linalg.product(kept.axes, residual))
        residual = (residual - along).T
    probed = residual
    if len(residual) > _PROBES:
        # Hutchinson's estimator gives the trace of the cube without a product of whole matrices.
        signs = np.random.default_rng(0).choice([-1.0, 1.0], (len(residual), _PROBES))
        probed = linalg.product(residual, signs) / np.sqrt(_PROBES)
    cubes = float(np.vdot(probed, linalg.product(residual, probed)))
    return Rest.of(np.trace(residual), float(np.vdot(residual, residual)), cubes)


def rest_from_rows(kept: Spectrum, X: Matrix, weights: Doubles | None, run: Run) -> Rest:
    """Subtract the kept variance from the total, and judge the shape from a few rows."""

    def errors(rows: Matrix) -> Doubles:
        # A constant column can add nothing but its rounding.
        units = np.where(kept.column_deviations > 0, kept.scales * kept.total_deviation, np.inf)
        # The columns outside the support are empty, so they have no residual.
        support = kept.support
        held = rows if support.columns is None else rows[:, support.columns]
        means, units = support.pick(kept.means), support.pick(units)
        return _kernels.squared_residuals(held, means, units, kept.held_axes, run)

    share = kept.column_shares.sum() - kept.shares.sum()
    if share < np.sqrt(np.finfo(result_type(X)).eps):
        # The subtraction has lost half its digits, so measure the residuals in another pass.
        weight = kept.sample.weight
        share = np.average(errors(X), weights=weights) * weight / (weight - 1)
    size = int(np.clip(_SAMPLE_WORK // ((kept.count + 1) * X.shape[1]), *_SAMPLE_ROWS))
    chances = None if weights is None else weights / weights.sum()
    sampled = errors(X[np.sort(np.random.default_rng(0).choice(X.shape[0], size, p=chances))])
    # For normal data, these moments of the errors are the sums of the eigenvalues' powers.
    gaps = sampled - sampled.mean()
    shape = Rest.of(sampled.mean(), (gaps**2).mean() / 2, (gaps**3).mean() / 8)
    return shape._replace(share=float(share))
