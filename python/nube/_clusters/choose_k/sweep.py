"""Fits k-means for one k after another, and measures each fit."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ... import _kernels
from ..._base.arguments import as_seed
from ..._base.directions import unit_rows
from ..._base.runtime import Run
from ..._data.matrix import as_matrix
from ..._kernels import Codes, Doubles, Matrix
from ...metrics._comparison import Comparison
from ...metrics._geometry import Partition
from .copula import Copula, Origin
from .gaps import census, falls_short

RESAMPLES = 5
_FEW_ROWS = 2000  # Enough for a fit that only serves as a comparison.
_COMPONENTS = 20
# The local dimension is read off this many neighbours, if those are under a tenth of the rows.
# It is rounded up, unless it is only this much over a whole number.
_NEIGHBOURS = 10
_LOCAL_ROWS = 10
_DIMENSION_NOISE = 0.25


@dataclass(eq=False)
class Trial:
    """One k, with its clustering of the sample and its scores."""

    k: int
    centres: Doubles
    labels: Codes
    sizes: NDArray[np.intp]
    error: float
    silhouette: float
    calinski_harabasz: float
    davies_bouldin: float
    stability: float
    # The rest are measured with each discrete value spread over its step.
    unexplained: float  # The share of the variance that lies within the clusters.
    smooth_silhouette: float
    cloud_silhouette: float  # That of k slices of a Gaussian cloud with the same variances.
    has_gaps: bool  # Whether the rows thin out between neighbouring clusters.

    @property
    def clarity(self) -> float:
        """Only the lead over a cloud counts, since the silhouette alone favours a coarse cut."""
        return (self.smooth_silhouette - self.cloud_silhouette) * max(self.stability, 0)


class Sweep:
    """Trials of ascending k on a sample of X, each started from the centres of the one before."""

    def __init__(
        self, X: Matrix, size: int, cosine: bool, seed: int, run: Run, origin: Origin | None
    ) -> None:
        self.X, self.cosine, self.random, self.run = X, cosine, np.random.default_rng(seed), run
        self.metric = "cosine" if cosine else "euclidean"
        self.trials: list[Trial] = []
        self.too_many: int | None = None

        rows = self._draw(X.shape[0], size)
        sample = X if size == X.shape[0] else X[rows]
        self.sample = self._as_points(sample)
        origin = origin or Origin(lambda _: sample, self._as_points)
        self.copula = Copula.of(origin, rows, self.random)
        self.scores, self._smooth = self._principal_components()
        # No clustering explains the variance within a step, nor that of rounding.
        jitter = np.mean((self._smooth - self.scores) ** 2) / np.mean(self.scores**2)
        self._floor = max(jitter, np.finfo(float).eps)
        self._few = self._draw(size, min(size, _FEW_ROWS))

    def attempt(self, k: int) -> bool:
        """Add the trial of k, unless the sample has fewer distinct rows than that."""
        start = self._grown(self.trials[-1].centres, k) if self.trials else None
        found = self.fit(self.sample, k, start, cosine=self.cosine)
        cut = Partition(self.sample, found.labels, self.run)
        if cut.clusters < k:
            self.too_many = k
            return False
        totals = _kernels.kmeans_totals(self.X, None, found.centres, self.cosine, self.run)
        few = Partition(self._smooth[self._few], cut.codes[self._few], self.run)
        within = 1 / (1 + _kernels.dispersion(cut.X, cut.codes, self.run).ratio)
        trial = Trial(
            k=k,
            centres=found.centres.astype(np.float64),
            labels=cut.codes,
            sizes=np.bincount(cut.codes),
            error=totals.inertia,
            silhouette=cut.silhouette(self.metric),
            calinski_harabasz=cut.calinski_harabasz(),
            davies_bouldin=cut.davies_bouldin(),
            stability=self.stability(cut.codes, RESAMPLES),
            unexplained=(within + self._floor) / (1 + self._floor),
            smooth_silhouette=few.silhouette() if few.is_proper else 0,
            cloud_silhouette=self._cloud_silhouette(few.clusters) if few.is_proper else 0,
            has_gaps=falls_short(*census(self._smooth, cut.codes)),
        )
        self.trials.append(trial)
        return True

    def fit(self, X: Matrix, k: int, start: Any = None, **more: bool) -> _kernels.Clustering:
        """Cluster as `KMeans` would, without its warning about empty clusters."""
        seeding, seed = "k-means++" if start is None else [start], as_seed(self.random)
        settings: Any = {"restarts": 1, "max_iter": 300, "tolerance": 1e-4, "refine": True} | more
        options = _kernels.KMeansOptions(k, seeding, seed=seed, **settings)
        return _kernels.kmeans_fit(X, None, options, self.run)

    def sliced(self, cloud: Matrix, k: int, start: Any = None, refine: bool = True) -> Partition:
        """Cut reference data into k clusters."""
        return Partition(cloud, self.fit(cloud, k, start, refine=refine).labels, self.run)

    def stability(self, labels: Codes, draws: int) -> float:
        """Return the mean adjusted Rand index with fits from scratch to up to half of the rows."""
        rows, k = len(labels), int(labels.max()) + 1
        agreements = []
        for _ in range(draws):
            half = self.sample[self._draw(rows, max(min(rows // 2, _FEW_ROWS), k))]
            centres = self.fit(half, k, cosine=self.cosine).centres
            others = _kernels.kmeans_labels(self.sample, centres, self.cosine, self.run)
            codes = Partition(self.sample, others, self.run).codes
            cells = _kernels.contingency(labels, codes, self.run)
            agreements.append(Comparison(cells, self.run).adjusted_rand())
        return float(np.mean(agreements))

    def local_dimension(self) -> int:
        """Estimate it from how fast the distances to neighbours grow (Levina and Bickel 2004)."""
        rows, columns = np.unique(self._smooth[self._few], axis=0), self.scores.shape[1]
        if len(rows) <= _LOCAL_ROWS * _NEIGHBOURS:
            return int(columns)
        index = _kernels.Index(rows, "euclidean", None, self.run)
        distances = index.graph(_NEIGHBOURS, self.run).neighbours.distances
        logs = np.log(distances[distances[:, 0] > 0])
        growth = float(np.sum(logs[:, -1:] - logs)) / max(1, len(logs) * (_NEIGHBOURS - 1))
        return math.ceil(1 / max(growth, 1 / columns) - _DIMENSION_NOISE) or 1

    def _cloud_silhouette(self, k: int) -> float:
        rows, deviations = len(self._few), self._smooth.std(axis=0)
        draws = min(RESAMPLES, _FEW_ROWS // rows)  # Small clouds vary more.
        clouds = self.random.normal(0, deviations, (draws, rows, len(deviations)))
        return float(np.mean([self.sliced(X, k, refine=False).silhouette() for X in clouds]))

    def _as_points(self, rows: Matrix) -> Matrix:
        return unit_rows(as_matrix(rows)) if self.cosine else as_matrix(rows)

    def _principal_components(self) -> list[Doubles]:
        """Return the sample's leading scores, as it is and dithered, with a first variance of 1."""
        count = min(_COMPONENTS, *self.sample.shape)
        options = _kernels.PcaOptions(count, seed=as_seed(self.random))
        pca = _kernels.pca_fit(self.sample, None, options, self.run)
        if pca.deviations[0] == 0:
            raise ValueError("the rows compared are all the same, so there is no k to choose")
        axes = pca.axes / pca.deviations[0]
        smooth = self.copula.to_points(self.copula.dithered) if self.copula else self.sample
        tables = self.sample, smooth
        return [_kernels.project(X, pca.means, axes, self.run).astype(np.float64) for X in tables]

    def _grown(self, centres: Doubles, k: int) -> Doubles:
        """Add rows as centres, with odds in proportion to their cost, as k-means++ does."""
        costs = _kernels.kmeans_costs(self.sample, centres, self.cosine, self.run).costs
        # The largest values of cost / Exp(1) are a weighted sample, even if some costs are zero.
        order = np.argsort(costs / self.random.exponential(size=len(costs)), kind="stable")
        added: Any = self.sample[order[len(centres) - k :]]
        return np.vstack([centres, added.toarray() if sparse.issparse(added) else added])

    def _draw(self, rows: int, size: int) -> NDArray[np.intp]:
        return np.sort(self.random.choice(rows, size, replace=False))
