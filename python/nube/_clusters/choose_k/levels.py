"""Reads a sweep: which cuts are levels, which is the best, and whether to try more clusters.

Well separated clusters leave an elbow in the error at each level of their nesting. Clusters that
overlap leave none, and are taken at the k of the greatest clarity.
"""

import numpy as np

from ..._kernels import Doubles
from .choice import STABLE
from .sweep import Trial

HANDFUL = 5  # Fewer rows than this are outliers rather than a cluster.
FEW_SLICES = 6
_THINNEST = 0.03  # The least share of the rows in a useful slice.
_FIRM = 0.9  # The stability of a cut that hardly changes at all.
_SHARP = 2  # At an elbow, the error falls this many times as steeply before as after.
_APART = 1.5  # Two cuts whose k differ by a smaller factor show the same level.
_STEEP = 0.8
_PATIENCE = 30
_LULL = 3  # The silhouette still rises if its highest value is among this many last ones.


def ranked(trials: list[Trial]) -> list[Trial]:
    """Rank the cuts of a table that has clusters: the finest level, other elbows, and the rest."""
    by_clarity = sorted(trials, key=lambda trial: -trial.clarity)
    # Clarity says roughly where a level lies, and a bend in the error says exactly where.
    near = [t for t in trials if _is_firm(t) and not _are_apart(t.k, by_clarity[0].k)]
    clearest = max([by_clarity[0], *near], key=_bends(trials).__getitem__)
    best = sorted(_elbows(trials), key=lambda trial: -_groups(trial))
    if not best or _groups(clearest) > _APART * _groups(best[0]):
        best.insert(0, clearest)
    return best + [trial for trial in by_clarity if trial not in best]


def slicings(trials: list[Trial]) -> list[Trial]:
    """Rank the cuts of a single cloud: a few slices, none of them thin, that survive resampling."""

    def faults(trial: Trial) -> tuple[int, ...]:
        is_thin = trial.sizes.min() < _THINNEST * trial.sizes.sum()
        shakiness = (trial.stability < _FIRM) + (trial.stability < STABLE)
        # Two slices say little, so they are chosen only if no others are as stable.
        return trial.k > FEW_SLICES, is_thin, shakiness, trial.k == 2, trial.k

    return sorted(trials, key=faults)


def levels_up_to(best: Trial, trials: list[Trial]) -> tuple[int, ...]:
    """Return the best k and the coarser stable cuts where the error bends most, kept apart."""
    levels, bends = [best.k], _bends(trials)
    for trial in sorted(trials, key=lambda trial: -bends[trial]):
        is_sound = bends[trial] > 1 and trial.stability >= STABLE and _groups(trial) > 1
        if trial.k < best.k and is_sound and all(_are_apart(trial.k, k) for k in levels):
            levels.append(trial.k)
    return tuple(sorted(levels))


def may_improve(trials: list[Trial]) -> bool:
    """Whether a finer level may lie past the last k tried."""
    last = trials[-1].k
    edge = [trial for trial in trials if _APART * trial.k > last]
    silhouettes = [trial.smooth_silhouette for trial in trials]
    # One step down is no end to a rise that has just reached its highest point.
    is_rising = silhouettes[-1] > silhouettes[-2] or np.argmax(silhouettes[::-1]) < _LULL
    if is_rising or ranked(trials)[0] in edge:
        return True
    # Through a few centres, many clusters look like an even cloud whose error falls as 1 / k.
    is_steep = _slopes(trials)[-len(edge) :].mean() >= _STEEP
    is_stable = np.mean([trial.stability for trial in edge]) >= STABLE
    return bool(last < _PATIENCE and is_steep and (is_stable or not _elbows(trials)))


def _slopes(trials: list[Trial]) -> Doubles:
    """Return how steeply the error falls up to each k, on logarithmic axes.

    In a cloud with no clusters the slope hardly changes with k.
    """
    errors = np.log([1, *(trial.unexplained for trial in trials)])
    return np.asarray(-np.diff(errors) / np.diff(np.log([1, *(trial.k for trial in trials)])))


def _bends(trials: list[Trial]) -> dict[Trial, float]:
    """Return each slope over the steeper of the next two, or 0 if those are unknown."""
    flat = np.finfo(float).eps
    # Once every cluster is a single point, the error can fall no further.
    beyond = flat if np.isinf(trials[-1].calinski_harabasz) else np.inf
    slopes = _slopes(trials).clip(flat)
    return {t: slopes[i] / max(slopes[i + 1 : i + 3], default=beyond) for i, t in enumerate(trials)}


def _elbows(trials: list[Trial]) -> list[Trial]:
    return [trial for trial, bend in _bends(trials).items() if bend >= _SHARP and _is_firm(trial)]


def _is_firm(trial: Trial) -> bool:
    return trial.stability >= _FIRM and trial.has_gaps


def _are_apart(k: int, other: int) -> bool:
    return max(k, other) >= _APART * min(k, other)


def _groups(trial: Trial) -> int:
    return int(np.count_nonzero(trial.sizes >= HANDFUL))
