"""k-means for a Dask collection."""

# The inherited methods are typed to return an ndarray, and these return a Dask array.
# mypy: disable-error-code="assignment"

import math
from typing import TYPE_CHECKING, Any

import dask
import dask.array as da
import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from .._base.arguments import Seed, as_seed, check_choice, check_count, check_number
from .._base.estimator import all_or_nothing
from .._base.runtime import Run
from .._base.types import DaskCollection, DenseLike, Integer, Number, Self, TableLike, Weights
from .._estimators.kmeans import CentresModel
from .._estimators.kmeans.base import as_centres, is_cosine, warn_unless_all_used
from .._kernels import Floats, Labels
from ._blocks import Blocks
from ._lazy import LazyMethod, lazy
from ._lloyd import Cells, descend
from ._seeding import parallel_start, random_start


# set_output would gather the result into one data frame, so it is turned off.
class KMeans(CentresModel, auto_wrap_output_keys=None):  # type: ignore[call-arg]
    """k-means of a Dask array or data frame, which is read once for each step.

    `predict` and `transform` return a Dask array for a Dask collection, and an ndarray for a
    table in memory.

    Parameters
    ----------
    n_clusters : int, default=8
    init : {"k-means||", "random"} or array-like, default="k-means||"
        Clusters of a weighted sample that favours far rows; random rows; or centres of shape
        (n_clusters, n_features).
    oversampling_factor : float, default=4
        Each round of k-means|| draws this many rows for each cluster, and at least 64 in all.
    init_max_iter : int, default=2
        Rounds of k-means|| after the first, even one. Seeding takes two passes more than this.
    max_iter, tol, verbose, random_state, metric
        As in `nube.KMeans`.
    n_jobs : int or None, default=1
        Threads for each block. Dask already runs several blocks at once.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
    labels_ : Dask array of shape (n_samples,)
        Not yet computed. A pickle leaves it out, because it refers to all of X.
    inertia_ : float
    n_iter_ : int
    n_features_in_ : int
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    labels_: da.Array

    def __init__(
        self,
        n_clusters: Integer = 8,
        *,
        init: str | DenseLike = "k-means||",
        oversampling_factor: Number = 4,
        init_max_iter: Integer = 2,
        max_iter: Integer = 300,
        tol: Number = 1e-4,
        verbose: int = 0,
        random_state: Seed = None,
        metric: str = "euclidean",
        n_jobs: Integer | None = 1,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.oversampling_factor = oversampling_factor
        self.init_max_iter = init_max_iter
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.metric = metric
        self.n_jobs = n_jobs

    def fit(self, X: DaskCollection, y: object = None, sample_weight: Weights = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : Dask array or data frame of shape (n_samples, n_features)
        y : ignored
        sample_weight : Dask array, Dask series or array-like of shape (n_samples,), default=None
            How many times each row counts.
        """
        cosine = is_cosine(self.metric)
        max_iter, tolerance = check_count("max_iter", self.max_iter), check_number("tol", self.tol)
        with all_or_nothing(self), self._run(self.verbose) as run:
            blocks = Blocks(self, X, sample_weight)
            start = self._start(blocks, cosine, run)
            cells, self.n_iter_ = descend(blocks, start, cosine, max_iter, tolerance, run)
            self.cluster_centers_, self._cosine = cells.centres.astype(blocks.dtype), cosine
            self.inertia_, self.labels_ = cells.inertia, self.predict(X)
            warn_unless_all_used(cells.weights != 0, stacklevel=3)
        return self

    if TYPE_CHECKING:

        def fit_predict(
            self, X: DaskCollection, y: object = None, *, sample_weight: Weights = None
        ) -> da.Array: ...
        def fit_transform(
            self, X: DaskCollection, y: object = None, *, sample_weight: Weights = None
        ) -> da.Array: ...

    predict: LazyMethod[Labels] = lazy(CentresModel.predict)
    transform: LazyMethod[Floats] = lazy(CentresModel.transform)

    def score(self, X: TableLike, y: object = None, sample_weight: Weights = None) -> float:
        """Return minus the inertia of X, so that higher is better. Takes one pass."""
        if not dask.is_dask_collection(X):
            return super().score(X, sample_weight=sample_weight)  # type: ignore[arg-type]
        check_is_fitted(self)
        blocks = Blocks(self, X, sample_weight, reset=False)
        return -Cells.of(blocks, self._centres(), self._is_cosine).inertia

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "labels_"}

    def _start(self, blocks: Blocks, cosine: bool, run: Run) -> NDArray[np.float64]:
        clusters, seed = check_count("n_clusters", self.n_clusters), as_seed(self.random_state)
        factor = check_number("oversampling_factor", self.oversampling_factor, above=True)
        rounds = check_count("init_max_iter", self.init_max_iter, least=0)
        if not isinstance(self.init, str):
            return _given_start(self.init, (clusters, blocks.columns))
        if check_choice("init", self.init, ["k-means||", "random"]) == "random":
            return random_start(blocks, clusters, cosine, seed)
        size = math.ceil(factor * clusters)
        return parallel_start(blocks, clusters, size, rounds, cosine, seed, run)


def _given_start(init: Any, shape: tuple[int, int]) -> NDArray[np.float64]:
    centres = as_centres(init)
    if centres.shape != shape:
        raise ValueError(f"init has shape {centres.shape}, but (n_clusters, n_features) is {shape}")
    if not np.isfinite(centres).all():
        raise ValueError("init contains NaN or infinity")
    return centres
