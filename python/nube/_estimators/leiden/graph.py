"""The graph whose communities are sought."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ..._base.runtime import Run, interruptible
from ..._kernels import Codes, Integers, LeidenOptions, Neighbours, Network


@dataclass(frozen=True, eq=False)
class Groups:
    """A graph whose nodes are rows, or groups of rows. `sizes` counts the rows of each node."""

    network: Network
    sizes: Integers
    run: Run

    def communities(
        self, resolution: float, seed: int, start: Codes | None = None, iterations: int = 2
    ) -> Codes:
        options = LeidenOptions(resolution, iterations, seed)
        return self.network.communities(start, options, self.run)

    def pieces(self) -> Codes:
        """Return the connected components."""
        # The method needs no copy of the graph, but passes over edges as weak as rounding.
        labels = self.communities(0.0, 0, iterations=1)
        first, second = self.merged(labels).weights().nonzero()
        return joined(first, second, int(labels.max()) + 1)[labels]

    def modularity(self, labels: Codes, resolution: float = 1.0) -> float:
        return self.network.modularity(labels, resolution, self.run)

    def sizes_of(self, labels: Codes) -> Integers:
        """Return the number of rows that have each label."""
        return np.bincount(labels, self.sizes).astype(np.int64)

    def merged(self, labels: Codes) -> "Groups":
        return Groups(self.network.merged(labels, self.run), self.sizes_of(labels), self.run)

    def weights(self) -> sparse.csr_array:
        edges, nodes = self.network.edges(), len(self.sizes)
        return sparse.csr_array((edges.weights, edges.ends, edges.starts), shape=(nodes, nodes))


def of_rows(network: Network, rows: int, run: Run) -> Groups:
    return Groups(network, np.broadcast_to(np.int64(1), rows), run)


def of_neighbours(found: Neighbours, run: Run) -> tuple[Groups, Codes | None]:
    """Return the graph of the rows' neighbours, and each row's node if any rows are copies.

    Copies make one node, so that nothing can part them.
    """
    rows = len(found.indices)
    graph = of_rows(Network.of_neighbours(found, 1.0, 1.0, run), rows, run)
    copied = np.flatnonzero(found.distances[:, 0] == 0)
    if not len(copied):
        return graph, None
    at, ranks = np.nonzero(found.distances[copied] == 0)
    nodes = joined(copied[at], found.indices[copied[at], ranks], rows)
    return graph.merged(nodes), nodes


def joined(first: Integers | Codes, second: Integers | Codes, nodes: int) -> Codes:
    """Return labels for the nodes, such that `first[i]` and `second[i]` share one for each i."""
    # Unlike an array, a matrix narrows its indices to 32 bits, which older SciPy needs here.
    links = sparse.coo_matrix((np.ones(len(first), bool), (first, second)), shape=(nodes, nodes))
    labels: Codes = interruptible(connected_components, links, directed=False)[1].astype(np.uint32)
    return labels
