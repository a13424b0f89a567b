"""Runs the method down a ladder of resolutions."""

import math
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..._base.runtime import Run
from ..._kernels import Codes
from .graph import Groups
from .partitions import Partition

_RUNGS_PER_DOUBLING = 2
# The top rung's resolution is the number of nodes over this. Its clusters have a few nodes each.
_TOP_NODES = 16
_LEAST_TOP = 4.0
# A rung is compared with this many on each side.
WINDOW = 2
# A rung starts from the one this far above, which is quicker than starting afresh. It is twice the
# window, so that rungs which are compared share no history.
_CHAINS = 2 * WINDOW
# A rung takes one iteration. But large communities that hold under half of their nodes' weight take
# shape slowly, so a rung that may have them takes several.
_FAINT_CUT = 0.5
_FAINT_RESOLUTION = 16.0
_FAINT_ITERATIONS = 4
# Clusters with so small a cut have settled borders, and are only merged, which is far quicker.
_SETTLED_CUT = 0.02


@dataclass(frozen=True, eq=False)
class Rung:
    partition: Partition
    modularity: float  # At resolution 1.
    cut: float  # The share of the weight that is between clusters.


def ladder(graph: Groups, pieces: Partition, seed: int) -> list[Rung]:
    """Return rungs from fine to coarse. Those that need no run are the pieces, as is the last."""
    nodes = len(graph.sizes)
    top = int(_RUNGS_PER_DOUBLING * math.log2(max(nodes / _TOP_NODES, _LEAST_TOP)))
    # Below this, about one edge is enough to join two halves of the graph.
    bottom = int(_RUNGS_PER_DOUBLING * math.log2(0.25 / nodes))
    rungs = [*_descend(graph, range(top, bottom, -1), pieces.n_clusters, seed)]
    return rungs + [_measured(graph, pieces)] * max(1, top - bottom - len(rungs))


def _descend(graph: Groups, powers: range, pieces: int, seed: int) -> Iterator[Rung]:
    report = graph.run.progress or (lambda *_: None)
    quiet, recent = replace(graph, run=Run(graph.run.threads)), deque[Rung](maxlen=_CHAINS)
    for done, power in enumerate(powers):
        report("resolutions", done, len(powers))
        resolution = 2 ** (power / _RUNGS_PER_DOUBLING)
        above = recent[0] if done >= _CHAINS else None
        labels = _step(quiet, above, resolution, (seed << 8 | done) % 2**64)
        recent.append(rung := _measured(quiet, Partition(labels, resolution)))
        yield rung
        if rung.partition.n_clusters == pieces:
            break
    report("resolutions", len(powers), len(powers))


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
