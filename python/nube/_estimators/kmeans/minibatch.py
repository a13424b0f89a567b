"""Mini-batch k-means."""

import math
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from ... import _kernels
from ..._base.arguments import Seed, as_number, check_count, count_or_none
from ..._base.directions import unit_rows
from ..._base.estimator import all_or_nothing
from ..._base.public import public
from ..._base.types import Integer, Number, Self, TableLike
from ..._data.features import new_matrix, training_matrix
from ..._data.matrix import as_weights, result_type
from ..._io.schema import Schema
from ..._kernels import Integers
from .base import warn_of_empty_clusters
from .options import Init, options_of
from .serving import ServedModel


@public("nube")
class MiniBatchKMeans(ServedModel):
    """k-means from random batches: for many centres, or data that come in parts or outgrow memory.

    Parameters
    ----------
    n_clusters : int, default=8
        How many clusters to find.
    init : {"k-means++", "random", "kumar-kannan"}, callable or array-like, default="k-means++"
        As for `KMeans`.
    max_iter : int, default=100
        The most passes' worth of batches.
    batch_size : int, default=1024
        How many rows each step takes.
    verbose : int, default=0
        Show progress on standard error.
    compute_labels : bool, default=True
        Label every row after the fit. Otherwise `inertia_` is an estimate from the last batches.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the random draws. Pass an int to get the same result each time.
    tol : float, default=0.0
        Stop when a batch shifts the centres by this share of the columns' mean variance.
    max_no_improvement : int or None, default=10
        Stop after this many batches without a fall in the smoothed error.
    init_size : int or None, default=None
        Rows on which the start is trained: by default three batches, or 200 a cluster if more.
    n_init : "auto" or int, default="auto"
        Starts to try. "auto" is 3 for "random" or a callable, and otherwise 1.
    reassignment_ratio : "auto" or float, default="auto"
        A centre that has won less than this share of the most that any has moves to a random row.
        "auto" is 0.01, except that `fit` keeps the small clusters of a start that it has trained.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", only a row's direction counts, and centres have length one.
    n_jobs : int or None, default=None
        Threads. None uses all that the environment allows.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Each cluster's centre.
    labels_ : ndarray of shape (n_samples,)
        Of the rows last given. Only with `compute_labels`.
    inertia_ : float
        The weighted sum of squared distances to the centres, or of one minus the cosine.
    n_iter_ : int
        Passes' worth of batches that `fit` took.
    n_steps_ : int
        Batches taken.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    _schema = Schema(
        "_state",
        "cluster_centers_",
        "n_steps_",
        optional=("_cosine", "labels_", "inertia_", "n_iter_"),
        records={"_state": _kernels.BatchState},
        sufficient="cluster_centers_",
    )
    if TYPE_CHECKING:
        _with_pandas: "PandasMiniBatchKMeans"
        _with_polars: "PolarsMiniBatchKMeans"
    n_iter_: int
    n_steps_: int

    def __init__(
        self,
        n_clusters: Integer = 8,
        *,
        init: Init = "k-means++",
        max_iter: Integer = 100,
        batch_size: Integer = 1024,
        verbose: int = 0,
        compute_labels: bool = True,
        random_state: Seed = None,
        tol: Number = 0.0,
        max_no_improvement: Integer | None = 10,
        init_size: Integer | None = None,
        n_init: Integer | str = "auto",
        reassignment_ratio: Number | str = "auto",
        metric: str = "euclidean",
        n_jobs: Integer | None = None,
    ) -> None:
        self.n_clusters = n_clusters  # type: ignore[assignment]
        self.init = init
        self.max_iter = max_iter
        self.batch_size = batch_size
        self.verbose = verbose
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.tol = tol
        self.max_no_improvement = max_no_improvement
        self.init_size = init_size
        self.n_init = n_init
        self.reassignment_ratio = reassignment_ratio
        self.metric = metric
        self.n_jobs = n_jobs

    def fit(self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the clusters from random batches of X, which may be memory-mapped.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.
        """
        with all_or_nothing(self):
            X = training_matrix(self, X, narrow=True)
            rows, options = X.shape[0], options_of(self, X, random_restarts=3)
            weights, self._cosine = as_weights(sample_weight, rows), options.cosine
            with self._run(self.verbose) as run:
                fitted = _kernels.minibatch_fit(X, weights, options, self._schedule(), run)
            found, self._state = fitted.clustering, fitted.state
            self.inertia_, self.n_steps_ = found.inertia, found.iterations
            self.cluster_centers_ = found.centres.astype(result_type(X))
            self.n_iter_ = math.ceil(self.n_steps_ * min(self.batch_size, rows) / rows)
            self.__dict__.pop("labels_", None)
            if self.compute_labels:
                self.labels_ = found.labels
                warn_of_empty_clusters(found.labels, len(found.centres))
        return self

    def partial_fit(
        self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Take one step with X as the batch. The first call also chooses the start from X.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The batch.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts.
        """
        with all_or_nothing(self), self._run() as run:
            state = self._last_state()
            X = new_matrix(self, X, narrow=True) if state else training_matrix(self, X, narrow=True)
            weights, steps = as_weights(sample_weight, X.shape[0]), vars(self).get("n_steps_", 0)
            options = options_of(self, X, random_restarts=3, has_start=bool(state))
            options, cosine = replace(options, seed=options.seed + steps), options.cosine
            if state and cosine != self._is_cosine:
                raise ValueError("metric cannot change between batches; start again with fit")
            self._state = _kernels.minibatch_step(X, weights, state, options, self._schedule(), run)
            dtype = self.cluster_centers_.dtype if state else result_type(X)
            centres = unit_rows(self._state.centres) if cosine else self._state.centres
            self.cluster_centers_, self._cosine = centres.astype(dtype), cosine
            self.n_steps_ = steps + 1
            if self.compute_labels:
                found = _kernels.kmeans_costs(X, self._stored_centres(), cosine, run)
                costs = found.costs if weights is None else found.costs * weights
                self.labels_, self.inertia_ = found.labels, float(costs.sum())
        return self

    def _last_state(self) -> _kernels.BatchState | None:
        """Return the state after the last batch. Centres set by hand start with counts of zero."""
        if vars(self).get("_state") is None and hasattr(self, "cluster_centers_"):
            return _kernels.BatchState(self._centres(), np.zeros(len(self.cluster_centers_)), 0)
        return vars(self).get("_state")

    def _renumber(self, labels: Integers) -> None:
        super()._renumber(labels)
        if state := vars(self).get("_state"):
            order = np.argsort(labels)
            self._state = replace(state, centres=state.centres[order], counts=state.counts[order])

    def _schedule(self) -> _kernels.Schedule:
        batch_size, ratio = check_count("batch_size", self.batch_size), self.reassignment_ratio
        init_size = count_or_none("init_size", self.init_size)
        return _kernels.Schedule(
            batch_size=batch_size,
            init_size=init_size or max(3 * batch_size, 200 * int(self.n_clusters)),
            max_no_improvement=count_or_none("max_no_improvement", self.max_no_improvement, 0),
            reassignment_ratio=None if ratio == "auto" else as_number("reassignment_ratio", ratio),
            compute_labels=bool(self.compute_labels),
        )


if TYPE_CHECKING:
    from ..._base.inherited import GivesPandas, GivesPolars

    class PandasMiniBatchKMeans(GivesPandas, MiniBatchKMeans): ...  # type: ignore[misc, unused-ignore]

    class PolarsMiniBatchKMeans(GivesPolars, MiniBatchKMeans): ...  # type: ignore[misc]
