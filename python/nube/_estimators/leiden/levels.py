"""Finds the partitions that hold when the seed and the resolution change, and picks one.

docs/leiden.md explains the score.
"""

import math

import numpy as np

from .graph import Groups
from .joining import without_small
from .ladder import Matcher, Rung, ladder
from .partitions import Partition

# A smooth cloud in the plane has no clusters, yet its parts have about this stability plus the cut.
_CHANCE = 0.65
# Past this share of the way from chance to 1, more stability does not make up for fewer clusters.
_ENOUGH = 0.8
# The weight of stability that chance could explain. It decides if none is clearly stable.
_DOUBTFUL = 0.25
# A partition is noise unless some other rung matches it this well, and by this much more than its
# cut. Two halves match their whole by 0.5.
_LEAST_MATCH = 0.6
_LEAST_MARGIN = 0.15
# A partition this stable is a level, however large its cut.
_SURE = 0.9
# Two partitions that match this well are one level.
_ALIKE = 0.8


def stable_levels(graph: Groups, least: int, seed: int) -> tuple[list[Partition], int]:
    """Return the stable partitions, coarse to fine, and the position of the best."""
    pieces = Partition(graph.pieces(), 0.0)
    # A piece too small to be a cluster says nothing about the resolution.
    counted = np.flatnonzero((graph.sizes_of(pieces.labels) >= least)[pieces.labels])
    if not len(counted):
        return [pieces], 0
    matcher = Matcher(graph, counted, least)
    *rungs, bottom = ladder(graph, pieces, matcher, seed)
    candidates = [bottom, *filter(_recurs, reversed(rungs))]
    best, *others = sorted(candidates, key=lambda rung: -_score(rung, bottom.modularity))
    levels: list[Partition] = []
    for rung in [best, *filter(_is_level, others)]:
        if not any(_are_alike(rung.partition, level, matcher) for level in levels):
            labels = without_small(graph, rung.partition.labels, least)
            if all(labels.max() != level.labels.max() for level in levels):
                levels.append(Partition(labels, rung.partition.resolution))
    counts = sorted(level.n_clusters for level in levels)
    return sorted(levels, key=lambda level: level.n_clusters), counts.index(levels[0].n_clusters)


def _score(rung: Rung, given: float) -> float:
    """`given` is the modularity of the graph's pieces, which every partition has for free."""
    chance = _CHANCE + (1 - _CHANCE) * given
    clear = min(max(0, rung.stability - rung.cut - chance) / (1 - chance), _ENOUGH)
    detail = -math.log1p(-rung.modularity)  # It is log k for k equal clusters with no cut.
    return detail * clear + _DOUBTFUL * rung.modularity * rung.stability**2


def _recurs(rung: Rung) -> bool:
    return max(rung.matches) >= max(_LEAST_MATCH, rung.cut + _LEAST_MARGIN)


def _is_level(rung: Rung) -> bool:
    return rung.modularity > 0 and rung.stability >= min(_CHANCE + rung.cut, _SURE)


def _are_alike(first: Partition, second: Partition, matcher: Matcher) -> bool:
    return first.n_clusters == second.n_clusters or min(matcher.matches(first, second)) >= _ALIKE
