"""The graph of nearest neighbours, as a transformer."""

from collections.abc import Callable
from typing import Any, Literal, overload

import numpy as np
from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ... import _kernels
from ..._base.arguments import Seed, check_choice, check_count, check_number, repeatable_seed
from ..._base.estimator import Kept, all_or_nothing
from ..._base.public import public
from ..._base.runtime import Run, interruptible
from ..._base.types import Integer, Number, Self, TableLike
from ..._data.features import new_matrix, training_matrix
from ..._data.matrix import check_square, csr_class
from ..._io.schema import Schema, StoredEstimator
from ..._kernels import Aim, Codes, Doubles, Index, Integers, Matrix
from ..base import MatrixTransformer
from .matrix_index import MatrixIndex
from .scipy_metric import check_parameters
from .search import Search

_MODES = ("distance", "connectivity")
_POWERS = {1: "manhattan", 2: "euclidean"}


@public("nube")
class KNeighborsTransformer(MatrixTransformer, StoredEstimator):
    """Turn rows into the sparse graph of their nearest neighbours among the fitted rows.

    Parameters
    ----------
    mode : {"distance", "connectivity"}, default="distance"
        Whether an edge holds its distance, or one.
    n_neighbors : int, default=5
        A fitted row is its own nearest neighbour. As in scikit-learn, "distance" therefore gives
        one more, and "connectivity" does not.
    algorithm : {"auto", "brute", "kd_tree", "ball_tree"}, default="auto"
        All but "auto" search exactly, whatever `recall` is. No tree is built.
    leaf_size : int, default=30
        Has no effect.
    metric : str or callable, default="minkowski"
        "euclidean", "cosine" and "manhattan" are fast, on dense and sparse rows. "precomputed" and
        any other metric of `scipy.spatial.distance.cdist` work, and are exact.
    p : float, default=2
        The power of "minkowski": 2 is Euclidean, and 1 is Manhattan.
    metric_params : dict or None, default=None
        Passed to `cdist`, or to the callable.
    n_jobs : int or None, default=None
        Threads. None uses all that the environment allows.
    recall : float, default=1
        The share of the true neighbours to find. Less than 1, such as 0.98, is far quicker on a
        large dense table. The distances returned are always exact.
    random_state : int, RandomState, Generator or None, default=None
        For the approximate search. None is the same as 0.

    Attributes
    ----------
    recall_ : float
        The share of the true neighbours that a sample of the fitted rows found.
    effective_metric_ : str or callable
        The metric that the search uses.
    effective_metric_params_ : dict
        Its further arguments.
    n_samples_fit_ : int
        How many rows were indexed.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.

    Notes
    -----
    The model keeps X, without a copy. A search raises `ValueError` rather than read a row that has
    been changed since.
    """

    _schema = Schema("_rows", "_seed", "n_samples_fit_", "recall_", optional=("_fingerprints",))
    recall_: float
    n_samples_fit_: int

    def __init__(
        self,
        *,
        mode: str = "distance",
        n_neighbors: Integer = 5,
        algorithm: str = "auto",
        leaf_size: Integer = 30,
        metric: str | Callable[..., Any] = "minkowski",
        p: Number | None = 2,
        metric_params: dict[str, Any] | None = None,
        n_jobs: Integer | None = None,
        recall: Number = 1,
        random_state: Seed = None,
    ) -> None:
        self.mode = mode
        self.n_neighbors = n_neighbors
        self.algorithm = algorithm
        self.leaf_size = leaf_size
        self.metric = metric
        self.p = p
        self.metric_params = metric_params
        self.n_jobs = n_jobs
        self.recall = recall
        self.random_state = random_state

    def fit(self, X: TableLike, y: object = None) -> Self:
        """Index the rows.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features) or (n_samples, n_samples)
            The rows, or a square matrix or graph if `metric` says that X is one.
        y : ignored
            Accepted so that the model fits in a pipeline.
        """
        check_count("leaf_size", self.leaf_size)
        check_choice("mode", self.mode, _MODES)
        count = check_count("n_neighbors", self.n_neighbors)
        with all_or_nothing(self):
            self._rows, self._kept = training_matrix(self, X), Kept()
            self._seed = repeatable_seed(self.random_state)
            self.n_samples_fit_ = self._rows.shape[0]
            if self.metric == "precomputed":
                check_square(self._rows)
            with self._run() as run:
                _kernels.check_finite(self._rows, run)
                self._fingerprints = _kernels.fingerprints(self._rows, run)
                self.recall_ = self._index(count, run).recall
        return self

    def fit_transform(self, X: TableLike, y: object = None) -> sparse.csr_matrix:
        """Index the rows, and return their graph, in which each row is its own first neighbour.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features) or (n_samples, n_samples)
            The rows, or a square matrix or graph if `metric` says that X is one.
        y : ignored
            Accepted so that the model fits in a pipeline.
        """
        with all_or_nothing(self):
            self.fit(X)
            others = self._count(self._width() - 1, self.n_samples_fit_ - 1, extra=1)
            listed = np.arange(self.n_samples_fit_, dtype=np.uint32)[:, None]
            distances = np.zeros(listed.shape)
            if others:
                found = self._nearest(None, others)
                distances, listed = np.hstack([distances, found[0]]), np.hstack([listed, found[1]])
            return self._graph(distances, listed, self.mode)

    def transform(self, X: TableLike) -> sparse.csr_matrix:
        """Return the graph from these rows to the fitted ones, with each row's nearest first.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features)
            With `metric="precomputed"`, the distances to the fitted rows.

        Returns
        -------
        csr_matrix of shape (n_queries, n_samples_fit_)
            Or a csr_array, if scikit-learn's setting `sparse_interface` asks for one.
        """
        return self.kneighbors_graph(X, self._width(), self.mode)

    @overload
    def kneighbors(
        self,
        X: TableLike | None = None,
        n_neighbors: Integer | None = None,
        return_distance: Literal[True] = True,
    ) -> tuple[Doubles, Integers]: ...
    @overload
    def kneighbors(
        self,
        X: TableLike | None = None,
        n_neighbors: Integer | None = None,
        *,
        return_distance: Literal[False],
    ) -> Integers: ...
    @overload
    def kneighbors(
        self,
        X: TableLike | None = None,
        n_neighbors: Integer | None = None,
        return_distance: bool = True,
    ) -> tuple[Doubles, Integers] | Integers: ...
    def kneighbors(
        self,
        X: TableLike | None = None,
        n_neighbors: Integer | None = None,
        return_distance: bool = True,
    ) -> tuple[Doubles, Integers] | Integers:
        """Find each row's nearest fitted rows, nearest first.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features), or None
            None stands for the fitted rows, none of which is then its own neighbour.
        n_neighbors : int or None, default=None
            By default, the model's.
        return_distance : bool, default=True
            Also return the distances.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Only with `return_distance`.
        indices : ndarray of shape (n_queries, n_neighbors)
        """
        check_is_fitted(self)
        asked = check_count("n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors)
        count = self._count(asked, self.n_samples_fit_ - (X is None))
        distances, listed = self._nearest(None if X is None else new_matrix(self, X), count)
        return (distances, listed.astype(np.int64)) if return_distance else listed.astype(np.int64)

    def kneighbors_graph(
        self,
        X: TableLike | None = None,
        n_neighbors: Integer | None = None,
        mode: str = "connectivity",
    ) -> sparse.csr_matrix:
        """Return what `kneighbors` finds, as a graph of shape (n_queries, `n_samples_fit_`).

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_queries, n_features), or None
            The rows to look up. None stands for the fitted rows, as in `kneighbors`.
        n_neighbors : int or None, default=None
            How many to list for each row. By default, the model's.
        mode : {"connectivity", "distance"}, default="connectivity"
            Whether an edge holds a one or the distance.
        """
        check_choice("mode", mode, _MODES)
        return self._graph(*self.kneighbors(X, n_neighbors), mode)

    @property
    def effective_metric_(self) -> str | Callable[..., Any]:
        check_is_fitted(self)
        return self._search().metric

    @property
    def effective_metric_params_(self) -> dict[str, Any]:
        check_is_fitted(self)
        return dict(self._search().parameters or {})

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64"]
        tags.input_tags.pairwise = tags.input_tags.positive_only = self.metric == "precomputed"
        return tags

    @property
    def _n_features_out(self) -> int:
        return self.n_samples_fit_

    def _width(self) -> int:
        """Return the number of edges that each row has in `transform`'s graph."""
        return check_count("n_neighbors", self.n_neighbors) + (self.mode == "distance")

    def _count(self, count: int, candidates: int, extra: int = 0) -> int:
        if count > candidates:
            raise ValueError(
                f"{count + extra} neighbours a row are asked for, but there are only "
                f"{candidates + extra} to choose from (n_samples = {self.n_samples_fit_}); "
                "lower n_neighbors"
            )
        return count

    def _search(self) -> Search:
        check_parameters(self.metric, self.metric_params)
        if self.metric != "minkowski":
            return Search(self.metric, self.metric_params)
        parameters = {"p": self.p, **(self.metric_params or {})}
        power = parameters.pop("p")
        if power != np.inf:
            check_number("p", power, above=True)
        if power in _POWERS and not parameters:
            return Search(_POWERS[power], None)
        return Search("minkowski", {"p": power, **parameters})

    def _index(self, count: int, run: Run) -> Index | MatrixIndex:
        """Return the index. The one built for `n_neighbors` is reused up to one more than that."""
        recall = check_number("recall", self.recall, most=1, above=True)
        algorithms = ("auto", "brute", "kd_tree", "ball_tree")
        exact = check_choice("algorithm", self.algorithm, algorithms) != "auto" or recall == 1
        usual = check_count("n_neighbors", self.n_neighbors)
        aim = None if exact else Aim(usual if count <= usual + 1 else count, recall, self._seed)
        return self._search().kept_index(self, aim, run)

    def _nearest(self, X: Matrix | None, count: int) -> tuple[Doubles, Codes]:
        with self._run() as run:
            index = self._index(count, run)
            found = index.graph(count, run).neighbours if X is None else index.query(X, count, run)
            if (short := np.isinf(found.distances[:, -1])).any():
                raise ValueError(
                    f"row {short.argmax()} of the sparse graph X has under {count} neighbours"
                )
            distances = index.distances(self._rows if X is None else X, found.indices, run)
        # The search ranks in float32, which can put near ties out of order.
        listed = found.indices
        unsorted = np.flatnonzero((distances[:, 1:] < distances[:, :-1]).any(axis=1))
        order = unsorted[:, None], interruptible(np.argsort, distances[unsorted], kind="stable")
        distances[unsorted], listed[unsorted] = distances[order], listed[order]
        return distances, listed

    def _graph(self, distances: Doubles, listed: Codes | Integers, mode: str) -> sparse.csr_matrix:
        values = distances.ravel() if mode == "distance" else np.ones(distances.size)
        starts = np.arange(0, listed.size + 1, listed.shape[1])
        return csr_class()(
            (values, listed.ravel(), starts), shape=(len(listed), self.n_samples_fit_)
        )
