"""Finds the partitions that hold when the seed and the resolution change, and picks one.

The method runs down a ladder of resolutions. A partition's *stability* is how well its clusters
recur on the rungs around it, and its *cut* is the share of the weight between its clusters.
docs/leiden.md explains the score that is made of them.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ... import _kernels
from ..._base.runtime import Run
from ..._kernels import Codes, Integers
from .graph import Groups
from .joining import without_small
from .partitions import Partition

_STEP = math.sqrt(2)
# The top rung's resolution is the number of nodes over this. Its clusters have a few nodes each.
_TOP_NODES = 16
_LEAST_TOP = 4.0
# A rung is compared with this many on each side.
_WINDOW = 2
# A rung starts from the one this far above, which is quicker than starting afresh. It is twice the
# window, so that rungs which are compared share no history.
_CHAINS = 2 * _WINDOW

# A smooth cloud in the plane has no clusters, yet its parts have about this stability plus the cut.
_CHANCE = 0.65
# Past this share of the way from chance to 1, more stability does not make up for fewer clusters.
_ENOUGH = 0.8
# The weight of stability that chance could explain. It decides if none is clearly stable.
_DOUBTFUL = 0.15
# A partition that recurs this well on no other rung is noise. Two halves match their whole by 0.5.
_LEAST_MATCH = 0.6
# A partition this stable is a level, however large its cut.
_SURE = 0.9
# Two partitions that match this well are one level.
_ALIKE = 0.8


@dataclass(eq=False)
class _Rung:
    partition: Partition
    modularity: float
    cut: float
    matches: list[float] = field(default_factory=list)

    @property
    def stability(self) -> float:
        """The rungs that would lie above the top one count as no match."""
        return sum(self.matches) / (2 * _WINDOW)

    @property
    def is_stable(self) -> bool:
        return self.stability >= min(_CHANCE + self.cut, _SURE)

    def score(self, given: float) -> float:
        """`given` is the modularity of the graph's pieces, which every partition has for free."""
        chance = _CHANCE + (1 - _CHANCE) * given
        clear = min(max(0, self.stability - self.cut - chance) / (1 - chance), _ENOUGH)
        # For k equal clusters with no cut, this factor is log k.
        return -math.log1p(-self.modularity) * (clear + _DOUBTFUL * self.stability**2)


def stable_levels(graph: Groups, least: int, seed: int) -> tuple[list[Partition], int]:
    """Return the stable partitions, coarse to fine, and the position of the best."""
    pieces = Partition(graph.pieces(), 0.0)
    # A piece too small to be a cluster says nothing about the resolution.
    counted = np.flatnonzero((graph.sizes_of(pieces.labels) >= least)[pieces.labels])
    if not len(counted):
        return [pieces], 0
    matcher = _Matcher(graph, counted, least)
    rungs = _compared(graph, [*_ladder(graph, pieces.n_clusters, seed)], pieces, matcher)
    given = rungs[-1].modularity
    eligible = [rung for rung in rungs if max(rung.matches) >= max(_LEAST_MATCH, rung.cut)]
    ranked = sorted(eligible, key=lambda rung: (-rung.score(given), rung.partition.resolution))
    levels: list[Partition] = []
    for rung in [ranked[0], *(rung for rung in ranked[1:] if rung.is_stable and rung.modularity)]:
        level = rung.partition._replace(labels=without_small(graph, rung.partition.labels, least))
        if not any(matcher.are_alike(level, other) for other in levels):
            levels.append(level)
    counts = sorted(level.n_clusters for level in levels)
    return sorted(levels, key=lambda level: level.n_clusters), counts.index(levels[0].n_clusters)


def _ladder(graph: Groups, pieces: int, seed: int) -> Iterator[Partition]:
    """Yield partitions from fine to coarse, until the clusters are the graph's pieces."""
    nodes = len(graph.sizes)
    top = int(math.log(max(nodes / _TOP_NODES, _LEAST_TOP), _STEP))
    # Below this, about one edge is enough to join two halves of the graph.
    bottom = int(math.log(0.25 / nodes, _STEP))
    starts: list[Codes | None] = [None] * _CHAINS
    quiet = replace(graph, run=Run(graph.run.threads))
    for done, power in enumerate(range(top, bottom, -1)):
        if graph.run.progress:
            graph.run.progress("resolutions", done, top - bottom)
        resolution, chain = 2 ** (power / 2), done % _CHAINS
        labels = quiet.communities(resolution, (seed << 8 | done) % 2**64, starts[chain])
        starts[chain] = labels
        yield (found := Partition(labels, resolution))
        if found.n_clusters == pieces:
            break
    if graph.run.progress:
        graph.run.progress("resolutions", top - bottom, top - bottom)


@dataclass(frozen=True, eq=False)
class _Matcher:
    """Compares partitions on the `counted` nodes."""

    graph: Groups
    counted: Integers
    least: int

    def matches(self, first: Partition, second: Partition) -> list[float]:
        """Return how well each partition's clusters recur in the other.

        It is the mean, over the nodes, of the Jaccard index between a node's cluster and the most
        alike cluster of the other partition. A cluster that is too small scores zero.
        """
        one, other = first.labels[self.counted], second.labels[self.counted]
        cells = _kernels.contingency(one, other, self.graph.run)
        sides = (first, cells.first), (second, cells.second)
        sizes = [np.bincount(labels, cells.counts) for _, labels in sides]
        jaccard = cells.counts / (sizes[0][cells.first] + sizes[1][cells.second] - cells.counts)
        means = []
        for (partition, labels), size in zip(sides, sizes, strict=True):
            best = np.zeros(len(size))
            np.maximum.at(best, labels, jaccard)
            best[self.graph.sizes_of(partition.labels)[: len(size)] < self.least] = 0
            means.append(float((best * size).sum() / size.sum()))
        return means

    def are_alike(self, first: Partition, second: Partition) -> bool:
        return first.n_clusters == second.n_clusters or min(self.matches(first, second)) >= _ALIKE


def _compared(
    graph: Groups, ladder: list[Partition], pieces: Partition, matcher: _Matcher
) -> list[_Rung]:
    """Return the ladder's rungs, and last the pieces, which hold at every lower resolution."""
    rungs: list[_Rung] = []
    for partition in [*ladder, *[pieces] * _WINDOW]:
        modularity = graph.modularity(partition.labels) if partition.n_clusters > 1 else 0.0
        rung = _Rung(partition, max(0, modularity), 1 - graph.modularity(partition.labels, 0))
        for above in rungs[-_WINDOW:]:
            down, up = matcher.matches(above.partition, partition)
            above.matches.append(down)
            rung.matches.append(up)
        rungs.append(rung)
    whole = replace(rungs[-1], cut=0.0, matches=[1.0] * (2 * _WINDOW))
    return [*rungs[:-_WINDOW], whole]
