"""A weighted sample that stands for the whole table and fits one worker.

A first pass draws a small pilot, whose rough clusters tell how much each row matters. The next
draws rows by those chances, and weights them by the inverse: a coreset (Bachem, Lucic and Krause
2018). The lowest values of uniform / chance are kept, which bounds the size and keeps the weights
unbiased (priority sampling; Duffield, Lund and Thorup 2007).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from .. import _kernels
from .._base.runtime import Run
from .._kernels import Doubles, Matrix
from ._blocks import Block, Blocks
from ._picks import Picks, pick

_Result = TypeVar("_Result")

_PILOT_ROWS, _PILOT_CLUSTERS = 2048, 64
# Centres from r rows a cluster have about 1 / r more error, and more rows take longer to train on.
_ROWS_PER_CLUSTER, _LEAST_ROWS = 512, 2**15
# The sample's worker holds two or three times this much for a moment.
_MOST_BYTES = 2**28
# With fewer rows than this for each cluster, centres are too poor, so memory gives way.
_LEAST_PER_CLUSTER = 32
# A far row is sure to be drawn, but a multitude of far rows cannot crowd out all the others.
_MOST_CHANCE = 4


class _Outline(NamedTuple):
    """What one sample tells about the table, for drawing the next."""

    centres: Doubles
    cell_weights: Doubles
    inertia: float
    population: int
    row_bytes: float


@dataclass(frozen=True)
class Sampler:
    """Draws rows for a fit of `clusters` centres."""

    clusters: int
    # None leaves the choice to `_size`.
    rows_per_cluster: float | None
    cosine: bool
    seed: int
    n_jobs: int | None

    def random_start(self, blocks: Blocks) -> Doubles:
        """Return a row for each cluster, drawn by weight."""
        keys = partial(self._keys, 0, self._by_weight)
        start: Doubles = pick(blocks, keys, self.clusters, self.cosine, self._as_start)
        return start

    def train(
        self, blocks: Blocks, fit: Callable[[Matrix, Doubles, Run], _Result], rounds: int, run: Run
    ) -> _Result:
        """Return `fit(rows, weights, run)`, which runs on a worker.

        Each of the `rounds` favours far rows and small clusters. With none, the sample is even.
        """
        draws, most, threshold = max(rounds, 1), _PILOT_ROWS, np.inf
        chances: Callable[[Block], Doubles] = self._by_weight
        for number in range(draws + 1):
            if run.progress:
                run.progress("sampling", number, draws + 1)
            finish = partial(self._on_sample, fit if number == draws else None)
            keys = partial(self._keys, number, chances)
            found = pick(blocks, keys, most, self.cosine, finish, threshold)
            if number < draws:
                size = self._size(found.row_bytes)
                chances = partial(self._chances, found, size, rounds > 0)
                # Each block then sends only its share of the sample.
                threshold = 1 if found.population > size else np.inf
                # Some slack for chance, since cutting the sample down takes a copy of it.
                most = size + size // 8
        return found

    def options(self, clusters: int, restarts: int = 1) -> _kernels.KMeansOptions:
        """Return the defaults of `nube.KMeans`."""
        return _kernels.KMeansOptions(
            clusters=clusters,
            seeding="k-means++",
            restarts=restarts,
            max_iter=300,
            tolerance=1e-4,
            seed=self.seed,
            cosine=self.cosine,
            refine=True,
        )

    def _size(self, row_bytes: float) -> int:
        if self.rows_per_cluster is not None:
            # A third of the rows are drawn evenly, and those alone must outnumber the clusters.
            return max(math.ceil(max(self.rows_per_cluster, 4) * self.clusters), _LEAST_ROWS)
        wanted = max(_ROWS_PER_CLUSTER * self.clusters, _LEAST_ROWS)
        return max(min(wanted, int(_MOST_BYTES / row_bytes)), _LEAST_PER_CLUSTER * self.clusters)

    def _keys(
        self, number: int, chances: Callable[[Block], Doubles], block: Block
    ) -> tuple[Doubles, Doubles]:
        scores = chances(block)
        uniform = np.random.default_rng([self.seed, number, block.number]).random(len(scores))
        with np.errstate(divide="ignore", over="ignore"):
            return uniform / scores, scores

    def _by_weight(self, block: Block) -> Doubles:
        # This call only checks the values and the weights, while errors can still name their row.
        origin = np.zeros((1, block.X.shape[1]))
        _kernels.kmeans_totals(block.X, block.weights, origin, self.cosine, block.run)
        return np.ones(block.X.shape[0]) if block.weights is None else block.weights

    def _chances(self, outline: _Outline, size: int, by_error: bool, block: Block) -> Doubles:
        """With `by_error`, a third of the sample is drawn evenly, a third equally from each rough
        cluster, and a third by the rows' error, so that small, far clusters are in it."""
        weights = np.ones(block.X.shape[0]) if block.weights is None else block.weights
        cells = outline.cell_weights
        shares = [weights / cells.sum()]
        if by_error:
            nearest = _kernels.kmeans_costs(block.X, outline.centres, self.cosine, block.run)
            labels, costs = nearest.labels, nearest.costs
            with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
                shares = [weights / cells[labels] / len(cells), weights * costs / outline.inertia]
        # Zero over zero, which is NaN, is a row on its centre when all the pilot's rows are.
        total = 1 / outline.population + np.nansum(shares, axis=0)
        return np.minimum(size * total / (1 + len(shares)), _MOST_CHANCE)

    def _on_sample(
        self, fit: Callable[[Matrix, Doubles, Run], _Result] | None, picks: Picks
    ) -> _Result | _Outline:
        self._check_population(picks)
        rows, weights = picks.rows, picks.weights / np.minimum(picks.scores * picks.threshold, 1)
        with Run(self.n_jobs) as run:
            if fit is not None:
                return fit(rows, weights, run)
            options = self.options(min(self.clusters, _PILOT_CLUSTERS))
            found = _kernels.kmeans_fit(rows, weights, options, run)
        cells = np.bincount(found.labels, weights, options.clusters).astype(np.float64)
        parts = [rows] if isinstance(rows, np.ndarray) else [rows.data, rows.indices, rows.indptr]
        # Each row also carries a key, a weight and a score.
        row_bytes = sum(part.nbytes for part in parts) / len(weights) + 24
        centres = found.centres.astype(np.float64)
        return _Outline(centres, cells, found.inertia, picks.population, row_bytes)

    def _as_start(self, picks: Picks) -> Doubles:
        self._check_population(picks)
        return picks.as_centres(self.cosine)

    def _check_population(self, picks: Picks) -> None:
        if picks.population < self.clusters:
            raise ValueError(
                f"X has {picks.population} rows with weight, fewer than n_clusters={self.clusters}"
            )
