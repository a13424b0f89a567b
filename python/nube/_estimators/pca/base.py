"""A fitted PCA's attributes, and the maps from rows to scores and back."""

from typing import Any, cast

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..._base.arguments import check_choice, check_count
from ..._base.runtime import Run
from ..._base.types import TableLike
from ..._data.features import new_matrix
from ..._data.matrix import as_matrix
from ..._io.schema import StoredEstimator
from ..._kernels import Doubles, Floats, Matrix
from ..base import MatrixTransformer
from .fit import Fit, variances_as
from .rest import Rest
from .spectrum import Spectrum


class FittedPCA(MatrixTransformer, StoredEstimator):
    """Its methods compute from `_fit`, in float64.

    The public attributes are copies in the input's type, which no method reads.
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
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            float32 if X is, and otherwise float64.
        """
        rows = self._new_rows(X)
        with self._run() as run:
            return self._fit.scores(rows, run)

    def inverse_transform(self, X: TableLike) -> Floats:
        """Return the rows that scores stand for, in the original units.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)
            Scores, such as `transform` gives.

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        fit = self._checked_fit()
        if fit.count == 0 and (shape := np.shape(cast(Any, X)))[1:] == (0,):
            return np.tile(fit.means.astype(fit.dtype), (shape[0], 1))
        with Run(self.n_jobs) as run:
            return fit.reconstruct(as_scores(self, X, fit.count), run)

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
        self.explained_variance_ratio_ = fit.variance_ratios(deviations)
        self.singular_values_ = (deviations * np.sqrt(fit.weight - 1)).astype(fit.dtype)
        self.noise_variance_ = float(variances_as(np.float64, np.array(fit.noise_deviation)))
        self.mean_ = fit.means.astype(fit.dtype)
        self.scale_ = fit.scales.astype(fit.dtype) if fit.scaled else None

    def _new_rows(self, X: Any) -> Matrix:
        return new_matrix(self, X, narrow=True)

    def _project(self, X: Any, matrix: Doubles) -> Floats:
        rows = self._new_rows(X)
        with self._run() as run:
            return self._fit.project(rows, matrix, run)

    def _checked_fit(self) -> Fit:
        check_is_fitted(self)
        return self._fit


def as_scores(model: object, X: TableLike, count: int) -> Matrix:
    """Convert the argument of `inverse_transform`, which has a column for each component."""
    scores = as_matrix(X, estimator=model)
    if scores.shape[1] != count:
        raise ValueError(f"X has {scores.shape[1]} columns, but there are {count} components")
    return scores


def check_unused_arguments(model: Any) -> None:
    """Check the arguments of scikit-learn's randomized solver, which have no effect here."""
    check_count("n_oversamples", model.n_oversamples)
    normalizers = ("auto", "QR", "LU", "none")
    check_choice("power_iteration_normalizer", model.power_iteration_normalizer, normalizers)
