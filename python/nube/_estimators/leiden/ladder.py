"""Runs the method down a ladder of resolutions, and measures how stable each partition is."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from ... import _kernels
from ..._base.runtime import Run
from ..._kernels import Codes, Integers
from .graph import Groups
from .partitions import Partition

_RUNGS_PER_DOUBLING = 2
# The top rung's resolution is the number of nodes over this. Its clusters have a few nodes each.
_TOP_NODES = 16
_LEAST_TOP = 4.0
# A rung is compared with this many on each side.
_WINDOW = 2
# A rung starts from the one this far above, which is quicker than starting afresh. It is twice the
# window, so that rungs which are compared share no history.
_CHAINS = 2 * _WINDOW
# A rung takes one iteration. But large communities that hold under half of their nodes' weight take
# shape slowly, so a rung that may have them takes several.
_FAINT_CUT = 0.5
_FAINT_RESOLUTION = 16.0
_FAINT_ITERATIONS = 4
# Clusters with so small a cut have settled borders, and are only merged, which is far quicker.
_SETTLED_CUT = 0.02


@dataclass(eq=False)
class Rung:
    partition: Partition
    modularity: float  # At resolution 1.
    cut: float  # The share of the weight that is between clusters.
    matches: list[float] = field(default_factory=list)  # With the rungs around it.

    @property
    def stability(self) -> float:
        """The rungs that would lie above the top one count as no match."""
        return sum(self.matches) / (2 * _WINDOW)


@dataclass(frozen=True, eq=False)
class Matcher:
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


def ladder(graph: Groups, pieces: Partition, matcher: Matcher, seed: int) -> list[Rung]:
    """Return rungs from fine to coarse. The last is the pieces, which hold at any lower one."""
    rungs, bottom = [*_descend(graph, pieces.n_clusters, seed)], _measured(graph, pieces)
    below = [*rungs, *(replace(bottom, matches=[]) for _ in range(_WINDOW))]
    for at, rung in enumerate(rungs):
        for lower in below[at + 1 : at + 1 + _WINDOW]:
            down, up = matcher.matches(rung.partition, lower.partition)
            rung.matches.append(down)
            lower.matches.append(up)
    return [*rungs, replace(bottom, matches=[1.0] * (2 * _WINDOW))]


def _descend(graph: Groups, pieces: int, seed: int) -> Iterator[Rung]:
    nodes, report = len(graph.sizes), graph.run.progress or (lambda *_: None)
    top = int(_RUNGS_PER_DOUBLING * math.log2(max(nodes / _TOP_NODES, _LEAST_TOP)))
    # Below this, about one edge is enough to join two halves of the graph.
    bottom = int(_RUNGS_PER_DOUBLING * math.log2(0.25 / nodes))
    quiet, recent = replace(graph, run=Run(graph.run.threads)), deque[Rung](maxlen=_CHAINS)
    for done, power in enumerate(range(top, bottom, -1)):
        report("resolutions", done, top - bottom)
        resolution = 2 ** (power / _RUNGS_PER_DOUBLING)
        above = recent[0] if done >= _CHAINS else None
        labels = _step(quiet, above, resolution, (seed << 8 | done) % 2**64)
        recent.append(rung := _measured(quiet, Partition(labels, resolution)))
        yield rung
        if rung.partition.n_clusters == pieces:
            break
    report("resolutions", top - bottom, top - bottom)


def _step(graph: Groups, above: Rung | None, resolution: float, seed: int) -> Codes:
    """Return the communities at this resolution, starting from a finer rung's."""
    if above is not None and above.cut < _SETTLED_CUT:
        finer = above.partition.labels
        return graph.merged(finer).communities(resolution, seed)[finer]
    is_faint = resolution <= _FAINT_RESOLUTION and (above is None or above.cut > _FAINT_CUT)
    start = None if above is None else above.partition.labels
    return graph.communities(resolution, seed, start, _FAINT_ITERATIONS if is_faint else 1)


def _measured(graph: Groups, partition: Partition) -> Rung:
    modularity = graph.modularity(partition.labels) if partition.n_clusters > 1 else 0.0
    return Rung(partition, max(0, modularity), 1 - graph.modularity(partition.labels, 0))
