"""k-means."""

from numbers import Integral
from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ... import _kernels
from ..._base.arguments import Seed, check_choice, check_count, check_number, count_or_none
from ..._base.estimator import all_or_nothing
from ..._base.public import public
from ..._base.types import Integer, Number, Self, TableLike
from ..._data.features import training_matrix
from ..._data.matrix import as_weights
from .base import warn_of_empty_clusters
from .options import Init, options_of
from .serving import ServedModel


@public("nube")
class KMeans(ServedModel):
    """k-means clustering, with a search past the first minimum.

    Parameters
    ----------
    n_clusters : int, default=8
        How many clusters to find.
    init : {"k-means++", "random", "kumar-kannan"}, callable or array-like, default="k-means++"
        Greedy k-means++; random rows; clusters of the leading principal components, for many noisy
        columns; `init(X, n_clusters, random_state=...)`; or centres of shape (n_clusters,
        n_features).
    n_init : "auto" or int, default="auto"
        Starts to try. "auto" is 10 for "random" or a callable, and otherwise 1.
    max_iter : int, default=300
        The most steps of each run of Lloyd's iteration.
    tol : float, default=1e-4
        A run stops when the centres' squared shift is this share of the columns' mean variance.
    verbose : int, default=0
        Show progress on standard error.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the random draws. Pass an int to get the same result each time.
    copy_x : bool, default=True
        Accepted for scikit-learn's sake. X is neither copied nor changed.
    algorithm : {"auto", "lloyd", "elkan"}, default="auto"
        "lloyd" scores every distance in every step, and keeps no bounds. The other two skip what
        bounds rule out. All give the same result.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", only a row's direction counts, and centres have length one.
    refine : "auto" or bool, default="auto"
        Split and merge clusters while that lowers the error; a single column is solved exactly.
        Where noisy columns may hide clusters from "k-means++", try "kumar-kannan" too.
        "auto" refines unless `init` is an array or a callable.
    max_samples : int, float or None, default=None
        Fit on this many rows, or this share of them, and then label every row.
    size_min, size_max : int or None, default=None
        The fewest and the most rows that a cluster may have in `labels_`, whatever their weights.
        `predict` still gives the nearest centre.
    n_jobs : int or None, default=None
        Threads. None uses all that the environment allows.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Each cluster's centre.
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, from 0.
    inertia_ : float
        The weighted sum of squared distances to the centres in `labels_`, or
        of one minus the cosine.
    n_iter_ : int
        Steps of the run that gave the result.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    if TYPE_CHECKING:
        _with_pandas: "PandasKMeans"
        _with_polars: "PolarsKMeans"
    n_iter_: int

    def __init__(
        self,
        n_clusters: Integer = 8,
        *,
        init: Init = "k-means++",
        n_init: Integer | str = "auto",
        max_iter: Integer = 300,
        tol: Number = 1e-4,
        verbose: int = 0,
        random_state: Seed = None,
        copy_x: bool = True,
        algorithm: str = "auto",
        metric: str = "euclidean",
        refine: bool | str = "auto",
        max_samples: Number | None = None,
        size_min: Integer | None = None,
        size_max: Integer | None = None,
        n_jobs: Integer | None = None,
    ) -> None:
        self.n_clusters = n_clusters  # type: ignore[assignment]
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose
        self.random_state = random_state
        self.copy_x = copy_x
        self.algorithm = algorithm
        self.metric = metric
        self.refine = refine
        self.max_samples = max_samples
        self.size_min = size_min
        self.size_max = size_max
        self.n_jobs = n_jobs

    def fit(self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.
        """
        algorithm = check_choice("algorithm", self.algorithm, ["auto", "lloyd", "elkan"])
        refine = check_choice("refine", self.refine, ["auto", True, False])
        with all_or_nothing(self):
            X = training_matrix(self, X, narrow=True)
            options = options_of(
                self,
                X,
                random_restarts=10,
                accelerate=algorithm != "lloyd",
                refine=isinstance(self.init, str) if refine == "auto" else bool(refine),
                max_samples=self._sample_size(X.shape[0]),
                size_min=count_or_none("size_min", self.size_min, least=0),
                size_max=count_or_none("size_max", self.size_max),
            )
            weights = as_weights(sample_weight, X.shape[0])
            with self._run(self.verbose) as run:
                found = _kernels.kmeans_fit(X, weights, options, run)
            self.cluster_centers_, self.labels_ = found.centres, found.labels
            self.inertia_, self.n_iter_ = found.inertia, found.iterations
            self._cosine = options.cosine
            warn_of_empty_clusters(found.labels, len(found.centres))
        return self

    def _sample_size(self, rows: int) -> int | None:
        if self.max_samples is None:
            return None
        if isinstance(self.max_samples, Integral):
            return check_count("max_samples", self.max_samples)
        return round(rows * check_number("max_samples", self.max_samples, most=1, above=True))


if TYPE_CHECKING:
    from ..._base.inherited import GivesPandas, GivesPolars

    class PandasKMeans(GivesPandas, KMeans): ...  # type: ignore[misc, unused-ignore]

    class PolarsKMeans(GivesPolars, KMeans): ...  # type: ignore[misc]
