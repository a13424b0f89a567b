"""Joins communities: those that are too small, and those that are too many."""

import heapq

import numpy as np

from ... import _kernels
from ..._data.matrix import as_matrix
from ..._kernels import Codes
from .graph import Groups, joined


def without_small(graph: Groups, labels: Codes, least: int) -> Codes:
    """Join each community of under `least` rows to the one that holds most of its edges' weight."""
    if graph.sizes_of(labels).min() >= least:
        return labels
    graph = graph.merged(labels)
    while True:
        weights, count = graph.weights(), len(graph.sizes)
        small = np.flatnonzero((graph.sizes < least) & (np.diff(weights.indptr) > 0))
        if not len(small):
            return labels
        best = _kernels.vote(
            as_matrix(weights[small]), np.arange(count, dtype=np.uint32), graph.run
        )
        homes = joined(small, best, count)
        graph, labels = graph.merged(homes), homes[labels]


def merged_down(graph: Groups, labels: Codes, wanted: int) -> Codes:
    """Merge communities in pairs until `wanted` are left, or no edge joins any two.

    The next pair is the one that a falling resolution would merge first. It has the greatest weight
    between the two, over the product of their strengths (Bonald and others, 2018).
    """
    edges = graph.network.merged(labels, graph.run).edges()
    strengths, count = edges.strengths.tolist(), len(edges.strengths)
    links = [
        dict(zip(edges.ends[start:stop].tolist(), edges.weights[start:stop].tolist(), strict=True))
        for start, stop in zip(edges.starts[:-1], edges.starts[1:], strict=True)
    ]

    def entry(one: int, other: int) -> tuple[float, int, int]:
        return strengths[one] * strengths[other] / links[one][other], one, other

    queue = [entry(one, other) for one in range(count) for other in links[one] if other < one]
    heapq.heapify(queue)
    pairs: list[tuple[int, int]] = []
    while queue and count - len(pairs) > wanted:
        _, kept, gone = queued = heapq.heappop(queue)
        if gone not in links[kept]:
            continue
        # A community has grown since this pair was queued.
        if entry(kept, gone) != queued:
            heapq.heappush(queue, entry(kept, gone))
            continue
        if len(links[kept]) < len(links[gone]):
            kept, gone = gone, kept
        pairs.append((kept, gone))
        strengths[kept] += strengths[gone]
        moved, links[gone] = links[gone], {}
        for other, weight in moved.items():
            del links[other][gone]
            if other != kept:
                links[kept][other] = links[other][kept] = links[kept].get(other, 0.0) + weight
                heapq.heappush(queue, entry(kept, other))
    first, second = np.array(pairs, np.int64).reshape(-1, 2).T
    return joined(first, second, count)[labels]
