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


def ranked(trials: list[Trial]) -> list[Trial]:
    """Rank the cuts of a table that has clusters: the finest level first, then the other elbows."""
    clearest = sorted(trials, key=lambda trial: -trial.clarity)
    best = sorted(elbows(trials), key=lambda trial: -_groups(trial))
    if not best or _groups(clearest[0]) > _APART * _groups(best[0]):
        best.insert(0, clearest[0])
    return best + [trial for trial in clearest if trial not in best]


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
    sharp, bends = elbows(trials), _bends(trials)
    levels = [best.k]
    for place in np.argsort(-bends, kind="stable"):
        trial = trials[place]
        is_new = all(max(k, trial.k) >= _APART * min(k, trial.k) for k in levels)
        is_sound = bends[place] > 1 and trial.stability >= STABLE and _groups(trial) > 1
        if trial.k < best.k and is_sound and (is_new or trial in sharp):
            levels.append(trial.k)
    return tuple(sorted(levels))


def elbows(trials: list[Trial]) -> list[Trial]:
    """Return the firm cuts, with gaps between their clusters, past which the error levels off."""
    pairs = zip(trials, _bends(trials), strict=True)
    return [t for t, bend in pairs if bend >= _SHARP and t.stability >= _FIRM and t.has_gaps]


def may_improve(trials: list[Trial]) -> bool:
    """Whether a finer level may lie past the last k tried."""
    last = trials[-1].k
    edge = [trial for trial in trials if _APART * trial.k > last]
    is_rising = trials[-1].smooth_silhouette > trials[-2].smooth_silhouette
    if is_rising or ranked(trials)[0] in edge:
        return True
    # Through a few centres, many clusters look like an even cloud whose error falls as 1 / k.
    is_steep = _slopes(trials)[-len(edge) :].mean() >= _STEEP
    is_stable = np.mean([trial.stability for trial in edge]) >= STABLE
    return bool(last < _PATIENCE and is_steep and (is_stable or not elbows(trials)))


def _slopes(trials: list[Trial]) -> Doubles:
    """Return how steeply the error falls up to each k, on logarithmic axes.

    In a cloud with no clusters the slope hardly changes with k.
    """
    errors = np.log([1, *(trial.unexplained for trial in trials)])
    return np.asarray(-np.diff(errors) / np.diff(np.log([1, *(trial.k for trial in trials)])))


def _bends(trials: list[Trial]) -> Doubles:
    """Return each slope over the steeper of the next two. The last is 0, since it is unknown."""
    slopes = _slopes(trials).clip(np.finfo(float).eps)
    after = [max(slopes[place + 1 : place + 3], default=np.inf) for place in range(len(slopes))]
    return np.asarray(slopes / after)


def _groups(trial: Trial) -> int:
    return int(np.count_nonzero(trial.sizes >= HANDFUL))
