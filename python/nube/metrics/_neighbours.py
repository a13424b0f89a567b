"""Scores of how well a map keeps each row's neighbours."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._base.arguments import check_count
from .._base.runtime import Run, interruptible
from .._base.types import Integer, TableLike
from .._data.matrix import as_matrix, column_names
from .._kernels import Matrix
from ._geometry import kernel_distance


def trustworthiness(
    X: TableLike,
    X_embedded: TableLike,
    *,
    n_neighbors: Integer = 5,
    metric: str = "euclidean",
    n_jobs: Integer | None = None,
) -> float:
    """Return how far a map avoids false neighbours, from 0 to 1; a random map scores about 0.5.

    Each of a row's neighbours in the map costs as much as its rank in X exceeds `n_neighbors`.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Or distances of shape (n_samples, n_samples).
    X_embedded : array-like of shape (n_samples, n_components)
        The map, in which distance is Euclidean.
    n_neighbors : int, default=5
        Less than half of n_samples.
    metric : {"euclidean", "cosine", "manhattan", "precomputed"}, default="euclidean"
        The distance in X.
    n_jobs : int, optional
        Threads to use; all cores by default.
    """
    table, embedded, distance = _checked(X, X_embedded, metric)
    n, k = table.shape[0], check_count("n_neighbors", n_neighbors)
    if 2 * k >= n:
        raise ValueError(f"n_neighbors={k} must be less than half of the {n} rows")
    in_map = _neighbours_in_map(embedded, k, n_jobs)
    with Run(n_jobs, names=column_names(X)) as run:
        penalty = _kernels.rank_penalty(table, in_map, distance, run)
    return 1 - 2 * penalty / (n * k * (2 * n - 3 * k - 1))


def neighbor_recall(
    X: TableLike,
    X_embedded: TableLike,
    *,
    n_neighbors: Integer = 10,
    metric: str = "euclidean",
    n_jobs: Integer | None = None,
) -> float:
    """Return the share of each row's nearest neighbours that are also its nearest in a map.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        Or distances of shape (n_samples, n_samples).
    X_embedded : array-like of shape (n_samples, n_components)
        The map, in which distance is Euclidean.
    n_neighbors : int, default=10
        Less than n_samples.
    metric : {"euclidean", "cosine", "manhattan", "precomputed"}, default="euclidean"
        The distance in X.
    n_jobs : int, optional
        Threads to use; all cores by default.
    """
    table, embedded, distance = _checked(X, X_embedded, metric)
    n, k = table.shape[0], check_count("n_neighbors", n_neighbors)
    if k >= n:
        raise ValueError(f"n_neighbors={k} must be less than the {n} rows")
    in_map = _neighbours_in_map(embedded, k, n_jobs)
    with Run(n_jobs, names=column_names(X)) as run:
        in_table = _exact_neighbours(table, k, distance, run)
    # Neither list has duplicates, so the duplicates of the merged list are their intersection.
    merged = interruptible(np.sort, np.hstack([in_table, in_map]), axis=1)
    return int(np.count_nonzero(merged[:, 1:] == merged[:, :-1])) / (n * k)


def _checked(X: Any, X_embedded: Any, metric: str) -> tuple[Matrix, Matrix, str]:
    """Return the table, the map, and the kernels' name for the distance that ranks X's rows."""
    table, embedded = as_matrix(X), as_matrix(X_embedded, "X_embedded")
    if table.shape[0] != embedded.shape[0]:
        raise ValueError(f"X_embedded has {embedded.shape[0]} rows, but X has {table.shape[0]}")
    # Squaring changes no ranks.
    return table, embedded, kernel_distance(metric, table).replace("sqeuclidean", "euclidean")


def _neighbours_in_map(embedded: Matrix, count: int, n_jobs: Integer | None) -> NDArray[np.uint32]:
    try:
        return _exact_neighbours(embedded, count, "euclidean", Run(n_jobs))
    except _kernels.NotFiniteError as error:
        raise ValueError(f"X_embedded has NaN or infinity in column {error.column}") from None


def _exact_neighbours(X: Matrix, count: int, distance: str, run: Run) -> NDArray[np.uint32]:
    if distance == "precomputed":
        return _kernels.least_distances(X, count, run, first=0).indices
    return _kernels.Index(X, distance, None, run).graph(count, run).neighbours.indices
