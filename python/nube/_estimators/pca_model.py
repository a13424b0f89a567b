"""The state of a fitted PCA, and the maps from rows to scores and back."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .. import _nube
from .._input import Matrix, as_matrix, new_matrix
from .._runtime import Run
from .pca_rest import Rest
from .pca_rotation import varimax
from .pca_spectrum import Spectrum

if TYPE_CHECKING:
    from .._nube import Doubles, Floats


class Model(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Public attributes have the input's type. The methods work from private float64 ones.

    The *axes* are the eigenvectors. The *components* are the axes after any rotation.
    """

    whiten: bool
    scale: bool
    rotation: str | None
    n_jobs: int | None

    def _store(self, kept: Spectrum, rest: Rest) -> None:
        self._weight = kept.sample.weight
        self._means, self._scales = kept.means, kept.scales
        self._column_deviations = kept.column_deviations
        self._axes, self._axis_deviations = kept.axes, kept.deviations
        self._resolved = kept.resolved
        self._solver = kept.solver
        self._rotation = None if self.rotation is None else _rotation_of(kept)

        left_out = kept.most - len(kept.axes)
        share = 0.0 if left_out == 0 or kept.leaves_only_rounding(rest.share) else rest.share
        self._rest_deviation = kept.total_deviation * share**0.5
        self._rest_spread, self._rest_freedom = rest.spread, rest.freedom
        self._noise_deviation = self._rest_deviation / max(left_out, 1) ** 0.5

        dtype = kept.sample.dtype
        components, deviations = self._components()
        self.n_components_ = len(components)
        self.components_ = components.astype(dtype, copy=False)
        self.explained_variance_ = variances_as(dtype, deviations, self._resolved)
        self.explained_variance_ratio_ = ((deviations / kept.total_deviation) ** 2).astype(dtype)
        self.singular_values_ = (deviations * np.sqrt(self._weight - 1)).astype(dtype)
        self.noise_variance_ = float(variances_as(np.float64, np.array(self._noise_deviation)))
        self.mean_ = kept.means.astype(dtype)
        self.scale_ = kept.scales.astype(dtype) if kept.scaled else None

        self._score_units = deviations if self.whiten else np.ones(len(components))
        self._to_scores = self._score_matrix(deviations)

    def _components(self) -> tuple[Doubles, Doubles]:
        """Return the components as unit rows, and the deviations of their scores."""
        if self._rotation is None:
            return self._axes, self._axis_deviations
        mixture = self._rotation * self._axis_deviations
        deviations = np.hypot.reduce(mixture, axis=1)
        mixture = np.where(self._resolved[:, None], mixture, self._rotation)
        return mixture / np.where(self._resolved, deviations, 1)[:, None] @ self._axes, deviations

    def _whitening(self) -> Doubles:
        """Return the rows that give each axis unit variance, or zeros for a null one."""
        return self._axes * self._reciprocals(self._axis_deviations)[:, None]

    def _reciprocals(self, values: Doubles) -> Doubles:
        return 1 / np.where(self._resolved, values, np.inf)

    def _score_matrix(self, deviations: Doubles) -> Doubles:
        matrix = self._whitening() if self.whiten or self._rotation is not None else self._axes
        if self._rotation is not None:
            matrix = self._rotation @ matrix * (1.0 if self.whiten else deviations[:, None])
        return matrix / self._scales if self.scale else matrix

    def _run(self) -> Run:
        return Run(self.n_jobs, names=vars(self).get("feature_names_in_"))

    def _project(self, X: Matrix, matrix: Doubles) -> Floats:
        with self._run() as run:
            return _nube.project(X, self._means, matrix, run)

    def _squared_residuals(self, X: Matrix, axes: Doubles, unit: float = 1.0) -> Doubles:
        with self._run() as run:
            return _nube.squared_residuals(X, self._means, self._scales * unit, axes, run)

    def transform(self, X: Any) -> Floats:
        """Return the rows' scores on the components.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            float32 if X is, and otherwise float64.
        """
        return self._project(new_matrix(self, X), self._to_scores)

    def inverse_transform(self, X: Any) -> Floats:
        """Return the rows that scores stand for, in the original units.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)

        Returns
        -------
        ndarray of shape (n_samples, n_features)
        """
        check_is_fitted(self)
        if self.n_components_ == 0 and np.shape(X)[1:] == (0,):
            return np.tile(self.mean_, (len(X), 1))
        scores = as_matrix(X, estimator=self)
        if scores.shape[1] != self.n_components_:
            raise ValueError(
                f"X has {scores.shape[1]} columns, but there are {self.n_components_} components"
            )
        matrix = self._components()[0] * self._score_units[:, None] * self._scales
        with Run(self.n_jobs) as run:
            return _nube.reconstruct(scores, self._means, matrix, run)

    @property
    def _n_features_out(self) -> int:
        return self.n_components_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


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
    rotation, resolved = np.eye(len(kept.axes)), kept.resolved
    if resolved.sum() > 1:
        loadings = kept.axes[resolved] * np.sqrt(kept.shares[resolved, None])
        rotation[np.ix_(resolved, resolved)] = varimax(loadings)
    return rotation
