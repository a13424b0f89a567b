"""Fits k-means for one k after another, and measures each fit."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ... import _kernels
from ..._base.arguments import as_seed
from ..._base.directions import unit_rows
from ..._base.runtime import Run
from ..._data.matrix import as_matrix
from ..._kernels import Matrix
from ...metrics._comparison import Comparison
from ...metrics._geometry import Partition
from .copula import Copula, Origin

_RESAMPLES = 5
_MORE_RESAMPLES = 15
_MOST_RESAMPLED = 2000
_COMPONENTS = 20


class Trial(NamedTuple):
    """One k, with its clustering of the sample and its scores."""

    k: int
    centres: NDArray[np.float64]
    labels: NDArray[np.uint32]
    error: float
    silhouette: float
    calinski_harabasz: float
    davies_bouldin: float
    stability: float
    merit: float
    smooth_silhouette: float  # Measured, like `merit`, with discrete columns jittered.


def cluster(
    X: Matrix,
    k: int,
    random: np.random.Generator,
    run: Run,
    start: Any = None,
    cosine: bool = False,
) -> _kernels.Clustering:
    """Cluster as `KMeans` would, without its warning about empty clusters."""
    options = _kernels.KMeansOptions(
        clusters=k,
        seeding="k-means++" if start is None else [start],
        restarts=1,
        max_iter=300,
        tolerance=1e-4,
        seed=as_seed(random),
        cosine=cosine,
        refine=True,
    )
    return _kernels.kmeans_fit(X, None, options, run)


class Sweep:
    """Trials of ascending k, each started from the centres of the one before."""

    def __init__(
        self,
        X: Matrix,
        size: int,
        cosine: bool,
        random: np.random.Generator,
        run: Run,
        origin: Origin | None = None,
    ) -> None:
        self.X, self.cosine, self.random, self.run = X, cosine, random, run
        rows = np.arange(size) if size == X.shape[0] else self._draw(X.shape[0], size)
        sample = X if size == X.shape[0] else X[rows]
        self.sample = self._as_points(sample)
        self.scores, self.deviations = self._principal_components()
        self.copula = Copula.of(origin or Origin(lambda _: sample, self._as_points), rows, random)
        self._dithered = self.copula.dithered() if self.copula else None
        self.trials: list[Trial] = []
        self.too_many: int | None = None

    def attempt(self, k: int) -> bool:
        """Add the trial of k, unless the sample has fewer distinct rows than that."""
        start = self._grown(self.trials[-1].centres, k) if self.trials else None
        found = cluster(self.sample, k, self.random, self.run, start, self.cosine)
        partition = Partition(self.sample, found.labels, self.run)
        if partition.clusters < k:
            self.too_many = k
            return False
        error = _kernels.kmeans_totals(self.X, None, found.centres, self.cosine, self.run).inertia
        silhouette, variance_ratio = smooth = self._criteria(partition)
        if self._dithered is not None:
            smooth = self._criteria(Partition(self._dithered, found.labels, self.run))
        trial = Trial(
            k,
            found.centres.astype(np.float64),
            partition.codes,
            error,
            silhouette,
            variance_ratio,
            partition.davies_bouldin(),
            float(np.mean([self._agreement_with_half(partition) for _ in range(_RESAMPLES)])),
            self._merit(k, *smooth),
            smooth[0],
        )
        self.trials.append(trial)
        return True

    def resampled_more(self, trial: Trial) -> Trial:
        """Return the trial with a stability that is sure enough to decide by."""
        partition = Partition(self.sample, trial.labels, self.run)
        more = sum(self._agreement_with_half(partition) for _ in range(_MORE_RESAMPLES))
        total = more + _RESAMPLES * trial.stability
        return trial._replace(stability=total / (_MORE_RESAMPLES + _RESAMPLES))

    @property
    def metric(self) -> str:
        return "cosine" if self.cosine else "euclidean"

    def _as_points(self, rows: Matrix) -> Matrix:
        return unit_rows(as_matrix(rows)) if self.cosine else as_matrix(rows)

    def _criteria(self, partition: Partition) -> tuple[float, float]:
        return partition.silhouette(self.metric), partition.calinski_harabasz()

    def _principal_components(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the leading scores and deviations, in units of the first deviation."""
        count = min(_COMPONENTS, *self.sample.shape)
        options = _kernels.PcaOptions(count, seed=as_seed(self.random))
        pca = _kernels.pca_fit(self.sample, None, options, self.run)
        deviations = pca.deviations
        if deviations[0] == 0:
            raise ValueError("the rows compared are all the same, so there is no k to choose")
        scores = _kernels.project(self.sample, pca.means, pca.axes / deviations[0], self.run)
        return scores.astype(np.float64), deviations / deviations[0]

    def _merit(self, k: int, silhouette: float, variance_ratio: float) -> float:
        """Multiply the silhouette by Calinski-Harabasz, since each has a weakness of its own.

        The first merges close clusters, and the second is unreliable in many dimensions.
        """
        # Penalise a k near the number of rows, where tiny clusters fit random gaps.
        discount = (1 - k / len(self.scores)) ** 2
        return silhouette * variance_ratio * discount / max(1, self._ratio_of_even_cloud(k))

    def _ratio_of_even_cloud(self, k: int) -> float:
        """Return Calinski-Harabasz over the rows, for k cells of an even box shaped as the sample.

        It is 1 for a square and less in more dimensions, but along a line it grows with k for ever.
        """
        sides = self.deviations[self.deviations > 0]
        # The side of k equal cubes that tile the box. A side shorter than that is not divided.
        cube = np.exp(((np.log(sides).cumsum() - np.log(k)) / np.arange(1, len(sides) + 1)).max())
        return float(np.sum(sides**2) / np.sum(np.minimum(sides, cube) ** 2) - 1) / (k - 1)

    def _grown(self, centres: NDArray[np.float64], k: int) -> NDArray[np.float64]:
        """Add rows as centres, with odds in proportion to their cost, as k-means++ does."""
        costs = _kernels.kmeans_costs(self.sample, centres, self.cosine, self.run).costs
        # The largest values of cost / Exp(1) are a weighted sample, even if some costs are zero.
        order = np.argsort(costs / self.random.exponential(size=len(costs)), kind="stable")
        added: Any = self.sample[order[len(centres) - k :]]
        return np.vstack([centres, added.toarray() if sparse.issparse(added) else added])

    def _agreement_with_half(self, partition: Partition) -> float:
        """Cluster up to half of the rows from scratch, label all by that, and compare."""
        size = min(partition.rows // 2, _MOST_RESAMPLED)
        half = self.sample[self._draw(partition.rows, max(size, partition.clusters))]
        centres = cluster(
            half, partition.clusters, self.random, self.run, None, self.cosine
        ).centres
        labels = _kernels.kmeans_labels(self.sample, centres, self.cosine, self.run)
        other = Partition(self.sample, labels, self.run)
        cells = _kernels.contingency(partition.codes, other.codes, self.run)
        return Comparison(cells, self.run).adjusted_rand()

    def _draw(self, rows: int, size: int) -> NDArray[np.intp]:
        return np.sort(self.random.choice(rows, size, replace=False))
