"""Chooses the number of clusters with which a report opens, and the others that it offers."""

import math

from ..._clusters.choose_k.levels import FEW_SLICES
from ..fit.clusters import Space

_MOST_AT_FIRST = 12
_LARGEST_SHARE = 0.8
_MOST_LEVELS = 5
_FEWEST_ON_OFFER = 3


def opening_k(space: Space) -> int:
    """Return the best k that a reader can take in: no cluster is a handful, or nearly all rows."""
    faults = {}
    for k in _preferred(space):
        if k <= _MOST_AT_FIRST and (level := space.level(k)):
            too_small = max(1 - level.sizes.min() / space.fewest, 0)
            faults[k] = too_small + max(level.sizes.max() / level.sizes.sum() - _LARGEST_SHARE, 0)
            if not faults[k]:
                break
    return min(faults, key=faults.__getitem__, default=space.choice.k)


def _preferred(space: Space) -> list[int]:
    """Groups go from the finest level to the coarsest, and a crowd's steady cuts by clarity."""
    cuts = space.choice.cuts
    steady = [k for k in cuts if k <= FEW_SLICES and space.is_steady(k)]
    first = space.levels[::-1] or sorted(steady, key=lambda k: -cuts[k].clarity)
    return list(dict.fromkeys([*first, *cuts]))


def why(k: int, own: int, space: Space) -> str:
    """Return the reason for a k, where `own` is the one that nube would open with."""
    best = _preferred(space)[0]
    if k != own:
        return f"Left to choose, nube takes {own}."
    if k != best:
        fault = "too many to open with" if best > _MOST_AT_FIRST else "too uneven in size"
        return f"{best} clusters fit best, but they are {fault}."
    if space.levels:
        return "It is the finest level at which the rows divide soundly."
    return "The rows are one crowd, and this is the best of the ways to cut it."


def offered_ks(k: int, own: int, space: Space) -> list[int]:
    """Return the levels from coarse to fine, and the next best cuts if there are few levels."""
    preferred = _preferred(space)
    levels = sorted(space.levels, key=lambda level: abs(math.log(level / k)))
    ks = list(dict.fromkeys([k, own, preferred[0], *levels]))[:_MOST_LEVELS]
    ks += [other for other in preferred if other not in ks][: max(_FEWEST_ON_OFFER - len(ks), 0)]
    return sorted(other for other in ks if space.level(other))
