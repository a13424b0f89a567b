"""k-means and its usual start, as plain functions."""

from typing import TYPE_CHECKING, Any, Literal, TypedDict, overload

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ... import _kernels
from ..._base.arguments import Seed, as_seed, check_choice, check_count, count_or_none
from ..._base.public import public
from ..._base.runtime import Run
from ..._base.types import Integer, Number, TableLike
from ..._data.matrix import as_matrix, as_weights, column_names, result_type
from ..._kernels import Floats, Integers, Labels
from .estimator import KMeans
from .options import Init

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Options(TypedDict, total=False):
    sample_weight: ArrayLike | None
    init: Init
    n_init: Integer | str
    max_iter: Integer
    verbose: int
    tol: Number
    random_state: Seed
    copy_x: bool
    algorithm: str
    n_jobs: Integer | None


@overload
def k_means(
    X: TableLike,
    n_clusters: Integer,
    *,
    return_n_iter: Literal[False] = ...,
    **options: "Unpack[_Options]",
) -> tuple[Floats, Labels, float]: ...
@overload
def k_means(
    X: TableLike,
    n_clusters: Integer,
    *,
    return_n_iter: Literal[True],
    **options: "Unpack[_Options]",
) -> tuple[Floats, Labels, float, int]: ...
@overload
def k_means(
    X: TableLike, n_clusters: Integer, *, return_n_iter: bool, **options: "Unpack[_Options]"
) -> tuple[Any, ...]: ...
@public("nube")
def k_means(
    X: TableLike,
    n_clusters: Integer,
    *,
    sample_weight: ArrayLike | None = None,
    init: Init = "k-means++",
    n_init: Integer | str = "auto",
    max_iter: Integer = 300,
    verbose: int = False,
    tol: Number = 1e-4,
    random_state: Seed = None,
    copy_x: bool = True,
    algorithm: str = "auto",
    return_n_iter: bool = False,
    n_jobs: Integer | None = None,
) -> tuple[Any, ...]:
    """Fit a `KMeans`, and return what it found.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows to cluster.
    n_clusters : int
        How many clusters to find.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts.
    init, n_init, max_iter, verbose, tol, random_state, copy_x, algorithm, n_jobs
        As in `KMeans`.
    return_n_iter : bool, default=False
        Also return the number of steps.

    Returns
    -------
    centers : ndarray of shape (n_clusters, n_features)
    labels : ndarray of shape (n_samples,)
    inertia : float
    n_iter : int
        Only with `return_n_iter`.
    """
    check_choice("return_n_iter", return_n_iter, (False, True))
    model = KMeans(
        n_clusters,
        init=init,
        n_init=n_init,
        max_iter=max_iter,
        tol=tol,
        verbose=verbose,
        random_state=random_state,
        copy_x=copy_x,
        algorithm=algorithm,
        n_jobs=n_jobs,
    ).fit(X, sample_weight=sample_weight)
    found = model.cluster_centers_, model.labels_, model.inertia_
    return (*found, model.n_iter_) if return_n_iter else found


@public("nube")
def kmeans_plusplus(
    X: TableLike,
    n_clusters: Integer,
    *,
    sample_weight: ArrayLike | None = None,
    x_squared_norms: ArrayLike | None = None,
    random_state: Seed = None,
    n_local_trials: Integer | None = None,
    n_jobs: Integer | None = None,
) -> tuple[Floats, Integers]:
    """Pick rows that are spread out, by greedy k-means++ (Arthur and Vassilvitskii 2007).

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows to cluster.
    n_clusters : int
        How many clusters to find.
    sample_weight : array-like of shape (n_samples,), default=None
        How many times each row counts.
    x_squared_norms : array-like of shape (n_samples,), default=None
        Accepted for scikit-learn's sake. Only its shape is checked.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the random draws. Pass an int to get the same result each time.
    n_local_trials : int or None, default=None
        Candidates for each centre, of which the best is kept. None is six; 1 is plain k-means++.
    n_jobs : int or None, default=None
        Threads. None uses all that the environment allows.

    Returns
    -------
    centers : ndarray of shape (n_clusters, n_features)
    indices : ndarray of shape (n_clusters,)
        The rows of X that the centres are.
    """
    matrix: Any = as_matrix(X, narrow=True)
    rows, clusters = matrix.shape[0], check_count("n_clusters", n_clusters)
    if x_squared_norms is not None and np.shape(x_squared_norms) not in ((rows,), (rows, 1)):
        shape = np.shape(x_squared_norms)
        raise ValueError(f"x_squared_norms has shape {shape}, but X has {rows} rows")
    trials = count_or_none("n_local_trials", n_local_trials)
    weights, seed = as_weights(sample_weight, rows), as_seed(random_state)
    with Run(n_jobs, names=column_names(X)) as run:
        indices = _kernels.kmeans_plusplus(matrix, weights, clusters, trials, seed, run)
    centres = matrix[indices].astype(result_type(matrix))
    return centres.toarray() if sparse.issparse(centres) else centres, indices.astype(np.int64)
