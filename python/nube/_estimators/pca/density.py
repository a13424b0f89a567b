"""A fitted PCA as a normal distribution: likelihoods, and limits for outliers.

This is probabilistic PCA (Tipping and Bishop 1999): the components, plus equal noise elsewhere.
"""

import numpy as np
from scipy.special import chdtri, fdtri

from ..._base import linalg
from ..._base.arguments import check_number
from ..._base.runtime import Run
from ..._base.types import Number, TableLike
from ..._data.matrix import result_type
from ..._kernels import Doubles, Floats, Matrix
from .base import FittedPCA
from .fit import ROUNDING_MARGIN, Fit, variances_as


class Density(FittedPCA):
    """The methods that need a model of the variance that the components leave out."""

    def get_covariance(self) -> Floats:
        """Return the model's covariance in X's own units, of shape (n_features, n_features)."""
        fit = self._checked_fit()
        matrix = _with_spectrum(fit, _model_deviations(fit) ** 2, fit.noise_deviation**2)
        return _in_units(matrix, fit.scales, fit.dtype, "covariance")

    def get_precision(self) -> Floats:
        """Return the inverse of `get_covariance()`, of shape (n_features, n_features)."""
        fit = self._checked_fit()
        deviations, noise = _invertible_deviations(fit)
        matrix = _with_spectrum(fit, deviations**-2.0, noise**-2.0 if noise else 0.0)
        return _in_units(matrix, 1 / fit.scales, fit.dtype, "precision")

    def score_samples(self, X: TableLike) -> Doubles:
        """Return each row's log-likelihood under the model.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        rows, fit = self._new_rows(X), self._fit
        deviations, noise = _invertible_deviations(fit)
        whitening = fit.axes / deviations[:, None] / fit.scales
        log_volume = np.log(deviations).sum() + np.log(fit.scales).sum()
        with self._run() as run:
            distances = _squared_lengths(fit.project(rows, whitening, run))
            if noise:
                distances += fit.squared_residuals(rows, fit.axes, run, unit=noise)
                log_volume += (rows.shape[1] - fit.count) * np.log(noise)
        return -(distances + rows.shape[1] * np.log(2 * np.pi)) / 2 - log_volume

    def score(self, X: TableLike, y: object = None) -> float:
        """Return the mean of `score_samples(X)`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        y : ignored
            Accepted so that the model fits in a pipeline.
        """
        return float(self.score_samples(X).mean())

    def hotelling_t2(self, X: TableLike) -> Doubles:
        """Return how far each row is from the centre along the components.

        This is the sum of its squared scores, each divided by its component's variance.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        fit = self._checked_fit()
        return _squared_lengths(self._project(X, fit.whitening() / fit.scales))

    def spe(self, X: TableLike) -> Doubles:
        """Return each row's squared prediction error (Q): how far it is off the components.

        With `scale=True` it is in the scaled columns' units.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        rows, fit = self._new_rows(X), self._fit
        with self._run() as run:
            errors = fit.squared_residuals(rows, fit.axes, run)
            if fit.rest_deviation == 0:
                # `spe_limit` is then zero, and a rounding error must not exceed it.
                errors[errors <= _rounding_error(fit, rows, run)] = 0
        return errors

    def hotelling_t2_limit(self, confidence: Number = 0.95) -> float:
        """Return the T² that a new row of normal data stays under with this probability.

        For k components, it is k (n² - 1) / (n (n - k)) times the quantile of F(k, n - k).

        Parameters
        ----------
        confidence : float, default=0.95
            The probability, between 0 and 1.
        """
        fit, confidence = self._checked_fit(), _check_confidence(confidence)
        count, rows = int(fit.resolved.sum()), fit.weight
        if count == 0:
            return 0.0
        if rows <= count:
            raise ValueError(f"a limit for {count} components needs a total weight above {count}")
        quantile = fdtri(count, rows - count, confidence)
        return float(count * (rows - 1 / rows) / (rows - count) * quantile)

    def spe_limit(self, confidence: Number = 0.95) -> float:
        """Return the `spe` that a row of normal data stays under with this probability.

        It is a chi-squared fitted to three moments, and zero if the components leave nothing out.
        A large fit estimates those moments from a sample.

        Parameters
        ----------
        confidence : float, default=0.95
            The probability, between 0 and 1.
        """
        fit = self._checked_fit()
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


def _in_units(matrix: Doubles, factors: Doubles, dtype: np.dtype, name: str) -> Floats:
    with np.errstate(over="ignore"):
        result = (matrix * factors * factors[:, None]).astype(dtype)
    if not np.isfinite(result).all():
        raise ValueError(f"the {name} is too large for {dtype}. Change the units of X.")
    return result


def _squared_lengths(scores: Floats) -> Doubles:
    return np.einsum("ij,ij->i", scores, scores, dtype=np.float64)


def _check_confidence(confidence: Number) -> float:
    if check_number("confidence", confidence, 0, 1, above=True) == 1:
        raise ValueError("confidence must be below 1")
    return float(confidence)
