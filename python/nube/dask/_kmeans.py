"""k-means for a Dask collection."""

from functools import partial
from typing import Any

import numpy as np

from .. import _kernels
from .._base.arguments import Seed, check_choice, check_count, check_number, count_or_none
from .._base.estimator import all_or_nothing
from .._base.runtime import Run
from .._base.types import DaskCollection, DenseLike, Integer, Number, Self, Weights
from .._estimators.kmeans.base import as_centres
from .._kernels import Doubles, Matrix
from ._blocks import Blocks
from ._centres import LazyCentresModel
from ._lloyd import descend

# Centres from a sample are nearly settled, and each step reads all of X.
_STEPS_AFTER_SAMPLE, _STEPS_AFTER_START = 2, 300
# Starts on the sample cost no pass, and a poor minimum is the largest part of the error.
_RESTARTS = 3


class KMeans(LazyCentresModel):
    """k-means of a Dask array or data frame, in five passes over it.

    One worker fits `nube.KMeans` to a weighted sample, and Lloyd's steps on all the rows polish
    its centres. `predict` and `transform` return a Dask array for a Dask collection, and an ndarray
    for a table in memory.

    Parameters
    ----------
    n_clusters : int, default=8
        How many clusters to find.
    init : {"k-means||", "random"} or array-like, default="k-means||"
        Clusters of a weighted sample that favours far rows; random rows; or centres of shape
        (n_clusters, n_features).
    oversampling_factor : float or None, default=None
        The sample's rows for each cluster. It has at least 4 for each, and 32,768 in all. None
        takes 512 for each, or what fits in 256 MiB, but never fewer than 32 for each.
    init_max_iter : int, default=1
        Rounds of sampling, each a pass that favours the rows far from the last sample's clusters.
        One pass comes before them. With 0, the sample is even, and still takes a pass.
    max_iter : int or None, default=None
        The most steps of Lloyd's iteration on all the rows, each a pass. None is 2 after
        "k-means||", and 300 after any other start.
    tol, verbose, random_state, metric
        As in `nube.KMeans`.
    n_jobs : int or None, default=1
        Threads for each block, and for the fit to the sample. Dask runs several blocks at once.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        Each cluster's centre.
    labels_ : Dask array of shape (n_samples,)
        Not yet computed. A pickle leaves it out, because it refers to all of X.
    inertia_ : float
        The weighted sum of squared distances to the centres, or of one minus the cosine.
    n_iter_ : int
        Steps on all the rows.
    n_features_in_ : int
        How many columns X had.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    def __init__(
        self,
        n_clusters: Integer = 8,
        *,
        init: str | DenseLike = "k-means||",
        oversampling_factor: Number | None = None,
        init_max_iter: Integer = 1,
        max_iter: Integer | None = None,
        tol: Number = 1e-4,
        verbose: int = 0,
        random_state: Seed = None,
        metric: str = "euclidean",
        n_jobs: Integer | None = 1,
    ) -> None:
        self.n_clusters = n_clusters  # type: ignore[assignment]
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
        X : Dask array or data frame of shape (n_samples, n_features), or a column of vectors
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : Dask array, Dask series or array-like of shape (n_samples,), default=None
            How many times each row counts.
        """
        sampler, tolerance = self._sampler(), check_number("tol", self.tol)
        rounds = check_count("init_max_iter", self.init_max_iter, least=0)
        max_iter, steps = count_or_none("max_iter", self.max_iter), _STEPS_AFTER_START
        with all_or_nothing(self), self._run(self.verbose) as run:
            blocks, cosine = Blocks(self, X, sample_weight), sampler.cosine
            if not isinstance(self.init, str):
                start = _given_start(self.init, (sampler.clusters, blocks.columns))
            elif check_choice("init", self.init, ["k-means||", "random"]) == "random":
                start = sampler.random_start(blocks)
            else:
                fit = partial(_fit, sampler.options(sampler.clusters, _RESTARTS))
                start, steps = sampler.train(blocks, fit, rounds, run), _STEPS_AFTER_SAMPLE
            cells, self.n_iter_ = descend(blocks, start, cosine, max_iter or steps, tolerance, run)
            self.cluster_centers_, self._cosine = cells.centres.astype(blocks.dtype), cosine
            self._label(blocks, cells)
        return self


def _fit(options: _kernels.KMeansOptions, rows: Matrix, weights: Doubles, run: Run) -> Doubles:
    """Return the sample's centres."""
    return _kernels.kmeans_fit(rows, weights, options, run).centres.astype(np.float64)


def _given_start(init: Any, shape: tuple[int, int]) -> Doubles:
    centres = as_centres(init)
    if centres.shape != shape:
        raise ValueError(f"init has shape {centres.shape}, but (n_clusters, n_features) is {shape}")
    if not np.isfinite(centres).all():
        raise ValueError("init contains NaN or infinity")
    return centres
