"""Whether the rows thin out between neighbouring clusters."""

import math

import numpy as np
from scipy.spatial.distance import cdist

from ..._kernels import Codes, Doubles

_LEAST_DIP = 0.2


def census(points: Doubles, labels: Codes) -> tuple[int, int]:
    """Count the rows midway between neighbouring clusters, and those around their means."""
    members = [points[labels == label] for label in range(labels.max() + 1)]
    means = np.array([rows.mean(axis=0) for rows in members])
    gaps = cdist(means, means, "sqeuclidean")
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


def falls_short(count: int, expected: int) -> bool:
    """Whether a count is well below another, and by more than chance would put it."""
    return bool(expected - count > max(_LEAST_DIP * expected, 2 * math.sqrt(count + expected)))
