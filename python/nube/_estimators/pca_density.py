"""A fitted PCA as a normal distribution: likelihoods, and limits for outliers."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtri, fdtri
from sklearn.utils.validation import check_is_fitted

from .._input import check_number, new_matrix
from .pca_model import Model, variances_as

if TYPE_CHECKING:
    from .._nube import Doubles, Floats


# Roundings that a row may gather on its way in and through the projection.
_ROUNDING_MARGIN = 32


class Density(Model):
    """Probabilistic PCA (Tipping and Bishop 1999): the components, plus equal noise elsewhere."""

    def get_covariance(self) -> Floats:
        """Return the model's covariance in X's own units, of shape (n_features, n_features)."""
        check_is_fitted(self)
        matrix = self._with_spectrum(self._model_deviations() ** 2, self._noise_deviation**2)
        return self._held(matrix, self._scales, "covariance")

    def get_precision(self) -> Floats:
        """Return the inverse of `get_covariance()`, of shape (n_features, n_features)."""
        deviations, noise = self._invertible_deviations()
        matrix = self._with_spectrum(deviations**-2.0, noise**-2.0 if noise else 0.0)
        return self._held(matrix, 1 / self._scales, "precision")

    def score_samples(self, X: Any) -> Doubles:
        """Return each row's log-likelihood under the model.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        X = new_matrix(self, X)
        deviations, noise = self._invertible_deviations()
        distances = _squared_lengths(
            self._project(X, self._axes / deviations[:, None] / self._scales)
        )
        log_volume = np.log(deviations).sum() + np.log(self._scales).sum()
        if noise:
            distances += self._squared_residuals(X, self._axes, unit=noise)
            log_volume += (X.shape[1] - self.n_components_) * np.log(noise)
        return -(distances + X.shape[1] * np.log(2 * np.pi)) / 2 - log_volume

    def score(self, X: Any, y: Any = None) -> float:
        """Return the mean of `score_samples(X)`. `y` is ignored."""
        return float(self.score_samples(X).mean())

    def hotelling_t2(self, X: Any) -> Doubles:
        """Return how far each row is from the centre along the components.

        This is the sum of its squared scores, each divided by its component's variance.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        X = new_matrix(self, X)
        return _squared_lengths(self._project(X, self._whitening() / self._scales))

    def spe(self, X: Any) -> Doubles:
        """Return each row's squared prediction error (Q): how far it is off the components.

        With `scale=True` it is in the scaled columns' units.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        X = new_matrix(self, X)
        errors = self._squared_residuals(X, self._axes)
        if self._rest_deviation == 0:
            # The limit is then zero, and rounding alone must not pass it.
            errors[errors <= self._rounding_error(X)] = 0
        return errors

    def hotelling_t2_limit(self, confidence: float = 0.95) -> float:
        """Return the T² that a new row of normal data stays under with this probability."""
        check_is_fitted(self)
        confidence = _check_confidence(confidence)
        count, rows = int(self._resolved.sum()), self._weight
        if count == 0:
            return 0.0
        if rows <= count:
            raise ValueError(f"a limit for {count} components needs a total weight above {count}")
        quantile = fdtri(count, rows - count, confidence)
        return float(count * (rows - 1 / rows) / (rows - count) * quantile)

    def spe_limit(self, confidence: float = 0.95) -> float:
        """Return the `spe` that a row of normal data stays under with this probability.

        It is a chi-squared fitted to three moments, and zero if the components leave nothing out.
        """
        check_is_fitted(self)
        freedom = self._rest_freedom
        excess = (chdtri(freedom, 1 - _check_confidence(confidence)) - freedom) / np.sqrt(freedom)
        deviation = self._rest_deviation * np.sqrt(max(1 + self._rest_spread * excess, 0))
        return float(variances_as(np.float64, np.array(deviation)))

    def _rounding_error(self, X: Any) -> Doubles:
        """Return the largest `spe` that each row could have from rounding alone."""
        epsilon = float(max(np.finfo(X.dtype).eps, np.finfo(self.mean_.dtype).eps))
        offset = np.hypot.reduce(self._means / self._scales * (self._column_deviations > 0))
        spread = np.hypot.reduce(self._column_deviations / self._scales)
        lengths = np.sqrt(self._squared_residuals(X, self._axes[:0]))
        return (_ROUNDING_MARGIN * epsilon * (offset + spread + lengths)) ** 2

    def _model_deviations(self) -> Doubles:
        return np.maximum(self._axis_deviations * self._resolved, self._noise_deviation)

    def _invertible_deviations(self) -> tuple[Doubles, float]:
        check_is_fitted(self)
        deviations, noise = self._model_deviations(), self._noise_deviation
        if noise == 0 and np.count_nonzero(deviations) < self.n_features_in_:
            raise ValueError(
                f"the model's covariance is singular: the data vary in only "
                f"{np.count_nonzero(deviations)} of {self.n_features_in_} directions. "
                "Keep fewer components than that, or drop the constant and dependent columns."
            )
        return deviations, noise

    def _with_spectrum(self, along_axes: Doubles, elsewhere: float) -> Doubles:
        matrix = (self._axes.T * (along_axes - elsewhere)) @ self._axes
        matrix[np.diag_indices_from(matrix)] += elsewhere
        return matrix

    def _held(self, matrix: Doubles, factors: Doubles, name: str) -> Floats:
        with np.errstate(over="ignore"):
            held = (matrix * factors * factors[:, None]).astype(self.mean_.dtype)
        if not np.isfinite(held).all():
            raise ValueError(f"the {name} is too large for {held.dtype}. Change the units of X.")
        return held


def _squared_lengths(scores: Floats) -> Doubles:
    return np.einsum("ij,ij->i", scores, scores, dtype=np.float64)


def _check_confidence(confidence: float) -> float:
    if check_number("confidence", confidence, 0, 1, above=True) == 1:
        raise ValueError("confidence must be below 1")
    return float(confidence)
