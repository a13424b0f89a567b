"""The Leiden estimator."""

from typing import TYPE_CHECKING, Any, overload

import numpy as np
from scipy import sparse
from sklearn.base import ClusterMixin
from sklearn.utils import Tags

from ... import _kernels
from ..._base.arguments import (
    DISTANCES,
    Seed,
    check_choice,
    check_count,
    check_number,
    count_or_none,
    repeatable_seed,
)
from ..._base.estimator import Kept, all_or_nothing
from ..._base.inherited import TypedEstimator
from ..._base.lazy import lazy_for_dask
from ..._base.public import public
from ..._base.runtime import Run, interruptible
from ..._base.types import DaskCollection, DenseLike, Integer, Number, Self, Sparse, TableLike
from ..._data.features import new_matrix, training_matrix
from ..._data.matrix import as_matrix, check_square
from ..._io.schema import Schema, StoredEstimator
from ..._kernels import Aim, Codes, Doubles, Labels, Matrix, Network
from ..neighbors import Search, most_neighbours
from .graph import Groups, of_neighbours, of_rows
from .levels import stable_levels
from .partitions import at_resolution, with_count

if TYPE_CHECKING:
    import dask.array as da

_SQUARE = ("precomputed", "affinities")


@public("nube")
class Leiden(TypedEstimator, ClusterMixin, StoredEstimator):
    """Clusters of any shape and number, as the communities of the rows' neighbour graph.

    Every cluster is connected in the graph, cluster 0 is the largest, and no row is left as noise.

    Parameters
    ----------
    n_neighbors : int, default=15
        How many other rows each row is joined to, and how many vote in `predict`. A table or a
        precomputed graph that has fewer gives all that it has.
    resolution : float or "auto", default="auto"
        More gives more and smaller clusters, and 1 is plain modularity. "auto" tries a range, and
        stays near 1 unless another partition holds over a wide part of that range.
    n_clusters : int or None, default=None
        Give exactly this many clusters, or raise a `ValueError` that says why the graph cannot.
        Communities are found at `resolution`, which is raised if it gives too few, and then merged.
        "auto" is then the lowest resolution that gives enough.
    min_cluster_size : int, default=5
        A smaller community joins the one that holds most of its edges' weight. One that has no edge
        to any other stays as it is.
    metric : {"euclidean", "cosine", "manhattan", "precomputed", "affinities"}, default="euclidean"
        With "precomputed", X is a square matrix of distances, or a sparse graph of them such as
        `KNeighborsTransformer` gives. With "affinities", X is a square matrix of edge weights: a
        pair's two weights are averaged, and the diagonal is ignored.
    recall : float, default=0.98
        The share of the true neighbours that `fit` must find. 1 is exact, and slower on a large
        dense table. `predict` always searches exactly.
    random_state : int, RandomState, Generator or None, default=None
        None is the same as 0.
    n_jobs : int or None, default=None
        Threads. None uses all that the environment allows. The result does not depend on it.
    verbose : int, default=0
        Show progress on standard error.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Numbered by falling size. Copies of a row share a label.
    n_clusters_ : int
        How many clusters `labels_` has.
    resolution_ : float
        At which the communities were found.
    modularity_ : float
        Of `labels_`, at `resolution_`.
    levels_ : list of ndarray of shape (n_samples,)
        Stable partitions, coarse to fine, with `labels_` among them. They need not nest. If
        `resolution` or `n_clusters` is given, `labels_` is the only one.
    level_resolutions_ : ndarray of shape (n_levels,)
        The resolution of each.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.

    Notes
    -----
    The model keeps the rows of X, without a copy, for `predict`, which raises `ValueError` rather
    than read a row that has been changed since. It does not keep distances or affinities.
    """

    _schema = Schema(
        *("labels_", "n_clusters_", "resolution_", "modularity_", "levels_", "level_resolutions_"),
        optional=("_rows", "_fingerprints"),
    )
    labels_: Labels
    n_clusters_: int
    resolution_: float
    modularity_: float
    levels_: list[Labels]
    level_resolutions_: Doubles

    def __init__(
        self,
        *,
        n_neighbors: Integer = 15,
        resolution: Number | str = "auto",
        n_clusters: Integer | None = None,
        min_cluster_size: Integer = 5,
        metric: str = "euclidean",
        recall: Number = 0.98,
        random_state: Seed = None,
        n_jobs: Integer | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.resolution = resolution
        self.n_clusters = n_clusters
        self.min_cluster_size = min_cluster_size
        self.metric = metric
        self.recall = recall
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: TableLike, y: object = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features) or (n_samples, n_samples)
            The rows, or a square matrix or graph if `metric` says that X is one.
        y : ignored
            Accepted so that the model fits in a pipeline.
        """
        check_choice("metric", self.metric, [*DISTANCES, "affinities"])
        is_auto = isinstance(self.resolution, str) and self.resolution == "auto"
        resolution = None if is_auto else check_number("resolution", self.resolution)
        wanted = count_or_none("n_clusters", self.n_clusters)
        least = check_count("min_cluster_size", self.min_cluster_size)
        aim = Aim(
            check_count("n_neighbors", self.n_neighbors),
            check_number("recall", self.recall, most=1, above=True),
            seed := repeatable_seed(self.random_state),
        )
        with all_or_nothing(self):
            X = training_matrix(self, X)
            with self._run() as run:
                self._keep(X, run)
                graph, nodes = self._graph(X, aim, run)
                if wanted is not None:
                    levels, best = [with_count(graph, wanted, resolution, least, seed)], 0
                elif resolution is not None:
                    levels, best = [at_resolution(graph, resolution, least, seed)], 0
                else:
                    levels, best = stable_levels(graph, least, seed)
                self.modularity_ = graph.modularity(levels[best].labels, levels[best].resolution)
            self.levels_ = [_by_size(graph, level.labels, nodes) for level in levels]
            self.level_resolutions_ = np.array([level.resolution for level in levels])
            self.labels_, self.resolution_ = self.levels_[best], levels[best].resolution
            self.n_clusters_ = levels[best].n_clusters
        return self

    def fit_predict(self, X: TableLike, y: object = None) -> Labels:
        """Find the clusters, as `fit` does, and return `labels_`.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features) or (n_samples, n_samples)
            The rows, or a square matrix or graph if `metric` says that X is one.
        y : ignored
            Accepted so that the model fits in a pipeline.
        """
        return self.fit(X).labels_

    @overload
    def predict(self, X: DaskCollection) -> "da.Array": ...
    @overload
    def predict(self, X: DenseLike | Sparse) -> Labels: ...
    def predict(self, X: Any) -> Any:
        """Label each new row, on its own, by a weighted vote of its nearest fitted rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            With `metric="precomputed"` or `"affinities"`, the distances or weights to the fitted
            rows. A Dask array gives a lazy result.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            A copy of a fitted row gets that row's label. A tie goes to the larger cluster.
        """
        X = new_matrix(self, X)
        with self._run() as run:
            _kernels.check_finite(X, run)
            weights = X if self.metric == "affinities" else self._memberships(X, run)
            labels = np.require(self.labels_, np.int32, ("C", "A")).view(np.uint32)
            return _kernels.vote(weights, labels, run).view(np.int32)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric in _SQUARE
        return tags

    def _run(self) -> Run:
        return Run(self.n_jobs, self.verbose, vars(self).get("feature_names_in_"))

    def _keep(self, X: Matrix, run: Run) -> None:
        """Keep what `predict` searches, and drop what an earlier fit kept."""
        for name in vars(self).keys() & {"_rows", "_fingerprints"}:
            delattr(self, name)
        self._kept = Kept()
        if self.metric not in _SQUARE:
            _kernels.check_finite(X, run)
            self._rows, self._fingerprints = X, _kernels.fingerprints(X, run)

    def _graph(self, X: Matrix, aim: Aim, run: Run) -> tuple[Groups, Codes | None]:
        """Return the graph, and each row's node unless every row has its own."""
        rows = X.shape[0]
        if self.metric in _SQUARE:
            _kernels.check_finite(X, run)
            check_square(X, self.metric)
        if self.metric == "affinities" or rows == 1:
            return of_rows(
                Network.of_matrix(X if rows > 1 else np.zeros((1, 1)), run), rows, run
            ), None
        count = min(aim.neighbours, rows - 1)
        if self.metric == "precomputed" and sparse.issparse(X):
            count = min(count, max(1, most_neighbours(X)))
        approximate = Aim(count, aim.recall, aim.seed) if aim.recall < 1 else None
        found = Search(self.metric, None).index(X, approximate, run).graph(count, run).neighbours
        return of_neighbours(found, run)

    def _memberships(self, X: Matrix, run: Run) -> Matrix:
        """Return the weights of new rows' edges to the fitted ones."""
        search, fitted = Search(self.metric, None), len(self.labels_)
        is_given = self.metric == "precomputed"
        index = search.index(X, None, run) if is_given else search.kept_index(self, None, run)
        count = min(check_count("n_neighbors", self.n_neighbors), fitted)
        found = index.query(X, count, run)
        starts = np.arange(0, found.indices.size + 1, count)
        edges = _kernels.memberships(found, run).ravel(), found.indices.ravel(), starts
        return as_matrix(sparse.csr_array(edges, shape=(X.shape[0], fitted)))


Leiden.predict = lazy_for_dask(Leiden.predict)  # type: ignore[method-assign, assignment]


def _by_size(graph: Groups, labels: Codes, nodes: Codes | None) -> Labels:
    """Return each row's label, with the clusters numbered by falling size."""
    order = interruptible(np.argsort, -graph.sizes_of(labels), kind="stable")
    ranks = np.empty(len(order), np.int32)
    ranks[order] = np.arange(len(order))
    return ranks[labels if nodes is None else labels[nodes]]
