"""What every k-means class shares: everything done with fitted centres."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from ... import _kernels
from ..._base.arguments import Seed, check_choice
from ..._base.types import TableLike
from ..._data.features import new_matrix
from ..._data.matrix import as_weights
from ..._io.schema import Schema, StoredEstimator
from ..._kernels import Floats
from ..base import MatrixTransformer


class CentresModel(MatrixTransformer, ClusterMixin, StoredEstimator):
    """A model that is a set of centres."""

    _schema = Schema(
        "_cosine",
        "cluster_centers_",
        "inertia_",
        "n_iter_",
        optional=("labels_",),
        sufficient="cluster_centers_",
    )
    n_clusters: int  # May be a NumPy integer. It is typed as int, so that users can pass it on.
    verbose: int
    random_state: Seed
    metric: str
    cluster_centers_: Floats
    inertia_: float
    _cosine: bool

    def predict(self, X: TableLike) -> NDArray[np.int32]:
        """Return each row's nearest centre. The lowest label wins a tie.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
        """
        X = new_matrix(self, X, narrow=True)
        with self._run() as run:
            return _kernels.kmeans_labels(X, self._stored_centres(), self._is_cosine, run)

    def transform(self, X: TableLike) -> NDArray[np.floating[Any]]:
        """Return each row's distance to every centre: Euclidean, or one minus the cosine.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        distances : ndarray of shape (n_samples, n_clusters)
        """
        X = new_matrix(self, X, narrow=True)
        with self._run() as run:
            return _kernels.kmeans_distances(X, self._stored_centres(), self._is_cosine, run)

    def score(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        """Return minus the inertia of X, so that higher is better.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.
        """
        X = new_matrix(self, X, narrow=True)
        weights = as_weights(sample_weight, X.shape[0])
        centres = self._stored_centres()
        with self._run() as run:
            return -_kernels.kmeans_totals(X, weights, centres, self._is_cosine, run).inertia

    @property
    def _is_cosine(self) -> bool:
        """The metric of the fit, or the `metric` argument if the centres were set by hand."""
        return self._cosine if "_cosine" in vars(self) else is_cosine(self.metric)

    @property
    def _n_features_out(self) -> int:
        return len(self.cluster_centers_)

    def _stored_centres(self) -> NDArray[np.floating[Any]]:
        """Return the centres without a copy, which would take longer than labelling one row."""
        centres = np.asarray(self.cluster_centers_)
        return centres if centres.dtype == np.float32 else self._centres()

    def _centres(self) -> NDArray[np.float64]:
        return np.asarray(self.cluster_centers_, dtype=np.float64)


def is_cosine(metric: str) -> bool:
    return bool(check_choice("metric", metric, ["euclidean", "cosine"]) == "cosine")


def as_centres(init: Any) -> NDArray[np.float64]:
    centres = np.asarray(init.toarray() if hasattr(init, "toarray") else init)
    if centres.ndim != 2 or centres.dtype.kind not in "biuf":
        raise ValueError(
            "init must be a method's name, a callable, or numbers of shape "
            f"(n_clusters, n_features); got {centres.dtype} of shape {centres.shape}"
        )
    return centres.astype(np.float64)


def warn_of_empty_clusters(labels: NDArray[np.int32], clusters: int) -> None:
    used = np.zeros(clusters, dtype=bool)
    # The first rows nearly always include every cluster, and the rest then need not be read.
    for part in np.split(labels, [64 * clusters]):
        if not used.all():
            used[part] = True
    warn_unless_all_used(used, stacklevel=4)


def warn_unless_all_used(used: NDArray[np.bool_], stacklevel: int) -> None:
    if not used.all():
        warnings.warn(
            f"Only {used.sum()} of the n_clusters={len(used)} clusters have rows; "
            "X probably has fewer distinct rows than that.",
            ConvergenceWarning,
            stacklevel=stacklevel,
        )
