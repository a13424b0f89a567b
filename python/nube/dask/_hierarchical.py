"""The lists of a vector index, for a Dask collection."""

from functools import partial

import numpy as np

from .. import _kernels
from .._base.arguments import Seed, check_choice
from .._base.estimator import all_or_nothing
from .._base.runtime import Run
from .._base.types import DaskCollection, Integer, Number, Self, Weights
from .._estimators import kmeans
from .._kernels import Doubles, Matrix
from ._blocks import Blocks
from ._centres import LazyCentresModel
from ._lloyd import Cells, without_empty_cells

# The rows that are tried to tell whether the centres have used up the sample's distinct rows.
_TRIAL_ROWS = 256


class HierarchicalKMeans(LazyCentresModel):
    """Thousands of centres with even lists, from a Dask array or data frame.

    One worker fits `nube.HierarchicalKMeans` to an even sample. No steps on all the rows follow,
    since they would make the lists less even. No list is empty, unless X has fewer distinct rows
    than `n_clusters`. `predict` and `transform` return a Dask array for a Dask collection, and an
    ndarray for a table in memory.

    Parameters
    ----------
    n_clusters, metric, random_state, verbose
        As in `nube.HierarchicalKMeans`.
    oversampling_factor : float or None, default=None
        The sample's rows for each cluster, as in `nube.dask.KMeans`.
    compute_labels : bool, default=True
        Set `labels_` and `inertia_`, which takes a third pass over X. The centres are the same
        either way.
    n_jobs : int or None, default=1
        Threads for each block, and for the fit to the sample.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres.
    labels_ : Dask array of shape (n_samples,)
        Each row's nearest centre, not yet computed. Only with `compute_labels`. A pickle leaves it
        out, because it refers to all of X.
    inertia_ : float
        The error over all the rows. Only with `compute_labels`.
    n_features_in_ : int
        The number of columns of X, or the length of its vectors.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    _schema = kmeans.HierarchicalKMeans._schema

    def __init__(
        self,
        n_clusters: Integer = 8,
        *,
        metric: str = "euclidean",
        oversampling_factor: Number | None = None,
        compute_labels: bool = True,
        random_state: Seed = None,
        n_jobs: Integer | None = 1,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters  # type: ignore[assignment]
        self.metric = metric
        self.oversampling_factor = oversampling_factor
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: DaskCollection, y: object = None, sample_weight: Weights = None) -> Self:
        """Find the centres.

        Parameters
        ----------
        X : Dask array or data frame of shape (n_samples, n_features), or a column of vectors
            The rows to learn from.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : Dask array, Dask series or array-like of shape (n_samples,), default=None
            How many times each row counts, towards its centre and its list's length.
        """
        with_labels = check_choice("compute_labels", self.compute_labels, [True, False])
        sampler = self._sampler()
        cosine, fit = sampler.cosine, partial(_fit, sampler.options(sampler.clusters))
        with all_or_nothing(self), self._run(self.verbose) as run:
            blocks = Blocks(self, X, sample_weight)
            centres, ran_out = sampler.train(blocks, fit, 0, run)
            centres = centres.astype(blocks.dtype).astype(np.float64)
            # Each list holds a row of the sample, unless the sample had too few distinct rows.
            if with_labels or ran_out:
                cells = Cells.of(blocks, centres, cosine)
                cells = without_empty_cells(blocks, cells, cosine, run) if ran_out else cells
                centres = cells.centres
            self.cluster_centers_, self._cosine = centres.astype(blocks.dtype), cosine
            for name in ("labels_", "inertia_"):
                self.__dict__.pop(name, None)
            if with_labels:
                self._label(blocks, cells)
        return self


def _fit(
    options: _kernels.KMeansOptions, rows: Matrix, weights: Doubles, run: Run
) -> tuple[Doubles, bool]:
    """Return the centres, and whether every row seems to lie on one, to within rounding."""
    centres = _kernels.hierarchical_fit(rows, weights, options, False, run).centres
    trial, cosine = rows[:: -(-len(weights) // _TRIAL_ROWS)], options.cosine
    nearest = _kernels.kmeans_costs(trial, centres, cosine, run).costs.max()
    spread = 1 if cosine else _kernels.kmeans_costs(trial, centres[:1], cosine, run).costs.max()
    return centres.astype(np.float64), bool(nearest <= 1e-6 * spread)
