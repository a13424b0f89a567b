"""k-means in two levels, for the lists of a vector index."""

from typing import TYPE_CHECKING

from numpy.typing import ArrayLike

from ... import _kernels
from ..._base.arguments import Seed, as_seed, check_choice, check_count
from ..._base.estimator import all_or_nothing
from ..._base.public import public
from ..._base.types import Integer, Self, TableLike
from ..._data.features import training_matrix
from ..._data.matrix import as_weights
from ..._io.schema import Schema
from .base import is_cosine, warn_of_empty_clusters
from .serving import ServedModel


@public("nube")
class HierarchicalKMeans(ServedModel):
    """Thousands of centres, each the nearest to about as many rows: the lists of a vector index.

    The rows are divided into groups, and each group gets centres in proportion to its rows. Centres
    then move from short lists to long ones. So the lists are more even than those of `KMeans`, and
    the inertia is higher. No list is empty, unless X has fewer distinct rows than `n_clusters`.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of centres.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", only a row's direction counts, and centres have length one. Use it for an
        index of inner products too.
    compute_labels : bool, default=True
        Find every row's nearest centre after the fit, which can take longer than the fit itself.
        The centres are the same either way.
    random_state : int, RandomState, Generator or None, default=None
        Seeds the sample and the starts.
    n_jobs : int or None, default=None
        Threads. None uses all that the environment allows.
    verbose : int, default=0
        Show progress on standard error.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres.
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest centre. Only with `compute_labels`.
    inertia_ : float
        The weighted sum of squared distances to those centres, or of one minus the cosine. Only
        with `compute_labels`.
    n_features_in_ : int
        The number of columns of X.
    feature_names_in_ : ndarray of shape (n_features,)
        Only if X had column names.
    """

    _schema = Schema(
        "_cosine",
        "cluster_centers_",
        optional=("labels_", "inertia_"),
        sufficient="cluster_centers_",
    )
    if TYPE_CHECKING:
        _with_pandas: "PandasHierarchicalKMeans"
        _with_polars: "PolarsHierarchicalKMeans"

    def __init__(
        self,
        n_clusters: Integer = 8,
        *,
        metric: str = "euclidean",
        compute_labels: bool = True,
        random_state: Seed = None,
        n_jobs: Integer | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_clusters = n_clusters  # type: ignore[assignment]
        self.metric = metric
        self.compute_labels = compute_labels
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: TableLike, y: object = None, sample_weight: ArrayLike | None = None) -> Self:
        """Find the centres. X may be memory-mapped.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            float32, float16 and int8 are read as they are stored.
        y : ignored
            Accepted so that the model fits in a pipeline.
        sample_weight : array-like of shape (n_samples,), default=None
            How many times each row counts, towards its centre and its list's length.
        """
        with_labels = bool(check_choice("compute_labels", self.compute_labels, [True, False]))
        options = _kernels.KMeansOptions(
            clusters=check_count("n_clusters", self.n_clusters),
            seeding="random",
            restarts=1,
            max_iter=1,
            tolerance=0,
            seed=as_seed(self.random_state),
            cosine=is_cosine(self.metric),
        )
        with all_or_nothing(self):
            X = training_matrix(self, X, narrow=True)
            weights = as_weights(sample_weight, X.shape[0])
            with self._run(self.verbose) as run:
                found = _kernels.hierarchical_fit(X, weights, options, with_labels, run)
            self.cluster_centers_, self._cosine = found.centres, options.cosine
            for name in ("labels_", "inertia_"):
                self.__dict__.pop(name, None)
            if with_labels:
                self.labels_, self.inertia_ = found.labels, found.inertia
            # Unasked, the kernel gives labels only if the distinct rows have run out.
            if len(found.labels):
                warn_of_empty_clusters(found.labels, len(found.centres))
        return self


if TYPE_CHECKING:
    from ..._base.inherited import GivesPandas, GivesPolars

    class PandasHierarchicalKMeans(GivesPandas, HierarchicalKMeans): ...  # type: ignore[misc, unused-ignore]

    class PolarsHierarchicalKMeans(GivesPolars, HierarchicalKMeans): ...  # type: ignore[misc]
