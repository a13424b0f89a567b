"""The topics of words or vectors: Leiden's communities, which k-means then settles around centres.

A row belongs to the centre that is nearest by cosine. That is as true as the communities
themselves, and it lets a model place new rows without keeping the old ones.
"""

import warnings
from contextlib import suppress
from functools import cached_property

import numpy as np
import polars as pl
from sklearn.exceptions import ConvergenceWarning

from ..._estimators.kmeans import KMeans
from ..._estimators.leiden import Leiden
from ...metrics import adjusted_rand_score, silhouette_score
from ..plan import Plan
from ..prepare.learning import Prepared
from ..progress import Progress
from .clusters import Level, Space, numbered

_MOST_IN_GRAPH = 20_000
_MOST_COMPARED = 5_000
_FITTING_SHARE = 0.98  # Of the training rows, at least.
_LEAST_COSINE = 1 / 3  # Of the median. Even a telling word, on its own, has only about half.


class Topics(Space):
    def __init__(self, prepared: Prepared, plan: Plan, progress: Progress) -> None:
        self._usual, found = ~prepared.aside, prepared.directed
        self._are_slight = (found.is_short | found.is_repeated)[prepared.used]
        self.distinct = int(self._usual.sum())  # The rows that shape the topics.
        self._stabilities: dict[int, float | None] = {}
        super().__init__(prepared, plan, progress)
        self._unexplained = self.pca.spe(prepared.comparable) + found.lost[prepared.used]

    def _survey(self, usual: pl.DataFrame, progress: Progress) -> None:
        self._scores, self.points = self.points, at_length_one(self.points)
        order = np.random.default_rng(self._shared["random_state"]).permutation(self.distinct)
        self._sample = self.points[np.flatnonzero(self._usual)[order[:_MOST_IN_GRAPH]]]

    @cached_property
    def communities(self) -> int:
        """How many communities the graph has, by the better of two resolutions.

        Plain modularity cuts a few large topics into many, and the most stable resolution may
        cut a shapeless crowd of texts far too finely.
        """
        found = (Leiden(resolution=x, **self._shared).fit(self._sample) for x in (1.0, "auto"))
        return max(found, key=lambda leiden: self._clarity(leiden.labels_)).n_clusters_

    def _clarity(self, labels: np.ndarray) -> float:
        points, labels = self._sample[:_MOST_COMPARED], labels[:_MOST_COMPARED]
        if len(np.unique(labels)) < 2:
            return -1.0
        return silhouette_score(points, labels, n_jobs=self._shared["n_jobs"])

    def stability(self, k: int) -> float | None:
        """Return the agreement with the topics that half of the rows give."""
        if k not in self._stabilities:
            whole, half = self.level(k), self._centres(self._sample[::2], k)
            labels = (
                [each.predict(self._sample) for each in (whole.kmeans, half)]
                if whole and half
                else []
            )
            self._stabilities[k] = adjusted_rand_score(*labels) if labels else None
        return self._stabilities[k]

    def farthest(self, level: Level) -> float:
        return _worst_fit(misfits(self._scores, self._unexplained, level.kmeans)[self._usual])

    def drop_strays(self, level: Level) -> np.ndarray:
        """Drop the short and repeated texts that fit no topic, and return which rows are kept.

        They have made no topic of their own, and a crowd of them would swell an unrelated one.
        """
        distances, labels = misfits(self._scores, self._unexplained, level.kmeans), level.numbers
        usual = distances[self._usual]
        lenient = 1 - _LEAST_COSINE * (1 - np.median(usual))
        kept = ~self._are_slight | (distances <= max(_worst_fit(usual), lenient))
        kept |= ~np.isin(labels, labels[kept])
        self.points, self._scores = self.points[kept], self._scores[kept]
        self._usual, self._unexplained = self._usual[kept], self._unexplained[kept]
        self._fitted = {k: x and self._labelled(x.kmeans) for k, x in self._fitted.items()}
        return np.asarray(kept)

    def _fit(self, k: int) -> Level | None:
        kmeans = self._centres(self._sample, k)
        return None if kmeans is None else self._labelled(kmeans)

    def _labelled(self, kmeans: KMeans) -> Level | None:
        kmeans.labels_ = kmeans.predict(self.points)
        kmeans.inertia_ = -kmeans.score(self.points)
        is_whole = len(np.unique(kmeans.labels_)) == kmeans.n_clusters
        return numbered(kmeans, np.zeros(len(self.points), bool)) if is_whole else None

    def _centres(self, points: np.ndarray, k: int) -> KMeans | None:
        if len(points) < k:
            return None
        kmeans = KMeans(k, metric="cosine", **self._shared)
        # Leiden refuses a k that its graph cannot give, as when that falls into more pieces.
        with suppress(ValueError):
            labels = Leiden(n_clusters=k, **self._shared).fit_predict(points)
            means = np.array([points[labels == label].mean(axis=0) for label in range(k)])
            kmeans.set_params(init=means, refine=False)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            kmeans.fit(points).set_params(init="k-means++")
        return kmeans if len(np.unique(kmeans.labels_)) == k else None


def at_length_one(points: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    return np.asarray(points / np.where(lengths > 0, lengths, 1))


def misfits(scores: np.ndarray, residuals: np.ndarray, kmeans: KMeans) -> np.ndarray:
    """Return each row's cosine distance to its centre, counting what the components leave out."""
    along = (scores @ at_length_one(kmeans.cluster_centers_).T).max(axis=1)
    return np.asarray(1 - along / np.sqrt((scores**2).sum(axis=1) + residuals))


def _worst_fit(distances: np.ndarray) -> float:
    """A row fits no topic if its cosine is among the very lowest, and far below the usual."""
    return float(max(np.quantile(distances, _FITTING_SHARE), (1 + np.median(distances)) / 2))
