"""The partition at a given resolution, or into a given number of communities."""

import math
from typing import NamedTuple

from ..._kernels import Codes
from .graph import Groups
from .joining import merged_down, without_small

# Each halves the logarithm of the range in which the resolution for a number of clusters lies.
_BISECTIONS = 3
_STRIDE = 4.0
# Below this resolution, what a merge costs is lost in rounding.
_LEAST_RESOLUTION = 1e-7


class Partition(NamedTuple):
    labels: Codes
    resolution: float

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1


def at_resolution(graph: Groups, resolution: float, least: int, seed: int) -> Partition:
    labels = graph.communities(resolution, seed)
    return Partition(without_small(graph, labels, least), resolution)


def with_count(
    graph: Groups, wanted: int, resolution: float | None, least: int, seed: int
) -> Partition:
    """Find at least `wanted` communities, at `resolution` if that gives enough, and merge them."""
    rows, nodes = int(graph.sizes.sum()), len(graph.sizes)
    if wanted > nodes:
        have = f"n_samples = {rows}" if rows == nodes else f"X has only {nodes} distinct rows"
        raise ValueError(f"n_clusters={wanted} is too many: {have}")
    found = at_resolution(graph, resolution or 1.0, least, seed)
    pieces = int(graph.merged(found.labels).pieces().max()) + 1
    if wanted < pieces:
        raise ValueError(
            f"n_clusters={wanted} is too few: the graph falls into {pieces} pieces that no edge "
            f"joins, and every cluster is connected. Ask for {pieces} or more, or give the graph "
            "more edges (n_neighbors)"
        )
    if resolution is None or found.n_clusters < wanted:
        found = _just_enough(graph, found, wanted, pieces, least, seed)
    return Partition(merged_down(graph, found.labels, wanted), found.resolution)


def _just_enough(
    graph: Groups, found: Partition, wanted: int, pieces: int, least: int, seed: int
) -> Partition:
    """Return the partition at about the lowest resolution that gives `wanted` communities."""
    most = found.n_clusters
    while found.n_clusters < wanted:
        if found.resolution > _STRIDE * graph.sizes.sum():
            raise ValueError(
                f"n_clusters={wanted} is too many: no resolution gave more than {most} clusters "
                f"of at least min_cluster_size={least} rows. Lower one of the two"
            )
        found = at_resolution(graph, _STRIDE * found.resolution, least, seed)
        most = max(most, found.n_clusters)
    step, bisections = _STRIDE, 0
    while found.n_clusters > wanted > pieces and bisections <= _BISECTIONS:
        if found.resolution < _LEAST_RESOLUTION:
            break
        lower = at_resolution(graph, found.resolution / step, least, seed)
        if lower.n_clusters >= wanted:
            found = lower
        if lower.n_clusters < wanted or bisections:
            step, bisections = math.sqrt(step), bisections + 1
    return found
