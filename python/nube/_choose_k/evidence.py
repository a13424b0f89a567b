"""Tells clusters from the slices that k-means cuts out of any cloud."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.distance import cdist

from ..metrics._geometry import Partition
from .sweep import Sweep, Trial, cluster

_REFERENCE_ROWS = 10_000
_LEAST_LEAD = 0.02
_LEAST_DIP = 0.2


def shows_clusters(sweep: Sweep, trials: list[Trial]) -> bool:
    """Whether any of the trials passes both tests, on the leading principal components.

    Each test has a blind spot that the other covers. The tail of a skewed cloud has a high
    silhouette, and the cells of an even cloud narrow where they meet.
    """
    return any(
        _thins_out_between(sweep.scores, trial) and _beats_even_clouds(sweep, trial)
        for trial in trials
    )


def _beats_even_clouds(sweep: Sweep, trial: Trial) -> bool:
    """Whether the silhouette is clearly above that of uniform boxes with the same variances."""
    scores, random, run = sweep.scores, sweep.random, sweep.run

    def reference() -> float:
        box = random.uniform(-math.sqrt(3), math.sqrt(3), scores.shape) * sweep.deviations
        return Partition(box, cluster(box, trial.k, random, run).labels, run).silhouette()

    # Large boxes cost more and vary less.
    boxes = np.clip(_REFERENCE_ROWS // len(scores), 3, 20)
    chance = np.array([reference() for _ in range(boxes)])
    lead = Partition(scores, trial.labels, run).silhouette() - chance.mean()
    return bool(lead > max(_LEAST_LEAD, 3 * chance.std(ddof=1)))


def _thins_out_between(scores: NDArray[np.float64], trial: Trial) -> bool:
    """Whether fewer rows lie midway between neighbouring clusters than around their means."""
    members = [scores[trial.labels == label] for label in range(trial.k)]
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
        # One row lies at its own mean whatever the data, as a lone outlier does.
        at_means += max(min(first, second) - 1, 0)
    noise = math.sqrt(midway + at_means)
    return bool(at_means - midway > max(_LEAST_DIP * at_means, 2 * noise))
