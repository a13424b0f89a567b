"""What the components say about the columns and the rows."""

import numpy as np

from ..._base import linalg
from ..._base.arguments import check_count
from ..._base.types import Integer, TableLike
from ..._data.features import input_names
from ..._kernels import Doubles, Floats
from .base import FittedPCA
from .fit import Fit, variances_as
from .text import Summary, labelled, weighted_sum


class Readouts(FittedPCA):
    """Each is computed when it is asked for, so that `fit` pays for none."""

    @property
    def loadings_(self) -> Floats:
        """Each component times its standard deviation, of shape (n_features, n_components)."""
        fit = self._checked_fit()
        components, deviations = fit.components()
        variances = variances_as(fit.dtype, deviations, fit.resolved)
        return components.astype(fit.dtype, copy=False).T * np.sqrt(variances)

    @property
    def column_correlations_(self) -> Floats:
        """Each column's correlation with each score (zero if constant), shaped as `loadings_`."""
        fit = self._checked_fit()
        deviations = fit.column_deviations / fit.scales
        correlations = self.loadings_ / np.where(deviations > 0, deviations, np.inf)[:, None]
        return np.clip(correlations, -1, 1).astype(fit.dtype)

    @property
    def column_cos2_(self) -> Floats:
        """The share of each column's variance on each component, shaped as `loadings_`."""
        return self.column_correlations_**2

    @property
    def column_contributions_(self) -> Floats:
        """Each column's part in each component in per cent, shaped as `loadings_`."""
        fit = self._checked_fit()
        return 100 * fit.components()[0].astype(fit.dtype, copy=False).T ** 2

    def row_cos2(self, X: TableLike) -> Floats:
        """Return the squared cosine between each centred row and each component.

        Near one, the component shows the row well. A row at the centre gets zeros.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        rows, fit, unit = self._new_rows(X), self._fit, self._fit.total_deviation
        with self._run() as run:
            lengths = np.sqrt(fit.squared_residuals(rows, fit.axes[:0], run, unit))
            cosines = fit.project(rows, fit.components()[0] / fit.scales / unit, run)
        cosines /= np.where(lengths > 0, lengths, np.inf)[:, None]
        return np.minimum(cosines**2, 1)

    def row_contributions(self, X: TableLike) -> Floats:
        """Return each row's part in each component's variance, in per cent.

        Over the fitted rows, each times its weight, a component's parts add up to 100.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
        """
        fit = self._checked_fit()
        matrix = fit.whitening() / fit.scales
        if fit.rotation is not None:
            matrix = linalg.product(fit.rotation, matrix)
        return 100 * self._project(X, matrix / np.sqrt(fit.weight - 1)) ** 2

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
        fit = self._checked_fit()
        root = np.sqrt(fit.weight - 1)
        U = self._project(X, fit.whitening() / fit.scales / root)
        return U, (fit.axis_deviations * root).astype(U.dtype), fit.axes.astype(U.dtype)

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
        terms = weighted_sum(fit, int(i), input_names(self), check_count("digits", digits))
        return f"{component_names(fit)[i]} = {terms}"

    def summary(self) -> Summary:
        """Return the eigenvalue table and the columns' read-outs, by name.

        Returns
        -------
        Summary
            It prints as tables. Its fields `eigenvalues`, `loadings`, `correlations`, `cos2` and
            `contributions` are nested dicts, which `pandas.DataFrame` takes as they are.
        """
        fit, names = self._checked_fit(), input_names(self)
        labels, (_, deviations) = component_names(fit), fit.components()
        percents: Doubles = 100 * fit.variance_ratios(deviations).astype(np.float64)
        variances = variances_as(fit.dtype, deviations, fit.resolved)
        eigenvalues = np.column_stack([variances, np.sqrt(variances), percents, percents.cumsum()])
        headings = ["variance", "deviation", "% of variance", "cumulative %"]
        return Summary(
            eigenvalues=labelled(eigenvalues, labels, headings),
            loadings=labelled(self.loadings_, names, labels),
            correlations=labelled(self.column_correlations_, names, labels),
            cos2=labelled(self.column_cos2_, names, labels),
            contributions=labelled(self.column_contributions_, names, labels),
        )


def component_names(fit: Fit) -> list[str]:
    prefix = "PC" if fit.rotation is None else "RC"
    return [f"{prefix}{number + 1}" for number in range(fit.count)]
