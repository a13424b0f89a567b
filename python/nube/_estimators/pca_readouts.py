"""What the components say about the columns and the rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from .._input import check_count, new_matrix
from .._names import input_names
from .pca_model import Model
from .pca_text import Summary, labelled, weighted_sum

if TYPE_CHECKING:
    from .._nube import Doubles, Floats


class ReadOuts(Model):
    """Each is worked out when it is asked for, so that `fit` pays for none."""

    @property
    def loadings_(self) -> Floats:
        """Each component times its standard deviation, of shape (n_features, n_components)."""
        check_is_fitted(self)
        return self.components_.T * np.sqrt(self.explained_variance_)

    @property
    def column_correlations_(self) -> Floats:
        """Each column's correlation with each score (zero if constant), shaped as `loadings_`."""
        loadings, deviations = self.loadings_, self._column_deviations / self._scales
        correlations = loadings / np.where(deviations > 0, deviations, np.inf)[:, None]
        return np.clip(correlations, -1, 1).astype(loadings.dtype)

    @property
    def column_cos2_(self) -> Floats:
        """The share of each column's variance on each component, shaped as `loadings_`."""
        return self.column_correlations_**2

    @property
    def column_contributions_(self) -> Floats:
        """Each column's part in each component in per cent, shaped as `loadings_`."""
        check_is_fitted(self)
        return 100 * self.components_.T**2

    def row_cos2(self, X: Any) -> Floats:
        """Return the squared cosine between each centred row and each component.

        Near one, the component shows the row well. A row at the centre gets zeros.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        X = new_matrix(self, X)
        unit = float(np.hypot.reduce(self._column_deviations / self._scales)) or 1.0
        lengths = np.sqrt(self._squared_residuals(X, self._axes[:0], unit))
        cosines = self._project(X, self._components()[0] / self._scales / unit)
        cosines /= np.where(lengths > 0, lengths, np.inf)[:, None]
        return np.minimum(cosines**2, 1)

    def row_contributions(self, X: Any) -> Floats:
        """Return each row's part in each component's variance, in per cent.

        Over the fitted rows, each times its weight, a component's parts add up to 100.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        X = new_matrix(self, X)
        matrix = self._whitening() / self._scales
        if self._rotation is not None:
            matrix = self._rotation @ matrix
        return 100 * self._project(X, matrix / np.sqrt(self._weight - 1)) ** 2

    def svd(self, X: Any) -> tuple[Floats, Floats, Floats]:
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
        X = new_matrix(self, X)
        root = np.sqrt(self._weight - 1)
        U = self._project(X, self._whitening() / self._scales / root)
        return U, (self._axis_deviations * root).astype(U.dtype), self._axes.astype(U.dtype)

    def formula(self, i: int = 0, *, digits: int = 2) -> str:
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
        check_is_fitted(self)
        if check_count("i", i, least=0) >= self.n_components_:
            raise ValueError(f"i counts from 0 and must be below {self.n_components_}; got {i}")
        terms = weighted_sum(
            input_names(self),
            self._to_scores[i] * self._scales,
            self._means,
            self._column_deviations,
            scaled=self.scale_ is not None,
            digits=check_count("digits", digits),
        )
        return f"{self._labels()[i]} = {terms}"

    def summary(self) -> Summary:
        """Return the eigenvalue table and the columns' read-outs, by name.

        Returns
        -------
        Summary
            It prints as tables. Its fields `eigenvalues`, `loadings`, `correlations`, `cos2` and
            `contributions` are nested dicts, which `pandas.DataFrame` takes as they are.
        """
        check_is_fitted(self)
        labels, names = self._labels(), input_names(self)
        percents: Doubles = 100 * self.explained_variance_ratio_.astype(np.float64)
        variances = self.explained_variance_
        eigenvalues = np.column_stack([variances, np.sqrt(variances), percents, percents.cumsum()])
        headings = ["variance", "deviation", "% of variance", "cumulative %"]
        return Summary(
            eigenvalues=labelled(eigenvalues, labels, headings),
            loadings=labelled(self.loadings_, names, labels),
            correlations=labelled(self.column_correlations_, names, labels),
            cos2=labelled(self.column_cos2_, names, labels),
            contributions=labelled(self.column_contributions_, names, labels),
        )

    def _labels(self) -> list[str]:
        prefix = "PC" if self._rotation is None else "RC"
        return [f"{prefix}{number + 1}" for number in range(self.n_components_)]
