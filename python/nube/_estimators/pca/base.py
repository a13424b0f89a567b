"""The methods and attributes that every PCA estimator has."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._base.arguments import check_choice, check_count
from ..._base.runtime import Run
from ..._base.types import Integer, Number, TableLike
from ..._data.features import input_names, new_matrix
from ..._data.matrix import as_matrix
from ..._io.schema import StoredEstimator
from ..._kernels import Doubles, Floats, Matrix
from ..base import MatrixTransformer
from . import density, readouts
from .fit import Fit, variances_as
from .rest import Rest
from .spectrum import Spectrum
from .text import Summary

_Result = TypeVar("_Result")


class BasePCA(MatrixTransformer, StoredEstimator):
    """Checks a method's input and hands it on with the `Fit`. A subclass adds only the fitting.

    Public attributes are copies in the input's type, which no method reads.
    """

    copy: bool
    whiten: bool
    scale: bool
    rotation: str | None
    components_: Floats
    explained_variance_: Floats
    explained_variance_ratio_: Floats
    singular_values_: Floats
    mean_: Floats
    scale_: Floats | None
    noise_variance_: float
    n_components_: int
    n_samples_: int
    _fit: Fit

    def transform(self, X: TableLike) -> Floats:
        """Return the rows' scores on the components.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            float32 if X is, and otherwise float64.
        """
        return self._on_rows(Fit.scores, X)

    def inverse_transform(self, X: TableLike) -> Floats:
        """Return the rows that scores stand for, in the original units.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        fit = self._checked_fit()
        if fit.count == 0 and (shape := np.shape(cast(Any, X)))[1:] == (0,):
            return np.tile(fit.means.astype(fit.dtype), (shape[0], 1))
        scores = as_matrix(X, estimator=self)
        if scores.shape[1] != fit.count:
            raise ValueError(
                f"X has {scores.shape[1]} columns, but there are {fit.count} components"
            )
        with Run(self.n_jobs) as run:
            return fit.reconstruct(scores, run)

    @property
    def loadings_(self) -> Floats:
        """Each component times its standard deviation, of shape (n_features, n_components)."""
        return readouts.loadings(self._checked_fit())

    @property
    def column_correlations_(self) -> Floats:
        """Each column's correlation with each score (zero if constant), shaped as `loadings_`."""
        return readouts.column_correlations(self._checked_fit())

    @property
    def column_cos2_(self) -> Floats:
        """The share of each column's variance on each component, shaped as `loadings_`."""
        return readouts.column_cos2(self._checked_fit())

    @property
    def column_contributions_(self) -> Floats:
        """Each column's part in each component in per cent, shaped as `loadings_`."""
        return readouts.column_contributions(self._checked_fit())

    def row_cos2(self, X: TableLike) -> Floats:
        """Return the squared cosine between each centred row and each component.

        Near one, the component shows the row well. A row at the centre gets zeros.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return self._on_rows(readouts.row_cos2, X)

    def row_contributions(self, X: TableLike) -> Floats:
        """Return each row's part in each component's variance, in per cent.

        Over the fitted rows, each times its weight, a component's parts add up to 100.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        return self._on_rows(readouts.row_contributions, X)

    def svd(self, X: TableLike) -> tuple[Floats, Floats, Floats]:
        """Return the leading factors of the centred (and scaled) table, before any rotation.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The fitted rows. Others are placed on the same axes, but U is then not orthonormal.

        Returns
        -------
        U : ndarray of shape (n_samples, n_components)
            A null component's column is zero.
        D : ndarray of shape (n_components,)
        Vt : ndarray of shape (n_components, n_features)
            `U * D @ Vt` is the best approximation of the table that has this rank.
        """
        return self._on_rows(readouts.svd, X)

    def formula(self, i: Integer = 0, *, digits: Integer = 2) -> str:
        """Return the score that `transform` gives, as a sum that can be worked by hand.

        Parameters
        ----------
        i : int, default=0
            The component's row in `components_`: 0 gives PC1.
        digits : int, default=2
            Decimal places. Small numbers get more, so that as many digits are significant.

        Returns
        -------
        str
            Such as ``PC1 = 0.99·(gravity - 15.67) + 0.12·(dilation - 6.26)``.
        """
        fit = self._checked_fit()
        if check_count("i", i, least=0) >= fit.count:
            raise ValueError(f"i counts from 0 and must be below {fit.count}; got {i}")
        return readouts.formula(fit, input_names(self), int(i), check_count("digits", digits))

    def summary(self) -> Summary:
        """Return the eigenvalue table and the columns' read-outs, by name.

        Returns
        -------
        Summary
            It prints as tables. Its fields `eigenvalues`, `loadings`, `correlations`, `cos2` and
            `contributions` are nested dicts, which `pandas.DataFrame` takes as they are.
        """
        return readouts.summary(self._checked_fit(), input_names(self))

    def get_covariance(self) -> Floats:
        """Return the model's covariance in X's own units, of shape (n_features, n_features)."""
        return density.covariance(self._checked_fit())

    def get_precision(self) -> Floats:
        """Return the inverse of `get_covariance()`, of shape (n_features, n_features)."""
        return density.precision(self._checked_fit())

    def score_samples(self, X: TableLike) -> Doubles:
        """Return each row's log-likelihood under the model.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._on_rows(density.score_samples, X)

    def score(self, X: TableLike, y: object = None) -> float:
        """Return the mean of `score_samples(X)`. `y` is ignored."""
        return float(self.score_samples(X).mean())

    def hotelling_t2(self, X: TableLike) -> Doubles:
        """Return how far each row is from the centre along the components.

        This is the sum of its squared scores, each divided by its component's variance.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._on_rows(density.hotelling_t2, X)

    def spe(self, X: TableLike) -> Doubles:
        """Return each row's squared prediction error (Q): how far it is off the components.

        With `scale=True` it is in the scaled columns' units.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples,)
        """
        return self._on_rows(density.spe, X)

    def hotelling_t2_limit(self, confidence: Number = 0.95) -> float:
        """Return the T² that a new row of normal data stays under with this probability."""
        return density.hotelling_t2_limit(self._checked_fit(), confidence)

    def spe_limit(self, confidence: Number = 0.95) -> float:
        """Return the `spe` that a row of normal data stays under with this probability.

        It is a chi-squared fitted to three moments, and zero if the components leave nothing out.
        """
        return density.spe_limit(self._checked_fit(), confidence)

    @property
    def _n_features_out(self) -> int:
        return self._fit.count

    def _check_arguments(self) -> None:
        for name in ("copy", "whiten", "scale"):
            check_choice(name, getattr(self, name), (False, True))
        check_choice("rotation", self.rotation, (None, "varimax"))

    def _store(self, kept: Spectrum, rest: Rest) -> None:
        self._fit = fit = Fit.of(kept, rest, rotate=self.rotation is not None, whiten=self.whiten)
        components, deviations = fit.held_components()
        self.n_components_ = fit.count
        self.components_ = fit.support.widen_as(components, fit.dtype)
        self.explained_variance_ = variances_as(fit.dtype, deviations, fit.resolved)
        self.explained_variance_ratio_ = readouts.variance_ratios(fit, deviations)
        self.singular_values_ = (deviations * np.sqrt(fit.weight - 1)).astype(fit.dtype)
        self.noise_variance_ = float(variances_as(np.float64, np.array(fit.noise_deviation)))
        self.mean_ = fit.means.astype(fit.dtype)
        self.scale_ = fit.scales.astype(fit.dtype) if fit.scaled else None

    def _new_rows(self, X: Any) -> Matrix:
        return new_matrix(self, X, narrow=True)

    def _on_rows(self, compute: Callable[[Fit, Matrix, Run], _Result], X: Any) -> _Result:
        rows = self._new_rows(X)
        with self._run() as run:
            return compute(self._fit, rows, run)

    def _checked_fit(self) -> Fit:
        check_is_fitted(self)
        return self._fit
