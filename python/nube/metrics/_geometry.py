"""Scores of a clustering from the data alone."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import check_random_state

from .. import _kernels
from .._base.arguments import DISTANCES, Seed, check_choice, check_count
from .._base.runtime import Run
from .._base.types import Integer, TableLike
from .._data.matrix import as_matrix, check_square, column_names
from .._kernels import Matrix
from ._labels import encode
from ._precomputed import every_distance

# Up to this many multiply-adds, float64 is used: it is as quick, and more exact near a score of 0.
_SMALL_WORK = 2**20

_DISTANCES = DISTANCES | {"sqeuclidean": "sqeuclidean"}


def kernel_distance(metric: str, X: Matrix) -> str:
    """Return the kernels' name for a distance that suits X."""
    distance = _DISTANCES[check_choice("metric", metric, _DISTANCES)]
    if distance == "precomputed":
        check_square(X)
    return distance


class Partition:
    """A table whose rows are labelled, converted once for any number of scores."""

    def __init__(self, X: Any, labels: ArrayLike, run: Run) -> None:
        self.X, self.run = as_matrix(X), run
        self.rows = self.X.shape[0]
        self.codes, self.names = encode(labels, run, rows=self.rows)
        self.clusters = len(self.names)

    @property
    def is_proper(self) -> bool:
        """Whether there are distances both within clusters and between them."""
        return 1 < self.clusters < self.rows

    def squared_error(self) -> float:
        error = _kernels.dispersion(self.X, self.codes, self.run).within
        if math.isinf(error):
            raise ValueError("the squared error is too large for float64; scale X down")
        return error

    def calinski_harabasz(self) -> float:
        self._require_proper()
        ratio = _kernels.dispersion(self.X, self.codes, self.run).ratio
        if math.isnan(ratio):  # Every row is the same.
            return 1.0
        return ratio * (self.rows - self.clusters) / (self.clusters - 1)

    def davies_bouldin(self) -> float:
        self._require_proper()
        return _kernels.davies_bouldin(self.X, self.codes, self.run)

    def silhouettes(self, metric: str = "euclidean") -> NDArray[np.float64]:
        distance = kernel_distance(metric, self.X)
        self._require_proper()
        return _kernels.silhouettes(self._measured(distance), self.codes, distance, self.run)

    def silhouette(self, metric: str = "euclidean") -> float:
        return float(self.silhouettes(metric).mean())

    def sample(self, rows: NDArray[np.integer[Any]], metric: str) -> "Partition":
        # The rows left out must be finite too, and an error must give X's own row number.
        _kernels.check_finite(self.X, self.run)
        square = kernel_distance(metric, self.X) == "precomputed"
        self._require_proper()
        X = self.X[np.ix_(rows, rows)] if square else self.X[rows]
        sample = Partition(X, self.codes[rows], self.run)
        if not sample.is_proper:
            raise ValueError(
                f"the sample of {sample.rows} rows holds {sample.clusters} of the {self.clusters} "
                "clusters, but a silhouette needs at least 2, and one with more than one row. "
                "Raise sample_size, or leave it out."
            )
        return sample

    def _measured(self, distance: str) -> Matrix:
        if distance == "precomputed" and sparse.issparse(self.X):
            _kernels.check_finite(self.X, self.run)
            return every_distance(self.X)
        if self.rows**2 * self.X.shape[1] <= _SMALL_WORK:
            return self.X.astype(np.float64, copy=False)
        return self.X

    def _require_proper(self) -> None:
        if not self.is_proper:
            raise ValueError(
                f"Number of labels is {self.clusters} in {self.rows} rows: this score needs at "
                "least 2 clusters, and a cluster with more than one row"
            )


def squared_error(X: TableLike, labels: ArrayLike, *, n_jobs: Integer | None = None) -> float:
    """Return the sum of the rows' squared distances from their clusters' means. Lower is better.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows that were clustered.
    labels : array-like of shape (n_samples,)
        Each row's cluster.
    n_jobs : int, optional
        Threads to use; all cores by default.
    """
    with Run(n_jobs, names=column_names(X)) as run:
        return Partition(X, labels, run).squared_error()


def calinski_harabasz_score(
    X: TableLike, labels: ArrayLike, *, n_jobs: Integer | None = None
) -> float:
    """Return the variance between clusters over the variance within them. Higher is better.

    It is infinite if the clusters differ and none has any spread, and 1 if all rows are equal.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows that were clustered.
    labels : array-like of shape (n_samples,)
        Each row's cluster.
    n_jobs : int, optional
        Threads to use; all cores by default.
    """
    with Run(n_jobs, names=column_names(X)) as run:
        return Partition(X, labels, run).calinski_harabasz()


def davies_bouldin_score(
    X: TableLike, labels: ArrayLike, *, n_jobs: Integer | None = None
) -> float:
    """Return the mean, over clusters, of the worst ratio of spread to distance. Lower is better.

    It is infinite if two clusters with any spread have the same mean.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows that were clustered.
    labels : array-like of shape (n_samples,)
        Each row's cluster.
    n_jobs : int, optional
        Threads to use; all cores by default.
    """
    with Run(n_jobs, names=column_names(X)) as run:
        return Partition(X, labels, run).davies_bouldin()


def silhouette_samples(
    X: TableLike, labels: ArrayLike, *, metric: str = "euclidean", n_jobs: Integer | None = None
) -> NDArray[np.floating[Any]]:
    """Return how much nearer each row is to its own cluster than to the next, from -1 to 1.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Or distances of shape (n_samples, n_samples), whose diagonal is ignored.
    labels : array-like of shape (n_samples,)
        Each row's cluster.
    metric : {"euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed"}
        Euclidean by default. "l2", "l1" and "cityblock" are accepted too.
    n_jobs : int, optional
        Threads to use; all cores by default.

    Returns
    -------
    ndarray of shape (n_samples,)
        A row that is alone in its cluster scores 0.
    """
    with Run(n_jobs, names=column_names(X)) as run:
        partition = Partition(X, labels, run)
        return partition.silhouettes(metric).astype(partition.X.dtype, copy=False)


def silhouette_score(
    X: TableLike,
    labels: ArrayLike,
    *,
    metric: str = "euclidean",
    sample_size: Integer | None = None,
    random_state: Seed = None,
    n_jobs: Integer | None = None,
) -> float:
    """Return the mean of `silhouette_samples`, from -1 to 1. Higher is better.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Or distances of shape (n_samples, n_samples), whose diagonal is ignored.
    labels : array-like of shape (n_samples,)
        Each row's cluster.
    metric : {"euclidean", "sqeuclidean", "cosine", "manhattan", "precomputed"}
        Euclidean by default. "l2", "l1" and "cityblock" are accepted too.
    sample_size : int, optional
        Score only this many rows, drawn at random, as if they were the whole table.
    random_state : int, RandomState or Generator, optional
        Draws the sample.
    n_jobs : int, optional
        Threads to use; all cores by default.
    """
    with Run(n_jobs, names=column_names(X)) as run:
        partition = Partition(X, labels, run)
        if sample_size is not None:
            size = check_count("sample_size", sample_size)
            is_generator = isinstance(random_state, np.random.Generator)
            random: Any = random_state if is_generator else check_random_state(random_state)
            partition = partition.sample(random.permutation(partition.rows)[:size], metric)
        return partition.silhouette(metric)
