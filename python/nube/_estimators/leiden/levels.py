"""Finds the partitions that hold when the seed and the resolution change, and picks one.

The score is Q × S^(1/4) × 2^(P/5). Q is the modularity at resolution 1, which is near 0 for one
giant cluster and a few islands. S is the stability, times the share of rows in clusters that are
large enough, and P the persistence. The graph's connected pieces are always a candidate.

The constants were chosen on Gaussian blobs, moons, rings of cliques, planted partitions, the SIPU
sets, and labelled tables, most of them samples of those in the benchmarks.
"""

import numpy as np

from .graph import Groups
from .joining import without_small
from .ladder import ladder
from .partitions import Partition
from .stability import Candidate, candidates

# The parts of noise in many dimensions agree with each other by up to about their cut.
_NOISE_MARGIN = 0.15
# A low power, since the coarse partitions of real data are often the most stable and say the least.
_STABILITY_POWER = 0.25
# The score doubles for each so many rungs on which a partition stays the same.
_RUNGS_TO_DOUBLE = 5
# A small island stays apart on any number of rungs, and must not win by that alone.
_MOST_PERSISTENCE = 12


def stable_levels(graph: Groups, least: int, seed: int) -> tuple[list[Partition], int]:
    """Return the stable partitions, coarse to fine, and the position of the best."""
    pieces = Partition(graph.pieces(), 0.0)
    # A piece too small to be a cluster says nothing about the resolution.
    counted = np.flatnonzero((graph.sizes_of(pieces.labels) >= least)[pieces.labels])
    if not len(counted):
        return [pieces], 0
    found = candidates(graph, ladder(graph, pieces, seed), counted, least)
    best, *others = sorted(filter(_recurs, found), key=_score, reverse=True)
    levels: dict[int, Partition] = {}
    for candidate in [best, *filter(_is_level, others)]:
        labels, resolution = candidate.rung.partition.labels, candidate.rung.partition.resolution
        count = int((graph.sizes_of(labels) >= least).sum())
        if all(count >= 2 * other or other >= 2 * count for other in levels):
            levels[count] = Partition(without_small(graph, labels, least), resolution)
    counts = sorted(levels, key=lambda count: levels[count].n_clusters)
    return [levels[count] for count in counts], counts.index(next(iter(levels)))


def _score(candidate: Candidate) -> float:
    bonus = 2 ** (min(candidate.persistence, _MOST_PERSISTENCE) / _RUNGS_TO_DOUBLE)
    return float(candidate.rung.modularity * candidate.stability**_STABILITY_POWER * bonus)


def _recurs(candidate: Candidate) -> bool:
    return candidate.best_agreement > candidate.rung.cut + _NOISE_MARGIN


def _is_level(candidate: Candidate) -> bool:
    rung = candidate.rung
    return rung.modularity > 0 and candidate.stability > rung.cut + _NOISE_MARGIN
