"""A fitted PCA as a normal distribution: likelihoods, and limits for outliers.

This is probabilistic PCA (Tipping and Bishop 1999): the components, plus equal noise elsewhere.
"""

import numpy as np
from scipy.special import chdtri, fdtri

from ..._base import linalg
from ..._base.arguments import check_number
from ..._base.runtime import Run
from ..._base.types import Number
from ..._data.matrix import result_type
from ..._kernels import Doubles, Floats, Matrix
from .fit import ROUNDING_MARGIN, Fit, variances_as


def covariance(fit: Fit) -> Floats:
    matrix = _with_spectrum(fit, _model_deviations(fit) ** 2, fit.noise_deviation**2)
    return _held(matrix, fit.scales, fit.dtype, "covariance")


def precision(fit: Fit) -> Floats:
    deviations, noise = _invertible_deviations(fit)
    matrix = _with_spectrum(fit, deviations**-2.0, noise**-2.0 if noise else 0.0)
    return _held(matrix, 1 / fit.scales, fit.dtype, "precision")


def score_samples(fit: Fit, X: Matrix, run: Run) -> Doubles:
    deviations, noise = _invertible_deviations(fit)
    distances = _squared_lengths(fit.project(X, fit.axes / deviations[:, None] / fit.scales, run))
    log_volume = np.log(deviations).sum() + np.log(fit.scales).sum()
    if noise:
        distances += fit.squared_residuals(X, fit.axes, run, unit=noise)
        log_volume += (X.shape[1] - fit.count) * np.log(noise)
    return -(distances + X.shape[1] * np.log(2 * np.pi)) / 2 - log_volume


def hotelling_t2(fit: Fit, X: Matrix, run: Run) -> Doubles:
    return _squared_lengths(fit.project(X, fit.whitening() / fit.scales, run))


def spe(fit: Fit, X: Matrix, run: Run) -> Doubles:
    errors = fit.squared_residuals(X, fit.axes, run)
    if fit.rest_deviation == 0:
        # The limit is then zero, and rounding alone must not pass it.
        errors[errors <= _rounding_error(fit, X, run)] = 0
    return errors


def hotelling_t2_limit(fit: Fit, confidence: Number) -> float:
    confidence = _check_confidence(confidence)
    count, rows = int(fit.resolved.sum()), fit.weight
    if count == 0:
        return 0.0
    if rows <= count:
        raise ValueError(f"a limit for {count} components needs a total weight above {count}")
    quantile = fdtri(count, rows - count, confidence)
    return float(count * (rows - 1 / rows) / (rows - count) * quantile)


def spe_limit(fit: Fit, confidence: Number) -> float:
    freedom = fit.rest_freedom
    excess = (chdtri(freedom, 1 - _check_confidence(confidence)) - freedom) / np.sqrt(freedom)
    deviation = fit.rest_deviation * np.sqrt(max(1 + fit.rest_spread * excess, 0))
    return float(variances_as(np.float64, np.array(deviation)))


def _rounding_error(fit: Fit, X: Matrix, run: Run) -> Doubles:
    """Return the largest `spe` that each row could have from rounding alone."""
    epsilon = float(max(np.finfo(result_type(X)).eps, np.finfo(fit.dtype).eps))
    offset = np.hypot.reduce(fit.means / fit.scales * (fit.column_deviations > 0))
    spread = np.hypot.reduce(fit.column_deviations / fit.scales)
    lengths = np.sqrt(fit.squared_residuals(X, fit.axes[:0], run))
    return (ROUNDING_MARGIN * epsilon * (offset + spread + lengths)) ** 2


def _model_deviations(fit: Fit) -> Doubles:
    return np.maximum(fit.axis_deviations * fit.resolved, fit.noise_deviation)


def _invertible_deviations(fit: Fit) -> tuple[Doubles, float]:
    deviations, noise = _model_deviations(fit), fit.noise_deviation
    if noise == 0 and np.count_nonzero(deviations) < len(fit.means):
        raise ValueError(
            f"the model's covariance is singular: the data vary in only "
            f"{np.count_nonzero(deviations)} of {len(fit.means)} directions. "
            "Keep fewer components than that, or drop the constant and dependent columns."
        )
    return deviations, noise


def _with_spectrum(fit: Fit, along_axes: Doubles, elsewhere: float) -> Doubles:
    matrix = linalg.product(fit.axes.T * (along_axes - elsewhere), fit.axes)
    matrix[np.diag_indices_from(matrix)] += elsewhere
    return matrix


def _held(matrix: Doubles, factors: Doubles, dtype: np.dtype, name: str) -> Floats:
    with np.errstate(over="ignore"):
        held = (matrix * factors * factors[:, None]).astype(dtype)
    if not np.isfinite(held).all():
        raise ValueError(f"the {name} is too large for {held.dtype}. Change the units of X.")
    return held


def _squared_lengths(scores: Floats) -> Doubles:
    return np.einsum("ij,ij->i", scores, scores, dtype=np.float64)


def _check_confidence(confidence: Number) -> float:
    if check_number("confidence", confidence, 0, 1, above=True) == 1:
        raise ValueError("confidence must be below 1")
    return float(confidence)
