"""The space in which the rows are clustered, and its clusters at any k."""

import math
import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
from scipy.cluster.vq import vq
from sklearn.exceptions import ConvergenceWarning

from ..._clusters.choose_k import MOST_COMPARED, choose
from ..._clusters.choose_k.choice import STABLE, Cut
from ..._estimators.kmeans import KMeans
from ..plan import Plan
from ..prepare.coding import rows_of
from ..prepare.learning import Prepared
from ..privacy import FEWEST_TOGETHER
from ..progress import Progress
from .components import fit_components, origin_of

_LEAST_SHARE = 0.01
_TINY = 0.2  # Of the average cluster.
_MOST_SET_ASIDE = 0.05
_MOST_FITS = 4


@dataclass
class Level:
    """One clustering of the rows used."""

    kmeans: KMeans  # Its `labels_` cover the unusual rows too.
    numbers_of_labels: np.ndarray  # The number that people see: 1 is the largest cluster.
    numbers: np.ndarray  # For each row.
    unusual: np.ndarray  # The rows that did not shape it, and joined the nearest cluster after.

    @property
    def k(self) -> int:
        return len(self.numbers_of_labels)

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.numbers)[1:]


def numbered(kmeans: KMeans, unusual: np.ndarray) -> Level:
    numbers = np.argsort(np.argsort(-np.bincount(kmeans.labels_), kind="stable")) + 1
    return Level(kmeans, numbers, numbers[kmeans.labels_], unusual)


def distances_to_centres(points: np.ndarray, residuals: np.ndarray, kmeans: KMeans) -> np.ndarray:
    """Return each row's distance to its centre, counting what the components leave out."""
    return np.asarray(np.hypot(kmeans.transform(points).min(axis=1), np.sqrt(residuals)))


class Space(ABC):
    """Nothing here depends on the k that is asked for, so every level is what that k would give."""

    def __init__(self, prepared: Prepared, plan: Plan, progress: Progress) -> None:
        self._shared = {key: plan[key] for key in ("random_state", "n_jobs")}
        self._fitted: dict[int, Level | None] = {}
        progress.step("Finding the principal components")
        X = prepared.comparable
        self.pca = fit_components(usual := rows_of(X, ~prepared.aside), prepared, plan)
        self.points: np.ndarray = self.pca.transform(X)
        self.residuals: np.ndarray = self.pca.spe(usual)  # Of the rows that are not set aside.
        progress.step("Looking for clusters")
        self._survey(usual, progress)

    def without(self, rows: np.ndarray) -> np.ndarray:
        return self.points[~rows] if rows.any() else self.points

    def level(self, k: int) -> Level | None:
        """Return k clusters, or None if fewer rows than that differ."""
        if k not in self._fitted:
            self._fitted[k] = self._fit(k)
        return self._fitted[k]

    def is_steady(self, k: int) -> bool:
        return (self.stability(k) or 0) >= STABLE

    @abstractmethod
    def stability(self, k: int) -> float | None: ...

    @abstractmethod
    def farthest(self, level: Level) -> float:
        """Return how far from its centre a training row can be."""

    @abstractmethod
    def _survey(self, usual: pl.DataFrame, progress: Progress) -> None:
        """Do the work that all levels share, given the prepared rows that are not set aside."""

    @abstractmethod
    def _fit(self, k: int) -> Level | None: ...


class Segments(Space):
    """The clusters of measurements and categories, by k-means."""

    def __init__(self, prepared: Prepared, rows: int, plan: Plan, progress: Progress) -> None:
        self._plan, self._far = plan, prepared.far
        # The least size of a cluster that is worth showing, in a table of this many rows.
        self.fewest = max(min(FEWEST_TOGETHER, rows // 5), math.ceil(_LEAST_SHARE * rows))
        super().__init__(prepared, plan, progress)

    def _survey(self, usual: pl.DataFrame, progress: Progress) -> None:
        self.choice = choose(
            self.without(self._far),
            None,
            "euclidean",
            MOST_COMPARED,
            self._plan["random_state"],
            self._plan["n_jobs"],
            progress.bars,
            origin_of(self.pca, usual),
        )

    @property
    def levels(self) -> list[int]:
        """The numbers of groups that the rows fall into, coarse to fine. A handful is no group."""
        return sorted(k for k in self._sound if k > 1)

    @cached_property
    def _sound(self) -> dict[int, Cut]:
        """The sound cuts, by how many of their clusters are more than a handful."""
        cuts = (self.choice.cuts[k] for k in self.choice.levels if self.choice.has_clusters)
        return {int((~self._are_tiny(cut.shares * len(self.points))).sum()): cut for cut in cuts}

    def stability(self, k: int) -> float | None:
        return self.choice.cuts[k].stability if k in self.choice.cuts else None

    def farthest(self, level: Level) -> float:
        distances = distances_to_centres(self.without(self._far), self.residuals, level.kmeans)
        return float(distances[~level.unusual[~self._far]].max())

    def _are_tiny(self, sizes: np.ndarray) -> np.ndarray:
        is_tiny = (sizes < self.fewest) & (sizes <= _TINY * sizes.mean())
        return np.asarray(is_tiny & (not self._plan["keep_unusual"]))

    def _fit(self, k: int) -> Level | None:
        """Set aside the rows of any cluster that is only a handful, and cluster the rest again."""
        unusual, start = self._start(k)
        if (kmeans := self._kmeans(k, unusual, start)) is None:
            return None
        for _ in range(_MOST_FITS - 1):
            is_tiny, more = self._are_tiny(np.bincount(kmeans.labels_)), unusual.copy()
            more[~unusual] = is_tiny[kmeans.labels_]
            if not is_tiny.any() or more.mean() > _MOST_SET_ASIDE:
                break
            if (again := self._kmeans(k, more, "k-means++")) is None:
                break
            kmeans, unusual = again, more
        if unusual.any():
            labels = np.empty(len(unusual), kmeans.labels_.dtype)
            labels[~unusual], labels[unusual] = kmeans.labels_, kmeans.predict(self.points[unusual])
            kmeans.labels_ = labels
        return numbered(kmeans, unusual)

    def _start(self, k: int) -> tuple[np.ndarray, np.ndarray | str]:
        """Return the rows to set aside from the first, and the centres that `choose_k` found."""
        if (cut := self._sound.get(k)) and cut.k > k:
            is_tiny = self._are_tiny(cut.shares * len(self.points))
            unusual = self._far | is_tiny[vq(self.points, cut.centers)[0]]
            if unusual.mean() <= _MOST_SET_ASIDE:
                return unusual, cut.centers[~is_tiny]
        cut = self.choice.cuts.get(k)
        return self._far, cut.centers if cut else "k-means++"

    def _kmeans(self, k: int, unusual: np.ndarray, start: np.ndarray | str) -> KMeans | None:
        points = self.without(unusual)
        if len(points) < k:
            return None
        kmeans = KMeans(k, init=start, **self._shared)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            kmeans.fit(points)
        kmeans.set_params(init="k-means++")  # A start can be a single row, and models are shared.
        return kmeans if np.count_nonzero(np.bincount(kmeans.labels_)) == k else None
