"""Reads a sweep's scores: which k is best, and whether a better one may lie further on."""

import numpy as np
from numpy.typing import NDArray

from .sweep import Trial

_EDGE = 0.75
_NEAR_BEST = 0.85
_WORTH_PURSUING = 0.25


def _merits(trials: list[Trial]) -> dict[str, NDArray[np.float64]]:
    """Return each criterion's scores, signed so that higher is better."""
    return {
        "silhouette": np.array([trial.silhouette for trial in trials]),
        "Calinski-Harabasz": np.array([trial.calinski_harabasz for trial in trials]),
        "Davies-Bouldin": -np.array([trial.davies_bouldin for trial in trials]),
    }


def favourites(trials: list[Trial]) -> dict[str, int]:
    """Return the k that each criterion scores best."""
    return {name: trials[merit.argmax()].k for name, merit in _merits(trials).items()}


def ranked(trials: list[Trial]) -> list[Trial]:
    """Return the trials, best first."""
    return sorted(trials, key=lambda trial: -trial.silhouette)


def may_improve(trials: list[Trial]) -> bool:
    """Whether the best k, or one nearly as good, is at the edge of those tried."""
    edge = [trial for trial in trials if trial.k > _EDGE * trials[-1].k]
    if ranked(trials)[0].k >= edge[0].k:
        return True
    best = max(trial.calinski_harabasz for trial in trials)
    return any(
        trial.silhouette > _WORTH_PURSUING and trial.calinski_harabasz > _NEAR_BEST * best
        for trial in edge
    )
