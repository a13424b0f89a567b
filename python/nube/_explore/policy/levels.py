"""Chooses the number of clusters with which a report opens, and the others that it offers."""

import math

from ..._base.wording import count
from ..._clusters.choose_k.levels import FEW_SLICES
from ..fit.clusters import Segments
from ..fit.topics import Topics

_MOST_AT_FIRST = 12
_LARGEST_SHARE = 0.8
_MOST_LEVELS = 5
_FEWEST_ON_OFFER = 3
_MOST_TOPICS_AT_FIRST = 20
_TOPIC_LEVELS = (12, 25, 50, 100)
_ROWS_A_TOPIC = 15
_LEAST_STEP = 1.3  # From one level of topics to the next.


def opening_k(space: Segments | Topics) -> int:
    """Return the best k that a reader can take in: no cluster is a handful, or nearly all rows."""
    if isinstance(space, Topics):
        return min(max(space.communities, 2), _MOST_TOPICS_AT_FIRST)
    faults = {}
    for k in _preferred(space):
        if k <= _MOST_AT_FIRST and (level := space.level(k)):
            too_small = max(1 - level.sizes.min() / space.fewest, 0)
            faults[k] = too_small + max(level.sizes.max() / level.sizes.sum() - _LARGEST_SHARE, 0)
            if not faults[k]:
                break
    return min(faults, key=faults.__getitem__, default=space.choice.k)


def _preferred(space: Segments) -> list[int]:
    """Groups go from the finest level to the coarsest, and a crowd's steady cuts by clarity."""
    cuts = space.choice.cuts
    steady = [k for k in cuts if k <= FEW_SLICES and space.is_steady(k)]
    first = space.levels[::-1] or sorted(steady, key=lambda k: -cuts[k].clarity)
    return list(dict.fromkeys([*first, *cuts]))


def why(k: int, own: int, space: Segments | Topics) -> str:
    """Return the reason for a k, where `own` is the one that nube would open with."""
    if k != own:
        return f"Left to choose, nube takes {own}."
    if isinstance(space, Topics):
        found = (
            f"Among the rows and their neighbours, Leiden finds {count(space.communities, 'group')}"
        )
        return found + (", which are too many to open with." if space.communities > k else ".")
    if k != (best := _preferred(space)[0]):
        fault = "too many to open with" if best > _MOST_AT_FIRST else "too uneven in size"
        return f"{best} clusters fit best, but they are {fault}."
    if space.levels:
        return "It is the finest level at which the rows divide soundly."
    return "The rows are one crowd, and this is the best of the ways to cut it."


def offered_ks(k: int, own: int, space: Segments | Topics) -> list[int]:
    """Return the levels from coarse to fine, and the next best cuts if there are few levels."""
    if isinstance(space, Topics):
        ladder = [x for x in _TOPIC_LEVELS if x * _ROWS_A_TOPIC <= space.distinct]
        apart = [x for x in ladder if max(x / own, own / x) >= _LEAST_STEP]
        return sorted(other for other in {k, own, *apart} if space.level(other))
    preferred = _preferred(space)
    levels = sorted(space.levels, key=lambda level: abs(math.log(level / k)))
    ks = list(dict.fromkeys([k, own, preferred[0], *levels]))[:_MOST_LEVELS]
    ks += [other for other in preferred if other not in ks][: max(_FEWEST_ON_OFFER - len(ks), 0)]
    return sorted(other for other in ks if space.level(other))
