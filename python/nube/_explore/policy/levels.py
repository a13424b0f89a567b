"""Chooses the number of clusters with which a report opens, and the others that it offers."""

import numpy as np

from ..fit.clusters import Level, Space

MOST_AT_FIRST = 12
_LARGEST_SHARE = 0.8
_MOST_LEVELS = 5
_FEWEST_ON_OFFER = 3


def opening_k(space: Space) -> int:
    """Return the finest sound level that a reader can take in, or else the next best cut."""
    choice = space.choice
    ks = [k for k in dict.fromkeys([*reversed(choice.levels), *choice.cuts]) if k <= MOST_AT_FIRST]
    faults = {}
    for k in ks:
        if level := space.level(k):
            faults[k] = _faults(level, space)
            if not faults[k]:
                break
    return min(faults, key=faults.__getitem__, default=choice.k)


def _faults(level: Level, space: Space) -> float:
    """Return 0 unless a cluster is a handful of rows, or nearly all of them."""
    too_small = max(1 - level.sizes.min() / space.fewest, 0)
    return float(too_small + max(level.sizes.max() / level.sizes.sum() - _LARGEST_SHARE, 0))


def why(k: int, own: int, space: Space) -> str:
    """Return the reason for a k, where `own` is the one that nube would open with."""
    choice = space.choice
    if k != own:
        return f"On request. Left to choose, nube takes {own}."
    if k == choice.k:
        if choice.has_clusters:
            return "It is the finest level at which the rows divide soundly."
        return "The rows are one crowd, and this is the best of the ways to cut it."
    fault = "are too many to open with" if choice.k > MOST_AT_FIRST else "are too uneven in size"
    return f"{choice.k} clusters fit best, but they {fault}."


def offered_ks(k: int, own: int, space: Space) -> list[int]:
    """Return the levels from coarse to fine, and some runners-up if there are few levels."""
    choice = space.choice
    levels = np.array(choice.levels)
    nearest = levels[np.argsort(abs(np.log(levels / k)), kind="stable")].tolist()
    ks = [*dict.fromkeys([k, own, choice.k, *nearest])][:_MOST_LEVELS]
    spare = (other for other in choice.runners_up if other not in ks)
    while len(ks) < _FEWEST_ON_OFFER and (other := next(spare, None)):
        ks.append(other)
    return sorted(other for other in ks if space.level(other))
