"""Tests whether k-means found real clusters, or only partitioned a single distribution."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ...metrics._geometry import Partition
from .sweep import Sweep, Trial, cluster

_REFERENCE_ROWS = 10_000
_LEAST_LEAD = 0.02
_LEAST_DIP = 0.2


def shows_clusters(sweep: Sweep, trials: list[Trial]) -> bool:
    """Whether any of the trials passes all three tests.

    Each test alone has false positives. A skewed distribution's tail has a high silhouette, k-means
    cells of uniform data have few rows where they meet, and discrete values look like gaps.
    """
    return any(
        _thins_out_between(sweep.scores, trial)
        and _beats_stepped_clouds(sweep, trial)
        and _beats_even_clouds(sweep, trial)
        for trial in trials
    )


def _beats_even_clouds(sweep: Sweep, trial: Trial) -> bool:
    """Whether the silhouette is clearly above that of uniform boxes with the same variances."""
    scores, random, run = sweep.scores, sweep.random, sweep.run

    def reference() -> float:
        box = random.uniform(-math.sqrt(3), math.sqrt(3), scores.shape) * sweep.deviations
        return Partition(box, cluster(box, trial.k, random, run).labels, run).silhouette()

    chance = [reference() for _ in range(_references(len(scores)))]
    return _leads(Partition(scores, trial.labels, run).silhouette(), chance)


def _beats_stepped_clouds(sweep: Sweep, trial: Trial) -> bool:
    """Whether the trial has a higher silhouette, or fewer rows midway, than the copula's draws."""
    if sweep.copula is None:
        return True
    midway = _census(sweep.scores, trial.labels)[0]
    silhouettes: list[float] = []
    midways: list[int] = []
    for _ in range(_references(len(sweep.scores))):
        cloud = sweep.copula.draw()
        # Also start from the trial's centres, since a fresh start may split on other columns.
        cuts = [
            Partition(cloud, cluster(cloud, trial.k, sweep.random, sweep.run, x).labels, sweep.run)
            for x in (None, trial.centres)
        ]
        if not all(cut.is_proper for cut in cuts):
            continue
        silhouettes.append(cuts[0].silhouette(sweep.metric))
        midways += [_census(np.asarray(cloud), cut.codes)[0] for cut in cuts]
        if max(silhouettes) >= trial.silhouette and not _falls_short(midway, min(midways)):
            return False  # More draws could not change the answer.
    if len(silhouettes) < 2:
        return False
    return _leads(trial.silhouette, silhouettes) or _falls_short(midway, min(midways))


def _references(rows: int) -> int:
    """Return how many reference tables to draw. Large ones cost more and vary less."""
    return int(np.clip(_REFERENCE_ROWS // rows, 3, 20))


def _leads(silhouette: float, chance: list[float]) -> bool:
    return bool(silhouette - np.mean(chance) > max(_LEAST_LEAD, 3 * np.std(chance, ddof=1)))


def _falls_short(count: int, expected: int) -> bool:
    return bool(expected - count > max(_LEAST_DIP * expected, 2 * math.sqrt(count + expected)))


def _thins_out_between(scores: NDArray[np.float64], trial: Trial) -> bool:
    """Whether fewer rows lie midway between neighbouring clusters than around their means."""
    return _falls_short(*_census(scores, trial.labels))


def _census(scores: NDArray[np.float64], labels: NDArray[np.uint32]) -> tuple[int, int]:
    """Count the rows midway between neighbouring clusters, and those around their means."""
    members = [scores[labels == label] for label in range(labels.max() + 1)]
    means = np.array([rows.mean(axis=0) for rows in members])
    gaps: Any = cdist(means, means, "sqeuclidean")
    gaps[gaps == 0] = np.inf
    midway = at_means = 0
    for a, b in {tuple(sorted(pair)) for pair in enumerate(gaps.argmin(axis=1))}:
        # The line through the two means, with one of them at 0 and the other at 1.
        direction = (means[b] - means[a]) / gaps[a, b]
        along = (np.vstack([members[a], members[b]]) - means[a]) @ direction
        first, middle, second = (np.sum(abs(along - place) < 1 / 6) for place in (0, 0.5, 1))
        midway += middle
        # Discount one row, since a cluster of a single outlier always has a row at its mean.
        at_means += max(min(first, second) - 1, 0)
    return midway, at_means
