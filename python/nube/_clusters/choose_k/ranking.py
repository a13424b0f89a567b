"""Reads a sweep's scores: which k is best, and whether a better one may lie further on."""

import numpy as np

from .choice import STABLE
from .sweep import Trial

FEW_SLICES = 6
_AS_STABLE = 0.07
_THINNEST = 0.03  # The least share of the rows in a useful slice.
_EDGE = 0.75
_STILL_RISING = 1.05
_NEAR_BEST = 0.85
_PATIENCE = 30


def favourites(trials: list[Trial]) -> dict[str, int]:
    """Return the k that each criterion scores best."""
    return {
        "silhouette": max(trials, key=lambda trial: trial.silhouette).k,
        "Calinski-Harabasz": max(trials, key=lambda trial: trial.calinski_harabasz).k,
        "Davies-Bouldin": min(trials, key=lambda trial: trial.davies_bouldin).k,
    }


def ranked(trials: list[Trial]) -> list[Trial]:
    """Return the trials by merit, but with the silhouette's favourite second at worst."""
    best, *others = sorted(trials, key=lambda trial: -trial.merit)
    favourite = max(trials, key=lambda trial: trial.smooth_silhouette).k
    return [best, *sorted(others, key=lambda trial: trial.k != favourite)]


def slicings(trials: list[Trial]) -> list[Trial]:
    """Rank trials on data with no clusters. The smallest k that is nearly the most stable wins."""
    few = [trial for trial in trials if trial.k <= FEW_SLICES] or trials[:1]
    few = [t for t in few if np.bincount(t.labels).min() >= _THINNEST * len(t.labels)] or few
    least = max(max(trial.stability for trial in few) - _AS_STABLE, STABLE)
    # k = 2 says little, so it is chosen only if no larger k is about as stable.
    best = min([t for t in few if t.stability >= least] or few, key=lambda t: (t.k == 2, t.k))
    others = [trial for trial in ranked(trials) if trial is not best]
    return [best, *sorted(others, key=lambda t: (t.stability < STABLE, t.k > FEW_SLICES))]


def may_improve(trials: list[Trial]) -> bool:
    """Whether the last quarter of the ks tried gives reason to try more."""
    at_edge = np.array([trial.k > _EDGE * trials[-1].k for trial in trials])

    def reaches(share: float, scores: list[float]) -> bool:
        return bool(np.max(np.array(scores)[at_edge]) >= share * np.max(np.array(scores)[~at_edge]))

    # While k is far below the true number of clusters, scores are flat with random peaks. So up to
    # `_PATIENCE`, a score near the best is reason enough to go on.
    enough = _NEAR_BEST if trials[-1].k < _PATIENCE else _STILL_RISING
    merits, silhouettes = [t.merit for t in trials], [t.smooth_silhouette for t in trials]
    return reaches(enough, merits) or reaches(_STILL_RISING, silhouettes)
